//! Builds the processes of a format that stores finished intervals and arrows, as SLOG does.
//!
//! The intervals are collected first. Then the pieces of interrupted states are joined, the states
//! are nested by their times, and the arrows are linked to their calls. For example, a begin piece
//! of A from 0 to 1, a whole B from 1 to 2 and an end piece of A from 2 to 3 give A from 0 to 3,
//! with B inside it.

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

/// A message, as a line from one timeline to another.
#[derive(Debug, Clone, Copy)]
pub struct Arrow {
    pub sender: Point,
    pub receiver: Point,
}

/// An instant on a track, as `Intervals::new` numbers them.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub track: usize,
    pub time: f64,
}

#[derive(Debug, Clone, Copy)]
struct Stored {
    start: f64,
    end: f64,
    kind: KindId,
    /// The interval's number among its thread's in the file. It is the key of its arguments.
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
