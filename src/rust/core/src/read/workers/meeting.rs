//! Joins the ends of messages, and the parts of collectives, that were posted to one worker.

use super::mail::{Inbox, Item};
use super::Exchange;
use crate::base::{Control, Error, Result};
use crate::ingest::clock_sync::{Member, Part, Survey};
use crate::model::LinkedMessage;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::collections::VecDeque;

/// Visits each message, and shows `survey` the messages and operations. Anything that is left
/// without its partners is an error.
pub fn hold(
    exchange: Exchange,
    survey: &mut Survey,
    control: &Control,
    mut visit: impl FnMut(LinkedMessage) -> Result<()>,
) -> Result<()> {
    let (mut inbox, mut early) = (Inbox::open(exchange)?, Early::default());
    while let Some(item) = inbox.take()? {
        control.check()?;
        match item {
            Item::End(end) => {
                if let Some(message) = early.pair(end) {
                    survey.add_message(&message);
                    visit(message)?;
                }
            }
            Item::Part(part) => {
                early.gather(part).inspect(|members| survey.add_operation(part.number, members));
            }
        }
    }
    let is_settled = early.ends.is_empty() && early.members.is_empty();
    is_settled.then_some(()).ok_or_else(Error::needs_all_ranks)
}

/// What has come before its partners.
#[derive(Default)]
struct Early {
    /// By sender, receiver, tag and communicator. A queue has only sends, or only receives.
    ends: FxHashMap<[i32; 4], VecDeque<LinkedMessage>>,
    /// By communicator and number.
    members: FxHashMap<(i32, u64), Vec<Member>>,
}

impl Early {
    fn pair(&mut self, end: LinkedMessage) -> Option<LinkedMessage> {
        let channel = [end.sender, end.receiver, end.tag, end.communicator];
        let is_send = |end: &LinkedMessage| end.received.is_nan();
        let mut queue = match self.ends.entry(channel) {
            Entry::Occupied(queue) if is_send(&queue.get()[0]) != is_send(&end) => queue,
            alike => {
                alike.or_default().push_back(end);
                return None;
            }
        };
        let other = queue.get_mut().pop_front()?;
        if queue.get().is_empty() {
            queue.remove();
        }
        let (send, receive) = if is_send(&end) { (end, other) } else { (other, end) };
        let LinkedMessage { received, posted_in, received_in, .. } = receive;
        Some(LinkedMessage { received, posted_in, received_in, ..send })
    }

    /// Gives an operation's members in order of rank, once all have come.
    fn gather(&mut self, part: Part) -> Option<Vec<Member>> {
        let operation = (part.communicator, part.number);
        let members = self.members.entry(operation).or_default();
        members.push(part.member);
        (members.len() == part.size as usize).then_some(())?;
        let mut members = self.members.remove(&operation)?;
        members.sort_by_key(|member| member.rank);
        Some(members)
    }
}
