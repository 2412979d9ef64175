//! Problems that show only once all records are paired. They describe the whole file, whatever
//! the selection.

use super::messages::Unmatched;
use super::TraceInfo;
use crate::base::problems::Problem;
use crate::base::table::NA_INT;
use crate::base::FilePosition;
use crate::ingest::matching::lost_records;
use crate::ingest::Process;
use crate::model::Run;
use crate::model::Topic;

const LOCAL_PEERS: &str =
    "This format logs a peer as its rank in the call's communicator and does not log \
    the communicator, so peers are right only on MPI_COMM_WORLD and its copies.";

pub fn about_states(processes: &[Process], run: &mut Run) {
    for process in processes {
        for lane in &process.lanes {
            let position = || match process.rank {
                NA_INT => FilePosition::Named(format!("thread {} of no rank", lane.thread)),
                rank => FilePosition::Named(format!("rank {rank}, thread {}", lane.thread)),
            };
            let (unended, unstarted) = (lane.activity.unended, lane.activity.unstarted);
            if unended + unstarted > 0 {
                let message = format!("States without an end: {unended}; without a start: {unstarted}. Their Time is NA.");
                run.problems.add(Problem::OpenStates, position(), message);
            }
            if lane.activity.backwards > 0 {
                let message = format!(
                    "States that end before they start, as after a step of the clock: {}. Their Time is 0.",
                    lane.activity.backwards
                );
                run.problems.add(Problem::Doubtful, position(), message);
            }
        }
    }
}

pub fn about_missing_ranks(processes: &[Process], run: &mut Run) {
    let present = processes.iter().filter(|process| process.has_world_records()).count();
    if let Some(world) = run.processes.filter(|&world| present < world as usize) {
        let message = format!("Only {present} of {world} ranks have records.");
        run.problems.add(Problem::MissingRanks, FilePosition::Whole, message);
    }
}

pub fn about_messages(
    processes: &[Process],
    unmatched: Unmatched,
    trace_info: &TraceInfo,
    run: &mut Run,
) {
    let Unmatched { sends, receives } = unmatched;
    let sends = sends + processes.iter().map(|process| process.released_sends).sum::<usize>();
    let to_self = processes.iter().any(|process| process.sends_to_self > 0);
    if sends + receives > 0 {
        let blames_peers = trace_info.peers_are_local && sends > 0 && receives > 0;
        let mut sentences =
            lost_records::reasons(processes, [receives > 0, sends > 0], trace_info.recorder);
        if blames_peers {
            sentences.push(LOCAL_PEERS.to_owned());
        } else if sentences.is_empty() && !run.problems.lost_data() {
            sentences.push(trace_info.unmatched_reason.to_owned());
        }
        if processes.iter().any(|process| process.unpaired_sends.contains(&true))
            && processes.iter().any(|process| process.unpaired_receives.contains(&true))
        {
            sentences.push("Ends were paired only where the file leaves no doubt.".to_owned());
        }
        let message = format!(
            "Unmatched messages: {sends} sends without a receive, {receives} receives without a send. {}",
            sentences.join(" ")
        );
        let message = message.trim_end();
        let kind = if blames_peers { Problem::DoubtfulPeers } else { Problem::UnmatchedMessages };
        run.problems.add(kind, FilePosition::Named("messages".into()), message);
    }
    if trace_info.peers_are_local && (to_self || (sends > 0 && receives > 0)) {
        run.caveat(Topic::Peers, format!("The peers are doubtful. {LOCAL_PEERS}"));
    } else if trace_info.peers_are_local {
        run.note(Topic::Peers, LOCAL_PEERS);
    }
}
