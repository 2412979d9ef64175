//! Lists the outermost calls that repeat on a thread, as sequences in which to look for loops.

use super::period::FEWEST_ITERATIONS;
use super::rounds::{Effects, Loop, Sequence};
use crate::analysis::index::call::{Call, Pattern};
use crate::analysis::index::call_tree::{Activity, CallTree};
use crate::analysis::index::segments::ThreadTimeline;
use crate::analysis::index::trace::{Thread, ThreadId, Trace};
use crate::analysis::profile::call_paths::sites_of_states;
use crate::base::table::{Group, NA, NA_INT};
use crate::model::mpi::Role;
use crate::model::schema::index;
use crate::model::{Id, PathId, SiteId, StateId};
use rustc_hash::FxHashMap;

/// A loop that takes less of a rank's time is left out.
const LEAST_SHARE: f64 = 0.05;
/// A communicator that is used over this share of the run outlives an iteration.
const LASTING: f64 = 0.4;

/// What tells a trace's calls apart.
pub struct Calls<'a> {
    trace: &'a Trace<'a>,
    tree: &'a CallTree<'a>,
    /// These two are by state.
    peers: Vec<i32>,
    sites: Vec<Option<SiteId>>,
    /// By path.
    effects: Vec<Effects>,
}

impl<'a> Calls<'a> {
    pub fn of(trace: &'a Trace, tree: &'a CallTree) -> Self {
        let (peers, sites) = (peers_of_states(trace), sites_of_states(trace.model));
        Self { trace, tree, peers, sites, effects: effects_of_paths(tree) }
    }

    /// The thread's loops, in time order.
    pub fn loops(&self, thread: ThreadId, timeline: &ThreadTimeline) -> Vec<Loop> {
        let thread = &self.trace.threads[thread];
        let (repeating, least) =
            (self.repeating(thread), LEAST_SHARE * (thread.end - thread.begin));
        let siblings = repeating.chunk_by(|&a, &b| self.caller(a) == self.caller(b));
        let loops = siblings.flat_map(|calls| self.sequence(thread, timeline, calls).loops(least));
        without_overlap(loops.collect())
    }

    /// The outermost states that repeat, ordered by caller. Polls come in any number and are left
    /// out. So are the states that were made from samples, since chance decides where they begin.
    fn repeating(&self, thread: &Thread) -> Vec<StateId> {
        struct Seen {
            count: usize,
            /// Whether it or a caller repeats.
            repeats: bool,
            is_listed: bool,
        }
        let (tree, calls) = (self.tree, &*self.trace.model.states.calls);
        let (mut slots, mut paths) = (FxHashMap::default(), Vec::<(PathId, Seen)>::new());
        let slot_of = |state: StateId| {
            let path = tree.of_state[state];
            let slot = *slots.entry(path).or_insert_with(|| {
                paths.push((path, Seen { count: 0, repeats: false, is_listed: false }));
                paths.len() - 1
            });
            paths[slot].1.count += usize::from(!calls[state].is_nan());
            slot as u32
        };
        let slot_of_state: Vec<u32> = thread.states().map(slot_of).collect();
        // A caller is entered before its callees, so it has the earlier slot.
        for slot in 0..paths.len() {
            let path = paths[slot].0;
            let caller = tree.parent(path).and_then(|parent| slots.get(&parent));
            let is_inner = caller.is_some_and(|&caller| paths[caller].1.repeats);
            let is_steady = !tree.calls[path].polls()
                && tree.calls[path] != Call::Local
                && tree.paths.group[path] != Group::Profiler;
            let seen = &mut paths[slot].1;
            let repeats = seen.count >= FEWEST_ITERATIONS;
            (seen.repeats, seen.is_listed) =
                (is_inner || repeats, !is_inner && repeats && is_steady);
        }
        let is_listed = |state: &StateId| {
            paths[slot_of_state[state.index() - thread.rows.start] as usize].1.is_listed
        };
        let mut states: Vec<StateId> =
            closed_in_span(self.trace, thread).filter(is_listed).collect();
        states.sort_by_key(|&state| self.caller(state));
        states
    }

    /// The link to a state's caller, unless that was made from samples.
    #[inline]
    fn caller(&self, state: StateId) -> i32 {
        let parent = self.trace.states.parent[state];
        let is_sampled = |parent: usize| self.trace.model.states.calls[parent].is_nan();
        if index(parent).is_some_and(is_sampled) {
            NA_INT
        } else {
            parent
        }
    }

    fn sequence(&self, thread: &Thread, timeline: &ThreadTimeline, calls: &[StateId]) -> Sequence {
        let (states, tree) = (&self.trace.states, self.tree);
        let symbol = |&state: &StateId| {
            let site = self.sites.get(state.index()).copied().flatten().map_or(0, Id::link) as u64;
            let path = tree.of_state[state].index() as u64;
            (path << 32 | u64::from(self.peers[state] as u32)) ^ site.rotate_right(14)
        };
        // The computation before an MPI call goes with it.
        let start = |(position, &state): (usize, &StateId)| match position {
            _ if !states.is_in(state, Group::Mpi) => states.start[state],
            0 => self.begin_of_burst(thread, state),
            _ => states.end[calls[position - 1]],
        };
        let ends: Vec<f64> = calls.iter().map(|&state| states.end[state]).collect();
        let times: Vec<f64> =
            calls.iter().enumerate().map(start).chain(ends.last().copied()).collect();
        Sequence {
            symbols: calls.iter().map(symbol).collect(),
            computed: self.computed_before(timeline, &times),
            times,
            ends,
            effects: calls.iter().map(|&state| self.effects[tree.of_state[state]]).collect(),
            has_functions: calls.iter().any(|&state| states.is_in(state, Group::User)),
        }
    }

    /// The seconds outside MPI from the first of some instants to each of them.
    fn computed_before(&self, timeline: &ThreadTimeline, times: &[f64]) -> Vec<f64> {
        let (mut segment, mut sum) = (timeline.count_before(times[0], 0), 0.0);
        let until = |&time: &f64| {
            while segment < timeline.len() && timeline.edges[segment] < time {
                let activity = self.tree.activities.get(timeline.places[segment].index());
                if !activity.is_some_and(|activity| activity.is_mpi()) {
                    sum += timeline.length(segment);
                }
                segment += 1;
            }
            sum
        };
        times.iter().map(until).collect()
    }

    /// The end of the counted call before a state, or else the start of its caller.
    fn begin_of_burst(&self, thread: &Thread, state: StateId) -> f64 {
        let (states, calls) = (&self.trace.states, &*self.trace.model.states.calls);
        let caller = index(self.caller(state));
        let first = caller.map_or(thread.rows.start, |caller| caller + 1);
        let has_ended =
            |&row: &usize| !calls[row].is_nan() && states.end[row] <= states.start[state];
        let is_sibling =
            |&row: &usize| caller.is_none() || states.parent[row] == states.parent[state];
        let before = (first..state.index()).rev().filter(has_ended).find(is_sibling);
        let begin = before.map(|row| states.end[row]).or(caller.map(|row| states.start[row]));
        begin.unwrap_or(NA).max(thread.begin).min(states.start[state])
    }
}

pub fn closed_in_span<'t>(
    trace: &'t Trace,
    thread: &'t Thread,
) -> impl Iterator<Item = StateId> + 't {
    let (start, end) = (trace.states.start, trace.states.end);
    thread.states().filter(move |&state| {
        thread.begin <= start[state] && start[state] <= end[state] && end[state] <= thread.end
    })
}

/// A function gives and takes what its callees do. It counts as no collective, since a function
/// that holds a whole step says more about the loop than the calls inside it.
fn effects_of_paths(tree: &CallTree) -> Vec<Effects> {
    let of_path = |path: PathId| {
        let (call, role) = (tree.calls[path], Role::of(tree.routine(path)));
        let pattern = match call {
            Call::Collective(pattern) | Call::CollectiveStart(pattern) => Some(pattern),
            _ => None,
        };
        let is_io = matches!(tree.activities[path], Activity::Io | Activity::MpiIo);
        let receives = matches!(call, Call::Receive | Call::SendReceive)
            || role == Role::NonblockingReceive
            || pattern.is_some_and(|pattern| pattern != Pattern::ToRoot);
        Effects {
            gives: is_io || (call != Call::None && role.sends_data()),
            takes: receives && !is_io,
            is_collective: pattern.is_some(),
            is_barrier: call != Call::None && role == Role::Barrier,
        }
    };
    let mut effects: Vec<Effects> = tree.ids().map(of_path).collect();
    for (path, parent) in tree.ids().rev().filter_map(|path| Some((path, tree.parent(path)?))) {
        effects[parent].gives |= effects[path].gives;
        effects[parent].takes |= effects[path].takes;
    }
    effects
}

/// The rank that each call sends to, or its communicator if that is not made anew for each step.
fn peers_of_states(trace: &Trace) -> Vec<i32> {
    let mut peers = vec![NA_INT; trace.states.len()];
    let (messages, collectives) = (&trace.model.messages, &trace.model.collectives);
    for (&state, &peer) in messages.sent_in.iter().zip(messages.to.iter()) {
        index(state).into_iter().for_each(|state| peers[state] = peer);
    }
    if collectives.communicator.windows(2).all(|pair| pair[0] == pair[1]) {
        return peers;
    }
    let calls = || {
        let all = collectives.state.iter().zip(collectives.communicator.iter());
        all.filter_map(|(&state, &communicator)| Some((index(state)?, communicator)))
    };
    let mut lives: FxHashMap<i32, (f64, f64)> = FxHashMap::default();
    for (state, communicator) in calls() {
        let (first, last) = lives.entry(communicator).or_insert((NA, NA));
        let time = trace.states.start[state];
        (*first, *last) = (first.min(time), last.max(time));
    }
    let least = LASTING * trace.run_time();
    lives.retain(|_, (first, last)| *last - *first >= least);
    for (state, communicator) in calls().filter(|(_, id)| lives.contains_key(id)) {
        peers[state] = communicator;
    }
    peers
}

/// Where loops overlap, the long ones with many iterations win. The result is in time order.
fn without_overlap(mut loops: Vec<Loop>) -> Vec<Loop> {
    let weight = |own: &Loop| own.time() * (own.rounds.len() as f64 + 1.0).ln();
    loops.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let mut kept: Vec<Loop> = Vec::new();
    for own in loops {
        if kept.iter().all(|other| other.end <= own.start() || own.end <= other.start()) {
            kept.push(own);
        }
    }
    kept.sort_by(|a, b| a.start().total_cmp(&b.start()));
    kept
}
