//! Pairs messages where the tracer has left out some sends or receives.
//!
//! Pairing in order would then shift every later match. Suppose that rank 0 sends A, B and C. Rank
//! 1 takes A with `MPI_Mrecv`, for which the tracer logs no message, and B and C with `MPI_Recv`.
//! In order, A and B would go to the two logged receives. But the call without a record comes first
//! and one send is left over, so A must be that call's, and B and C are paired rightly.
//!
//! `omissions` lists the calls that may hide a message, and `channel` works out the pairs that are
//! certain. Every other end of such a channel stays unmatched, since a wrong pair would invent a
//! wait. The method is this package's own.

mod channel;
mod clock_lead;
mod embedding;
mod omissions;
#[cfg(test)]
mod tests;

pub use channel::is_too_large;
pub use clock_lead::SynchronisingCollectives;
pub use omissions::reasons;

use super::matcher::positions_by_rank;
use super::unrecorded_calls::Direction::{Receive, Send};
use crate::base::{Control, Result};
use crate::ingest::builder::ends::{Channel, End};
use crate::ingest::{ChannelCounts, Envelope, Process};
use channel::{AmbiguousChannel, InferredReceive, Side};
use omissions::Omissions;
use rustc_hash::{FxHashMap, FxHashSet};

/// The positions of a channel's sends and of its receives.
type Ends = [Vec<u32>; 2];

/// Visits each channel from which records may be missing, with the positions of its two processes.
/// `is_whole` says that the file is undamaged.
fn for_each_ambiguous(
    processes: &[Process],
    is_whole: bool,
    control: &Control,
    mut visit: impl FnMut(Channel, [usize; 2], AmbiguousChannel),
) -> Result<()> {
    let channel_counts = ChannelCounts::join(
        control.map(processes.iter().collect(), |process| Ok(ChannelCounts::of(process)))?,
    );
    let mut channels: FxHashMap<Channel, Ends> =
        channel_counts.ambiguous_channels().map(|channel| (channel, Ends::default())).collect();
    if channels.is_empty() {
        return Ok(());
    }
    for process in processes {
        control.check()?;
        let mut gather = |direction, ends: &[End], channel: fn(&End, i32) -> Channel| {
            for (position, end) in (0..).zip(ends).filter(|(_, end)| end.happened()) {
                if let Some(ends) = channels.get_mut(&channel(end, process.rank)) {
                    ends[direction as usize].push(position);
                }
            }
        };
        gather(Send, &process.sends, End::channel_of_send);
        gather(Receive, &process.receives, End::channel_of_receive);
    }
    let (omissions, positions) =
        (Omissions::of_all(processes, &channel_counts, is_whole), positions_by_rank(processes));
    for (&channel, ends) in &channels {
        control.check()?;
        let found =
            positions.get(channel.sender as u32).zip(positions.get(channel.receiver as u32));
        let Some((from, to)) = found else { continue };
        let side = |position: usize, direction| Side {
            process: &processes[position],
            ends: &ends[direction as usize],
            omissions: &omissions[position][direction as usize],
        };
        visit(
            channel,
            [from, to],
            AmbiguousChannel { sender: side(from, Send), receiver: side(to, Receive) },
        );
    }
    Ok(())
}

/// The channels that can be paired only with all of their ends at hand. The caller may already have
/// dropped pairs of them in order, and must then read again.
pub fn channels_to_hold_whole(
    processes: &[Process],
    control: &Control,
) -> Result<FxHashSet<Channel>> {
    let mut whole_channels = FxHashSet::default();
    for_each_ambiguous(processes, true, control, |channel, _, ambiguous| {
        whole_channels.extend((!ambiguous.pairs_in_order()).then_some(channel));
    })?;
    Ok(whole_channels)
}

/// For each process, whether its calls without records may turn out to have received all the sends
/// of a channel that has no logged receive.
pub fn may_infer(processes: &[Process]) -> Vec<bool> {
    if omissions::omitted_routines(processes)[Receive as usize] == 0 {
        return vec![false; processes.len()];
    }
    let channel_counts = ChannelCounts::join(processes.iter().map(ChannelCounts::of).collect());
    let may_infer = |[_, receives]: [Omissions; 2]| {
        receives.equal_surplus && receives.calls.iter().any(|call| call.routine.completes_receive())
    };
    Omissions::of_all(processes, &channel_counts, true).into_iter().map(may_infer).collect()
}

/// Whether both sends and receives may be missing, so that equal counts prove nothing.
pub fn could_cancel_out(processes: &[Process]) -> bool {
    let [sends, receives] = omissions::omitted_routines(processes);
    sends != 0 && receives != 0
}

/// Whether a call of these processes may have sent a message without a record.
pub fn may_lack_sends(processes: &[Process]) -> bool {
    omissions::omitted_routines(processes)[Send as usize] != 0
}

/// Marks the ends that must stay unpaired, and gives calls without records the messages that are
/// certainly theirs. Returns whether that differs from pairing in order.
pub fn resolve(processes: &mut [Process], is_whole: bool, control: &Control) -> Result<bool> {
    let mut unpaired = vec![[Vec::new(), Vec::new()]; processes.len()];
    // For each receiver, its inferred receives, each with the index of the receive that it
    // precedes.
    let mut inferred: Vec<Vec<(usize, End)>> = vec![Vec::new(); processes.len()];
    let mut differs = false;
    for_each_ambiguous(processes, is_whole, control, |_, [from, to], ambiguous| {
        let Some(pairing) = ambiguous.certain_pairs() else { return };
        let AmbiguousChannel { sender, receiver } = ambiguous;
        let in_order = (0..sender.ends.len().min(receiver.ends.len())).map(|i| (i, i));
        if pairing.inferred.is_empty() && pairing.pairs.iter().copied().eq(in_order) {
            return;
        }
        differs = true;
        let paired_sends = pairing.pairs.iter().map(|&(send, _)| send);
        let taken_sends = pairing.inferred.iter().map(|inferred| inferred.send);
        sender.mark(&mut unpaired[from][0], Send, paired_sends.chain(taken_sends));
        receiver.mark(
            &mut unpaired[to][1],
            Receive,
            pairing.pairs.iter().map(|&(_, receive)| receive),
        );
        for InferredReceive { send, call, next_receive } in pairing.inferred {
            let sent = sender.process.sends[sender.ends[send] as usize].envelope;
            let envelope = Envelope { peer: sender.process.rank, ..sent };
            let end = End {
                envelope,
                time: call.end,
                begun_in: call.posted_in,
                completed_in: call.state,
            };
            inferred[to]
                .push((receiver.ends.get(next_receive).map_or(usize::MAX, |&at| at as usize), end));
        }
    })?;
    for ((process, [sends, receives]), inferred) in processes.iter_mut().zip(unpaired).zip(inferred)
    {
        (process.unpaired_sends, process.unpaired_receives) = (sends, receives);
        insert_receives(process, inferred);
    }
    Ok(differs)
}

fn insert_receives(process: &mut Process, inferred: Vec<(usize, End)>) {
    if inferred.is_empty() {
        return;
    }
    let logged = process.receives.iter().zip(&process.unpaired_receives).enumerate();
    let mut all: Vec<_> = (inferred.into_iter().map(|(position, end)| (position, (end, false))))
        .chain(logged.map(|(position, (&end, &is_unpaired))| (position, (end, is_unpaired))))
        .collect();
    all.sort_by_key(|(position, _)| *position);
    (process.receives, process.unpaired_receives) = all.into_iter().map(|(_, end)| end).unzip();
}
