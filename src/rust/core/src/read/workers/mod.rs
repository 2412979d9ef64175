//! Reads a trace on several workers, each of which opens only the event files of its own ranks.
//!
//! The workers have a folder in common, and take these steps. All finish one before any begins the
//! next.
//!
//! 1. [`read_own_ranks`] streams the worker's states. It posts each end of a message, and each part
//!    in a collective, to the worker at which they are to meet (`mail`).
//! 2. [`meet`] pairs the ends that a worker has got, and checks the clocks against them (`meeting`).
//! 3. If any clocks disagree, [`fit_clocks`] corrects them, and steps 1 and 2 are taken again.
//!
//! For example, rank 0 sends to rank 5, and there are four workers. Worker 0 reads the send, and
//! worker 1 the receive. Both post their end to worker 0, which has the sender.
//!
//! Ends are paired in the order of their channel, which is right only if the tracer has lost none.
//! Where it may have, a step fails with [`Error::needs_all_ranks`]. The caller must then read the
//! trace in the usual way, which can work out the certain pairs.

mod mail;
mod meeting;

use super::passes::Passes;
use super::Request;
use crate::base::table::NA_INT;
use crate::base::{Control, Error, Result};
use crate::ingest::clock_sync::{self, Alignment, Extent, Survey};
use crate::io::Input;
use crate::model::schema::Rows;
use crate::model::{Chunk, LinkedMessage, Model, RankShare, Run};
use mail::{Item, Outbox};
use std::path::Path;

/// One worker's place in the exchange.
#[derive(Clone, Copy)]
pub struct Exchange<'a> {
    /// It must exist, and be the same for all workers.
    pub folder: &'a Path,
    pub share: RankShare,
}

/// What a worker has read.
pub struct OwnRanks<T> {
    /// It has the header and the problems of these ranks.
    pub run: Run,
    pub extent: Extent,
    pub value: T,
}

/// Folds the chunks of the worker's ranks into a value. It may start afresh with a `new` one. The
/// chunks' messages are lone ends, and [`meet`] gives the real ones.
pub fn read_own_ranks<T: Send>(
    (input, request): (Input, &Request),
    exchange: Exchange,
    control: &Control,
    new: impl Fn() -> Result<T>,
    add: impl Fn(&mut T, &Chunk) -> Result<()> + Sync,
) -> Result<OwnRanks<T>> {
    let request = &Request { share: Some(exchange.share), ..request.clone() };
    let mut passes = Passes::new(input, request, control);
    passes.alignment = mail::corrections(exchange.folder)?.map(Alignment::of_corrections);
    loop {
        let (mut value, mut sender) = (new()?, Sender::new(exchange)?);
        let (run, was_right) = passes.stream(&mut |chunk| {
            sender.add(chunk)?;
            add(&mut value, chunk)
        })?;
        if was_right {
            run.model.is_trace().then_some(()).ok_or_else(Error::needs_all_ranks)?;
            return Ok(OwnRanks { run, extent: sender.finish()?, value });
        }
    }
}

/// Visits the messages that the worker's ranks sent. Returns whether it saw clocks disagree.
pub fn meet(
    exchange: Exchange,
    control: &Control,
    visit: impl FnMut(LinkedMessage) -> Result<()>,
) -> Result<bool> {
    let mut survey = Survey::quick();
    meeting::hold(exchange, &mut survey, control, visit)?;
    Ok(survey.has_violation())
}

/// Goes through all workers' mail, and leaves the corrections of the clocks for the next
/// [`read_own_ranks`]. Returns whether any clock is to be moved.
pub fn fit_clocks(folder: &Path, workers: usize, control: &Control) -> Result<bool> {
    let mut survey = Survey::thorough();
    for worker in 0..workers {
        let exchange = Exchange { folder, share: RankShare { worker, workers } };
        meeting::hold(exchange, &mut survey, control, |_| Ok(()))?;
    }
    let alignment = survey.finish(&Run::new(Default::default()), control)?;
    let Some(alignment) = alignment.filter(Alignment::moves_clocks) else { return Ok(false) };
    mail::leave_corrections(folder, alignment.corrections())?;
    Ok(true)
}

/// Posts what the chunks of one worker have for the meetings.
struct Sender {
    share: RankShare,
    outbox: Outbox,
    extent: Extent,
    has_collective_calls: bool,
    has_collective_records: bool,
}

impl Sender {
    fn new(exchange: Exchange) -> Result<Self> {
        Ok(Self {
            share: exchange.share,
            outbox: Outbox::new(exchange)?,
            extent: Extent::default(),
            has_collective_calls: false,
            has_collective_records: false,
        })
    }

    fn add(&mut self, chunk: &Chunk) -> Result<()> {
        for row in (0..chunk.model.messages.len()).filter(|&row| chunk.owns_message[row]) {
            let end = chunk.linked_message(row);
            self.outbox.post(self.share.worker_of(end.sender), &Item::End(end))?;
        }
        self.add_collectives(chunk)?;
        let Model { states, spans, .. } = &chunk.model;
        let of_spans = spans.iter().flat_map(|spans| [&spans.first, &spans.last]);
        for times in of_spans.chain([&states.start, &states.end]) {
            times.iter().for_each(|&time| self.extent.touch(time));
        }
        Ok(())
    }

    fn add_collectives(&mut self, chunk: &Chunk) -> Result<()> {
        let model = &chunk.model;
        // On an intercommunicator, only the root's own record tells its group who the root is.
        if model.collectives.side.iter().any(|&side| side != NA_INT) {
            return Err(Error::needs_all_ranks());
        }
        self.has_collective_records |= !model.collectives.is_empty();
        self.has_collective_calls |= clock_sync::has_collective_calls(model);
        for part in clock_sync::parts_in_operations(model, |state| chunk.owns_state[state]) {
            self.outbox.post(part.number as usize % self.share.workers, &Item::Part(part))?;
        }
        Ok(())
    }

    /// Collectives without records are matched by the order of all ranks' calls.
    fn finish(self) -> Result<Extent> {
        if self.has_collective_calls && !self.has_collective_records {
            return Err(Error::needs_all_ranks());
        }
        self.outbox.close().map(|()| self.extent)
    }
}
