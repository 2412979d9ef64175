//! The account, summed in the ways that the diagnosis asks for.

use super::{Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::Places;
use crate::analysis::index::trace::{ThreadRole, NONE};
use crate::base::table::{FromRows, Table, NA, NA_INT};
use crate::model::{Category, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

/// The places that are named for each category.
const LEADING_PLACES: usize = 8;

type Class = (Category, Option<WaitKind>);

fn class_of(entry: &Entry) -> Class {
    (entry.category, (entry.category == Category::Waiting).then_some(entry.kind))
}

fn with_class<R>(rows: FromRows<'_, R>, class: impl Fn(&R) -> Class) -> FromRows<'_, R> {
    rows.text("Category", |row| class(row).0.label())
        .optional_text("Kind", |row| class(row).1.map(WaitKind::label))
}

impl Account {
    fn summed<K: Hash + Ord + Copy>(&self, key: impl Fn(&Entry) -> Option<K>) -> Vec<(K, f64)> {
        let mut sums: FxHashMap<K, f64> = FxHashMap::default();
        for entry in self.entries.iter().filter(|entry| entry.time > 0.0) {
            key(entry).into_iter().for_each(|key| *sums.entry(key).or_default() += entry.time);
        }
        let mut rows: Vec<_> = sums.into_iter().collect();
        rows.sort_unstable_by_key(|row| row.0);
        rows
    }

    /// A row for each category, kind of wait and rank, for the main threads and for the others.
    pub fn by_rank(&self) -> Table {
        let rows = self.summed(|entry| Some((class_of(entry), entry.rank, entry.role as u8)));
        with_class(Table::of(&rows), |row| row.0 .0)
            .int("Rank", |row| row.0 .1)
            .flag("Main", |row| row.0 .2 == ThreadRole::Main as u8)
            .flag("Team", |row| row.0 .2 != ThreadRole::Other as u8)
            .real("Time", |row| row.1)
            .done()
    }

    /// The leading places of each category but computing, without threads outside the teams.
    pub fn by_place(&self, places: Places) -> Table {
        let is_loss = |entry: &Entry| {
            entry.category != Category::Computing && entry.role != ThreadRole::Other
        };
        let mut rows = self.summed(|entry| {
            (is_loss(entry) && entry.place != NONE).then(|| (class_of(entry), entry.place))
        });
        rows.sort_by(|a, b| a.0 .0.cmp(&b.0 .0).then(b.1.total_cmp(&a.1)));
        let leading =
            rows.chunk_by(|a, b| a.0 .0 == b.0 .0).flat_map(|own| own.iter().take(LEADING_PLACES));
        let rows: Vec<_> = leading.copied().collect();
        let table =
            with_class(Table::of(&rows), |row| row.0 .0).int("Place", |row| row.0 .1 as i32);
        places.describe(table, |row| row.0 .1).real("Time", |row| row.1).done()
    }

    /// The MPI time of the main threads, by category and routine.
    pub fn by_routine(&self, places: Places) -> Table {
        let routine = |entry: &Entry| {
            let path =
                places.path(entry.place).filter(|&path| places.tree.activities[path].is_mpi())?;
            (entry.role == ThreadRole::Main)
                .then(|| (class_of(entry), places.tree.paths.routine.codes[path]))
        };
        let rows = self.summed(routine);
        with_class(Table::of(&rows), |row| row.0 .0)
            .coded("Routine", places.tree.paths.routine.names.as_slice().to_vec(), |row| row.0 .1)
            .real("Time", |row| row.1)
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
            let activity =
                if entry.place == NONE { None } else { Some(places.activity(entry.place)) };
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
