//! The sums of one rank from which the efficiencies are made.

use crate::analysis::breakdown::{Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::Study;
use crate::base::table::{NA, NA_INT};
use crate::base::Result;
use crate::model::column::Texts;
use crate::model::schema::Rows;
use crate::model::{Category, CostId, Id, StateId, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, Default)]
pub struct RankSums {
    /// These are the seconds of the main thread.
    pub time: f64,
    pub useful: f64,
    pub mpi: f64,
    pub profiler: f64,
    pub unrecorded: f64,
    /// These are the seconds of all threads in its team.
    pub computing: f64,
    pub at_thread_barriers: f64,
    pub thread_overhead: f64,
    /// These are counted while the team computes.
    pub instructions: f64,
    pub cycles: f64,
}

impl RankSums {
    pub fn add(&mut self, other: &Self) {
        self.time += other.time;
        self.useful += other.useful;
        self.mpi += other.mpi;
        self.profiler += other.profiler;
        self.unrecorded += other.unrecorded;
        self.computing += other.computing;
        self.at_thread_barriers += other.at_thread_barriers;
        self.thread_overhead += other.thread_overhead;
        self.instructions += other.instructions;
        self.cycles += other.cycles;
    }

    pub fn recorded(&self) -> f64 {
        self.time - self.unrecorded
    }

    fn of_entry(entry: &Entry, places: Places) -> Self {
        let on_main = |holds: bool| entry.time * f64::from(holds && entry.role == ThreadRole::Main);
        let in_team =
            |holds: bool| entry.time * f64::from(holds && entry.role != ThreadRole::Other);
        Self {
            time: on_main(true),
            useful: on_main(entry.is_useful()),
            mpi: on_main(entry.is_mpi(places)),
            profiler: on_main(entry.category == Category::Profiler),
            unrecorded: on_main(entry.category == Category::Unrecorded),
            computing: in_team(entry.is_useful() && !entry.is_lost_to_threads()),
            at_thread_barriers: in_team(entry.kind == Some(WaitKind::ThreadBarrier)),
            thread_overhead: in_team(entry.category == Category::ThreadOverhead),
            ..Self::default()
        }
    }

    /// `None` for a counter that POP does not use.
    fn of_count(counters: &Texts, row: usize, value: f64) -> Option<Self> {
        match counters.get(row).filter(|_| !value.is_nan())? {
            "PAPI_TOT_INS" => Some(Self { instructions: value, ..Self::default() }),
            "PAPI_TOT_CYC" => Some(Self { cycles: value, ..Self::default() }),
            _ => None,
        }
    }
}

/// What one rank spent or counted in one place.
pub struct Item {
    pub rank: i32,
    pub place: Option<PlaceId>,
    /// When a trace's counter was read.
    pub instant: f64,
    pub sums: RankSums,
}

pub fn items_of<'a>(account: &'a Account, places: Places<'a>) -> impl Iterator<Item = Item> + 'a {
    account.entries.iter().map(move |entry| Item {
        rank: entry.rank,
        place: entry.place,
        instant: NA,
        sums: RankSums::of_entry(entry, places),
    })
}

/// The result is in the order of the ranks.
pub fn by_rank(items: impl Iterator<Item = Item>) -> Vec<(i32, RankSums)> {
    let mut ranks: BTreeMap<i32, RankSums> = BTreeMap::new();
    items.for_each(|item| ranks.entry(item.rank).or_default().add(&item.sums));
    ranks.into_iter().collect()
}

pub fn team_sizes(account: &Account) -> FxHashMap<i32, f64> {
    let workers = account.entries.iter().filter(|entry| entry.role == ThreadRole::Worker);
    let workers: FxHashSet<(i32, i32)> = workers.map(|entry| (entry.rank, entry.thread)).collect();
    let mut sizes = FxHashMap::default();
    workers.into_iter().for_each(|(rank, _)| *sizes.entry(rank).or_insert(1.0) += 1.0);
    sizes
}

impl Study<'_> {
    /// The instructions and cycles of the computing in the measured span.
    pub(super) fn useful_counts(&self) -> Result<Vec<Item>> {
        let (trace, tree) = (&self.trace, self.tree()?);
        let (readings, counts, costs) =
            (&trace.model.readings, &trace.model.counts, &trace.model.costs);
        let of_reading = |row: usize| {
            let (rank, instant) = (readings.rank[row], readings.time[row]);
            let span = &trace.threads[trace.main_of(rank)?];
            let path = StateId::from_link(readings.state[row]).map(|state| tree.of_state[state]);
            let is_work = path.is_none_or(|path| tree.activities[path] == Activity::Work);
            (is_work && span.begin < instant && instant <= span.end).then_some(())?;
            let sums = RankSums::of_count(&readings.counter, row, readings.value[row])?;
            Some(Item { rank, place: path.map(PlaceId::from), instant, sums })
        };
        let is_outside = if counts.is_empty() { Vec::new() } else { tree.outside_span() };
        let of_count = |row: usize| {
            let cost = CostId::from_link(counts.cost[row])?;
            let path = crate::model::PathId::from_link(costs.path[cost])?;
            (tree.activities[path] == Activity::Work && !is_outside[path]).then_some(())?;
            let sums = RankSums::of_count(&counts.counter, row, counts.value[row])?;
            Some(Item { rank: costs.rank[cost], place: Some(path.into()), instant: NA, sums })
        };
        let read = (0..readings.len()).filter_map(of_reading);
        Ok(read.chain((0..counts.len()).filter_map(of_count)).collect())
    }

    /// A profile's time in `MPI_Init` and `MPI_Finalize`.
    pub(crate) fn items_outside_span(&self) -> Result<Vec<Item>> {
        let (profile, is_outside) = (self.profile()?, self.tree()?.outside_span());
        let costs = profile.costs;
        let item = |cost: CostId| {
            let (rank, time) = (costs.rank[cost], costs.time[cost]);
            let is_main = costs.thread[cost] == 0 || costs.thread[cost] == NA_INT;
            let sums = RankSums { time, mpi: time, ..RankSums::default() };
            let place = Some(profile.path(cost).into());
            (is_main && is_outside[profile.path(cost)] && time > 0.0).then_some(Item {
                rank,
                place,
                instant: NA,
                sums,
            })
        };
        Ok(profile.cost_ids().filter_map(item).collect())
    }
}
