//! The losses that no fix explains. They are limits of the evidence, so they come last.

use super::evidence::{is_mpi_wait, Evidence};
use super::finding::{symptoms_in_account, Finding, Moment, Symptom};
use super::hang;
use super::hypothesis::{Observation, Rule};
use super::naming::{named, notable};
use super::rules::network::Messages;
use super::thresholds::{DIFFUSE_GAIN, GAIN, NOTABLE};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::workload::roles::Duty;
use crate::analysis::workload::RankId;
use crate::base::table::Group;
use crate::model::routine::RegionRole;
use crate::model::{Category, Id, StateId};
use std::collections::BTreeMap;

pub fn of(evidence: &Evidence) -> Vec<Finding> {
    let rules = [polling, waiting, thread_losses, absence, blocked];
    let mut findings: Vec<Finding> = rules.iter().filter_map(|rule| rule(evidence)).collect();
    // A rank that comes late into a part is absent from it for as long.
    if findings.iter().any(|own| own.rule == Rule::WaitingOutside) {
        findings.retain(|own| own.rule != Rule::Absence);
    }
    findings.sort_by(|a, b| b.time.total_cmp(&a.time));
    findings.extend(unsplit(evidence));
    findings
}

fn is_costly(evidence: &Evidence, seconds: f64, share: f64) -> bool {
    seconds >= share * evidence.time * evidence.working_count()
}

/// A finding that is made of these symptoms, and names their call paths.
fn of_symptoms(evidence: &Evidence, rule: Rule, time: f64, symptoms: Vec<Symptom>) -> Finding {
    let mut seconds = BTreeMap::new();
    for symptom in &symptoms {
        let place = symptom.place.unwrap_or(evidence.workload.places.unexplained());
        *seconds.entry((place, evidence.workload.rank_id(symptom.rank))).or_default() +=
            symptom.time;
    }
    Finding { places: named(evidence, &seconds), symptoms, ..Finding::plain(rule, time) }
}

/// MPI calls that never ended. The run may have hung there, so they come before all else.
pub fn unfinished(evidence: &Evidence) -> Option<Finding> {
    let (trace, tree) = (evidence.trace, evidence.workload.places.tree);
    let entries =
        evidence.account.entries.iter().filter(|entry| entry.category == Category::Unfinished);
    let mut symptoms: Vec<Symptom> = entries
        .map(|entry| Symptom { kind: None, place: entry.place, rank: entry.rank, time: entry.time })
        .collect();
    let time = symptoms.iter().map(|symptom| symptom.time).sum();
    let is_open = |&state: &StateId| {
        trace.states.end[state].is_nan() && trace.states.is_in(state, Group::Mpi)
    };
    let open: Vec<StateId> = StateId::all(trace.states.len()).filter(is_open).collect();
    // A call that was begun at the last moment has no time, but is named all the same.
    symptoms.extend(open.iter().map(|&state| Symptom {
        kind: None,
        place: Some(tree.of_state[state].into()),
        rank: trace.states.rank[state],
        time: f64::MIN_POSITIVE,
    }));
    let mut ranks: Vec<RankId> =
        symptoms.iter().filter_map(|own| evidence.workload.rank_id(own.rank)).collect();
    ranks.sort();
    ranks.dedup();
    let moment = open.first().map(|&state| {
        let thread = &trace.threads[trace.thread_of(state)];
        Moment {
            start: trace.states.start[state].min(thread.end),
            end: thread.end,
            state: Some(state),
        }
    });
    let moment = moment.filter(|own| own.start < own.end);
    let (rule, blamed) = hang::explain(evidence).unwrap_or((Rule::Unfinished, Vec::new()));
    if rule != Rule::Unfinished {
        ranks = blamed.into_iter().filter_map(|rank| evidence.workload.rank_id(rank)).collect();
    }
    (!symptoms.is_empty()).then(|| Finding {
        ranks,
        moment,
        ..of_symptoms(evidence, rule, time, symptoms)
    })
}

/// Sleeps and other waits for the system count as a rank's own work, but are worth knowing of.
fn blocked(evidence: &Evidence) -> Option<Finding> {
    let (workload, mut seconds) = (&evidence.workload, BTreeMap::new());
    let (places, tree) = (workload.places, workload.places.tree);
    tree.region_roles.contains(&RegionRole::Blocked).then_some(())?;
    for &rank in &evidence.working {
        let track = workload.main_track(rank);
        for (segment, &place) in track.places.iter().enumerate() {
            if places.is_blocked(place) {
                *seconds.entry((place, Some(rank))).or_default() += track.time(segment);
            }
        }
    }
    let time = seconds.values().sum();
    is_costly(evidence, time, DIFFUSE_GAIN).then_some(())?;
    let places = named(evidence, &seconds);
    let mut ranks: Vec<RankId> =
        notable(seconds.iter().filter_map(|(&(_, rank), &time)| Some((rank?, time))));
    ranks.sort();
    ranks.dedup();
    Some(Finding {
        places,
        ranks,
        own_time: time,
        observation: Observation::of(time, 0.0),
        ..Finding::plain(Rule::Blocked, time)
    })
}

fn polling(evidence: &Evidence) -> Option<Finding> {
    is_costly(evidence, evidence.losses.polling, GAIN).then_some(())?;
    let symptoms = symptoms_in_account(evidence, |entry| entry.category == Category::Polling);
    Some(of_symptoms(evidence, Rule::Polling, evidence.losses.polling, symptoms))
}

/// Waits that no change was shown to remove. Delay costs may still tell where they come from.
fn waiting(evidence: &Evidence) -> Option<Finding> {
    let (time, places) = (evidence.losses.waiting, evidence.workload.places);
    is_costly(evidence, time, DIFFUSE_GAIN).then_some(())?;
    // After a fix a farm deals its tasks anew, so nothing is known of the waits that would be left.
    let is_farm = evidence.roles.list.iter().any(|role| role.duty == Duty::TakesTasks);
    (!is_farm || evidence.reported.is_empty()).then_some(())?;
    let symptoms = symptoms_in_account(evidence, is_mpi_wait);
    let finding = Finding { symptoms, ..Finding::plain(Rule::Waiting, time) };
    let delays = evidence.delays.as_deref().unwrap_or_default();
    let caused_in = |activity: Activity| -> f64 {
        delays
            .iter()
            .filter(|delay| places.activity(delay.place) == activity)
            .map(|delay| delay.time())
            .sum()
    };
    let outside = caused_in(Activity::Outside).min(time);
    if outside >= time / 2.0 {
        return Some(Finding {
            rule: Rule::WaitingOutside,
            observation: Observation::of(outside, time),
            ..finding
        });
    }
    // Waiting that an unsplit call passes on is just as unexplained as that call.
    let is_passed_on = evidence.losses.unsplit
        >= NOTABLE * caused_in(Activity::Mpi) / evidence.working_count()
        && caused_in(Activity::Mpi) >= time / 2.0;
    Some(Finding {
        observation: Observation::of(if is_passed_on { time } else { 0.0 }, time),
        ..finding
    })
}

fn thread_losses(evidence: &Evidence) -> Option<Finding> {
    let (time, total) = (evidence.losses.threads, &evidence.efficiency.total);
    (time >= DIFFUSE_GAIN * evidence.time * evidence.efficiency.cores).then_some(())?;
    let barriers = total.at_thread_barriers.min(time);
    let observation = Observation::of(barriers, (time - barriers).min(total.thread_overhead));
    Some(Finding { observation, ..Finding::plain(Rule::ThreadLosses, time) })
}

fn absence(evidence: &Evidence) -> Option<Finding> {
    let time = evidence.losses.absence;
    is_costly(evidence, time, DIFFUSE_GAIN).then_some(())?;
    let mut absent: BTreeMap<i32, f64> = BTreeMap::new();
    let recorded = evidence.main_entries().filter(|entry| entry.category != Category::Unrecorded);
    recorded.for_each(|entry| *absent.entry(entry.rank).or_insert(evidence.time) -= entry.time);
    let ranks = notable(absent.iter().map(|(&rank, &time)| (rank, time)));
    let symptom = |rank: i32| Symptom { kind: None, place: None, rank, time: absent[&rank] };
    let symptoms = ranks.into_iter().map(symptom).collect();
    Some(Finding { absence: time, symptoms, ..Finding::plain(Rule::Absence, time) })
}

fn unsplit(evidence: &Evidence) -> Option<Finding> {
    let time = evidence.losses.unsplit;
    is_costly(evidence, time, DIFFUSE_GAIN).then_some(())?;
    let mut symptoms = symptoms_in_account(evidence, |entry| entry.category == Category::Unsplit);
    let all: f64 = symptoms.iter().map(|symptom| symptom.time).sum();
    // Where an imbalance has explained much of it, the rest is what even the busiest rank has.
    if time < all / 2.0 {
        let mut by_rank: BTreeMap<i32, f64> = BTreeMap::new();
        let mains = evidence.account.entries.iter().filter(|entry| entry.role == ThreadRole::Main);
        mains
            .filter(|entry| entry.is_useful())
            .for_each(|entry| *by_rank.entry(entry.rank).or_default() += entry.time);
        let busiest =
            by_rank.into_iter().max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(rank, _)| rank);
        if symptoms.iter().any(|symptom| Some(symptom.rank) == busiest) {
            symptoms.retain(|symptom| Some(symptom.rank) == busiest);
        }
    }
    let messages = Messages::of(evidence, Category::Unsplit);
    let rule = if messages.are_small() { Rule::SmallMessages } else { Rule::Unsplit };
    let finding = of_symptoms(evidence, rule, time, symptoms);
    let places = if rule == Rule::Unsplit { Vec::new() } else { finding.places.clone() };
    Some(Finding { observation: messages.observation(), places, ..finding })
}
