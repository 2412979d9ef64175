//! The kinds of state that a trace defines: one for each routine or region.

use super::watch::Watch;
use crate::base::table::{NA, NA_INT};
use crate::model::mpi::{Group, Role};
use crate::model::routine::RegionRole;
use crate::model::{names, Routine, Routines};
use rustc_hash::FxHashSet;

/// An index into [`Kinds`]. Two kinds can share a name.
pub type KindId = i32;

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub id: KindId,
    pub group: Group,
    pub role: Role,
    pub(crate) watch: Watch,
    /// The `Data.Sent` of a state in which no send was logged: 0, or missing if the tracer does not
    /// measure this routine.
    pub default_bytes: f64,
}

/// What a file says about a kind beyond its name.
#[derive(Debug, Clone)]
pub struct Description {
    pub region_role: RegionRole,
    /// Where the routine is defined.
    pub file: Option<String>,
    pub line: i32,
}

impl Default for Description {
    fn default() -> Self {
        Self { region_role: RegionRole::Unstated, file: None, line: NA_INT }
    }
}

#[derive(Debug, Default)]
pub struct Kinds {
    kinds: Vec<Kind>,
    names: Vec<String>,
    descriptions: Vec<(KindId, Description)>,
    sampled: Vec<KindId>,
}

impl Kinds {
    pub fn add(&mut self, name: &str, group: Group) -> KindId {
        let role = if group == Group::Mpi { Role::of(name) } else { Role::Other };
        let id = self.kinds.len() as KindId;
        self.kinds.push(Kind { id, group, role, watch: Watch::Nothing, default_bytes: 0.0 });
        self.names.push(name.to_owned());
        id
    }

    /// Adds a routine under its readable name. An MPI call is recognised under any spelling, and
    /// gets its C name. All other routines get `group`.
    pub fn add_named(&mut self, name: &str, group: Group) -> KindId {
        match names::mpi_call(name) {
            Some(call) => self.add(&call, Group::Mpi),
            None => self.add(&names::readable(name), group),
        }
    }

    pub fn describe(&mut self, id: KindId, description: Description) {
        if description.region_role != RegionRole::Unstated || description.file.is_some() {
            self.descriptions.push((id, description));
        }
    }

    /// The model's table of routines. If kinds share a name, the first description counts.
    pub(crate) fn routines(&self) -> Routines<'static> {
        let mut seen = FxHashSet::default();
        let row = |(id, description): &(KindId, Description)| {
            let Description { region_role, file, line } = description.clone();
            Routine { name: Some(self.name(*id).to_owned()), region_role, file, line }
        };
        self.descriptions.iter().filter(|(id, _)| seen.insert(self.name(*id))).map(row).collect()
    }

    /// Makes the builder notice MPI calls that end without a message record, which shows what the
    /// tracer left out. It is for formats that log each end of a message inside its call. Call it
    /// after the last `add`.
    pub fn watch_calls(&mut self) {
        for (kind, name) in self.kinds.iter_mut().zip(&self.names) {
            if kind.group == Group::Mpi {
                kind.watch = Watch::of(name);
            }
        }
    }

    /// Marks the senders for which the profiler logs no sizes.
    pub fn set_unmeasured(&mut self, is_unmeasured: impl Fn(&str) -> bool) {
        for (kind, name) in self.kinds.iter_mut().zip(&self.names) {
            if kind.role.sends_to_a_peer() && is_unmeasured(name) {
                kind.default_bytes = NA;
            }
        }
    }

    /// Says that the states of a kind are made from samples, so that its calls are not counted.
    pub fn set_sampled(&mut self, id: KindId) {
        self.sampled.push(id);
    }

    pub(crate) fn sampled_names(&self) -> impl Iterator<Item = &str> {
        self.sampled.iter().map(|&id| self.name(id))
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
