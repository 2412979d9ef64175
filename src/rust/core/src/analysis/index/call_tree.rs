//! The call paths of a run, and what a thread does in each.

use super::call::Call;
use super::routine_facts::RoutineFacts;
use super::teams::Teams;
use super::trace::Trace;
use crate::base::table::Group;
use crate::base::{Control, Result};
use crate::model::column::Field;
use crate::model::mpi::Role;
use crate::model::routine::RegionRole;
use crate::model::schema::{index, Rows};
use crate::model::{Id, PathId, Paths, StateId};
use rustc_hash::FxHashMap;

/// What a thread does while it is in a place.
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
    NoCore,
    Profiler,
    Unrecorded,
    /// The time lies outside the part of the run that is analysed.
    Outside,
}

impl Activity {
    #[inline]
    pub fn is_mpi(self) -> bool {
        matches!(self, Self::Mpi | Self::Polling | Self::MpiIo)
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
            (_, RegionRole::NoCore) => Self::NoCore,
            (_, RegionRole::Io) => Self::Io,
            _ if matches!(caller, Self::Io | Self::DeviceWait) => caller,
            _ => Self::Work,
        }
    }
}

pub struct CallTree<'a> {
    pub paths: Paths<'a>,
    /// The path of each state of a trace.
    pub of_state: Vec<PathId>,
    /// This list and those below have an item for each path.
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

    /// All paths. A caller comes before its callees.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = PathId> + Clone {
        PathId::all(self.len())
    }

    #[inline]
    pub(crate) fn call(&self, state: StateId) -> Call {
        self.calls[self.of_state[state]]
    }

    pub fn parent(&self, path: PathId) -> Option<PathId> {
        PathId::from_link(self.paths.parent[path])
    }

    /// Gives the path itself and then its callers, up to the root.
    pub fn upwards(&self, path: PathId) -> impl Iterator<Item = PathId> + '_ {
        std::iter::successors(Some(path), |&path| self.parent(path))
    }

    pub fn routine(&self, path: PathId) -> &str {
        self.paths.routine.text(path.index())
    }

    /// The names of the path's routines, from the root down.
    pub fn name(&self, path: PathId) -> String {
        self.paths.text(path.index(), self.depths[path] as usize + 1)
    }

    /// For each path, whether it or one of its callers is chosen.
    pub fn within(&self, is_chosen: impl Fn(PathId) -> bool) -> Vec<bool> {
        let mut within: Vec<bool> = Vec::with_capacity(self.len());
        for path in self.ids() {
            within.push(self.parent(path).is_some_and(|parent| within[parent]) || is_chosen(path));
        }
        within
    }

    /// For each path, whether `name` is its routine or its whole path.
    pub fn named(&self, name: &str) -> Vec<bool> {
        let is_named = |path: PathId| {
            let routine = self.routine(path);
            routine == name || (name.ends_with(routine) && self.name(path) == name)
        };
        self.ids().map(is_named).collect()
    }

    /// Whether it is a region that a profiler puts around a whole thread, and no function.
    pub fn is_wrapper(&self, path: PathId) -> bool {
        const WRAPPERS: [&str; 4] = ["Working", "Running", ".TAU application", "taupreload_main"];
        self.depths[path] <= 1
            && self.upwards(path).all(|own| WRAPPERS.contains(&self.routine(own)))
    }

    /// For each path, whether it is part of `MPI_Init` or `MPI_Finalize`.
    pub fn outside_span(&self) -> Vec<bool> {
        self.within(|path| {
            self.paths.group[path] == Group::Mpi
                && matches!(Role::of(self.routine(path)), Role::Init | Role::Finalize)
        })
    }

    pub fn paradigm(&self, path: PathId) -> &'static str {
        match (self.paths.group[path], self.region_roles[path]) {
            (Group::User, RegionRole::Device | RegionRole::DeviceWait) => "device",
            (Group::User, RegionRole::Io) => "I/O",
            (Group::User, RegionRole::IdleThread) => "idle",
            (Group::User, region_role) if region_role.is_threading() => "OpenMP",
            (group, _) => Group::LABELS[group as usize - 1],
        }
    }
}

/// Builds the call tree of a trace, and gives the path of each state.
fn paths_of_states<'a>(
    trace: &Trace,
    teams: &Teams,
    control: &Control,
) -> Result<(Paths<'a>, Vec<PathId>)> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    struct Node {
        caller: Option<PathId>,
        routine: i32,
        group: Group,
    }
    let states = &trace.states;
    // A worker's records begin at the parallel region, so it takes the master's callers.
    let workers = teams.0.iter().flat_map(|team| team[1..].iter().map(|&worker| (worker, team[0])));
    let master_of: FxHashMap<StateId, StateId> = workers.collect();
    let mut paths = Paths::default();
    paths.routine.names = trace.model.states.routine.names.clone();
    let mut known: FxHashMap<Node, PathId> = FxHashMap::default();
    // Most routines have the caller that they had last time, so this cache saves most hashing.
    let mut latest: Vec<Option<(Node, PathId)>> = vec![None; states.names.len()];
    let mut of_state: Vec<PathId> = Vec::with_capacity(states.len());
    for (state, &routine) in StateId::all(states.len()).zip(states.routine) {
        control.check()?;
        let master = if master_of.is_empty() { None } else { master_of.get(&state) };
        if let Some(&path) = master.and_then(|master| of_state.get(master.index())) {
            of_state.push(path);
            continue;
        }
        // If the clock stepped back, a caller can be sorted behind its callee, and has no path yet.
        let caller = states.parent_of(state).and_then(|parent| of_state.get(parent.index()));
        let node = Node { caller: caller.copied(), routine, group: states.group[state] };
        let path = match latest[routine as usize] {
            Some((cached, path)) if cached == node => path,
            _ => {
                let path = *known.entry(node).or_insert_with(|| {
                    paths.parent.push(Id::link_or_na(node.caller));
                    paths.routine.codes.push(routine);
                    paths.group.push(node.group);
                    PathId::new(paths.len() - 1)
                });
                latest[routine as usize] = Some((node, path));
                path
            }
        };
        of_state.push(path);
    }
    Ok((paths, of_state))
}
