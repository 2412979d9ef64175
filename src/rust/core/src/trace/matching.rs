//! Matches the n-th send to the n-th receive of each channel, in linear time.

use super::process::End;
use super::{Process, Setup};
use crate::table::NA_INT;
use crate::{Control, Result};
use rustc_hash::FxHashMap;

const NO_MORE: u32 = u32::MAX;

/// Sender, receiver, tag and communicator.
type Channel = (i32, i32, i32, (i32, i32));

/// A process and a position among its sends or its receives.
pub type EndRef = (usize, usize);

fn is_real(end: &End) -> bool {
    !end.time.is_nan()
}

/// Visits every send, by sender, with its receive if it has one; then the receives left over.
pub fn for_each_message(
    processes: &[Process],
    control: &Control,
    mut visit: impl FnMut(Option<EndRef>, Option<EndRef>),
) -> Result<()> {
    // Each channel's receives form a list: its head is in the map, its links are in `next`.
    let mut heads: FxHashMap<Channel, (u32, u32)> = FxHashMap::default();
    let mut next: Vec<Vec<u32>> = Vec::with_capacity(processes.len());
    for (receiver, process) in processes.iter().enumerate() {
        let mut links = vec![NO_MORE; process.receives.len()];
        for (index, end) in
            process.receives.iter().enumerate().rev().filter(|(_, end)| is_real(end))
        {
            control.check()?;
            let channel =
                (end.envelope.peer, process.rank, end.envelope.tag, end.envelope.communicator);
            let later = heads.insert(channel, (receiver as u32, index as u32));
            links[index] = later.map_or(NO_MORE, |(_, later)| later);
        }
        next.push(links);
    }

    let mut taken: Vec<Vec<bool>> = next.iter().map(|links| vec![false; links.len()]).collect();
    for (sender, process) in processes.iter().enumerate() {
        for (index, end) in process.sends.iter().enumerate().filter(|(_, end)| is_real(end)) {
            control.check()?;
            let channel =
                (process.rank, end.envelope.peer, end.envelope.tag, end.envelope.communicator);
            let is_known = channel.0 != NA_INT && channel.1 != NA_INT;
            let head = heads.get_mut(&channel).filter(|head| is_known && head.1 != NO_MORE);
            let receive = head.map(|head| {
                let (receiver, position) = (head.0 as usize, head.1 as usize);
                head.1 = next[receiver][position];
                taken[receiver][position] = true;
                (receiver, position)
            });
            visit(Some((sender, index)), receive);
        }
    }
    for (receiver, process) in processes.iter().enumerate() {
        for (index, end) in process.receives.iter().enumerate() {
            if is_real(end) && !taken[receiver][index] {
                visit(None, Some((receiver, index)));
            }
        }
    }
    Ok(())
}

/// Drops matched messages that lie outside the selection. Both ends go together, so later ends
/// still find their partners. No request may be pending.
pub fn drop_unwanted(processes: &mut [Process], setup: Setup) -> Result<()> {
    let mut unwanted = Vec::new();
    for_each_message(processes, setup.control, |send, receive| {
        let (Some(send), Some(receive)) = (send, receive) else { return };
        let (sender, receiver) = (&processes[send.0], &processes[receive.0]);
        let is_wanted = setup
            .selection
            .touches(sender.sends[send.1].time, receiver.receives[receive.1].time)
            && (setup.selection.has_rank(sender.rank) || setup.selection.has_rank(receiver.rank));
        if !is_wanted {
            unwanted.push((send, receive));
        }
    })?;
    for (send, receive) in unwanted {
        processes[send.0].sends[send.1].time = f64::NAN;
        processes[receive.0].receives[receive.1].time = f64::NAN;
    }
    for process in processes {
        process.sends.retain(is_real);
        process.receives.retain(is_real);
    }
    Ok(())
}
