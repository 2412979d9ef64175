//! A report has no end marker, so its parts are checked against each other.

use super::details::Routine;
use super::phases::{Part, Phase};
use crate::base::problems::Problem;
use crate::base::FilePosition;
use crate::model::mpi::Role;
use crate::model::Run;
use crate::model::Topic;
use rustc_hash::FxHashMap;

/// The summary cuts names to this length.
const SUMMARY_NAME_LENGTH: usize = 20;
/// Up to this many ranks fpMPI always writes the parts after the Details.
const MOST_RANKS_WITH_DESTINATIONS: i32 = 512;
/// Up to this many it lists each rank's partners too.
const MOST_RANKS_WITH_PARTNERS: usize = 8;

pub fn check(phases: &mut [Phase], end: FilePosition, run: &mut Run) {
    let count = phases.len();
    let ending = phases.first().map_or(Part::Start, |first| first.last_part);
    for (index, phase) in phases.iter_mut().enumerate() {
        let kind = if index + 1 == count { Problem::CutShort } else { Problem::Corrupt };
        let unfinished = unfinished_part(phase, run.processes)
            .or((phase.last_part < ending).then_some("a phase"));
        if let (Some(last), Some("its details")) = (phase.routines.last_mut(), unfinished) {
            last.incomplete |= last.bins.is_empty();
        }
        let lacking = fill_from_summary(phase);
        if !lacking.is_empty() {
            let message = format!(
                "The details of {} are missing or incomplete. The summary's means were used instead.",
                lacking[..lacking.len().min(8)].join(", ")
            );
            run.problems.add(kind, end.clone(), message);
        }
        phase.routines.retain(|routine| {
            let is_empty = routine.calls.is_none() && routine.time.is_none();
            if is_empty {
                run.problems.add(
                    kind,
                    end.clone(),
                    format!("A block of {} has no values.", routine.name),
                );
            }
            !is_empty
        });
        if let Some(part) = unfinished {
            run.problems.add(kind, end.clone(), format!("The report stops inside {part}."));
            run.caveat(Topic::Peers, "The report is cut short, so pairs may be missing.");
        }
    }
    if run.processes.is_none() {
        run.problems.add(
            Problem::Corrupt,
            FilePosition::Named("header".into()),
            "The number of processes is missing.",
        );
    }
}

fn unfinished_part(phase: &Phase, processes: Option<i32>) -> Option<&'static str> {
    let ranks = processes.unwrap_or(0) as usize;
    // A cut in the last row's pairs shows against the partners, unless they got empty messages.
    let lacks_last_pair = || {
        let last_partner =
            phase.partners.iter().rev().find_map(|(&from, to)| Some((from, *to.last()?)));
        let bytes_went_out = phase.routines.iter().any(|r| Role::of(&r.name).sends_to_a_peer());
        let all_sizes_count =
            phase.routines.iter().flat_map(|r| &r.bins).all(|bin| bin.upper > 0.0);
        // Partners accumulate over the phases, and the volume does not.
        phase.name.is_none()
            && bytes_went_out
            && all_sizes_count
            && last_partner.is_some_and(|pair| !phase.volume.contains_key(&pair))
    };
    match phase.last_part {
        Part::Start => Some("its header"),
        Part::Summary => Some("its summary"),
        Part::Details if ranks <= MOST_RANKS_WITH_DESTINATIONS as usize => Some("its details"),
        Part::Distances if !phase.has_whole_mesh => Some("the distances"),
        Part::Distances if ranks <= MOST_RANKS_WITH_PARTNERS => Some("the partners"),
        Part::Partners if phase.partners.len() < ranks => Some("the partners"),
        Part::Volume if phase.volume_sources.len() < ranks => Some("the data volume"),
        Part::Volume | Part::CooVolume if lacks_last_pair() => Some("the data volume"),
        _ => None,
    }
}

/// Completes the details from the summary, and returns the routines that needed it.
fn fill_from_summary(phase: &mut Phase) -> Vec<String> {
    let short = |name: &str| name.chars().take(SUMMARY_NAME_LENGTH).collect::<String>();
    let detailed: FxHashMap<String, usize> =
        phase.routines.iter().enumerate().map(|(i, routine)| (short(&routine.name), i)).collect();
    let mut lacking = Vec::new();
    for row in &phase.summary {
        let index = detailed.get(&short(&row.name)).copied().unwrap_or_else(|| {
            let cut_names = ["MPI_Reduce_scatter_block"];
            let name =
                cut_names.into_iter().find(|name| short(name) == row.name).unwrap_or(&row.name);
            phase.routines.push(Routine { name: name.to_owned(), ..Routine::default() });
            phase.routines.len() - 1
        });
        let routine = &mut phase.routines[index];
        let lacks_data =
            row.data_sent.is_some() && (routine.data_sent.is_none() || routine.bins.is_empty());
        if routine.calls.is_none() || routine.time.is_none() || lacks_data {
            routine.incomplete = true;
            routine.calls = routine.calls.take().or(row.calls.clone());
            routine.time = routine.time.take().or(row.time.clone());
            routine.data_sent = routine.data_sent.take().or(row.data_sent.clone());
            lacking.push(routine.name.clone());
        }
    }
    lacking
}
