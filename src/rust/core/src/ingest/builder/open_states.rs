//! The states that are open on one thread.

use crate::ingest::KindId;
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy)]
pub struct Open {
    pub kind: KindId,
    pub serial: u32,
    /// The state's index in its lane.
    pub index: u32,
    /// The serial number and role of the innermost MPI call among this state and those around it.
    pub call: Option<(u32, Role)>,
    pub is_closed: bool,
}

/// A stack from which any entry can be closed in constant amortised time. States may overlap
/// without nesting: after "enter A, enter B, leave A", B is still open. Searching a deep stack for
/// each such end would take quadratic time.
#[derive(Debug, Clone, Default)]
pub struct OpenStates {
    /// The top entry is always open. Closed entries below it are marked, and are removed when they
    /// come to the top.
    stack: Vec<Open>,
    depth: usize,
    /// The positions in the stack of each kind, for the first `indexed` entries. It stays empty in
    /// a well-nested trace.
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

    /// Updates the indexes after the lane has dropped states.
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
        // The usual case. While nothing is indexed, no entry is marked as closed.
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
