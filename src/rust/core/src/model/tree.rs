//! Builds a call tree, one node for each caller and name.

use super::column::Field;
use super::mpi::Group;
use super::profile::Paths;
use super::schema::{index, link, Rows};
use crate::base::table::NA_INT;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct TreeBuilder {
    paths: Paths<'static>,
    known: FxHashMap<(i32, i32, Group), i32>,
}

impl TreeBuilder {
    /// The link to a routine's node below `parent`, which is `NA_INT` for a root.
    pub fn path(&mut self, parent: i32, routine: &str, group: Group) -> i32 {
        let code = self.code(routine);
        self.child(parent, code, group)
    }

    /// What stands for a routine's name in `child` and `descend`.
    pub fn code(&mut self, routine: &str) -> i32 {
        self.paths.routine.names.code(routine)
    }

    pub fn child(&mut self, parent: i32, code: i32, group: Group) -> i32 {
        let paths = &mut self.paths;
        *self.known.entry((parent, code, group)).or_insert_with(|| {
            paths.routine.codes.push(code);
            paths.group.push(group);
            paths.parent.push(parent);
            link(paths.len() - 1)
        })
    }

    /// The node that is reached from `parent` through these callees.
    pub fn descend(&mut self, parent: i32, callees: &[(i32, Group)]) -> i32 {
        callees.iter().fold(parent, |caller, &(code, group)| self.child(caller, code, group))
    }

    /// The deepest node that both are, or are below. `NA_INT` if they have different roots.
    pub fn common_ancestor(&self, mut a: i32, mut b: i32) -> i32 {
        // Parents come first, so the later of two nodes is not above the other.
        while a != b {
            let Some(later) = index(a.max(b)).filter(|_| a.min(b) != NA_INT) else { return NA_INT };
            (a, b) = (a.min(b), self.paths.parent[later]);
        }
        a
    }

    pub fn finish(self) -> Paths<'static> {
        self.paths
    }
}
