//! Sums the chunks of a trace into a profile. Each is analysed like a trace of its own, and what
//! it does not own is left out of the sums.

mod owned;
mod series;
mod sums;
mod work_series;

use super::breakdown::{account_of_trace, Account};
use super::index::call::{Call, Pattern};
use super::index::places::{PlaceId, Places};
use super::index::routine_facts::RoutineFacts;
use super::index::segments::Segments;
use super::index::trace::{ThreadRole, Trace};
use super::profile::call_paths::sites_of_states;
use super::profile::traffic;
use super::wait_states::delay_costs::DelayCost;
use super::wait_states::graph::Remainder;
use super::{Study, Wait};
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::model::routine::RegionRole;
use crate::model::schema::{index, Rows};
use crate::model::{Category, Chunk, ChunkContext, Id, Model, StateId, WaitKind};
use rustc_hash::FxHashMap;
use series::Series;
use sums::{Holder, ShareKey, Sums};
use work_series::WorkOverTime;

/// What the analyses need beside a state of each name. `model` has the table of routines.
pub fn chunk_contexts(model: &Model, names: &[String]) -> Vec<ChunkContext> {
    let facts = RoutineFacts::of(model);
    let reach = |name: &String| match Call::named(name) {
        _ if facts.region_role(name) == RegionRole::Parallel => ChunkContext::Team,
        Call::Test => ChunkContext::Poll,
        Call::Peek => ChunkContext::PollingProbe,
        Call::Probe => ChunkContext::Probe,
        Call::Collective(Pattern::All(_) | Pattern::Loose(_))
        | Call::CollectiveStart(Pattern::All(_) | Pattern::Loose(_)) => ChunkContext::Collective,
        _ => ChunkContext::Own,
    };
    names.iter().map(reach).collect()
}

/// The seconds of a wait that count in this chunk.
fn owned_time(chunk: &Chunk, trace: &Trace, wait: &Wait) -> f64 {
    if !chunk.owns_state[wait.state] {
        return 0.0;
    }
    wait.time_in_span(&trace.threads[trace.thread_of(wait.state)])
}

#[derive(Default)]
pub struct Totals {
    sums: Sums,
    series: Series,
    work: WorkOverTime,
    /// By rank, the end of the previous chunk's span.
    counted_until: FxHashMap<i32, f64>,
    /// By rank and thread outside the teams: its last instant so far, and its idle time since.
    dormant: FxHashMap<(i32, i32), (f64, f64)>,
    has_functions: bool,
    pub unmatched_messages: usize,
    pub unsized_messages: usize,
    /// Collective calls whose members or root were not all found.
    pub unmatched_collectives: usize,
}

impl Totals {
    pub fn add(&mut self, chunk: &Chunk, control: &Control) -> Result<()> {
        let study = Study::new(&chunk.model, control);
        let study = if self.has_functions { study.with_functions(true) } else { study };
        self.has_functions = study.has_functions()?;
        let paths = self.sums.add_paths(&study.tree()?.paths);
        // The delay costs take about as long as all the sums, and only the sums need an order.
        let find_delays = || -> Result<_> {
            study.segments()?;
            let charge = |wait: &Wait| owned_time(chunk, &study.trace, wait);
            Ok(study.causes()?.costs(study.waits()?, charge))
        };
        let (delays, added) = control.join(find_delays, || self.add_sums(chunk, &study, &paths));
        added?;
        self.add_delays(&study, &paths, delays?)
    }

    fn add_sums(&mut self, chunk: &Chunk, study: &Study, paths: &[i32]) -> Result<()> {
        let costs = self.add_states(chunk, study, paths)?;
        self.add_waits(chunk, study, &costs)?;
        self.add_account(chunk, study, paths)?;
        self.add_messages(chunk, study.control)?;
        let readings = &chunk.model.readings;
        for (row, state) in
            readings.state.iter().enumerate().filter_map(|(row, &state)| Some((row, index(state)?)))
        {
            self.sums.add_count(costs[state], readings.counter.get(row), readings.value[row]);
        }
        Ok(())
    }

    /// Gives each state's cost.
    fn add_states(&mut self, chunk: &Chunk, study: &Study, paths: &[i32]) -> Result<Vec<usize>> {
        let (states, tree, graph) = (&study.trace.states, study.tree()?, study.graph()?);
        let (times, bytes) = (&*chunk.model.states.time, &*chunk.model.states.bytes);
        let calls = &*chunk.model.states.calls;
        let (sites, mut costs) = (sites_of_states(&chunk.model), Vec::with_capacity(states.len()));
        // Most states have the cost that the one before on their path had.
        let mut latest = vec![None; tree.len()];
        for (number, lane) in states.lanes.iter().enumerate() {
            for state in StateId::range(lane.rows.clone()) {
                let (path, is_owned) = (tree.of_state[state], chunk.owns_state[state]);
                let key = (
                    number,
                    Id::link_or_na(sites.get(state.index()).copied().flatten()),
                    is_owned && times[state].is_nan(),
                );
                let cost = match latest[path] {
                    Some((known, cost)) if known == key => cost,
                    _ => self.sums.cost((lane.rank, lane.thread, paths[path], key.1, key.2)),
                };
                latest[path] = Some((key, cost));
                costs.push(cost);
                if is_owned {
                    self.sums.add_call(cost, calls[state], times[state], bytes[state]);
                    self.series.add_state(states.start[state]);
                    let is_collective = matches!(tree.call(state), Call::Collective(_));
                    self.unmatched_collectives += usize::from(
                        is_collective && graph.remainders[state] == Remainder::Unexplained,
                    );
                }
            }
        }
        Ok(costs)
    }

    fn add_waits(&mut self, chunk: &Chunk, study: &Study, costs: &[usize]) -> Result<()> {
        for wait in study.waits()?.list.iter().filter(|wait| chunk.owns_state[wait.state]) {
            self.sums.add_wait(costs[wait.state], wait.kind, wait.time);
            if wait.kind != WaitKind::IdleThread && owned_time(chunk, &study.trace, wait) > 0.0 {
                self.series.add_loss(wait.start, wait.end);
            }
        }
        Ok(())
    }

    fn add_delays(&mut self, study: &Study, paths: &[i32], delays: Vec<DelayCost>) -> Result<()> {
        let (trace, places) = (&study.trace, study.places()?);
        for delay in delays {
            let (thread, path) = (&trace.threads[delay.thread], places.path(delay.place));
            if let Some(path) = path {
                let cost = self.sums.cost((thread.rank, thread.number, paths[path], NA_INT, false));
                self.sums.add_delay(cost, delay.short_term, delay.long_term);
            } else {
                let key = (places.routine(delay.place), places.is_work(delay.place), thread.rank);
                self.sums.add_burst_delay(key, delay.short_term, delay.long_term);
            }
        }
        Ok(())
    }

    fn add_account(&mut self, chunk: &Chunk, study: &Study, paths: &[i32]) -> Result<()> {
        let (trace, places) = (&study.trace, study.places()?);
        let segments = owned::segments(study, &chunk.owns_state, &self.counted_until)?;
        let account = account_of_trace(
            trace,
            places,
            &segments,
            (study.graph()?, study.waits()?),
            study.control,
        )?;
        let holders: Vec<Holder> =
            places.ids().map(|place| self.holder(places, place, paths)).collect();
        for entry in
            account.entries.iter().filter(|entry| entry.place != Some(places.unexplained()))
        {
            let path = entry.place.and_then(|place| places.path(place));
            let is_wait = path.is_some_and(|path| places.tree.calls[path] == Call::Wait);
            let (rank, thread, category, kind) =
                (entry.rank, entry.thread, entry.category, entry.kind);
            let holder = entry.place.map_or(Holder::Nothing, |place| holders[place]);
            let key = ShareKey { rank, thread, holder, category, kind };
            self.sums.add_share(key, entry.time, is_wait && category == Category::Transfer);
        }
        self.wake_threads(trace);
        self.add_work(trace, (&segments, &account), places.unexplained(), &holders);
        for (thread, timeline) in trace
            .threads
            .iter()
            .zip(&segments.timelines)
            .filter(|(thread, _)| thread.role == ThreadRole::Main)
        {
            self.counted_until.insert(thread.rank, thread.end);
            for segment in (0..timeline.len())
                .filter(|&segment| places.activity(timeline.places[segment]).is_mpi())
            {
                self.series.add_loss(timeline.edges[segment], timeline.edges[segment + 1]);
            }
        }
        Ok(())
    }

    fn holder(&mut self, places: Places, place: PlaceId, paths: &[i32]) -> Holder {
        match places.path(place) {
            Some(path) => Holder::Path(paths[path]),
            None if places.is_burst(place) => self.sums.burst(&places.routine(place)),
            None => Holder::Nothing,
        }
    }

    /// Adds the main threads' computing to its series. The place `nowhere` is another chunk's time.
    fn add_work(
        &mut self,
        trace: &Trace,
        (segments, account): (&Segments, &Account),
        nowhere: PlaceId,
        holders: &[Holder],
    ) {
        for &main in &trace.mains {
            let timeline = &segments.timelines[main];
            for (segment, &place) in timeline.places.iter().enumerate() {
                if account.categories[main][segment] == Category::Computing && place != nowhere {
                    let (start, state) = (timeline.edges[segment], timeline.states[segment]);
                    let is_call = state.is_none_or(|state| trace.states.start[state] == start);
                    self.work.add(holders[place], start, is_call, account.busy[main][segment]);
                }
            }
        }
    }

    /// A thread outside the teams counts as idle after its last state. If a later chunk brings more
    /// of its states, that time is taken back and counted as computing.
    fn wake_threads(&mut self, trace: &Trace) {
        for thread in trace.threads.iter().filter(|thread| thread.role == ThreadRole::Other) {
            let ends = trace.states.end[thread.rows.clone()].iter();
            let last = ends.copied().fold(f64::NEG_INFINITY, f64::max);
            let idle = thread.overlap(last.min(thread.end), thread.end);
            let before = self.dormant.insert((thread.rank, thread.number), (last, idle));
            if let Some((_, idle)) = before.filter(|before| before.0 < last && before.1 > 0.0) {
                for (category, time) in
                    [(Category::IdleThreads, -idle), (Category::Computing, idle)]
                {
                    let (rank, thread, holder) = (thread.rank, thread.number, Holder::Nothing);
                    let key = ShareKey { rank, thread, holder, category, kind: None };
                    self.sums.add_share(key, time, false);
                }
            }
        }
    }

    fn add_messages(&mut self, chunk: &Chunk, control: &Control) -> Result<()> {
        let Chunk { model, owns_message, .. } = chunk;
        let messages = model.messages.keep(|row| owns_message[row]);
        for message in (0..messages.len()).map(|row| messages.row(row)) {
            let is_unmatched = (message.sent - message.received).is_nan();
            self.unmatched_messages += usize::from(is_unmatched);
            if message.sent.is_nan() {
                continue;
            }
            if is_unmatched || message.received_in == NA_INT {
                self.sums.note_loose_requests(message.to);
            }
            let is_unplaced = message.sent_in == NA_INT || message.posted_in == NA_INT;
            if message.completed_in == NA_INT && (is_unmatched || is_unplaced) {
                self.sums.note_loose_requests(message.from);
            }
        }
        let is_unsized = |(sent, bytes): &(&f64, &f64)| !sent.is_nan() && bytes.is_nan();
        self.unsized_messages +=
            messages.sent.iter().zip(&*messages.bytes).filter(is_unsized).count();
        let own = Model { messages, spans: model.spans.clone(), ..Model::default() };
        let trace = Trace::of(&own);
        self.sums.add_traffic(
            traffic::matrix(&trace, control)?.as_ref(),
            traffic::sizes(&trace).as_ref(),
        );
        Ok(())
    }

    /// The segment of time with the most waiting and MPI time that a full read can easily hold.
    pub fn closer_look(&self) -> Option<(f64, f64)> {
        self.series.worst()
    }

    /// Turns what is left of the trace's model, after its last chunk, into a profile.
    pub fn store(self, model: &mut Model) {
        model.work_series = self.work.table(self.sums.burst_names());
        self.sums.store(model);
    }
}
