//! The transfer of messages costs much. What to do about it depends on why.
//!
//! | observed | rule |
//! |---|---|
//! | a few calls take far longer than their like | stalls |
//! | one rank is an end of most messages | hub |
//! | most messages are small, and each costs only a latency | small messages |
//! | the data move as fast as networks do | message volume |
//! | they move more slowly | slow network |

use super::categories::without;
use crate::analysis::index::call::{Call, Pattern};
use crate::analysis::index::places::PlaceId;
use crate::analysis::profile::traffic;
use crate::analysis::wait_states::replay::{Change, Edit};
use crate::analysis::workload::{RankId, Track};
use crate::base::statistics::lower_median_of;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{
    BANDWIDTH, DIFFUSE_GAIN, FEWEST_ITERATIONS, FREQUENT_STALLS, LATENCY, MOST, NEARLY_ALL,
    SHORTEST_STALL, SMALL_MESSAGE, STALL,
};
use crate::model::mpi::Role;
use crate::model::schema::Rows;
use crate::model::{Category, Id, StateId};
use rustc_hash::FxHashMap;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    Vec::from_iter(hypothesis(evidence))
}

fn hypothesis(evidence: &Evidence) -> Option<Hypothesis> {
    // A call that seems slow may have waited for a core, or for what the trace does not show.
    (!evidence.shares_cores() && (evidence.can_replay || evidence.profile.is_some()))
        .then_some(())?;
    let (mut change, _) = without(evidence, Category::Transfer)?;
    leave_out_clock_offsets(evidence, &mut change);
    let seconds = -change.each_edit().map(|(_, edit)| edit.seconds).sum::<f64>();
    // A wait looks like transfer if the clocks are off.
    let certain: f64 = change
        .each_edit()
        .map(|(_, edit)| (-edit.seconds - evidence.clock_uncertainty).max(0.0))
        .sum();
    (certain >= DIFFUSE_GAIN * evidence.time).then_some(())?;
    if let Some(stalls) = stalls(evidence, &change, seconds / 2.0) {
        return Some(stalls);
    }
    let (messages, hub) = (Messages::of(evidence, Category::Transfer), hub(evidence, &change));
    let rule = match () {
        _ if messages.seconds < messages.all_seconds / 2.0 || messages.count.is_nan() => {
            Rule::CollectiveTransfer
        }
        _ if hub.is_some() => Rule::Hub,
        _ if messages.are_small() => Rule::SmallMessages,
        // A message takes time at both of its ends.
        _ if 2.0 * messages.bytes >= BANDWIDTH * messages.seconds => Rule::MessageVolume,
        _ if messages.seconds <= LATENCY * messages.count => Rule::MessageVolume,
        _ => Rule::SlowNetwork,
    };
    Some(Hypothesis {
        least_share: DIFFUSE_GAIN,
        ranks: Some(Vec::from_iter(hub.filter(|_| rule == Rule::Hub))),
        observation: messages.observation(),
        ..Hypothesis::new(rule, Fix::Network, Change { has_ideal_network: true, ..change })
    })
}

/// All members leave a barrier or an `MPI_Allreduce` at about the same time. If one always seems to
/// leave later than the rest, its clock is ahead.
fn leave_out_clock_offsets(evidence: &Evidence, transfer: &mut Change) {
    let (tracks, places) = (&evidence.workload.tracks, evidence.workload.places);
    let holds_all = |place| {
        let call = places.path(place).map(|path| places.tree.calls[path]);
        matches!(call, Some(Call::Collective(Pattern::All(_))))
    };
    let holds_all: Vec<bool> = places.ids().map(holds_all).collect();
    let usual_times = |(track, edits): (&Track, &Vec<Edit>)| -> FxHashMap<PlaceId, f64> {
        let mut times: FxHashMap<_, Vec<f64>> = FxHashMap::default();
        for edit in edits.iter().filter(|_| track.timeline.is_some()) {
            let place = track.places[edit.segment as usize];
            if holds_all[place] {
                times.entry(place).or_default().push(-edit.seconds);
            }
        }
        times.retain(|_, own| own.len() as f64 >= FEWEST_ITERATIONS);
        times.into_iter().map(|(place, mut own)| (place, lower_median_of(&mut own))).collect()
    };
    let usual: Vec<_> = tracks.iter().zip(&transfer.edits).map(usual_times).collect();
    let mut least = FxHashMap::default();
    for (&place, &own) in usual.iter().flatten() {
        least.entry(place).and_modify(|least: &mut f64| *least = least.min(own)).or_insert(own);
    }
    for ((track, edits), mut usual) in tracks.iter().zip(&mut transfer.edits).zip(usual) {
        usual.retain(|place, own| *own >= STALL * least[place]);
        for edit in edits.iter_mut().filter(|_| !usual.is_empty()) {
            let place = track.places[edit.segment as usize];
            let offset = usual.get(&place).map_or(0.0, |own| own - least[&place]);
            edit.seconds = (edit.seconds + offset).min(0.0);
        }
    }
}

/// The point-to-point messages, and the seconds of one category in their calls.
pub struct Messages {
    count: f64,
    small: f64,
    bytes: f64,
    seconds: f64,
    /// The seconds of that category in all MPI calls.
    all_seconds: f64,
}

impl Messages {
    pub fn of(evidence: &Evidence, category: Category) -> Self {
        let places = evidence.workload.places;
        let names = places.tree.paths.routine.names.as_slice();
        let is_for_peers: Vec<bool> =
            names.iter().map(|name| Role::of(name).is_point_to_point()).collect();
        let (mut seconds, mut all_seconds) = (0.0, 0.0);
        for entry in evidence.account.entries.iter().filter(|entry| entry.category == category) {
            let path = entry.place.and_then(|place| places.path(place));
            let routine = path.map(|path| places.tree.paths.routine.codes[path] as usize);
            all_seconds += entry.time;
            seconds += entry.time * f64::from(routine.is_some_and(|routine| is_for_peers[routine]));
        }
        let sizes = traffic::sizes(evidence.trace).filter(|sizes| !sizes.is_empty());
        let sum = |value: &dyn Fn(crate::model::SizeBin) -> f64| {
            sizes
                .as_ref()
                .map_or(f64::NAN, |sizes| (0..sizes.len()).map(|row| value(sizes.row(row))).sum())
        };
        let small = sum(&|bin| bin.messages * f64::from(bin.upper <= SMALL_MESSAGE));
        Self {
            count: sum(&|bin| bin.messages),
            small,
            bytes: sum(&|bin| bin.bytes),
            seconds,
            all_seconds,
        }
    }

    pub fn are_small(&self) -> bool {
        self.seconds >= self.all_seconds / 2.0
            && self.small >= MOST * self.count
            && self.seconds <= LATENCY * self.count
    }

    /// The seconds and the bytes of all messages, and their number.
    pub fn observation(&self) -> Observation {
        Observation { value: self.seconds, usual: self.bytes, count: self.count }
    }
}

/// The rank that is an end of nearly all messages, and has half of the transfer or more.
fn hub(evidence: &Evidence, transfer: &Change) -> Option<RankId> {
    let (pairs, workload) = (evidence.matrix?, &evidence.workload);
    let seconds = crate::diagnosis::experiment::removed_by_track(transfer);
    let of_rank = |rank: &RankId| seconds[workload.ranks[*rank].tracks[0]];
    let hub = workload.rank_ids().max_by(|a, b| of_rank(a).total_cmp(&of_rank(b)))?;
    let number = workload.ranks[hub].number;
    let own = (0..pairs.len()).filter(|&row| pairs.from[row] == number || pairs.to[row] == number);
    let is_end = own.map(|row| pairs.messages[row]).sum::<f64>()
        >= NEARLY_ALL * pairs.messages.iter().sum::<f64>();
    (workload.ranks.len() >= 4
        && is_end
        && of_rank(&hub) >= NEARLY_ALL * seconds.iter().sum::<f64>() / 2.0)
        .then_some(hub)
}

/// Cuts the calls that take far longer than others of their call path and size down to those, if
/// that takes `least` seconds off them.
pub fn stalls(evidence: &Evidence, transfer: &Change, least: f64) -> Option<Hypothesis> {
    let (workload, model) = (&evidence.workload, evidence.trace.model);
    let shortest = SHORTEST_STALL.max(2.0 * evidence.clock_uncertainty);
    let long = transfer.each_edit().map(|(_, edit)| -edit.seconds).filter(|&own| own >= shortest);
    (model.is_trace() && long.sum::<f64>() >= least).then_some(())?;
    let mut bytes = vec![0_f32; model.states.len()];
    let (messages, collectives) = (&model.messages, &model.collectives);
    let ends = [&messages.sent_in, &messages.completed_in, &messages.received_in]
        .map(|links| (links, &messages.bytes));
    let parts = [
        (&collectives.state, &collectives.bytes_sent),
        (&collectives.state, &collectives.bytes_received),
    ];
    for (&link, &size) in
        ends.into_iter().chain(parts).flat_map(|(links, sizes)| links.iter().zip(sizes.iter()))
    {
        StateId::from_link(link)
            .into_iter()
            .for_each(|state| bytes[state] = bytes[state].max(size as f32));
    }
    let class = |track: usize, edit: &Edit| {
        let (track, segment) = (&workload.tracks[track], edit.segment as usize);
        let state = track.timeline.and_then(|timeline| timeline.states[segment]);
        (track.places[segment], state.map_or(0, |state| (bytes[state] as u64).leading_zeros()))
    };
    let mut classes: FxHashMap<_, Vec<f64>> = FxHashMap::default();
    transfer.each_edit().for_each(|(track, edit)| {
        classes.entry(class(track, &edit)).or_default().push(-edit.seconds)
    });
    let usual: FxHashMap<_, f64> =
        classes.iter_mut().map(|(&class, times)| (class, lower_median_of(times))).collect();
    let (mut count, mut stalled, mut normal) = (0.0, 0.0, 0.0);
    let mut cut = |track: usize, edit: &Edit| {
        let (seconds, usual) = (-edit.seconds, usual[&class(track, edit)]);
        (seconds >= shortest && seconds >= STALL * usual).then(|| {
            (count, stalled, normal) = (count + 1.0, stalled + seconds, normal + usual);
            Edit { seconds: usual - seconds, ..*edit }
        })
    };
    let of_track = |(track, edits): (usize, &Vec<Edit>)| {
        edits.iter().filter_map(|edit| cut(track, edit)).collect()
    };
    let change = Change {
        has_ideal_network: false,
        edits: transfer.edits.iter().enumerate().map(of_track).collect(),
    };
    // With stalls in more calls than there are iterations, a run most likely had too few cores. Its
    // ranks then take turns on them, so a replay would say little of any other fix.
    let iterations = workload.phases.iteration_bins().count() as f64;
    let stalls = Hypothesis {
        least_share: DIFFUSE_GAIN,
        spoils_replays: count > iterations.max(FREQUENT_STALLS) && evidence.reported.is_empty(),
        ranks: Some(Vec::new()),
        observation: Observation { value: stalled / count, usual: normal / count, count },
        ..Hypothesis::new(Rule::Stalls, Fix::Remove, change)
    };
    Some(stalls).filter(|own| own.bound() >= least)
}
