//! The ranks that were not asked for. The run's length, its problems and the messages that they
//! sent still depend on them, but not on their many timers.

use super::function::{Function, RowKind};
use super::label::ARROW;
use super::profile::{bounds_span, Profile, ROOT};
use super::samples;
use crate::base::table::NA_INT;
use crate::model::Selection;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// A process without a rank may yet turn out to be rank 0.
pub fn is_wanted(profile: &Profile, selection: &Selection) -> bool {
    profile.thread.rank == NA_INT || selection.has_rank(profile.thread.rank)
}

/// Thins out profiles as they come, lowest rank first.
pub struct Thinner<'a> {
    selection: &'a Selection,
    last_wanted: i32,
    /// Metrics with their timers.
    seen: FxHashSet<(Arc<str>, Arc<str>)>,
}

impl<'a> Thinner<'a> {
    pub fn new(selection: &'a Selection, last_wanted: i32) -> Self {
        Self { selection, last_wanted, seen: FxHashSet::default() }
    }

    pub fn thin(&mut self, mut profiles: Vec<Profile>) -> Vec<Profile> {
        profiles.sort_by_key(|profile| profile.thread);
        for profile in &mut profiles {
            if !is_wanted(profile, self.selection) && !self.shapes_tree(profile) {
                drop_timers(profile);
            }
        }
        profiles
    }

    /// Call paths are in the order in which they first occur, in a part as in the whole.
    fn shapes_tree(&mut self, profile: &Profile) -> bool {
        let known = self.seen.len();
        if profile.thread.rank < self.last_wanted {
            let names = profile.functions.iter().map(|function| function.name.clone());
            self.seen.extend(names.map(|name| (profile.metric.clone(), name)));
        }
        self.seen.len() > known
    }
}

fn drop_timers(profile: &mut Profile) {
    let elapsed = profile.elapsed();
    // Whether any thread's samples name functions decides how all threads are counted.
    let sample = samples::first_with_function(profile).cloned();
    profile.functions.retain(|function| tells_of_run(function, elapsed));
    profile.functions.extend(sample);
    profile.functions.shrink_to_fit();
    profile.is_thinned = true;
}

fn tells_of_run(function: &Function, elapsed: f64) -> bool {
    let Function { name, kind, is_mpi, is_throttled, inclusive, .. } = function;
    match kind {
        RowKind::Plain => *is_mpi || *is_throttled || &**name == ROOT || *inclusive == elapsed,
        RowKind::CallPath => name.split(ARROW).any(bounds_span),
        _ => false,
    }
}
