//! The tables of a profile, while they are summed.

use crate::base::table::{Group, Names, NA, NA_INT};
use crate::model::schema::{index, link, Rows};
use crate::model::{
    BurstDelay, Category, Cost, CostDelay, CostWait, Count, Model, Pair, Paths, RankTime,
};
use crate::model::{Share, SizeBin, Sizes, Traffic, TreeBuilder, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Rank, thread, path, site, and whether the time is unknown.
type CostKey = (i32, i32, i32, i32, bool);
/// Name, whether it is work, and rank.
type BurstKey = (String, bool, i32);

/// What holds some time, in a way that is the same in every chunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Nothing,
    /// The link to a call path.
    Path(i32),
    /// The code of a name for computation outside any state.
    Burst(i32),
}

impl Holder {
    /// The link to its path, and its name as a burst.
    pub fn columns(self, bursts: &[String]) -> (i32, Option<String>) {
        match self {
            Self::Nothing => (NA_INT, None),
            Self::Path(path) => (path, None),
            Self::Burst(code) => (NA_INT, Some(bursts[code as usize].clone())),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShareKey {
    pub rank: i32,
    pub thread: i32,
    pub holder: Holder,
    pub category: Category,
    pub kind: Option<WaitKind>,
}

#[derive(Default)]
pub struct Sums {
    bursts: Names,
    tree: TreeBuilder,
    positions: FxHashMap<CostKey, usize>,
    /// Calls, time and bytes.
    costs: Vec<[f64; 3]>,
    waits: FxHashMap<(usize, WaitKind), f64>,
    delays: FxHashMap<usize, (f64, f64)>,
    burst_delays: BTreeMap<BurstKey, (f64, f64)>,
    counters: Names,
    counts: FxHashMap<(usize, i32), f64>,
    /// With whether it is transfer in a call that waits for requests.
    shares: FxHashMap<(ShareKey, bool), f64>,
    ranks_with_loose_requests: FxHashSet<i32>,
    pairs: FxHashMap<(i32, i32), (f64, f64)>,
    sizes: BTreeMap<u64, SizeBin<'static>>,
    lacks_sizes: bool,
}

fn sorted<K: Ord + Copy, V>(rows: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_unstable_by_key(|row| row.0);
    rows
}

impl Sums {
    /// Gives the link to each.
    pub fn add_paths(&mut self, paths: &Paths) -> Vec<i32> {
        let mut links: Vec<i32> = Vec::with_capacity(paths.len());
        for path in 0..paths.len() {
            let parent = index(paths.parent[path]).map_or(NA_INT, |parent| links[parent]);
            links.push(self.tree.path(parent, paths.routine.text(path), paths.group[path]));
        }
        links
    }

    pub fn cost(&mut self, key: CostKey) -> usize {
        *self.positions.entry(key).or_insert_with(|| {
            self.costs.push([0.0; 3]);
            self.costs.len() - 1
        })
    }

    #[inline]
    pub fn add_call(&mut self, cost: usize, calls: f64, time: f64, bytes: f64) {
        self.costs[cost]
            .iter_mut()
            .zip([calls, time, bytes])
            .for_each(|(sum, value)| *sum += value);
    }

    #[inline]
    pub fn add_wait(&mut self, cost: usize, kind: WaitKind, time: f64) {
        *self.waits.entry((cost, kind)).or_default() += time;
    }

    pub fn add_delay(&mut self, cost: usize, short_term: f64, long_term: f64) {
        let sums = self.delays.entry(cost).or_default();
        *sums = (sums.0 + short_term, sums.1 + long_term);
    }

    pub fn add_burst_delay(&mut self, key: BurstKey, short_term: f64, long_term: f64) {
        let sums = self.burst_delays.entry(key).or_default();
        *sums = (sums.0 + short_term, sums.1 + long_term);
    }

    pub fn add_count(&mut self, cost: usize, counter: Option<&str>, value: f64) {
        if let Some(counter) = counter.filter(|_| !value.is_nan()) {
            *self.counts.entry((cost, self.counters.code(counter))).or_default() += value;
        }
    }

    pub fn add_share(&mut self, key: ShareKey, time: f64, awaits_requests: bool) {
        *self.shares.entry((key, awaits_requests)).or_default() += time;
    }

    /// Any wait of the rank, in earlier chunks too, may have been for an unmatched message.
    pub fn note_loose_requests(&mut self, rank: i32) {
        self.ranks_with_loose_requests.insert(rank);
    }

    pub fn burst(&mut self, name: &str) -> Holder {
        Holder::Burst(self.bursts.code(name))
    }

    pub fn burst_names(&self) -> &[String] {
        self.bursts.as_slice()
    }

    pub fn add_traffic(&mut self, pairs: Option<&Traffic>, sizes: Option<&Sizes>) {
        for pair in pairs.iter().flat_map(|pairs| (0..pairs.len()).map(|row| pairs.row(row))) {
            let sums = self.pairs.entry((pair.from, pair.to)).or_default();
            *sums = (sums.0 + pair.messages, sums.1 + pair.bytes);
        }
        self.lacks_sizes |= sizes.is_none();
        for SizeBin { lower, upper, messages, bytes, .. } in
            sizes.iter().flat_map(|bins| (0..bins.len()).map(|row| bins.row(row)))
        {
            let empty = SizeBin { lower, upper, messages: 0.0, bytes: 0.0, ..SizeBin::default() };
            let sums = self.sizes.entry(upper.to_bits()).or_insert(empty);
            (sums.messages, sums.bytes) = (sums.messages + messages, sums.bytes + bytes);
            sums.most_messages = sums.messages;
        }
    }

    pub fn store(mut self, model: &mut Model) {
        let spans = model.spans.take().unwrap_or_default();
        let logs_mpi = spans.calls_mpi.contains(&true);
        let time_of = |row: usize| {
            let (rank, time) = (spans.rank[row], spans.end[row] - spans.begin[row]);
            // The shares tell the MPI time. Here it only says whether MPI calls are logged.
            RankTime {
                rank,
                time,
                mpi_time: if logs_mpi { 0.0 } else { NA },
                ..RankTime::default()
            }
        };
        model.ranks = Some((0..spans.len()).map(time_of).collect());
        model.paths = std::mem::take(&mut self.tree).finish();
        let lengths = (0..spans.len())
            .map(|row| (spans.rank[row], (spans.thread[row], spans.end[row] - spans.begin[row])));
        self.store_shares(&lengths.collect(), model);
        self.store_costs(model);
        let delay = |((name, is_work, rank), (short_term, long_term)): (BurstKey, _)| BurstDelay {
            name: Some(name),
            is_work,
            rank,
            short_term,
            long_term,
        };
        // Every burst needs a row to be a place, also one that made nobody wait.
        for share in (0..model.shares.len()).filter(|&row| model.shares.burst.get(row).is_some()) {
            let key = (model.shares.burst.text(share).to_owned(), true, model.shares.rank[share]);
            self.burst_delays.entry(key).or_default();
        }
        model.burst_delays = self.burst_delays.into_iter().map(delay).collect();
        // Without any MPI call, no message does not mean no traffic.
        if self.pairs.is_empty() && !logs_mpi {
            return;
        }
        let pair = |((from, to), (messages, bytes))| Pair { from, to, messages, bytes };
        model.traffic = Some(sorted(self.pairs).into_iter().map(pair).collect());
        let bin = |SizeBin { lower, upper, messages, bytes, most_messages, rank }| SizeBin {
            lower,
            upper,
            messages,
            bytes,
            most_messages,
            rank,
        };
        let knows_sizes = !(self.lacks_sizes && self.sizes.is_empty());
        model.sizes = knows_sizes.then(|| self.sizes.into_values().map(bin).collect());
    }

    /// `spans` has each rank's main thread and the length of its span.
    fn store_shares(&mut self, spans: &FxHashMap<i32, (i32, f64)>, model: &mut Model) {
        let mut shares: BTreeMap<ShareKey, f64> = BTreeMap::new();
        for ((mut key, awaits_requests), time) in sorted(std::mem::take(&mut self.shares)) {
            if awaits_requests && self.ranks_with_loose_requests.contains(&key.rank) {
                key.category = Category::Unsplit;
            }
            *shares.entry(key).or_default() += time;
        }
        // A thread that earlier chunks did not know yet was idle in them.
        let mut by_thread: BTreeMap<(i32, i32), f64> = BTreeMap::new();
        shares
            .iter()
            .for_each(|(key, time)| *by_thread.entry((key.rank, key.thread)).or_default() += time);
        for ((rank, thread), time) in by_thread {
            let rest =
                spans.get(&rank).filter(|span| span.0 != thread).map_or(0.0, |span| span.1 - time);
            if rest > 1e-9 * time {
                let (holder, category) = (Holder::Nothing, Category::IdleThreads);
                *shares
                    .entry(ShareKey { rank, thread, holder, category, kind: None })
                    .or_default() += rest;
            }
        }
        let share = |(ShareKey { rank, thread, holder, category, kind }, time)| {
            let (path, burst) = holder.columns(self.bursts.as_slice());
            Share { rank, thread, path, burst, category, kind, time }
        };
        model.shares = shares.into_iter().filter(|(_, time)| *time > 0.0).map(share).collect();
    }

    fn store_costs(&mut self, model: &mut Model) {
        // The MPI time of each path and thread that lies in the span, and is not yet given to a
        // cost.
        let mut measured: FxHashMap<(i32, i32, i32), f64> = FxHashMap::default();
        for share in (0..model.shares.len()).map(|row| model.shares.row(row)) {
            *measured.entry((share.rank, share.thread, share.path)).or_default() += share.time;
        }
        let has_facts: FxHashSet<usize> =
            self.delays.keys().copied().chain(self.counts.keys().map(|key| key.0)).collect();
        let mut links = vec![NA_INT; self.costs.len()];
        let keys = self.positions.iter().map(|(&key, &cost)| ((key.0 == NA_INT, key), cost));
        for ((_, (rank, thread, path, site, _)), cost) in sorted(keys) {
            let [calls, time, bytes] = self.costs[cost];
            if calls == 0.0 && !has_facts.contains(&cost) {
                continue;
            }
            let mut outside = NA;
            if model.paths.group[path as usize - 1] == Group::Mpi && time > 0.0 {
                let rest = measured.entry((rank, thread, path)).or_default();
                outside = (time - *rest).max(0.0);
                *rest -= time - outside;
            }
            links[cost] = link(model.costs.len());
            model.costs.push(Cost { path, rank, thread, site, calls, time, bytes, outside });
        }
        let waits =
            sorted(self.waits.iter().map(|(&(cost, kind), &time)| ((links[cost], kind), time)));
        model.cost_waits =
            waits.into_iter().map(|((cost, kind), time)| CostWait { cost, kind, time }).collect();
        let delay = |(cost, (short_term, long_term))| CostDelay {
            cost,
            short_term,
            long_term,
            critical: NA,
        };
        model.cost_delays = sorted(self.delays.iter().map(|(&cost, &sums)| (links[cost], sums)))
            .into_iter()
            .map(delay)
            .collect();
        let counts = sorted(
            self.counts.iter().map(|(&(cost, counter), &value)| ((links[cost], counter), value)),
        );
        let name = |counter: i32| Some(self.counters.as_slice()[counter as usize].clone());
        model.counts = counts
            .into_iter()
            .map(|((cost, counter), value)| Count { cost, counter: name(counter), value })
            .collect();
    }
}
