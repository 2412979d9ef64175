//! Time that is no computing and no message: file I/O, the profiler, a device, OpenMP's runtime.

use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::replay::Change;
use crate::base::table::Group;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, GAIN, VISIT_COST};
use crate::model::Category;
use std::collections::BTreeMap;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let removable = [
        (Category::Io, Rule::FileIo, GAIN),
        (Category::Profiler, Rule::Profiler, GAIN),
        (Category::ThreadOverhead, Rule::ThreadOverhead, DIFFUSE_GAIN),
    ];
    let mut all = Vec::new();
    for (category, rule, least_share) in removable {
        let is_open = !evidence.reported.contains(&rule);
        if let Some((change, seconds)) = is_open.then(|| without(evidence, category)).flatten() {
            let observation = Observation::of(seconds, 0.0);
            all.push(Hypothesis {
                least_share,
                observation,
                ..Hypothesis::new(rule, Fix::Remove, change)
            });
        }
    }
    all.extend(device(evidence));
    all.extend(instrumentation(evidence));
    all
}

/// The change that takes a category away, and its seconds. `None` if they are too few to matter.
pub fn without(evidence: &Evidence, category: Category) -> Option<(Change, f64)> {
    let entries = evidence.account.entries.iter().filter(|entry| entry.category == category);
    (entries.map(|entry| entry.time).sum::<f64>() >= GAIN * evidence.time).then_some(())?;
    let change = evidence.workload.without(category);
    let seconds = -change.each_edit().map(|(_, edit)| edit.seconds).sum::<f64>();
    Some((change, seconds))
}

/// A host that waits for its device may be doing just what it should, so no gain is predicted.
fn device(evidence: &Evidence) -> Option<Hypothesis> {
    let waits = evidence.main_entries().filter(|entry| entry.category == Category::Device);
    let seconds: f64 = waits.map(|entry| entry.time).sum();
    let (change, _) = without(evidence, Category::Device)?;
    Some(Hypothesis {
        change,
        least_share: DIFFUSE_GAIN,
        observation: Observation::of(seconds, 0.0),
        ..Hypothesis::estimated(Rule::Device, seconds / evidence.working_count())
    })
}

/// Timing a tiny function costs more than the function does. The profile shows that as computing.
fn instrumentation(evidence: &Evidence) -> Option<Hypothesis> {
    let profile = evidence.profile?;
    let (costs, mut sums) = (profile.costs, BTreeMap::<PlaceId, (f64, f64)>::new());
    for cost in profile
        .cost_ids()
        .filter(|&cost| profile.group(cost) == Group::User && costs.thread[cost] <= 0)
    {
        let (calls, time) = sums.entry(profile.path(cost).into()).or_default();
        (*calls, *time) = (*calls + costs.calls[cost].max(0.0), *time + costs.time[cost].max(0.0));
    }
    let overhead = |&(calls, time): &(f64, f64)| (calls * VISIT_COST).min(2.0 * time);
    let places: Vec<(PlaceId, f64)> =
        sums.iter().map(|(&place, sums)| (place, overhead(sums))).collect();
    let (&worst, _) = sums.iter().max_by(|(_, a), (_, b)| overhead(a).total_cmp(&overhead(b)))?;
    let function_of = &evidence.workload.function_of;
    let own = sums.iter().filter(|(&place, _)| function_of[place] == function_of[worst]);
    let (calls, time) =
        own.fold((0.0, 0.0), |(calls, time), (_, own)| (calls + own.0, time + own.1));
    let gain = places.iter().map(|(_, seconds)| seconds).sum::<f64>() / evidence.efficiency.ranks;
    Some(Hypothesis {
        fix: Some(Fix::Remove),
        places,
        least_share: DIFFUSE_GAIN,
        observation: Observation {
            value: time / calls,
            usual: VISIT_COST,
            count: calls / evidence.efficiency.ranks,
        },
        ..Hypothesis::estimated(Rule::Instrumentation, gain.min(evidence.efficiency.mean_useful()))
    })
}
