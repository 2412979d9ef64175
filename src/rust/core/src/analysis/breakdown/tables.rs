//! The account's sums, as tables.

use super::{Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::Places;
use crate::analysis::index::trace::ThreadRole;
use crate::base::table::{FromRows, Table};
use crate::model::{Category, WaitKind};
use rustc_hash::FxHashMap;
use std::hash::Hash;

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

    /// A row for each category and kind of wait.
    pub fn by_category(&self) -> Table {
        with_class(&self.summed(|_| Some(()))).real("Time", |sum| sum.time).done()
    }

    /// The waiting that is spent in each of the program's own functions, as between two polls.
    pub fn naps(&self, places: Places) -> Table {
        let is_nap = |entry: &Entry, place| {
            entry.category == Category::Waiting && places.activity(place) == Activity::Work
        };
        let sums = self.summed(|entry| entry.place.filter(|&place| is_nap(entry, place)));
        Table::of(&sums)
            .text("Path", |sum| places.name(sum.key))
            .real("Time", |sum| sum.time)
            .done()
    }

    /// The MPI time of the main threads, by rank and routine.
    pub fn by_routine(&self, places: Places) -> Table {
        let (tree, mut times) = (places.tree, FxHashMap::<(i32, i32), f64>::default());
        for entry in self.entries.iter().filter(|entry| entry.role == ThreadRole::Main) {
            let path = entry.place.and_then(|place| places.path(place));
            if let Some(path) = path.filter(|&path| tree.activities[path].is_mpi()) {
                *times.entry((entry.rank, tree.paths.routine.codes[path])).or_default() +=
                    entry.time;
            }
        }
        let mut rows: Vec<_> = times.into_iter().collect();
        rows.sort_unstable_by_key(|&(key, _)| key);
        Table::of(&rows)
            .int("Rank", |&((rank, _), _)| rank)
            .coded("Routine", tree.paths.routine.names.as_slice().to_vec(), |&((_, code), _)| code)
            .real("Time", |&(_, time)| time)
            .done()
    }
}
