//! The call paths of a run, and what a thread does in each.

use super::call::Call;
use super::routine_facts::RoutineFacts;
use super::teams::Teams;
use super::trace::{Trace, NONE};
use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::column::Field;
use crate::model::routine::RegionRole;
use crate::model::schema::{index, Rows};
use crate::model::Paths;
use rustc_hash::FxHashMap;

/// Deeper paths are named by their ends, or their names would grow with the square of the depth.
const DEEPEST_IN_FULL: usize = 1024;
const END_LEVELS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Work,
    Mpi,
    Polling,
    MpiIo,
    Io,
    ThreadBarrier,
    ThreadRuntime,
    Idle,
    DeviceWait,
    Profiler,
    Unrecorded,
}

impl Activity {
    #[inline]
    pub fn is_mpi(self) -> bool {
        matches!(self, Self::Mpi | Self::Polling | Self::MpiIo)
    }

    /// In POP's sense: outside MPI and the profiler.
    #[inline]
    pub fn is_useful(self) -> bool {
        !self.is_mpi() && self != Self::Profiler
    }

    fn of(group: Group, call: Call, region_role: RegionRole, caller: Self) -> Self {
        match (group, region_role) {
            (Group::Mpi, _) if call.polls() => Self::Polling,
            (Group::Mpi, _) if call.is_io() => Self::MpiIo,
            (Group::Mpi, _) => Self::Mpi,
            (Group::Profiler, _) => Self::Profiler,
            (_, RegionRole::ThreadBarrier) => Self::ThreadBarrier,
            (_, RegionRole::ThreadRuntime) => Self::ThreadRuntime,
            (_, RegionRole::IdleThread) => Self::Idle,
            (_, RegionRole::DeviceWait) => Self::DeviceWait,
            (_, RegionRole::Io) => Self::Io,
            _ if matches!(caller, Self::Io | Self::DeviceWait) => caller,
            _ => Self::Work,
        }
    }
}

pub struct CallTree<'a> {
    pub paths: Paths<'a>,
    /// In a trace, the position of each state's path.
    pub of_state: Vec<u32>,
    /// These four are by path.
    pub(crate) calls: Vec<Call>,
    pub region_roles: Vec<RegionRole>,
    pub activities: Vec<Activity>,
    pub depths: Vec<u32>,
}

impl<'a> CallTree<'a> {
    pub(crate) fn of(trace: &Trace<'a>, teams: &Teams, control: &Control) -> Result<Self> {
        let (paths, of_state) = if trace.model.is_trace() {
            paths_of_states(trace, teams, control)?
        } else {
            (trace.model.paths.clone(), Vec::new())
        };
        let facts = RoutineFacts::of(trace.model);
        let names = paths.routine.names.as_slice().iter();
        let by_name: Vec<_> =
            names.map(|name| (Call::named(name), facts.region_role(name))).collect();
        let (mut calls, mut region_roles, mut activities, mut depths) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for path in 0..paths.len() {
            let ((call, region_role), group) =
                (by_name[paths.routine.codes[path] as usize], paths.group[path]);
            let caller = index(paths.parent[path]);
            calls.push(if group == Group::Mpi { call } else { Call::None });
            region_roles.push(if group == Group::User {
                region_role
            } else {
                RegionRole::Unstated
            });
            activities.push(Activity::of(
                group,
                call,
                region_role,
                caller.map_or(Activity::Work, |caller| activities[caller]),
            ));
            depths.push(caller.map_or(0, |caller| depths[caller] + 1));
        }
        Ok(Self { paths, of_state, calls, region_roles, activities, depths })
    }

    pub(crate) fn len(&self) -> usize {
        self.calls.len()
    }

    #[inline]
    pub(crate) fn call(&self, state: usize) -> Call {
        self.calls[self.of_state[state] as usize]
    }

    pub fn parent(&self, path: usize) -> Option<usize> {
        index(self.paths.parent[path])
    }

    /// The path and then its callers.
    pub fn upwards(&self, path: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(path), |&path| self.parent(path))
    }

    pub fn routine(&self, path: usize) -> &str {
        self.paths.routine.text(path)
    }

    /// The routines from the root on.
    pub fn name(&self, path: usize) -> String {
        let levels = self.depths[path] as usize + 1;
        let shown = if levels <= DEEPEST_IN_FULL { levels } else { END_LEVELS };
        let skipped = (shown < levels).then(|| format!("({} levels)", levels - shown));
        let mut names: Vec<&str> =
            self.upwards(path).take(shown).map(|path| self.routine(path)).collect();
        names.extend(skipped.as_deref());
        names.reverse();
        names.join(" > ")
    }

    /// For each path, whether it or one of its callers is chosen.
    pub fn within(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut within: Vec<bool> = Vec::with_capacity(self.len());
        for path in 0..self.len() {
            within.push(self.parent(path).is_some_and(|parent| within[parent]) || is_chosen(path));
        }
        within
    }

    pub fn paradigm(&self, path: usize) -> &'static str {
        match (self.paths.group[path], self.region_roles[path]) {
            (Group::User, RegionRole::Device | RegionRole::DeviceWait) => "device",
            (Group::User, RegionRole::Io) => "I/O",
            (Group::User, RegionRole::IdleThread) => "idle",
            (Group::User, region_role) if region_role.is_threading() => "OpenMP",
            (group, _) => Group::LABELS[group as usize - 1],
        }
    }
}

fn paths_of_states<'a>(
    trace: &Trace,
    teams: &Teams,
    control: &Control,
) -> Result<(Paths<'a>, Vec<u32>)> {
    let states = &trace.states;
    // A worker's records begin at the parallel region, so it takes the master's callers.
    let workers =
        teams.0.iter().flat_map(|team| team[1..].iter().map(|&worker| (worker as usize, team[0])));
    let master_of: FxHashMap<usize, u32> = workers.collect();
    let mut paths = Paths::default();
    paths.routine.names = trace.model.states.routine.names.clone();
    let mut known: FxHashMap<(i32, i32, Group), u32> = FxHashMap::default();
    // Most routines have the caller that they had last time, which spares the hashing.
    let mut latest = vec![((0, 0, Group::User), NONE); states.names.len()];
    let mut of_state: Vec<u32> = Vec::with_capacity(states.len());
    for (state, &routine) in states.routine.iter().enumerate() {
        control.check()?;
        let master = if master_of.is_empty() { None } else { master_of.get(&state) };
        if let Some(&path) = master.and_then(|&master| of_state.get(master as usize)) {
            of_state.push(path);
            continue;
        }
        // After a step of the clock, a caller can be sorted behind its callee.
        let caller = index(states.parent[state]).and_then(|parent| of_state.get(parent));
        let key = (caller.map_or(NA_INT, |&path| path as i32 + 1), routine, states.group[state]);
        let latest = &mut latest[routine as usize];
        if latest.0 != key {
            let path = *known.entry(key).or_insert_with(|| {
                paths.parent.push(key.0);
                paths.routine.codes.push(routine);
                paths.group.push(key.2);
                paths.len() as u32 - 1
            });
            *latest = (key, path);
        }
        of_state.push(latest.1);
    }
    Ok((paths, of_state))
}
