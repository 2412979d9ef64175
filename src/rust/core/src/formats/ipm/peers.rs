//! The matrix and the message sizes, from the sends in the log's hash.

use super::is_first_generation;
use super::tasks::{Entry, Log, Task};
use crate::base::problems::Problem;
use crate::base::table::NA_INT;
use crate::base::{FilePosition, Result};
use crate::formats::Job;
use crate::model::mpi::Role;
use crate::model::{Pair, Run, SizeBin, Sizes, Topic};
use std::collections::BTreeMap;

/// No empty message takes this long every time, and no copy of 64 MiB is faster.
const BULK_SECONDS: f64 = 2e-3;

/// Messages and bytes, by sender and receiver.
type Matrix = BTreeMap<(i32, i32), (f64, f64)>;

pub fn store(log: &Log, job: &Job, run: &mut Run) -> Result<()> {
    let (names, version) = (log.routines.as_slice(), &*log.tasks[0].version);
    let roles: Vec<Role> = names.iter().map(|name| Role::of(name)).collect();
    let ranks = log.ranks.unwrap_or(0);
    if !is_first_generation(version) {
        let message =
            "IPM 2 rounds each size down to its three leading bits, so bytes can be 20% too low.";
        [Topic::Routines, Topic::Peers, Topic::Sizes]
            .into_iter()
            .for_each(|topic| run.note(topic, message));
        doubt_empty_messages(log, run);
    }
    if log.tasks.iter().all(|task| task.entries.is_empty()) {
        return Ok(());
    }

    let (mut matrix, mut sizes) = (Matrix::new(), Sizes::default());
    let is_send = |entry: &&Entry| {
        let role = roles[entry.routine as usize];
        role.sends_to_a_peer() && role != Role::Start && entry.peer != NA_INT
    };
    for task in &log.tasks {
        job.control.check()?;
        for &Entry { peer, calls: messages, bytes: size, .. } in task.entries.iter().filter(is_send)
        {
            if peer >= ranks {
                let message =
                    format!("It sends to rank {peer} of {ranks}. Those messages were left out.");
                run.problems.add(
                    Problem::DoubtfulPeers,
                    FilePosition::Named(format!("rank {}", task.rank)),
                    message,
                );
                continue;
            }
            let (pair, bytes) = (matrix.entry((task.rank, peer)).or_default(), size * messages);
            *pair = (pair.0 + messages, pair.1 + bytes);
            if size >= 0.0 && job.selection.has_rank(task.rank) {
                sizes.push(SizeBin {
                    lower: size,
                    upper: size,
                    messages,
                    bytes,
                    most_messages: messages,
                    rank: task.rank,
                });
            }
        }
    }

    let whole = log.tasks.iter().filter(|task| task.has_whole_hash(names)).count();
    let gaps = [
        (whole < ranks as usize).then(|| {
            format!(
                "Only {whole} of {ranks} ranks logged all their messages; what the others sent is \
                 unknown. Pass IPM_LOG=full on to every node."
            )
        }),
        roles
            .contains(&Role::Start)
            .then(|| "IPM logs no persistent sends, so those are missing.".into()),
    ];
    for gap in gaps.iter().flatten() {
        [Topic::Peers, Topic::Sizes].into_iter().for_each(|topic| run.caveat(topic, gap));
    }
    if has_local_peers(version) {
        let message =
            "Before version 2.0.6, IPM 2 names a peer by its rank in the call's communicator, \
                       so peers are wrong outside MPI_COMM_WORLD";
        run.caveat(Topic::Peers, format!("{message}."));
        let is_contradicted = |task| receives_more_than_was_sent(task, &roles, &matrix);
        if gaps.iter().all(Option::is_none) && log.tasks.iter().any(is_contradicted) {
            let message = format!("{message}. Here sends and receives disagree.");
            run.problems.add(Problem::DoubtfulPeers, FilePosition::Whole, message);
        }
    }
    let pair = |((from, to), (messages, bytes))| Pair { from, to, messages, bytes };
    (run.model.traffic, run.model.sizes) =
        (Some(matrix.into_iter().map(pair).collect()), Some(sizes));
    Ok(())
}

fn has_local_peers(version: &str) -> bool {
    version
        .strip_prefix("2.0.")
        .and_then(|patch| patch.parse::<u8>().ok())
        .is_some_and(|patch| patch < 6)
}

fn receives_more_than_was_sent(task: &Task, roles: &[Role], matrix: &Matrix) -> bool {
    let mut received: BTreeMap<i32, f64> = BTreeMap::new();
    for entry in task.entries.iter().filter(|entry| entry.peer != NA_INT) {
        if matches!(roles[entry.routine as usize], Role::BlockingReceive | Role::NonblockingReceive)
        {
            *received.entry(entry.peer).or_default() += entry.calls;
        }
    }
    let sent = |from| matrix.get(&(from, task.rank)).map_or(0.0, |&(messages, _)| messages);
    received.into_iter().any(|(from, messages)| messages > sent(from))
}

/// Version 2 logs 64 MiB as 0 bytes. Only the time that such a send took gives it away.
fn doubt_empty_messages(log: &Log, run: &mut Run) {
    let is_bulk = |entry: &Entry| {
        let is_plain_send = log.routines.as_slice()[entry.routine as usize] == "MPI_Send";
        is_plain_send && entry.bytes == 0.0 && entry.calls > 1.0 && entry.seconds[1] > BULK_SECONDS
    };
    if let Some(task) = log.tasks.iter().find(|task| task.entries.iter().any(is_bulk)) {
        let message =
            "Sends of 0 bytes took too long to be empty. IPM 2 takes 64 MiB off a size from \
                       64 to 128 MiB, so bytes may be far too low.";
        run.problems.add(
            Problem::Overflow,
            FilePosition::Named(format!("rank {}", task.rank)),
            message,
        );
        [Topic::Routines, Topic::Peers, Topic::Sizes]
            .into_iter()
            .for_each(|topic| run.caveat(topic, message));
    }
}
