//! The changes that a user asks `prof_predict()` for.

use super::roles::Roles;
use super::Workload;
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::wait_states::replay::Change;
use crate::base::{Error, ErrorKind, Result};
use std::collections::BTreeSet;

/// A name is that of a routine or a path, and covers what it calls.
#[derive(Debug, Clone, Default)]
pub struct Prediction {
    pub has_ideal_network: bool,
    pub balance: Vec<String>,
    pub speedups: Vec<(String, f64)>,
}

impl Prediction {
    /// Each change is made to the workload that the earlier ones leave.
    pub fn changes(&self, workload: &Workload, roles: &Roles) -> Result<Vec<Change>> {
        let (mut workload, mut changes) = (workload.clone(), Vec::new());
        for name in &self.balance {
            let is_named = places_named(workload.places, name)?;
            let named = || workload.places.ids().filter(|&place| is_named[place]);
            let functions: BTreeSet<_> = named().map(|place| workload.function_of[place]).collect();
            let mut change = Change::default();
            for function in functions {
                let is_own = |place| is_named[place] && workload.function_of[place] == function;
                let is_chosen: Vec<bool> = workload.places.ids().map(is_own).collect();
                change.join(workload.balanced(roles, &is_chosen));
            }
            workload.apply(&change);
            changes.push(change);
        }
        for (name, speedup) in &self.speedups {
            let is_named = places_named(workload.places, name)?;
            let factor = |place: PlaceId| if is_named[place] { 1.0 / speedup } else { 1.0 };
            let change =
                workload.scaled(|_| true, |track, _, segment| factor(track.places[segment]));
            workload.apply(&change);
            changes.push(change);
        }
        changes.extend(self.has_ideal_network.then(Change::ideal_network));
        Ok(changes)
    }
}

/// The MPI calls below a function are not its work, so they change only if they are named.
fn places_named(places: Places, name: &str) -> Result<Vec<bool>> {
    let is_named = places.tree.named(name);
    let within = places.tree.within(|path| is_named[path]);
    let is_chosen = |place: PlaceId| match (places.path(place), places.activity(place)) {
        (Some(path), Activity::Work | Activity::Io | Activity::DeviceWait) => within[path],
        (Some(path), _) => is_named[path],
        (None, _) => places.routine(place) == name,
    };
    let chosen: Vec<bool> = places.ids().map(is_chosen).collect();
    if !chosen.contains(&true) {
        let message = format!(
            "the trace has no routine or path \"{name}\". prof_tree() and prof_causes() list them."
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(chosen)
}
