//! The kinds of state that a trace defines.

use crate::base::table::NA;
use crate::model::mpi::{Group, Role};

/// An index into [`Kinds`]. Two kinds can share a name.
pub type KindId = i32;

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub id: KindId,
    pub group: Group,
    pub role: Role,
    /// `Data.Sent` of a state in which no send was logged.
    pub silent_bytes: f64,
}

#[derive(Debug, Default)]
pub struct Kinds {
    kinds: Vec<Kind>,
    names: Vec<String>,
}

impl Kinds {
    pub fn add(&mut self, name: &str, group: Group) -> KindId {
        let role = if group == Group::Mpi { Role::of(name) } else { Role::Other };
        let id = self.kinds.len() as KindId;
        self.kinds.push(Kind { id, group, role, silent_bytes: 0.0 });
        self.names.push(name.to_owned());
        id
    }

    /// Marks the senders for which the profiler logs no sizes.
    pub fn set_unmeasured(&mut self, is_unmeasured: impl Fn(&str) -> bool) {
        for (kind, name) in self.kinds.iter_mut().zip(&self.names) {
            if kind.role.sends_to_a_peer() && is_unmeasured(name) {
                kind.silent_bytes = NA;
            }
        }
    }

    /// Makes a state of the profiler mark the end of the run, as `MPI_Finalize` does.
    pub fn set_finalizes(&mut self, id: KindId) {
        self.kinds[id as usize].role = Role::Finalize;
    }

    #[inline]
    pub fn get(&self, id: KindId) -> Kind {
        self.kinds[id as usize]
    }

    pub fn name(&self, id: KindId) -> &str {
        &self.names[id as usize]
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }
}
