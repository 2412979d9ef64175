//! Matches the n-th send to the n-th receive of each channel, in linear time.
//!
//! Each receiver's receives are linked into one list for each channel. A send takes the head of its
//! channel's list.

use super::lost_records::is_too_large;
use crate::base::id_map::IdMap;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::ingest::builder::ends::{self, End};
use crate::ingest::{Process, Setup};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Borrow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const NO_MORE: u32 = u32::MAX;

/// A channel as its receiver sees it: sender, tag and communicator.
type Channel = (i32, i32, (i32, i32));

/// The position of a process, and an index among its sends or its receives.
pub type EndRef = (usize, usize);

/// One process's receives that have no send yet. Those of a channel form a linked list.
struct Inbox {
    /// The first receive of each channel's list. Only the channel's sender moves it, so threads
    /// that match different senders never touch the same one.
    heads: FxHashMap<Channel, AtomicU32>,
    next: Vec<u32>,
}

impl Inbox {
    fn of(process: &Process, control: &Control) -> Result<Self> {
        let mut heads: FxHashMap<Channel, AtomicU32> = FxHashMap::default();
        let mut next = vec![NO_MORE; process.receives.len()];
        for (index, end) in process.receives.iter().enumerate().rev() {
            control.check()?;
            if end.happened() && process.unpaired_receives.get(index) != Some(&true) {
                let channel = (end.envelope.peer, end.envelope.tag, end.envelope.communicator);
                let head = heads.entry(channel).or_insert(NO_MORE.into());
                next[index] = std::mem::replace(head.get_mut(), index as u32);
            }
        }
        Ok(Self { heads, next })
    }
}

pub fn positions_by_rank<'a>(processes: &[impl Borrow<Process<'a>>]) -> IdMap<usize> {
    let mut positions = IdMap::default();
    for (position, process) in
        processes.iter().map(Borrow::borrow).enumerate().filter(|(_, p)| p.rank != NA_INT)
    {
        positions.insert(process.rank as u32, position);
    }
    positions
}

pub struct Matcher {
    inboxes: Vec<Inbox>,
    process_of_rank: IdMap<usize>,
}

impl Matcher {
    pub fn new<'a>(processes: &[impl Borrow<Process<'a>>], control: &Control) -> Result<Self> {
        let inboxes = control.map(processes.iter().map(Borrow::borrow).collect(), |process| {
            Inbox::of(process, control)
        })?;
        Ok(Self { inboxes, process_of_rank: positions_by_rank(processes) })
    }

    /// Takes the receive of a send. Ask for each sender's sends in order. Different senders can be
    /// matched at the same time.
    #[inline]
    pub fn take_receive(&self, sender: i32, send: &End) -> Option<EndRef> {
        (sender != NA_INT).then_some(())?;
        let receiver = self.process_of_rank.get(send.envelope.peer as u32)?;
        let inbox = &self.inboxes[receiver];
        let head = inbox.heads.get(&(sender, send.envelope.tag, send.envelope.communicator))?;
        let position = head.load(Relaxed) as usize;
        head.store(*inbox.next.get(position)?, Relaxed);
        Some((receiver, position))
    }

    /// The positions of the receives that no send took, ascending.
    pub fn left_over(&self, receiver: usize, process: &Process) -> Vec<usize> {
        let Inbox { heads, next } = &self.inboxes[receiver];
        let position = |link: u32| (link != NO_MORE).then_some(link as usize);
        let list = |head: &AtomicU32| {
            std::iter::successors(position(head.load(Relaxed)), |&earlier| position(next[earlier]))
        };
        let mut positions: Vec<usize> = heads.values().flat_map(list).collect();
        let unpaired =
            process.unpaired_receives.iter().enumerate().filter(|(_, &is_unpaired)| is_unpaired);
        positions.extend(unpaired.map(|(position, _)| position));
        positions.sort_unstable();
        positions
    }
}

/// Drops matched messages that lie outside the selection. Both ends go together, so later ends
/// still find their partners. A pair whose sizes do not fit stays, as evidence of lost records. No
/// request may be pending. Returns whether a message was received before it was sent.
pub fn drop_unwanted(
    processes: &mut [Process],
    whole_channels: &FxHashSet<ends::Channel>,
    setup: Setup,
) -> Result<bool> {
    let (matcher, selection) = (Matcher::new(processes, setup.control)?, setup.selection);
    let mut runs_backwards = false;
    for sender in 0..processes.len() {
        let from = processes[sender].rank;
        for index in 0..processes[sender].sends.len() {
            setup.control.check()?;
            let send = &processes[sender].sends[index];
            let found = send.happened().then(|| matcher.take_receive(from, send)).flatten();
            let Some((receiver, position)) = found else { continue };
            let receive = &processes[receiver].receives[position];
            runs_backwards |= receive.time < send.time;
            let is_wanted = selection.touches(send.time, receive.time)
                && selection.has_either(from, send.envelope.peer);
            if !(is_wanted
                || is_too_large(send, receive)
                || whole_channels.contains(&send.channel_of_send(from)))
            {
                processes[sender].sends[index].time = f64::NAN;
                processes[receiver].receives[position].time = f64::NAN;
            }
        }
    }
    for process in processes {
        process.sends.retain(End::happened);
        process.receives.retain(End::happened);
    }
    Ok(runs_backwards)
}
