//! Turns the call sites' stack frames into the callers of the call tree. mpiP measures no time for
//! them.

use super::callsites::Frame;
use crate::base::table::{Group, NA_INT};
use crate::model::names::mpi_call;
use crate::model::{Routine, Routines, Sites, TreeBuilder};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;

pub struct Stacks<'a> {
    /// The frames of each site ID, innermost first.
    frames: FxHashMap<i32, Vec<&'a Frame>>,
}

impl<'a> Stacks<'a> {
    pub fn of(frames: &'a [Frame]) -> Self {
        let mut stacks: FxHashMap<i32, Vec<&Frame>> = FxHashMap::default();
        for frame in frames.iter().filter(|frame| !is_wrapper(frame)) {
            stacks.entry(frame.id).or_default().push(frame);
        }
        // A tree of bare addresses would help nobody, so such stacks are dropped.
        stacks.retain(|_, stack| stack.iter().any(|frame| frame.function_name().is_some()));
        Self { frames: stacks }
    }

    /// The node of the function from which a site calls MPI. The IDs of one place share it.
    pub fn caller(&self, sites: &Sites, site: usize, tree: &mut TreeBuilder) -> i32 {
        let stack = self.frames.get(&sites.position[site]).into_iter().flatten();
        stack.rev().fold(NA_INT, |caller, frame| {
            let name = frame.function_name().unwrap_or(Cow::Borrowed(&frame.file_or_address));
            tree.path(caller, &name, Group::User)
        })
    }
}

/// Without symbols, or with `-n`, a stack can start in mpiP itself.
fn is_wrapper(frame: &Frame) -> bool {
    frame.function.starts_with("mpiP") || mpi_call(&frame.function).is_some()
}

/// The model's table of routines. A report has the lines of calls but not of definitions, so each
/// function gets the line of its first call.
pub fn routines(frames: &[Frame]) -> Routines<'static> {
    let mut first: BTreeMap<&str, &Frame> = BTreeMap::new();
    for frame in frames.iter().filter(|frame| frame.line > 0) {
        let known = first.entry(&frame.function).or_insert(frame);
        if frame.file_or_address == known.file_or_address && frame.line < known.line {
            *known = frame;
        }
    }
    let routine = |frame: &Frame| {
        let (name, file) = (frame.function_name()?.into(), frame.file_or_address.clone());
        Some(Routine { name: Some(name), file: Some(file), line: frame.line, ..Routine::default() })
    };
    first.into_values().filter(|frame| !is_wrapper(frame)).filter_map(routine).collect()
}
