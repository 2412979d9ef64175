//! The states that are open on one thread.

use crate::ingest::KindId;
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy)]
pub struct Open {
    pub kind: KindId,
    pub serial: u32,
    /// Its position among the lane's kept states.
    pub index: u32,
    /// The innermost MPI call among it and the states around it.
    pub call: Option<(u32, Role)>,
    pub is_closed: bool,
}

/// A stack from which any entry can be closed in constant amortised time: states may overlap
/// without nesting, and a search of a deep stack for each would be quadratic.
#[derive(Debug, Clone, Default)]
pub struct OpenStates {
    /// Its top is never closed; entries below are marked and stay until they surface.
    stack: Vec<Open>,
    depth: usize,
    /// Stack positions by kind, for the first `indexed` entries. Well-nested traces never fill it.
    by_kind: FxHashMap<KindId, Vec<usize>>,
    indexed: usize,
}

impl OpenStates {
    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline]
    pub fn innermost(&self) -> Option<&Open> {
        self.stack.last()
    }

    /// For when the lane's states have new positions.
    pub fn move_states(&mut self, new_index: impl Fn(u32) -> u32) {
        self.stack.iter_mut().for_each(|open| open.index = new_index(open.index));
    }

    #[inline]
    pub fn push(&mut self, open: Open) {
        self.stack.push(open);
        self.depth += 1;
    }

    /// Closes the latest open state of this kind.
    #[inline(always)]
    pub fn close(&mut self, kind: KindId) -> Option<Open> {
        // With nothing indexed, no entry is marked.
        if self.indexed == 0 && self.stack.last()?.kind == kind {
            self.depth -= 1;
            return self.stack.pop();
        }
        self.close_any(kind)
    }

    #[inline(never)]
    fn close_any(&mut self, kind: KindId) -> Option<Open> {
        let top = self.stack.len().checked_sub(1)?;
        let position = if top >= self.indexed && self.stack[top].kind == kind {
            top
        } else {
            self.search(kind)?
        };
        self.stack[position].is_closed = true;
        let closed = self.stack[position];
        while self.stack.last().is_some_and(|open| open.is_closed) {
            self.stack.pop();
        }
        self.indexed = self.indexed.min(self.stack.len());
        self.depth -= 1;
        Some(closed)
    }

    #[cold]
    fn search(&mut self, kind: KindId) -> Option<usize> {
        for position in self.indexed..self.stack.len() {
            self.by_kind.entry(self.stack[position].kind).or_default().push(position);
        }
        self.indexed = self.stack.len();
        self.by_kind.get_mut(&kind)?.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_closes_the_latest_start_of_its_own_kind() {
        let mut open = OpenStates::default();
        for (serial, kind) in (0..).zip([7, 8, 7, 9]) {
            open.push(Open { kind, serial, index: serial, call: None, is_closed: false });
        }
        let closed = [7, 5, 9, 7, 7, 8].map(|kind| open.close(kind).map(|state| state.serial));
        assert_eq!(closed, [Some(2), None, Some(3), Some(0), None, Some(1)]);
        assert_eq!(open.depth(), 0);
    }
}
