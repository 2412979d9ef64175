//! All that can be worked out about one run. Each part is made once, when it is first asked for.

use super::breakdown::{
    account_of_profile, account_of_trace, mpi_routines_of_profile, rank_times, Account,
};
use super::index::call_tree::CallTree;
use super::index::places::Places;
use super::index::segments::{has_functions, Segments};
use super::index::teams::Teams;
use super::index::trace::Trace;
use super::iterations::Iterations;
use super::profile::call_paths::{costs_of, CallPathProfile};
use super::wait_states::critical_path::{self, CriticalSegment};
use super::wait_states::delay_costs::{DelayCosts, Lineage};
use super::wait_states::graph::{Coverage, Graph};
use super::wait_states::replay::{Recording, Replay};
use super::wait_states::waits::Waits;
use crate::base::table::{Table, NA};
use crate::base::{Control, Result};
use crate::model::{Costs, Model, RankTimes, Traffic};
use std::sync::OnceLock;

type Lazy<T> = OnceLock<Result<T>>;

fn once<T>(cell: &Lazy<T>, work: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(work).as_ref().map_err(Clone::clone)
}

#[derive(Default)]
struct Parts<'a> {
    tree: Lazy<CallTree<'a>>,
    has_functions: Lazy<bool>,
    costs: Lazy<Costs<'a>>,
    segments: Lazy<Segments>,
    graph: Lazy<Graph>,
    waits: Lazy<Waits>,
    account: Lazy<Account>,
    rank_times: Lazy<(Option<RankTimes<'a>>, Table)>,
    matrix: Lazy<Option<Traffic<'a>>>,
    causes: Lazy<DelayCosts>,
    replay: Lazy<Replay>,
    iterations: Lazy<Iterations>,
    useful_times: Lazy<Vec<Vec<f64>>>,
}

pub struct Study<'a> {
    pub(super) trace: Trace<'a>,
    pub(super) control: &'a Control,
    /// How many ranks the costs cover.
    pub(super) ranks: f64,
    teams: Teams,
    parts: Parts<'a>,
}

impl<'a> Study<'a> {
    pub fn new(model: &'a Model<'a>, control: &'a Control) -> Self {
        let trace = Trace::of(model);
        let ranks = if model.is_trace() { trace.mains.len() as f64 } else { NA };
        Self { teams: Teams::of(&trace), trace, control, ranks, parts: Parts::default() }
    }

    /// For a profile, which need not list its ranks.
    pub fn with_ranks(self, ranks: f64) -> Self {
        Self { ranks, ..self }
    }

    /// For a part of a trace, which may not show whether the whole records functions.
    pub fn with_functions(self, has_functions: bool) -> Self {
        self.parts.has_functions.get_or_init(|| Ok(has_functions));
        self
    }

    pub fn has_functions(&self) -> Result<bool> {
        once(&self.parts.has_functions, || Ok(has_functions(&self.trace, self.tree()?))).copied()
    }

    pub fn tree(&self) -> Result<&CallTree<'a>> {
        once(&self.parts.tree, || CallTree::of(&self.trace, &self.teams, self.control))
    }

    pub(super) fn profile(&self) -> Result<CallPathProfile<'_>> {
        let costs = once(&self.parts.costs, || costs_of(&self.trace, self.tree()?, self.control))?;
        Ok(CallPathProfile { tree: self.tree()?, costs })
    }

    pub(super) fn segments(&self) -> Result<&Segments> {
        once(&self.parts.segments, || {
            Segments::of(&self.trace, self.tree()?, self.has_functions()?, self.control)
        })
    }

    pub(super) fn places(&self) -> Result<Places<'_>> {
        Ok(Places {
            model: self.trace.model,
            tree: self.tree()?,
            artificial: &self.segments()?.artificial,
        })
    }

    pub(super) fn graph(&self) -> Result<&Graph> {
        once(&self.parts.graph, || {
            Graph::of(&self.trace, self.tree()?, &self.teams, self.has_functions()?, self.control)
        })
    }

    pub fn coverage(&self) -> Result<&Coverage> {
        Ok(&self.graph()?.coverage)
    }

    pub fn waits(&self) -> Result<&Waits> {
        once(&self.parts.waits, || Ok(Waits::of(&self.trace, self.graph()?)))
    }

    pub fn critical_path(&self) -> Result<Vec<CriticalSegment>> {
        critical_path::walk(&self.trace, self.waits()?, self.control)
    }

    pub(super) fn account(&self) -> Result<&Account> {
        once(&self.parts.account, || {
            if !self.trace.model.is_trace() {
                return Ok(account_of_profile(self.profile()?, self.trace.model, self.ranks));
            }
            account_of_trace(
                &self.trace,
                self.places()?,
                self.segments()?,
                (self.graph()?, self.waits()?),
                self.control,
            )
        })
    }

    /// The ranks' times if the file has them, and the MPI time by rank and routine.
    pub fn rank_times(&self) -> Result<&(Option<RankTimes<'a>>, Table)> {
        once(&self.parts.rank_times, || {
            let model = self.trace.model;
            if !model.is_trace() {
                return Ok((model.ranks.clone(), mpi_routines_of_profile(self.profile()?, model)));
            }
            let (ranks, routines) = rank_times(&self.trace, self.places()?, self.segments()?);
            Ok((Some(ranks), routines))
        })
    }

    pub fn matrix(&self) -> Result<Option<&Traffic<'a>>> {
        once(&self.parts.matrix, || super::profile::traffic::matrix(&self.trace, self.control))
            .map(Option::as_ref)
    }

    pub(super) fn causes(&self) -> Result<&DelayCosts> {
        once(&self.parts.causes, || {
            let lineage = Lineage::of(&self.trace, self.graph()?, self.waits()?);
            DelayCosts::of(
                &self.trace,
                self.places()?,
                self.segments()?,
                (self.waits()?, lineage),
                self.account()?,
                self.control,
            )
        })
    }

    pub(super) fn recording(&self) -> Result<Recording<'_>> {
        Ok(Recording {
            trace: &self.trace,
            places: self.places()?,
            segments: self.segments()?,
            graph: self.graph()?,
        })
    }

    pub(super) fn replay(&self) -> Result<&Replay> {
        once(&self.parts.replay, || Ok(Replay::of(&self.trace, self.graph()?)))
    }

    pub(super) fn iterations(&self) -> Result<&Iterations> {
        once(&self.parts.iterations, || {
            Iterations::of(&self.trace, self.tree()?, None, self.control)
        })
    }

    /// By main thread and iteration.
    pub(super) fn useful_times(&self) -> Result<&Vec<Vec<f64>>> {
        once(&self.parts.useful_times, || {
            Ok(self.iterations()?.useful_times(&self.trace, self.places()?, self.segments()?))
        })
    }
}
