//! All that can be worked out about one run. Each part is made once, when it is first asked for.

use super::breakdown::{account_of_profile, account_of_trace, Account};
use super::efficiency::RankSums;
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
use super::wait_states::replay::{Change, Outcome, Recording, Replay};
use super::wait_states::waits::Waits;
use super::workload::phases::Phases;
use super::workload::roles::{Messages, Roles};
use super::workload::Workload;
use crate::base::table::NA;
use crate::base::{Control, Result};
use crate::model::{Costs, Model, Traffic};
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
    rank_sums: Lazy<Vec<(i32, RankSums)>>,
    matrix: Lazy<Option<Traffic<'a>>>,
    causes: Lazy<DelayCosts>,
    replay: Lazy<Replay>,
    iterations: Lazy<Iterations>,
    ideal: Lazy<Outcome>,
    roles: Lazy<Roles>,
}

pub struct Study<'a> {
    pub(crate) trace: Trace<'a>,
    pub(crate) control: &'a Control,
    /// How many ranks the costs cover.
    pub(crate) ranks: f64,
    /// The host of each world rank, as far as it is known.
    pub(crate) hosts: Vec<Option<String>>,
    /// Whether the spans cover the whole recording, with `MPI_Init` and `MPI_Finalize`.
    pub(crate) is_whole_recording: bool,
    teams: Teams,
    parts: Parts<'a>,
}

impl<'a> Study<'a> {
    pub fn new(model: &'a Model<'a>, control: &'a Control) -> Self {
        let trace = Trace::of(model);
        let ranks = if model.is_trace() { trace.mains.len() as f64 } else { NA };
        let (teams, hosts, parts) = (Teams::of(&trace), Vec::new(), Parts::default());
        Self { teams, trace, control, ranks, hosts, is_whole_recording: false, parts }
    }

    /// For a profile, which need not list its ranks.
    pub fn with_ranks(self, ranks: f64) -> Self {
        Self { ranks, ..self }
    }

    pub fn with_hosts(self, hosts: Vec<Option<String>>) -> Self {
        Self { hosts, ..self }
    }

    /// For a model that [`Model::whole_recording`] has made.
    pub fn of_whole_recording(self) -> Self {
        Self { is_whole_recording: true, ..self }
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

    pub(crate) fn profile(&self) -> Result<CallPathProfile<'_>> {
        let costs = once(&self.parts.costs, || costs_of(&self.trace, self.tree()?, self.control))?;
        Ok(CallPathProfile { tree: self.tree()?, costs })
    }

    pub(crate) fn segments(&self) -> Result<&Segments> {
        once(&self.parts.segments, || {
            if !self.trace.model.is_trace() {
                return Ok(Segments::of_profile(self.trace.model));
            }
            Segments::of(&self.trace, self.tree()?, self.has_functions()?, self.control)
        })
    }

    pub(crate) fn places(&self) -> Result<Places<'_>> {
        Ok(Places {
            model: self.trace.model,
            tree: self.tree()?,
            artificial: &self.segments()?.artificial,
        })
    }

    pub(crate) fn graph(&self) -> Result<&Graph> {
        once(&self.parts.graph, || {
            Graph::of(&self.trace, self.tree()?, &self.teams, self.has_functions()?, self.control)
        })
    }

    pub fn coverage(&self) -> Result<&Coverage> {
        Ok(&self.graph()?.coverage)
    }

    /// By how many seconds the clocks may disagree: what the alignment left, or without one, how
    /// far a message runs backwards.
    pub(crate) fn clock_uncertainty(&self) -> Result<f64> {
        let uncertainties = &self.trace.model.clocks.uncertainty;
        Ok(if uncertainties.is_empty() {
            self.coverage()?.most_backward
        } else {
            uncertainties.iter().copied().fold(0.0, f64::max)
        })
    }

    pub fn waits(&self) -> Result<&Waits> {
        once(&self.parts.waits, || Ok(Waits::of(&self.trace, self.graph()?)))
    }

    pub fn critical_path(&self) -> Result<Vec<CriticalSegment>> {
        critical_path::walk(&self.trace, self.waits()?, self.control)
    }

    pub(crate) fn account(&self) -> Result<&Account> {
        once(&self.parts.account, || {
            if !self.trace.model.is_trace() {
                return Ok(account_of_profile(self.profile()?, self.places()?, self.ranks));
            }
            // The graph comes first, since another thread may be making the segments meanwhile.
            let waits = (self.graph()?, self.waits()?);
            account_of_trace(&self.trace, self.places()?, self.segments()?, waits, self.control)
        })
    }

    pub(crate) fn rank_sums(&self) -> Result<&Vec<(i32, RankSums)>> {
        once(&self.parts.rank_sums, || self.sum_ranks())
    }

    pub fn matrix(&self) -> Result<Option<&Traffic<'a>>> {
        once(&self.parts.matrix, || super::profile::traffic::matrix(&self.trace, self.control))
            .map(Option::as_ref)
    }

    pub(crate) fn causes(&self) -> Result<&DelayCosts> {
        once(&self.parts.causes, || {
            let lineage = Lineage::of(&self.trace, self.graph()?, self.waits()?, self.control)?;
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

    pub(crate) fn recording(&self) -> Result<Recording<'_>> {
        Ok(Recording {
            trace: &self.trace,
            places: self.places()?,
            segments: self.segments()?,
            graph: self.graph()?,
        })
    }

    pub(crate) fn replay(&self) -> Result<&Replay> {
        once(&self.parts.replay, || Ok(Replay::of(&self.trace, self.graph()?)))
    }

    /// The replay on an ideal network.
    pub(crate) fn ideal(&self) -> Result<&Outcome> {
        once(&self.parts.ideal, || {
            Ok(self.replay()?.run(self.recording()?, &[&Change::ideal_network()]))
        })
    }

    pub(crate) fn iterations(&self) -> Result<&Iterations> {
        once(&self.parts.iterations, || {
            Iterations::of(&self.trace, self.tree()?, self.segments()?, self.control)
        })
    }

    /// It borrows the other parts, and is cheap enough to make each time.
    pub(crate) fn workload(&self) -> Result<Workload<'_>> {
        let places = self.places()?;
        if !self.trace.model.is_trace() {
            let (phases, phase_of) = Phases::of_profile(self.profile()?, places);
            return Ok(Workload::of_profile(places, self.account()?, (phases, &phase_of)));
        }
        // The iterations come first, since another thread may be making the account meanwhile.
        let (found, account) = (self.iterations()?, self.account()?);
        // Iterations that most ranks count differently cannot be compared between ranks.
        let joined = found.is_disputed().then(|| found.loops_only());
        let iterations = joined.as_ref().unwrap_or(found);
        Ok(Workload::of_trace(&self.trace, (places, self.segments()?), account, iterations))
    }

    pub(crate) fn roles(&self) -> Result<&Roles> {
        once(&self.parts.roles, || {
            let is_counted = |pairs: &&Traffic| !pairs.messages.iter().any(|count| count.is_nan());
            let messages = match self.matrix()?.filter(is_counted) {
                Some(pairs) => Messages::Pairs(pairs),
                None => Messages::Calls(self.profile()?),
            };
            Ok(Roles::of(&self.workload()?, self.account()?, &self.trace, messages))
        })
    }
}
