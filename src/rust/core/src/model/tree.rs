//! Builds a call tree, one node for each caller and name.

use super::column::Field;
use super::mpi::Group;
use super::profile::Paths;
use super::schema::{link, Rows};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct TreeBuilder {
    paths: Paths<'static>,
    known: FxHashMap<(i32, i32, Group), i32>,
}

impl TreeBuilder {
    /// The link to a routine's node below `parent`, which is `NA_INT` for a root.
    pub fn path(&mut self, parent: i32, routine: &str, group: Group) -> i32 {
        let paths = &mut self.paths;
        let code = paths.routine.names.code(routine);
        *self.known.entry((parent, code, group)).or_insert_with(|| {
            paths.routine.codes.push(code);
            paths.group.push(group);
            paths.parent.push(parent);
            link(paths.len() - 1)
        })
    }

    pub fn finish(self) -> Paths<'static> {
        self.paths
    }
}
