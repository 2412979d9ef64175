//! Bytes, from the user events that TAU logs for messages.

use super::function::Function;
use super::profile::{Profile, UserEvent};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{NA, NA_INT};
use crate::io::text::integer;
use crate::model::mpi::Role;
use crate::model::Run;
use crate::model::{Pair, Topic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

const TO_ALL: &str = "Message size sent to all nodes";
const TO_NODE: &str = "Message size sent to node ";
const FOR_COLLECTIVE: &str = "Message size for ";

/// The calls that may have logged a collective's event, and whether only their root logs it.
const COLLECTIVES: [(&str, &[&str], bool); 12] = [
    ("broadcast", &["MPI_Bcast"], false),
    ("reduce", &["MPI_Reduce"], false),
    ("all-reduce", &["MPI_Allreduce"], false),
    ("scan", &["MPI_Scan"], false),
    ("reduce-scatter", &["MPI_Reduce_scatter"], false),
    ("reduce-scatter-block", &["MPI_Reduce_scatter_block"], false),
    ("scatter", &["MPI_Scatter"], false),
    ("scatterv", &["MPI_Scatterv"], true),
    ("gather", &["MPI_Gather"], true),
    ("gatherv", &["MPI_Gatherv"], true),
    ("all-gather", &["MPI_Allgather", "MPI_Allgatherv"], false),
    ("all-to-all", &["MPI_Alltoall", "MPI_Alltoallv"], false),
];

/// One thread's bytes by routine, where they can be told apart.
pub struct SentBytes<'a>(FxHashMap<&'a str, f64>);

impl<'a> SentBytes<'a> {
    /// The collectives for which any thread has an event.
    pub fn logged_collectives(threads: impl Iterator<Item = &'a Profile>) -> FxHashSet<&'a str> {
        threads
            .flat_map(|profile| &profile.events)
            .filter_map(|e| e.name.strip_prefix(FOR_COLLECTIVE))
            .collect()
    }

    pub fn of(profile: &'a Profile, logged: &FxHashSet<&str>) -> Self {
        let mut bytes: FxHashMap<&str, f64> = FxHashMap::default();
        if profile.lost_events || profile.lost_functions {
            return Self(bytes);
        }
        let named = |name: &str| {
            profile
                .events
                .iter()
                .filter(|e| &*e.name == name)
                .map(UserEvent::total_bytes)
                .reduce(|a, b| a + b)
        };
        let calls: FxHashSet<&str> =
            profile.plain().filter(|f| f.is_mpi).map(|f| &*f.name).collect();
        for (event, candidates, is_root_only) in COLLECTIVES {
            let total = named(&format!("{FOR_COLLECTIVE}{event}"))
                .or((is_root_only && logged.contains(event)).then_some(0.0));
            if let ([only], Some(total)) =
                (&candidates.iter().filter(|c| calls.contains(**c)).collect::<Vec<_>>()[..], total)
            {
                bytes.insert(only, total);
            }
        }

        let senders: Vec<&str> =
            calls.into_iter().filter(|call| Role::of(call).sends_to_a_peer()).collect();
        for event in profile.events.iter().filter(|event| event.name.starts_with(TO_NODE)) {
            // A context event: "... node 3 : caller => MPI_Isend()".
            let callee = event
                .name
                .split_once(" : ")
                .and_then(|(_, path)| path.rsplit(" => ").next()?.split('(').next());
            if let Some(sender) = senders.iter().find(|sender| Some(**sender) == callee) {
                *bytes.entry(sender).or_default() += event.total_bytes();
            }
        }
        if let ([only], Some(total)) = (&senders[..], named(TO_ALL)) {
            bytes.insert(only, total);
        }
        Self(bytes)
    }

    pub fn by(&self, function: &Function) -> f64 {
        if !function.is_mpi || !Role::of(&function.name).sends_data() {
            return 0.0;
        }
        self.0.get(&*function.name).copied().unwrap_or(NA)
    }
}

/// A file that is cut just before its user events looks like one that has none. It shows by
/// having made a call for which other threads have an event.
pub fn notice_lost_events(profiles: &mut [Profile], problems: &mut Problems) {
    let logged = SentBytes::logged_collectives(profiles.iter());
    let always_logged: Vec<&str> = COLLECTIVES
        .iter()
        .filter(|(event, calls, is_root_only)| {
            logged.contains(event) && calls.len() == 1 && !is_root_only
        })
        .map(|(_, calls, _)| calls[0])
        .collect();
    for profile in profiles.iter_mut().filter(|p| p.events.is_empty() && !p.lost_events) {
        let logs_sends = profile.metadata("TAU_COMM_MATRIX") == Some("on");
        let is_logged = |call: &str| {
            always_logged.contains(&call)
                || (logs_sends && matches!(call, "MPI_Send" | "MPI_Isend"))
        };
        if profile.plain().any(|f| f.is_mpi && f.calls > 0.0 && is_logged(&f.name)) {
            profile.lost_events = true;
            let message = "The profile ends without the user events that its MPI calls log.";
            problems.add(Problem::CutShort, profile.thread.place(), message);
        }
    }
}

pub fn store_traffic(threads: &[&Profile], run: &mut Run) {
    let mut pairs: BTreeMap<(i32, i32), (f64, f64)> = BTreeMap::new();
    for profile in threads.iter().filter(|profile| profile.thread.rank != NA_INT) {
        for event in &profile.events {
            if let Some(to) =
                event.name.strip_prefix(TO_NODE).and_then(|rest| integer(rest.as_bytes()))
            {
                let pair = pairs.entry((profile.thread.rank, to)).or_default();
                *pair = (pair.0 + event.count, pair.1 + event.total_bytes());
            }
        }
    }
    if !pairs.is_empty()
        || threads.iter().any(|profile| profile.metadata("TAU_COMM_MATRIX") == Some("on"))
    {
        let pair = |((from, to), (messages, bytes))| Pair { from, to, messages, bytes };
        run.model.traffic = Some(pairs.into_iter().map(pair).collect());
    }
    if threads.iter().any(|profile| profile.lost_events) {
        run.caveat(Topic::Peers, "User events were lost, so pairs may be missing.");
    }
}
