//! Gathers a thread's events by instant, and pairs its entries with its exits.
//!
//! Paraver has no record for "enter". An event of a call's type with a value above 0 enters that
//! call, and the value 0 leaves it. Other events of the same instant add details, such as the
//! communicator, and they may stand on a later line.

use super::listener::{Listener, Pair, Participation};
use super::vocabulary::{self as types, size_in_bytes, Meaning, Vocabulary};
use crate::base::table::NA;
use crate::base::{Error, Result};

/// The open entries of one event type, innermost last.
struct Stack<M> {
    event: i64,
    entries: Vec<Open<M>>,
}

struct Open<M> {
    value: i64,
    start: i64,
    mark: M,
    part: Option<Participation>,
}

/// What all threads of a walk share.
pub struct Context<'a, L> {
    pub listener: &'a mut L,
    pub vocabulary: &'a Vocabulary,
    pub depth_limit: u64,
}

pub struct Thread<M> {
    number: usize,
    /// The events of the latest instant, which the next line may add to.
    pairs: Vec<Pair>,
    has_call: bool,
    has_counter: bool,
    pub time: i64,
    /// The time of the latest entry or exit of an MPI call.
    pub call_time: i64,
    pub states_end: i64,
    pub is_idle: bool,
    /// The open entries, as a stack for each event type. There are few types, so a list serves.
    open: Vec<Stack<M>>,
}

impl<M: Copy> Thread<M> {
    pub fn new(number: usize) -> Self {
        Self {
            number,
            pairs: Vec::new(),
            has_call: false,
            has_counter: false,
            time: 0,
            call_time: 0,
            states_end: 0,
            is_idle: false,
            open: Vec::new(),
        }
    }

    /// Adds the types and values of one line. Returns whether the line has an MPI call that is
    /// earlier than the one before it.
    #[inline(always)]
    pub fn add<L: Listener<Mark = M>>(
        &mut self,
        time: i64,
        fields: &[i64],
        context: &mut Context<L>,
    ) -> Result<bool> {
        let (mut has_call, mut has_counter) = (false, false);
        for pair in fields.chunks_exact(2) {
            let meaning = context.vocabulary.meaning(pair[0]);
            has_call |= meaning == Meaning::Call;
            has_counter |= meaning == Meaning::Counter;
        }
        // A call of no length has a line for each end, and each has its own counters.
        if time != self.time || (has_call && self.has_call) {
            self.emit(context)?;
        }
        self.pairs
            .extend(fields.chunks_exact(2).map(|pair| Pair { event: pair[0], value: pair[1] }));
        (self.time, self.is_idle) = (time, false);
        self.has_call |= has_call;
        self.has_counter |= has_counter;
        Ok(has_call && time < std::mem::replace(&mut self.call_time, time))
    }

    /// Passes the gathered events on to the listener.
    #[inline(always)]
    pub fn emit<L: Listener<Mark = M>>(&mut self, context: &mut Context<L>) -> Result<()> {
        let (mut pairs, vocabulary) = (std::mem::take(&mut self.pairs), context.vocabulary);
        if self.has_counter {
            for &pair in
                pairs.iter().filter(|pair| vocabulary.meaning(pair.event) == Meaning::Counter)
            {
                context.listener.reading(self.number, pair, self.time);
            }
        }
        // The details of an entry are the events up to the next entry with the same meaning. An MPI
        // call also takes those before it that no other call has taken.
        let mut unclaimed = 0;
        for (position, &Pair { event, value }) in pairs.iter().enumerate() {
            let meaning = vocabulary.meaning(event);
            let (leaves, enters) = match meaning {
                Meaning::Detail | Meaning::Counter => continue,
                Meaning::Other => {
                    context.listener.event(self.number, Pair { event, value }, self.time);
                    continue;
                }
                // Extrae's predecessor of 2004 ends some calls by repeating their value.
                Meaning::Call if self.stack(event).last().is_some_and(|o| o.value == value) => {
                    (true, false)
                }
                Meaning::Call | Meaning::Region => (value == 0, value != 0),
                Meaning::Activity => (true, value != 0),
                Meaning::Step => (
                    true,
                    types::waiting_values(event).is_some_and(|(_, waits)| waits.contains(&value)),
                ),
            };
            if leaves
                && !self.leave(event, context)?
                && matches!(meaning, Meaning::Call | Meaning::Region)
            {
                context.listener.stray_end(self.number);
            }
            if enters {
                let is_entry =
                    |pair: &Pair| pair.value != 0 && vocabulary.meaning(pair.event) == meaning;
                let later = &pairs[position + 1..];
                let end = position + 1 + later.iter().position(is_entry).unwrap_or(later.len());
                let start = match meaning {
                    Meaning::Call => std::mem::replace(&mut unclaimed, end),
                    _ => position,
                };
                self.enter(Pair { event, value }, &pairs[start..end], context)?;
            }
        }
        pairs.clear();
        (self.pairs, self.has_call, self.has_counter) = (pairs, false, false);
        Ok(())
    }

    #[inline(always)]
    fn stack(&mut self, event: i64) -> &mut Vec<Open<M>> {
        let position =
            self.open.iter().position(|stack| stack.event == event).unwrap_or_else(|| {
                self.open.push(Stack { event, entries: Vec::new() });
                self.open.len() - 1
            });
        &mut self.open[position].entries
    }

    #[inline(always)]
    fn enter<L: Listener<Mark = M>>(
        &mut self,
        Pair { event, value }: Pair,
        details: &[Pair],
        context: &mut Context<L>,
    ) -> Result<()> {
        let start = self.time;
        let mark = context.listener.enter(self.number, Pair { event, value }, start, details)?;
        let part = (event == types::COLLECTIVE).then(|| participation(value, start, details));
        let stack = self.stack(event);
        if stack.len() as u64 >= context.depth_limit {
            return Err(Error::limit("the nesting of states", context.depth_limit, "max_depth"));
        }
        stack.push(Open { value, start, mark, part: part.flatten() });
        Ok(())
    }

    /// Leaves the innermost open entry of this type. Returns whether there was one.
    #[inline(always)]
    fn leave<L: Listener<Mark = M>>(
        &mut self,
        event: i64,
        context: &mut Context<L>,
    ) -> Result<bool> {
        let Some(open) = self.stack(event).pop() else { return Ok(false) };
        if let Some(part) = open.part {
            context.listener.collective(
                self.number,
                open.mark,
                Participation { end: self.time, ..part },
            );
        }
        context.listener.leave(
            self.number,
            Pair { event, value: open.value },
            open.start,
            self.time,
        )?;
        Ok(true)
    }

    pub fn finish<L: Listener<Mark = M>>(&mut self, context: &mut Context<L>) -> Result<()> {
        self.emit(context)?;
        for open in self.open.iter().flat_map(|stack| stack.entries.iter().rev()) {
            open.part
                .into_iter()
                .for_each(|part| context.listener.collective(self.number, open.mark, part));
        }
        Ok(())
    }
}

fn participation(call: i64, start: i64, details: &[Pair]) -> Option<Participation> {
    let detail = |wanted| details.iter().find(|pair| pair.event == wanted).map(|pair| pair.value);
    Some(Participation {
        call,
        communicator: detail(types::COMMUNICATOR)?.try_into().ok().filter(|&id| id >= 0)?,
        start,
        end: i64::MAX,
        bytes_sent: detail(types::BYTES_SENT).map_or(NA, size_in_bytes),
        bytes_received: detail(types::BYTES_RECEIVED).map_or(NA, size_in_bytes),
        is_flagged_as_root: detail(types::IS_ROOT) == Some(1),
    })
}
