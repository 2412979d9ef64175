//! The ways to go through an input once.

use super::{open, Request};
use crate::base::{Control, Result};
use crate::build::clocks::{Alignment, Survey};
use crate::formats::Job;
use crate::io::Input;
use crate::model::{Model, Portion, Run, Selection};

#[derive(Clone, Copy)]
pub struct Passes<'a> {
    pub input: Input<'a>,
    pub request: &'a Request,
    pub control: &'a Control,
}

impl Passes<'_> {
    /// Holds all that touches the selection, on the file's own clocks.
    pub fn collect(&self, selection: &Selection) -> Result<Run> {
        let Self { input, request, control } = *self;
        let path = if let Input::Path(path) = input { Some(path) } else { None };
        let Request { report, name, .. } = request;
        open::open(input, request, &Job { selection, report: *report, name, path, control })
    }

    /// Shows a trace in portions, and returns what is left: a run without states. A profile is
    /// returned whole.
    pub fn stream(
        &self,
        visit: &mut (dyn FnMut(&mut Portion) -> Result<()> + Send),
    ) -> Result<Run> {
        let mut run = self.collect(&Selection::default())?;
        if run.model.is_trace() {
            let Model { notes, spans, communicators, .. } = &run.model;
            let (notes, spans, communicators) =
                (notes.clone(), spans.clone(), communicators.clone());
            let rest = Model { notes, spans, communicators, ..Model::default() };
            let whole = Portion::whole(std::mem::replace(&mut run.model, rest));
            visit(&mut Portion { processes: run.processes, ..whole })?;
        }
        Ok(run)
    }

    /// The run without its states, and what its clocks need.
    pub fn survey(&self) -> Result<(Run, Option<Alignment>)> {
        let stream = |mut survey: Survey| {
            let run = self.stream(&mut |portion| survey.add_portion(portion, self.control));
            run.map(|run| (run, survey))
        };
        let (run, survey) = stream(Survey::quick())?;
        if !survey.has_doubts() {
            return Ok((run, None));
        }
        let (run, survey) = stream(Survey::thorough())?;
        survey.finish(&run, self.control).map(|alignment| (run, alignment))
    }
}
