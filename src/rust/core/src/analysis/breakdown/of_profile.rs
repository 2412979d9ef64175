//! The account of a profile. It cannot tell transfer from the waits that it does not state.

use super::{category_of, Account, Entry};
use crate::analysis::index::call::{Call, Pattern};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::profile::call_paths::CallPathProfile;
use crate::base::table::{Group, NA_INT};
use crate::model::schema::Rows;
use crate::model::{Category, CostId, CostWait, Id, Model, PathId, RankTime, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Decides which costs lie in the measured span, and which role each thread has.
struct Scope<'a> {
    profile: CallPathProfile<'a>,
    /// For each path, whether it is part of `MPI_Init` or `MPI_Finalize`.
    is_outside: Vec<bool>,
    main_threads: FxHashMap<i32, i32>,
    workers: FxHashSet<(i32, i32)>,
    devices: FxHashSet<(i32, i32)>,
}

impl<'a> Scope<'a> {
    fn of(profile: CallPathProfile<'a>, model: &Model) -> Self {
        let (tree, costs) = (profile.tree, profile.costs);
        let (mut main_threads, mut workers) = (FxHashMap::default(), FxHashSet::default());
        for cost in profile.cost_ids() {
            if profile.group(cost) == Group::Mpi {
                let thread = main_threads.entry(costs.rank[cost]).or_insert(i32::MAX);
                *thread = costs.thread[cost].min(*thread);
            } else if tree.region_roles[profile.path(cost)].is_threading() {
                workers.insert((costs.rank[cost], costs.thread[cost]));
            }
        }
        // Totals measure a rank without MPI calls on its lowest thread, as the full trace does.
        let mut lowest = FxHashMap::default();
        for (&rank, &thread) in model.shares.rank.iter().zip(model.shares.thread.iter()) {
            lowest
                .entry(rank)
                .and_modify(|own: &mut i32| *own = thread.min(*own))
                .or_insert(thread);
        }
        lowest.extend(main_threads);
        let main_threads = lowest;
        let devices =
            model.devices.rank.iter().copied().zip(model.devices.thread.iter().copied()).collect();
        Self { profile, is_outside: tree.outside_span(), main_threads, workers, devices }
    }

    fn role(&self, rank: i32, thread: i32) -> ThreadRole {
        match self.main_threads.get(&rank) {
            _ if self.devices.contains(&(rank, thread)) => ThreadRole::Unmeasured,
            Some(&main) if main == thread => ThreadRole::Main,
            None if thread <= 0 => ThreadRole::Main,
            _ if self.workers.contains(&(rank, thread)) => ThreadRole::Worker,
            _ => ThreadRole::Other,
        }
    }

    /// The part of a cost's time in the measured span, if it has one.
    fn time(&self, cost: CostId) -> Option<f64> {
        let costs = self.profile.costs;
        let time = costs.time[cost] - costs.outside[cost].max(0.0);
        (!self.is_outside[self.profile.path(cost)] && !time.is_nan()).then_some(time.max(0.0))
    }
}

/// The costs cover this many `ranks`.
pub fn account_of_profile(profile: CallPathProfile, places: Places, ranks: f64) -> Account {
    let (model, scope) = (places.model, Scope::of(profile, places.model));
    if !model.shares.is_empty() {
        let bursts = places.stated();
        let entry = |share: crate::model::Share| {
            let burst = || bursts.get(share.burst.as_deref()?).copied();
            let (rank, thread) = (share.rank, share.thread);
            let place = PlaceId::from_link(share.path).or_else(burst);
            Entry {
                rank,
                thread,
                role: scope.role(rank, thread),
                place,
                category: share.category,
                // Objects of layout 2 have a kind for every category.
                kind: share.kind.filter(|_| share.category == Category::Waiting),
                time: share.time,
            }
        };
        return Account {
            entries: (0..model.shares.len()).map(|row| entry(model.shares.row(row))).collect(),
            ..Account::default()
        };
    }
    let mut entries = stated_entries(&scope, model);
    let mut times: Vec<RankTime> =
        model.ranks.iter().flat_map(|table| (0..table.len()).map(|row| table.row(row))).collect();
    if entries.iter().any(|entry| entry.rank == NA_INT)
        || times.iter().any(|time| time.rank == NA_INT)
    {
        entries.retain(|entry| entry.role == ThreadRole::Main);
        entries.iter_mut().for_each(|entry| (entry.rank, entry.thread) = (NA_INT, NA_INT));
        let sum = |value: fn(&RankTime) -> f64| {
            times.iter().map(|t| value(t) * if t.rank == NA_INT { ranks } else { 1.0 }).sum()
        };
        times = vec![RankTime {
            time: sum(|t| t.time),
            mpi_time: sum(|t| t.mpi_time),
            ..RankTime::default()
        }];
    }
    let mut by_rank: FxHashMap<i32, BTreeMap<(bool, i32), Vec<Entry>>> = FxHashMap::default();
    for entry in entries {
        let key = if entry.role == ThreadRole::Main { (false, 0) } else { (true, entry.thread) };
        by_rank.entry(entry.rank).or_default().entry(key).or_default().push(entry);
    }
    let mut account = Account::default();
    for time in times.iter().filter(|time| time.time >= 0.0) {
        let mut threads = by_rank.remove(&time.rank).unwrap_or_default();
        let main = threads.remove(&(false, 0)).unwrap_or_default();
        account.entries.extend(balance_main(main, time, profile));
        for own in threads.into_values() {
            let rest = Entry { category: Category::IdleThreads, ..own[0] };
            account.entries.extend(filled(own, time.time, rest));
        }
    }
    account
}

/// Makes an entry of each cost, and moves the stated waits to entries of their own. Whatever
/// happens inside an MPI call counts as that call's time.
fn stated_entries(scope: &Scope, model: &Model) -> Vec<Entry> {
    let (profile, costs, waits) = (scope.profile, scope.profile.costs, &model.cost_waits);
    let tree = profile.tree;
    let mut owners: Vec<PathId> = Vec::with_capacity(tree.len());
    for path in tree.ids() {
        let call = tree
            .parent(path)
            .map(|parent| owners[parent])
            .filter(|&owner| tree.activities[owner].is_mpi());
        owners.push(call.filter(|_| !tree.activities[path].is_mpi()).unwrap_or(path));
    }
    let entry = |cost: CostId| {
        let (rank, thread, path) =
            (costs.rank[cost], costs.thread[cost], owners[profile.path(cost)]);
        let (role, category) =
            (scope.role(rank, thread), category_of(tree.activities[path], false));
        let time = scope.time(cost).filter(|_| role != ThreadRole::Unmeasured)?;
        let entry =
            Entry { rank, thread, role, place: Some(path.into()), category, kind: None, time };
        // A profile has only the barrier's whole time, nearly all of which is waiting.
        let is_barrier = tree.activities[path] == Activity::ThreadBarrier;
        Some(if is_barrier {
            Entry { category: Category::Waiting, kind: Some(WaitKind::ThreadBarrier), ..entry }
        } else {
            entry
        })
    };
    let mut entries: Vec<Option<Entry>> = profile.cost_ids().map(entry).collect();
    let stated = (0..waits.len()).map(|row| waits.row(row));
    let barriers = barrier_waits(profile).filter(|_| waits.is_empty());
    for wait in stated.filter(|wait| wait.kind != WaitKind::IdleThread).chain(barriers) {
        if let Some(whole) = entries[wait.cost as usize - 1].as_mut().filter(|_| wait.time > 0.0) {
            let part = Entry {
                category: Category::Waiting,
                kind: Some(wait.kind),
                time: wait.time.min(whole.time),
                ..*whole
            };
            whole.time -= part.time;
            entries.push(Some(part));
        }
    }
    entries.into_iter().flatten().collect()
}

/// A barrier moves no data, so all that it takes beyond a generous latency is waiting.
fn barrier_waits(profile: CallPathProfile<'_>) -> impl Iterator<Item = CostWait<'_>> + '_ {
    const LONGEST_BARRIER_SECONDS: f64 = 1e-3;
    let (costs, kind) = (profile.costs, WaitKind::Barrier);
    let is_barrier = move |&cost: &CostId| {
        profile.tree.calls[profile.path(cost)] == Call::Collective(Pattern::All(kind))
    };
    CostId::all(costs.len()).filter(is_barrier).map(move |cost| {
        let time = costs.time[cost] - LONGEST_BARRIER_SECONDS * costs.calls[cost];
        CostWait { cost: cost.link(), kind, time }
    })
}

/// Makes a main thread's entries add up to the times that the file states for its rank.
fn balance_main(entries: Vec<Entry>, time: &RankTime, profile: CallPathProfile) -> Vec<Entry> {
    let thread = entries.first().map_or(NA_INT, |entry| entry.thread);
    let rest = |category| Entry {
        rank: time.rank,
        thread,
        role: ThreadRole::Main,
        place: None,
        category,
        kind: None,
        time: 0.0,
    };
    let (in_mpi, others): (Vec<Entry>, Vec<Entry>) = entries.into_iter().partition(|entry| {
        entry.place.is_some_and(|place| profile.tree.activities[place].is_mpi())
    });
    let mpi_time = time.mpi_time.max(0.0).min(time.time);
    let (work, losses): (Vec<Entry>, Vec<Entry>) =
        others.into_iter().partition(|entry| entry.category == Category::Computing);
    let mut all = filled(in_mpi, mpi_time, rest(Category::Unsplit));
    let lost = losses.iter().map(|entry| entry.time).sum::<f64>().min(time.time - mpi_time);
    all.extend(filled(losses, lost, rest(Category::Computing)));
    all.extend(filled(work, time.time - mpi_time - lost, rest(Category::Computing)));
    all
}

/// Shrinks the entries to `total`, or adds `rest` to reach it.
fn filled(mut entries: Vec<Entry>, total: f64, rest: Entry) -> Vec<Entry> {
    let sum: f64 = entries.iter().map(|entry| entry.time).sum();
    if sum > total {
        entries.iter_mut().for_each(|entry| entry.time *= total.max(0.0) / sum);
    } else if sum < total {
        entries.push(Entry { place: None, time: total - sum, ..rest });
    }
    entries
}
