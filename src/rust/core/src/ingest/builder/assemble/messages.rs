//! Writes the table of messages. First come all sends, by sender, each with its receive. Then come
//! the receives that no send took.

use super::states::Rows;
use crate::base::table::{NA, NA_INT};
use crate::base::{Control, Result};
use crate::ingest::builder::ends::End;
use crate::ingest::builder::paired::Calls;
use crate::ingest::matching::matcher::Matcher;
use crate::ingest::{Envelope, Process};
use crate::model::schema::Rows as _;
use crate::model::Messages;

#[derive(Debug, Default, Clone, Copy)]
pub struct Unmatched {
    pub sends: usize,
    pub receives: usize,
}

/// One end of a message, with the rows of its calls.
struct Side {
    rank: i32,
    time: f64,
    begun_in: i32,
    completed_in: i32,
}

impl Side {
    /// An end that was not logged. The other end's envelope gives only its rank.
    fn missing(envelope: &Envelope) -> Self {
        Self { rank: envelope.peer, time: NA, begun_in: NA_INT, completed_in: NA_INT }
    }
}

struct Columns {
    ints: [Vec<i32>; 8],
    reals: [Vec<f64>; 3],
}

impl Columns {
    fn with_capacity(rows: usize) -> Self {
        Self {
            ints: [(); 8].map(|()| Vec::with_capacity(rows)),
            reals: [(); 3].map(|()| Vec::with_capacity(rows)),
        }
    }

    #[inline(always)]
    fn push(&mut self, envelope: &Envelope, send: Side, receive: Side) {
        let [from, to, tag, communicator, sent_in, completed_in, posted_in, received_in] =
            &mut self.ints;
        let [bytes, sent, received] = &mut self.reals;
        from.push(send.rank);
        to.push(receive.rank);
        tag.push(envelope.tag);
        communicator.push(envelope.communicator.0);
        sent_in.push(send.begun_in);
        completed_in.push(send.completed_in);
        posted_in.push(receive.begun_in);
        received_in.push(receive.completed_in);
        bytes.push(envelope.bytes);
        sent.push(send.time);
        received.push(receive.time);
    }

    fn push_paired(&mut self, position: usize, sender: &Process, calls: &[Calls], rows: &Rows) {
        for (message, calls) in sender.paired.iter().zip(calls) {
            let sent_in = rows.of(position, calls.sent_in);
            let send = Side {
                rank: sender.rank,
                time: message.sent,
                begun_in: sent_in,
                completed_in: if calls.send_blocks { sent_in } else { NA_INT },
            };
            let row = |state| calls.receiver.map_or(NA_INT, |at| rows.of(at as usize, state));
            let receive = Side {
                rank: message.receiver,
                time: message.received,
                begun_in: row(calls.posted_in),
                completed_in: row(calls.received_in),
            };
            let envelope = Envelope { tag: message.tag, bytes: message.bytes, ..Envelope::UNKNOWN };
            self.push(&envelope, send, receive);
        }
    }

    fn into_table(self) -> Messages<'static> {
        let [from, to, tag, communicator, sent_in, completed_in, posted_in, received_in] =
            self.ints.map(Into::into);
        let [bytes, sent, received] = self.reals.map(Into::into);
        Messages {
            from,
            to,
            tag,
            bytes,
            sent,
            received,
            communicator,
            sent_in,
            completed_in,
            posted_in,
            received_in,
        }
    }
}

pub fn pair(
    processes: &[Process],
    paired_calls: &[Vec<Calls>],
    rows: &Rows,
    control: &Control,
) -> Result<(Messages<'static>, Unmatched)> {
    let side = |process: usize, end: &End| Side {
        rank: processes[process].rank,
        time: end.time,
        begun_in: rows.of(process, end.begun_in),
        completed_in: rows.of(process, end.completed_in),
    };
    let matcher = Matcher::new(processes, control)?;
    let by_sender = control.map(paired_calls.iter().enumerate().collect(), |(sender, calls)| {
        let process = &processes[sender];
        let mut columns = Columns::with_capacity(process.sends.len() + calls.len());
        columns.push_paired(sender, process, calls, rows);
        let mut unreceived = 0;
        for (index, send) in process.sends.iter().enumerate().filter(|(_, send)| send.happened()) {
            control.check()?;
            let is_unpaired = process.unpaired_sends.get(index) == Some(&true);
            let found = if is_unpaired { None } else { matcher.take_receive(process.rank, send) };
            let receive = match found {
                Some((receiver, index)) => side(receiver, &processes[receiver].receives[index]),
                None => {
                    unreceived += 1;
                    Side::missing(&send.envelope)
                }
            };
            columns.push(&send.envelope, side(sender, send), receive);
        }
        Ok((columns, unreceived))
    })?;

    let (mut unsent, mut unmatched) = (Columns::with_capacity(0), Unmatched::default());
    for (receiver, process) in processes.iter().enumerate() {
        control.check()?;
        for receive in
            matcher.left_over(receiver, process).into_iter().map(|i| &process.receives[i])
        {
            unmatched.receives += 1;
            let send = Side::missing(&receive.envelope);
            unsent.push(&receive.envelope, send, side(receiver, receive));
        }
    }
    unmatched.sends = by_sender.iter().map(|(_, unreceived)| unreceived).sum();
    let parts = by_sender.into_iter().map(|(columns, _)| columns).chain([unsent]);
    let mut messages = Messages::default();
    parts.for_each(|part| messages.append(part.into_table()));
    Ok((messages, unmatched))
}
