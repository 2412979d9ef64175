//! The account, summed in the ways that the diagnosis asks for.

use super::{Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::Places;
use crate::analysis::index::trace::ThreadRole;
use crate::base::table::{FromRows, Table, NA, NA_INT};
use crate::model::{Category, Id, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

/// The places that are named for each category.
const LEADING_PLACES: usize = 8;

/// A category, with the kind of wait where it has one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Class {
    category: Category,
    kind: Option<WaitKind>,
}

/// The seconds of one class under one key.
#[derive(Clone, Copy)]
struct Sum<K> {
    class: Class,
    key: K,
    time: f64,
}

fn with_class<K>(sums: &[Sum<K>]) -> FromRows<'_, Sum<K>> {
    Table::of(sums)
        .text("Category", |sum| sum.class.category.label())
        .optional_text("Kind", |sum| sum.class.kind.map(WaitKind::label))
}

impl Account {
    /// Sums the entries that have a key, and orders the sums by class and key.
    fn summed<K: Hash + Ord + Copy>(&self, key: impl Fn(&Entry) -> Option<K>) -> Vec<Sum<K>> {
        let mut times: FxHashMap<(Class, K), f64> = FxHashMap::default();
        for entry in self.entries.iter().filter(|entry| entry.time > 0.0) {
            if let Some(key) = key(entry) {
                let class = Class { category: entry.category, kind: entry.kind };
                *times.entry((class, key)).or_default() += entry.time;
            }
        }
        let mut sums: Vec<_> =
            times.into_iter().map(|((class, key), time)| Sum { class, key, time }).collect();
        sums.sort_unstable_by_key(|sum| (sum.class, sum.key));
        sums
    }

    /// A row for each category, kind of wait, rank and role of thread.
    pub fn by_rank(&self) -> Table {
        let sums = self.summed(|entry| Some((entry.rank, entry.role)));
        with_class(&sums)
            .int("Rank", |&Sum { key: (rank, _), .. }| rank)
            .flag("Main", |&Sum { key: (_, role), .. }| role == ThreadRole::Main)
            .flag("Team", |&Sum { key: (_, role), .. }| role != ThreadRole::Other)
            .real("Time", |sum| sum.time)
            .done()
    }

    /// The leading places of each category but computing, without threads outside the teams.
    pub fn by_place(&self, places: Places) -> Table {
        let is_loss = |entry: &Entry| {
            entry.category != Category::Computing && entry.role != ThreadRole::Other
        };
        let mut sums = self.summed(|entry| entry.place.filter(|_| is_loss(entry)));
        sums.sort_by(|a, b| a.class.cmp(&b.class).then(b.time.total_cmp(&a.time)));
        let classes = sums.chunk_by(|a, b| a.class == b.class);
        let leading: Vec<_> =
            classes.flat_map(|sums| sums.iter().take(LEADING_PLACES)).copied().collect();
        let table = with_class(&leading).int("Place", |sum| sum.key.index() as i32);
        places.describe(table, |sum| Some(sum.key)).real("Time", |sum| sum.time).done()
    }

    /// The MPI time of the main threads, by category and routine.
    pub fn by_routine(&self, places: Places) -> Table {
        let tree = places.tree;
        let routine = |entry: &Entry| {
            let path = places.path(entry.place?).filter(|&path| tree.activities[path].is_mpi())?;
            (entry.role == ThreadRole::Main).then(|| tree.paths.routine.codes[path])
        };
        with_class(&self.summed(routine))
            .coded("Routine", tree.paths.routine.names.as_slice().to_vec(), |sum| sum.key)
            .real("Time", |sum| sum.time)
            .done()
    }

    /// POP's OpenMP parallel efficiency: the mean useful time of the teams' threads over the main
    /// threads' mean time outside MPI. Missing if there are no teams.
    pub fn thread_efficiency(&self, places: Places) -> f64 {
        let (mut useful, mut outside_mpi, mut threads, mut ranks) =
            (0.0, 0.0, FxHashSet::default(), FxHashSet::default());
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.role != ThreadRole::Other && entry.rank != NA_INT)
        {
            let activity = entry.place.map(|place| places.activity(place));
            let is_lost = matches!(entry.category, Category::Unsplit | Category::Profiler)
                || activity.is_some_and(Activity::is_mpi);
            let is_runtime =
                matches!(entry.category, Category::IdleThreads | Category::ThreadOverhead)
                    || activity == Some(Activity::ThreadBarrier);
            threads.insert((entry.rank, entry.thread));
            ranks.insert(entry.rank);
            useful += if is_lost || is_runtime { 0.0 } else { entry.time };
            outside_mpi += if is_lost || entry.role != ThreadRole::Main { 0.0 } else { entry.time };
        }
        if threads.len() == ranks.len() || outside_mpi <= 0.0 {
            return NA;
        }
        (useful / threads.len() as f64) / (outside_mpi / ranks.len() as f64)
    }

    /// The seconds of the main threads and their teams.
    pub fn time_of_teams(&self) -> f64 {
        self.entries
            .iter()
            .filter(|entry| entry.role != ThreadRole::Other)
            .map(|entry| entry.time)
            .sum()
    }
}
