//! The passes over an input.
//!
//! A trace is either collected whole or streamed in chunks. A stream may have to be repeated: once
//! the clocks turn out to disagree, or once a pass learns at its end that earlier chunks were wrong
//! (see `ingest::Plan`).

use super::{open, Request};
use crate::analysis::chunk_contexts;
use crate::base::pipe::Pass;
use crate::base::{Control, Error, ErrorKind, Result};
use crate::formats::Job;
use crate::ingest::clock_sync::{Alignment, Survey};
use crate::ingest::{Ownership, Plan, Sink};
use crate::io::Input;
use crate::model::{Chunk, ChunkContext, Model, Run, Selection};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub type Visit<'v> = &'v mut (dyn FnMut(&mut Chunk) -> Result<()> + Send);

pub struct Passes<'a> {
    input: Input<'a>,
    request: &'a Request,
    control: &'a Control,
    /// What the passes so far have learnt.
    plan: Plan,
    /// The corrections of the clocks, once they are known to need any.
    pub alignment: Option<Alignment>,
}

impl<'a> Passes<'a> {
    pub fn new(input: Input<'a>, request: &'a Request, control: &'a Control) -> Self {
        Self { input, request, control, plan: Plan::default(), alignment: None }
    }

    /// Reads all that touches the selection, on the file's own clocks.
    pub fn collect(&self, selection: &Selection) -> Result<Run> {
        self.open(selection, None)
    }

    fn open(&self, selection: &Selection, sink: Option<&dyn Sink>) -> Result<Run> {
        let Self { input, request, control, .. } = *self;
        let path = if let Input::Path(path) = input { Some(path) } else { None };
        let Request { report, share, ref name, .. } = *request;
        open::open(input, request, &Job { selection, share, report, name, path, control, sink })
    }

    /// Passes a trace to `visit` in chunks, on the clocks as aligned so far. Returns the run
    /// without its long tables (a profile is returned whole), and whether the chunks were right.
    /// They were not if the pass changed the plan.
    pub fn stream(&mut self, visit: Visit) -> Result<(Run, bool)> {
        let shifted = |mut chunk: Chunk<'static>| {
            self.alignment.iter().for_each(|alignment| alignment.shift(&mut chunk.model));
            visit(&mut chunk)
        };
        let (run, next_plan) = self.control.pipe(|pass| self.cut_up(pass), shifted)?;
        let next_plan = next_plan.filter(|next| *next != self.plan);
        let was_right = next_plan.is_none();
        next_plan.into_iter().for_each(|next| self.plan = next);
        Ok((run, was_right))
    }

    fn cut_up(&self, pass: Pass<Chunk<'static>>) -> Result<(Run, Option<Plan>)> {
        let (plan, size) = (&self.plan, self.request.chunk_size);
        let relay = Relay { plan, size, pass, ending: Mutex::default() };
        let mut run = self.open(&Selection::default(), Some(&relay))?;
        let (ownership, next_plan) = locked(&relay.ending).take().unzip();
        if run.model.is_trace() {
            let rest = run.model.without_long_tables();
            let last = std::mem::replace(&mut run.model, rest);
            relay.take(match ownership {
                Some(ownership) => ownership.attach(last, run.processes),
                None => Chunk { processes: run.processes, ..Chunk::whole(last) },
            })?;
        }
        Ok((run, next_plan))
    }

    /// Folds the chunks into a value, in as many passes as it takes to get them right.
    pub fn fold<T: Send>(
        &mut self,
        new: impl Fn() -> T,
        add: impl Fn(&mut T, &Chunk) -> Result<()> + Sync,
    ) -> Result<(Run, T)> {
        loop {
            let mut value = new();
            if let (run, true) = self.stream(&mut |chunk| add(&mut value, chunk))? {
                return Ok((run, value));
            }
        }
    }

    /// Like `fold`, unless the clocks turn out to disagree. Then it finds their corrections and
    /// returns `None`.
    pub fn fold_if_sound<T: Send>(
        &mut self,
        new: impl Fn() -> T,
        add: impl Fn(&mut T, &Chunk) -> Result<()> + Sync,
    ) -> Result<Option<(Run, T)>> {
        let (control, align) = (self.control, self.request.align);
        let has_violation = Mutex::new(false);
        let checked = |(survey, value): &mut (Survey, T), chunk: &Chunk| {
            if align {
                survey.add_chunk(chunk, control)?;
            }
            if survey.has_violation() {
                *locked(&has_violation) = true;
                return Err(Error::new(
                    ErrorKind::Interrupted,
                    "the clocks must be aligned first.",
                ));
            }
            add(value, chunk)
        };
        let outcome = self.fold(|| (Survey::quick(), new()), checked);
        if !*locked(&has_violation) {
            return outcome.map(|(run, (_, value))| Some((run, value)));
        }
        let (run, survey) =
            self.fold(Survey::thorough, |survey, chunk| survey.add_chunk(chunk, control))?;
        self.alignment = survey.finish(&run, control)?;
        Ok(None)
    }

    /// Finds the plan and the clocks' corrections of a trace. Returns the run if it is a profile
    /// instead.
    pub fn survey(&mut self) -> Result<Option<Run>> {
        let run = self.fold_if_sound(|| (), |(), _| Ok(()))?.map(|(run, ())| run);
        Ok(run.filter(|run| !run.model.is_trace()))
    }

    /// Applies the alignment to a run from the file's own clocks, and records it.
    pub fn aligned(&self, mut run: Run) -> Run {
        if run.model.is_trace() {
            self.alignment.iter().for_each(|alignment| alignment.apply(&mut run));
            Alignment::store_offsets(&mut run);
        }
        run
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Relay<'r> {
    plan: &'r Plan,
    size: usize,
    pass: Pass<'r, Chunk<'static>>,
    ending: Mutex<Option<(Ownership, Plan)>>,
}

impl Sink for Relay<'_> {
    fn plan(&self) -> &Plan {
        self.plan
    }

    fn chunk_size(&self) -> usize {
        self.size
    }

    fn contexts(&self, model: &Model, names: &[String]) -> Vec<ChunkContext> {
        chunk_contexts(model, names)
    }

    fn take(&self, chunk: Chunk<'static>) -> Result<()> {
        (self.pass)(chunk)
    }

    fn end(&self, last: Ownership, next_plan: Plan) {
        *locked(&self.ending) = Some((last, next_plan));
    }
}
