//! For formats that store finished intervals and arrows. They are collected first; then pieces are
//! joined, states are nested and arrows are linked to their calls.

mod arrows;
mod collect;
mod nesting;
mod pieces;
mod stream;

pub use collect::Intervals;
pub use stream::IntervalStream;

use crate::ingest::KindId;
use nesting::Nesting;
use rustc_hash::FxHashMap;

/// Start plus duration can overshoot the next start by a rounding error.
const MARGIN: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Begin,
    Middle,
    End,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub label: String,
    pub value: f64,
}

impl Argument {
    /// The label of the call's code address. A state has that of its earliest piece with one.
    pub const ADDRESS: &'static str = "address";
}

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub kind: KindId,
    pub start: f64,
    pub end: f64,
}

/// Each end is a track, as `Intervals::new` defines it, and a time.
#[derive(Debug, Clone, Copy)]
pub struct Arrow {
    pub sender: (usize, f64),
    pub receiver: (usize, f64),
}

#[derive(Debug, Clone, Copy)]
struct Stored {
    start: f64,
    end: f64,
    kind: KindId,
    /// Its position in the file, and the key of its arguments.
    order: u32,
}

#[derive(Default)]
struct Thread {
    nesting: Nesting,
    states: Vec<Stored>,
    pieces: Vec<(Part, Stored)>,
    arguments: FxHashMap<u32, Vec<Argument>>,
    /// Starts of the states that reach into the selected window from before it, ascending.
    early_starts: Vec<f64>,
    count: u32,
}
