//! One pass over the records of a trace.

use super::header::{Header, ThreadId};
use super::instants::{Context, Thread};
use super::lines::{fields, Block, LineBlocks, PADDING};
use super::listener::{Listener, Message, State};
use super::vocabulary::{Vocabulary, BYTES_RECEIVED, BYTES_SENT, COMMUNICATOR, PROGRAM};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use crate::io::text::Line;
use crate::io::Blob;
use rustc_hash::FxHashMap;

/// A trace, and what is needed to make sense of it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub blob: &'a Blob<'a>,
    pub header: &'a Header,
    pub vocabulary: &'a Vocabulary,
    pub control: &'a Control,
}

#[derive(Default)]
pub struct WalkOutcome {
    pub problems: Problems,
    /// The largest time in any record.
    pub last_time: i64,
    /// The furthest that an end which the cutter invented was moved back.
    pub most_clipped: i64,
}

struct Walk<'a, L: Listener> {
    header: &'a Header,
    context: Context<'a, L>,
    threads: Vec<Thread<L::Mark>>,
    first_threads: Vec<Option<u32>>,
    other_threads: FxHashMap<ThreadId, u32>,
    /// The instant at which a cutter ended all that was still open.
    invented_ends: Option<i64>,
    line: usize,
    outcome: WalkOutcome,
}

pub fn walk<L: Listener>(
    Source { blob, header, vocabulary, control }: Source,
    invented_ends: Option<i64>,
    listener: &mut L,
) -> Result<WalkOutcome> {
    let mut walk = Walk {
        header,
        context: Context { listener, vocabulary, depth_limit: control.limits.depth },
        threads: Vec::new(),
        first_threads: vec![None; header.tasks.len()],
        other_threads: FxHashMap::default(),
        invented_ends,
        line: 2,
        outcome: WalkOutcome::default(),
    };
    let mut blocks = LineBlocks::new(blob, header.bytes);
    while let Some(block) = blocks.next(control).map_err(|e| e.at(FilePosition::Line(walk.line)))? {
        walk.block(block).map_err(|error| error.at(FilePosition::Line(walk.line)))?;
    }
    walk.threads.iter_mut().try_for_each(|thread| thread.finish(&mut walk.context))?;
    Ok(walk.outcome)
}

/// Whether a last line without a line feed has lost nothing that matters. A line that ends in the
/// value 0 is whole, since no longer number starts with 0.
fn is_surely_whole(line: &[u8]) -> bool {
    let ends_program = memchr::memmem::find(line, format!(":{PROGRAM}:0").as_bytes()).is_some();
    line.is_empty() || line.starts_with(b"#") || line.ends_with(b":0") || ends_program
}

impl<L: Listener> Walk<'_, L> {
    fn block(&mut self, Block { padded, is_terminated }: Block) -> Result<()> {
        let lines = &padded[..padded.len() - PADDING];
        if !is_terminated && !is_surely_whole(lines.trim_ascii()) {
            self.complain(Problem::CutShort, "The file ends inside this line, which was left out.");
            return Ok(());
        }
        let (mut start, mut numbers) = (0, Vec::new());
        while start < lines.len() {
            start = match fields(padded, start, &mut numbers) {
                Some(next) if self.record(&numbers)? => next,
                _ => self.other_line(padded, start, &mut numbers),
            };
            self.line += 1;
        }
        // A thread that has been silent for a whole block has nothing to add to its last instant.
        for thread in &mut self.threads {
            if std::mem::replace(&mut thread.is_idle, true) {
                thread.emit(&mut self.context)?;
            }
        }
        self.context.listener.end_block()
    }

    #[cold]
    fn complain(&mut self, kind: Problem, message: impl Into<String>) {
        self.outcome.problems.add(kind, FilePosition::Line(self.line), message);
    }

    /// Handles a line that is no record: a communicator, a comment or damage. Returns where the
    /// next line starts.
    #[cold]
    fn other_line(&mut self, padded: &[u8], start: usize, numbers: &mut Vec<i64>) -> usize {
        let end = start + memchr::memchr(b'\n', &padded[start..]).unwrap_or(0);
        let line = Line { raw: &padded[start..end], number: self.line, terminated: true };
        let listener = &mut *self.context.listener;
        let mut definition = |is_inter: bool| {
            fields(padded, start + 2, numbers)?;
            let [_application, id, count, ref members @ ..] = numbers[..] else { return None };
            let id = i32::try_from(id).ok()?;
            (is_inter || count == members.len() as i64).then_some(())?;
            listener.communicator(id, if is_inter { &[] } else { members });
            Some(())
        };
        let understood = match line.raw {
            [kind @ (b'c' | b'C' | b'i' | b'I'), b':', ..] => {
                definition(kind.eq_ignore_ascii_case(&b'i'))
            }
            [b'#', text @ ..] => {
                self.context.listener.comment(text);
                Some(())
            }
            _ => line.is_blank().then_some(()),
        };
        if understood.is_none() {
            let message = format!(
                "This line was left out, as it is no record of a thread in the header: {}.",
                line.excerpt()
            );
            self.complain(Problem::Corrupt, message);
        }
        end + 1
    }

    #[inline(always)]
    fn thread(&mut self, application: i64, task: i64, thread: i64) -> Option<usize> {
        let id = self.header.thread(application, task, thread)?;
        let known = match id.thread {
            0 => self.first_threads[id.task],
            _ => self.other_threads.get(&id).copied(),
        };
        Some(known.unwrap_or_else(|| self.add_thread(id)) as usize)
    }

    #[cold]
    fn add_thread(&mut self, id: ThreadId) -> u32 {
        let number = self.threads.len() as u32;
        match id.thread {
            0 => self.first_threads[id.task] = Some(number),
            _ => drop(self.other_threads.insert(id, number)),
        }
        self.threads.push(Thread::new(number as usize));
        self.context.listener.add_thread(id);
        number
    }

    #[inline(always)]
    fn note_time(&mut self, time: i64) {
        self.outcome.last_time = self.outcome.last_time.max(time);
    }

    /// Passes a line's numbers on as a record. Returns whether they are one.
    #[inline(always)]
    fn record(&mut self, numbers: &[i64]) -> Result<bool> {
        let [kind, _cpu, application, task, thread, time @ (0..), ref rest @ ..] = *numbers else {
            return Ok(false);
        };
        let old_collective;
        let pairs = match (kind, rest) {
            (1, &[end, state]) => {
                // A state that never ended has -1 as its end.
                let state = State { begin: time, end: if end == -1 { time } else { end }, state };
                return Ok(self.state((application, task, thread), state).is_some());
            }
            (2, [_, _, ..]) if rest.len() % 2 == 0 => rest,
            (3, _) => return Ok(self.message(numbers).is_some()),
            (4, &[communicator, sent, received, _operation, _root]) => {
                old_collective =
                    [COMMUNICATOR, communicator, BYTES_SENT, sent, BYTES_RECEIVED, received];
                &old_collective
            }
            _ => return Ok(false),
        };
        let Some(number) = self.thread(application, task, thread) else { return Ok(false) };
        self.note_time(time);
        let time =
            if Some(time) == self.invented_ends { self.clip(number, time, pairs) } else { time };
        if self.threads[number].add(time, pairs, &mut self.context)? {
            let message = "The time of this thread's MPI calls runs backwards, so one is wrong.";
            self.complain(Problem::Doubtful, message);
        }
        Ok(true)
    }

    /// Moves an end that the cutter invented back to the thread's last record, since nothing is
    /// known of the thread after that.
    #[cold]
    fn clip(&mut self, number: usize, time: i64, pairs: &[i64]) -> i64 {
        let thread = &self.threads[number];
        if thread.states_end == 0 || pairs.chunks_exact(2).any(|pair| pair[1] != 0) {
            return time;
        }
        let known_until = thread.states_end.max(thread.time).min(time);
        self.outcome.most_clipped = self.outcome.most_clipped.max(time - known_until);
        known_until
    }

    #[inline(always)]
    fn state(&mut self, (application, task, thread): (i64, i64, i64), state: State) -> Option<()> {
        (state.begin <= state.end).then_some(())?;
        let number = self.thread(application, task, thread)?;
        self.note_time(state.end);
        let thread = &mut self.threads[number];
        thread.states_end = thread.states_end.max(state.end);
        self.context.listener.state(number, state);
        Some(())
    }

    #[inline(always)]
    fn message(&mut self, numbers: &[i64]) -> Option<()> {
        let (send, receive) = numbers.get(1..)?.split_first_chunk::<6>()?;
        let [_, application, task, thread, sent, sent_until] = *send;
        let sender = self.header.thread(application, task, thread)?;
        let [_, application, task, thread, posted @ (0..), received @ (0..), bytes, tag] = *receive
        else {
            return None;
        };
        let receiver = self.header.thread(application, task, thread)?;
        self.note_time(sent.max(sent_until).max(posted).max(received));
        self.context.listener.message(Message {
            sender,
            receiver,
            sent,
            posted,
            received,
            bytes,
            tag,
        });
        Some(())
    }
}
