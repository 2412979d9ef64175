//! Wait states, by Scalasca's definitions. A wait starts with its call and ends inside it.

use super::limited;
use super::operations::Operations;
use super::trace::Trace;
use crate::base::table::Table;
use crate::base::{Control, Result};
use crate::model::mpi::{Group, Role};
use crate::model::schema::{index, Rows};
use crate::model::{Timeline, WaitKind as Kind};
use rustc_hash::FxHashMap;

fn kind_names() -> Vec<String> {
    Kind::ALL.iter().map(|kind| kind.label().to_owned()).collect()
}

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub kind: Kind,
    pub state: u32,
    pub start: f64,
    pub end: f64,
    /// The rank and thread waited for.
    pub cause: (i32, i32),
}

/// What the trace did not allow to be checked.
#[derive(Debug, Default)]
pub struct Gaps {
    unmatched_messages: usize,
    /// Matched messages whose receive is in no known MPI call.
    unplaced_receives: usize,
    /// Matched messages for which the send's completion or the receive's posting is not logged.
    unlinked_requests: usize,
    /// Collective calls without a communicator, or whose other members were not all found.
    unmatched_collectives: usize,
    rootless_collectives: usize,
    backward_messages: usize,
    most_backward: f64,
}

impl Gaps {
    pub fn table(&self) -> Table {
        Table::of(std::slice::from_ref(self))
            .real("Unmatched.Messages", |g| g.unmatched_messages as f64)
            .real("Unplaced.Receives", |g| g.unplaced_receives as f64)
            .real("Unlinked.Requests", |g| g.unlinked_requests as f64)
            .real("Unmatched.Collectives", |g| g.unmatched_collectives as f64)
            .real("Rootless.Collectives", |g| g.rootless_collectives as f64)
            .real("Backward.Messages", |g| g.backward_messages as f64)
            .real("Most.Backward", |g| g.most_backward)
            .done()
    }
}

pub struct Waits {
    /// At most one for a call, in row order.
    pub list: Vec<Wait>,
    pub gaps: Gaps,
}

pub fn find(trace: &Trace, control: &Control) -> Result<Waits> {
    let mut waits = Waits { list: Vec::new(), gaps: Gaps::default() };
    waits.find_in_messages(trace, control)?;
    waits.find_in_collectives(trace, control)?;
    // A call is charged its longest wait once, and a late sender goes before a late receiver.
    waits.list.sort_by_key(|wait| wait.state);
    waits.list.dedup_by(|other, kept| {
        if other.state == kept.state
            && (other.kind < kept.kind || (other.kind == kept.kind && other.end > kept.end))
        {
            *kept = *other;
        }
        other.state == kept.state
    });
    Ok(waits)
}

impl Waits {
    #[inline]
    fn add(&mut self, states: &Timeline, kind: Kind, state: usize, until: f64, cause: (i32, i32)) {
        let (start, end) = (states.start[state], states.end[state]);
        if start < until && start < end {
            self.list.push(Wait { kind, state: state as u32, start, end: until.min(end), cause });
        }
    }

    fn find_in_messages(&mut self, trace: &Trace, control: &Control) -> Result<()> {
        let (states, messages) = (&trace.states, &trace.model.messages);
        let call = |row: i32| index(row).filter(|&state| states.is_in(state, Group::Mpi));
        let lane = |state: usize| (states.rank[state], states.thread[state]);
        for i in 0..messages.len() {
            control.check()?;
            let backward = messages.sent[i] - messages.received[i];
            if backward.is_nan() {
                self.gaps.unmatched_messages += 1;
                continue;
            }
            if backward > 0.0 {
                self.gaps.backward_messages += 1;
                self.gaps.most_backward = self.gaps.most_backward.max(backward);
            }

            match call(messages.received_in[i]) {
                Some(receive)
                    if states.role(receive).completes_receives()
                        && states.role(receive) != Role::Test =>
                {
                    let main_thread =
                        || trace.span_of(messages.from[i]).map_or(0, |span| span.thread);
                    let (entered, cause) = match call(messages.sent_in[i]) {
                        Some(send) => (states.start[send], lane(send)),
                        None => (messages.sent[i], (messages.from[i], main_thread())),
                    };
                    self.add(states, Kind::LateSender, receive, entered, cause);
                }
                Some(_) => {}
                None => self.gaps.unplaced_receives += 1,
            }

            let Some((complete, post)) =
                call(messages.completed_in[i]).zip(call(messages.posted_in[i]))
            else {
                self.gaps.unlinked_requests += 1;
                continue;
            };
            // The part of a call outside the window may hold the late sender that outranks this wait.
            let is_clipped =
                states.start[complete] <= trace.window.0 || states.end[complete] >= trace.window.1;
            let can_wait = match states.role(complete) {
                Role::BlockingSend => true,
                Role::SendReceive | Role::Wait => !is_clipped,
                _ => false,
            };
            if can_wait && states.start[post] < states.end[complete] {
                self.add(states, Kind::LateReceiver, complete, states.start[post], lane(post));
            }
        }
        Ok(())
    }

    fn find_in_collectives(&mut self, trace: &Trace, control: &Control) -> Result<()> {
        let (states, collectives) = (&trace.states, &trace.model.collectives);
        let is_analysed = |s: usize| {
            matches!(
                states.role(s),
                Role::Barrier | Role::AllToAll | Role::Broadcast | Role::Reduce
            )
        };
        let members = || {
            let member = |i: usize| {
                Some((i, index(collectives.state[i]).filter(|&state| is_analysed(state))?))
            };
            (0..collectives.state.len()).filter_map(member)
        };
        let operations = Operations::gather(trace, members(), control)?;
        let known = &trace.model.communicators;
        let in_step = (0..known.len()).filter(|&row| known.is_in_step[row]);
        let sizes: FxHashMap<i32, i32> =
            in_step.map(|row| (known.id[row], known.size[row])).collect();
        let mut matched = 0;
        for ((i, state), operation) in members().zip(operations.by_member()) {
            control.check()?;
            if !operation.is_consistent
                || sizes.get(&collectives.communicator[i]) != Some(&operation.members)
            {
                continue;
            }
            matched += 1;
            let (kind, awaited) = match (states.role(state), operation.root()) {
                _ if operation.members == 1 => continue,
                (Role::Barrier, _) => (Kind::Barrier, operation.last()),
                (Role::AllToAll, _) => (Kind::AllToAll, operation.last()),
                (Role::Broadcast, Some(root)) => (Kind::LateBroadcast, root),
                (_, Some(root)) if root == state => (Kind::EarlyReduce, operation.last()),
                (_, Some(_)) => continue,
                (_, None) => {
                    self.gaps.rootless_collectives += 1;
                    continue;
                }
            };
            self.add(
                states,
                kind,
                state,
                states.start[awaited],
                (states.rank[awaited], states.thread[awaited]),
            );
        }
        self.gaps.unmatched_collectives =
            (0..states.len()).filter(|&state| is_analysed(state)).count().saturating_sub(matched);
        Ok(())
    }

    pub fn table(&self, path_of_state: &[u32]) -> Table {
        Table::of(&self.list)
            .int("Path", |wait| path_of_state[wait.state as usize] as i32 + 1)
            .coded("Kind", kind_names(), |wait| wait.kind as i32)
            .int("State", |wait| wait.state as i32 + 1)
            .real("Time", |wait| wait.end - wait.start)
            .int("Cause", |wait| wait.cause.0)
            .done()
    }

    /// The time inside the ranks' spans, by kind, routine, rank and cause.
    pub fn totals(&self, trace: &Trace) -> Table {
        let states = &trace.states;
        let rank = |wait: &Wait| states.rank[wait.state as usize];
        let mut rows: Vec<((Kind, i32, i32, i32), f64)> = Vec::new();
        for own in self.list.chunk_by(|a, b| rank(a) == rank(b)) {
            let Some(span) = trace.span_of(rank(&own[0])) else { continue };
            // One map for all ranks would outgrow the cache.
            let mut totals = FxHashMap::default();
            for wait in own.iter().filter(|wait| states.thread[wait.state as usize] == span.thread)
            {
                let time = limited(wait.end, span.begin, span.end)
                    - limited(wait.start, span.begin, span.end);
                let key = (wait.kind, states.routine[wait.state as usize], span.rank, wait.cause.0);
                *totals.entry(key).or_default() += time;
            }
            let first = rows.len();
            rows.extend(totals.into_iter().filter(|(_, time)| *time > 0.0));
            rows[first..].sort_unstable_by_key(|(key, _)| *key);
        }
        // The states are in rank order, which a stable sort keeps.
        rows.sort_by_key(|(key, _)| (key.0, key.1));
        Table::of(&rows)
            .coded("Kind", kind_names(), |(key, _)| key.0 as i32)
            .coded("Routine", states.names.to_vec(), |(key, _)| key.1)
            .int("Rank", |(key, _)| key.2)
            .int("Cause", |(key, _)| key.3)
            .real("Time", |(_, time)| *time)
            .done()
    }
}
