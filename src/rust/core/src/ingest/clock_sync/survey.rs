//! Goes through a trace, whole or in chunks, for what it says about its clocks.

use super::alignment::{Alignment, Extent};
use super::collectives::{for_each_logged, Member, Unlogged};
use super::evidence::Evidence;
use super::fit::Fit;
use super::view::View;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Chunk, LinkedMessage, Model, Run, Topic};
use std::collections::BTreeMap;

/// Collectives of unknown communicators are used only if ordinary clocks explain them. Such clocks
/// have at most this drift, and their correction leaves at most this share of the disagreement.
const ORDINARY_DRIFT: f64 = 1e-3;
const ORDINARY_RESIDUAL: f64 = 0.01;

#[derive(Default)]
pub struct Survey {
    certain: Evidence,
    /// The evidence of collectives that were matched by the order of their calls alone.
    likely: Evidence,
    unlogged: Unlogged,
    extents: BTreeMap<i32, Extent>,
}

impl Survey {
    /// A survey that only finds out whether an ordering is broken, which is much faster.
    pub fn quick() -> Self {
        Self::default()
    }

    pub fn thorough() -> Self {
        let kept = || Evidence { is_kept: true, ..Evidence::default() };
        Self { certain: kept(), likely: kept(), ..Self::default() }
    }

    pub fn add_chunk(&mut self, chunk: &Chunk, control: &Control) -> Result<()> {
        let Chunk { model, owns_state, owns_message, processes, .. } = chunk;
        self.add(model, |row| owns_state[row], |row| owns_message[row], *processes, control)
    }

    pub fn add_message(&mut self, message: &LinkedMessage) {
        self.certain.order((message.sender, message.sent), (message.receiver, message.received));
    }

    /// `number` is the operation's on its communicator. The members are in order of rank.
    pub fn add_operation(&mut self, number: u64, members: &[Member]) {
        self.certain.add_collective(number, members);
    }

    fn add(
        &mut self,
        model: &Model,
        owns_state: impl Fn(usize) -> bool,
        owns_message: impl Fn(usize) -> bool,
        processes: Option<i32>,
        control: &Control,
    ) -> Result<()> {
        let messages = &model.messages;
        let [mut from, mut to] = [&messages.from, &messages.to].map(View::of);
        let [mut sent, mut received] = [&messages.sent, &messages.received].map(View::of);
        for row in (0..messages.len()).filter(|&row| owns_message(row)) {
            let (sent, received) = (sent.at(row), received.at(row));
            if self.certain.is_kept || sent > received {
                control.check()?;
                self.certain.order((from.at(row), sent), (to.at(row), received));
            }
        }
        for_each_logged(model, control, &mut |number, members| {
            self.certain.add_collective(number, members)
        })?;
        let add_collective =
            &mut |number, members: &[Member]| self.likely.add_collective(number, members);
        self.unlogged.add(model, owns_state, processes.unwrap_or(0) as usize, add_collective);
        if self.certain.is_kept {
            self.extend(model);
        }
        Ok(())
    }

    fn extend(&mut self, model: &Model) {
        let (states, events) = (&model.states, &model.events);
        for (ranks, times) in [
            (&states.rank, &states.start),
            (&states.rank, &states.end),
            (&events.rank, &events.time),
        ] {
            let mut times = times.iter();
            for same_rank in ranks.chunk_by(|a, b| a == b) {
                let extent = self.extents.entry(same_rank[0]).or_default();
                times.by_ref().take(same_rank.len()).for_each(|&time| extent.touch(time));
            }
        }
    }

    /// Whether an ordering that was seen so far is broken.
    pub fn has_violation(&self) -> bool {
        self.certain.is_broken() || self.likely.is_broken()
    }

    /// Fits the clocks, after a thorough survey of all of `run`. Returns `None` if they agree.
    pub fn finish(mut self, run: &Run, control: &Control) -> Result<Option<Alignment>> {
        self.extents.remove(&NA_INT);
        if let Some(spans) = &run.model.spans {
            (0..spans.len()).for_each(|row| {
                self.extents.entry(spans.rank[row]).or_default().touch(spans.begin[row]);
            });
        }
        // If a file names no communicators, a warning about its peers shows that it uses several.
        let notes = &run.model.notes;
        let has_one_communicator = self.unlogged.are_in_step()
            && !(0..notes.len())
                .any(|row| notes.topic[row] == Topic::Peers && notes.is_serious[row]);
        if has_one_communicator && self.has_violation() {
            let all = self.certain.clone().joined(&self.likely);
            let fit = Fit::of(&all, control)?;
            let is_ordinary = fit.residual() <= ORDINARY_RESIDUAL * all.worst
                && fit.clocks.iter().all(|clock| clock.drift.abs() <= ORDINARY_DRIFT);
            if is_ordinary && (fit.wrong == 0 || self.certain.is_broken()) {
                return Ok(Some(Alignment::new(fit, all.worst, self.extents)));
            }
        }
        let fit = self.certain.is_broken().then(|| Fit::of(&self.certain, control)).transpose()?;
        Ok(fit.map(|fit| Alignment::new(fit, self.certain.worst, self.extents)))
    }
}

impl Alignment {
    /// Surveys and fits a run that is held whole. Returns `None` if its clocks agree or it is no
    /// trace.
    pub fn of(run: &Run, control: &Control) -> Result<Option<Self>> {
        let survey = |mut survey: Survey| {
            survey.add(&run.model, |_| true, |_| true, run.processes, control).map(|()| survey)
        };
        if !survey(Survey::quick())?.has_violation() {
            return Ok(None);
        }
        survey(Survey::thorough())?.finish(run, control)
    }
}
