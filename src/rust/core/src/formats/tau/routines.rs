//! What the timers' names and groups say about the routines.

use super::label::position;
use super::profile::{Profile, ROOT};
use super::samples;
use super::threads::Purpose;
use crate::base::table::NA_INT;
use crate::model::names::region_role_of;
use crate::model::routine::RegionRole;
use crate::model::{Routine, Routines};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub fn describe(threads: &[(&Profile, Purpose)]) -> Routines<'static> {
    let mut region_roles: FxHashMap<&str, RegionRole> = FxHashMap::default();
    for (profile, purpose) in threads {
        for timer in profile.plain().filter(|timer| !timer.is_mpi && &*timer.name != ROOT) {
            let region_role = match purpose {
                Purpose::Device => RegionRole::Device,
                Purpose::Helper => RegionRole::IdleThread,
                _ if timer.groups.contains("TAU_IO") => RegionRole::Io,
                _ => RegionRole::Unstated,
            };
            // A routine that also runs on an ordinary thread is an ordinary one.
            let known = region_roles.entry(&timer.name).or_insert(region_role);
            *known = if *known == region_role { region_role } else { RegionRole::Unstated };
        }
    }
    let mut routines: BTreeMap<String, Routine> = sampled_functions(threads);
    for (name, region_role) in region_roles {
        let region_role =
            if region_role == region_role_of(name) { RegionRole::Unstated } else { region_role };
        if region_role != RegionRole::Unstated || position(name).is_some() {
            routines.insert(name.to_owned(), Routine { region_role, ..placed(name, name) });
        }
    }
    routines.into_values().collect()
}

fn placed(name: &str, label: &str) -> Routine<'static> {
    let (file, line) =
        position(label).map_or((None, NA_INT), |(file, line)| (Some(file.to_owned()), line));
    Routine { name: Some(name.to_owned()), file, line, ..Routine::default() }
}

/// Samples do not say where a function starts, so each gets the line with the most time.
fn sampled_functions(threads: &[(&Profile, Purpose)]) -> BTreeMap<String, Routine<'static>> {
    let mut times: BTreeMap<&str, f64> = BTreeMap::new();
    for sample in threads.iter().flat_map(|(profile, _)| samples::of(profile)) {
        sample.frames.iter().for_each(|frame| *times.entry(frame).or_default() += sample.value);
    }
    let mut frames: Vec<_> =
        times.into_iter().filter(|(frame, _)| position(frame).is_some()).collect();
    frames.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut routines = BTreeMap::new();
    for (frame, _) in frames {
        let name = samples::routine(frame);
        routines.insert(name.to_string(), placed(&name, frame));
    }
    routines
}
