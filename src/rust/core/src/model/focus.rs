//! Cuts a model down to a part of the program: some stretches of each rank's time, or some call
//! paths.
//!
//! The time between a rank's stretches becomes a pause that lies *outside* the part. No analysis
//! counts it, but a wait inside the part can be traced to it. For example, rank 1 is slow in
//! `setup` and so comes late to `solve`, where rank 0 waits for it. The part `solve` has that wait,
//! with a cause outside.

use super::exclusive::exclusive_times;
use super::profile::RankTime;
use super::run::Model;
use super::schema::{index, Rows};
use super::select::{narrow, positions, Part};
use super::selection::Selection;
use super::timeline::lanes_of;
use super::trace::Pause;
use crate::base::table::Group;
use std::collections::BTreeMap;

/// The start and the end of each stretch, by rank.
#[derive(Debug, Default)]
pub struct Stretches(BTreeMap<i32, Vec<(f64, f64)>>);

impl Stretches {
    /// Those that touch or overlap are joined.
    pub fn of(stretches: impl Iterator<Item = (i32, f64, f64)>) -> Self {
        let mut by_rank: BTreeMap<i32, Vec<(f64, f64)>> = BTreeMap::new();
        let sound = stretches.filter(|(_, start, end)| start <= end);
        sound.for_each(|(rank, start, end)| by_rank.entry(rank).or_default().push((start, end)));
        for own in by_rank.values_mut() {
            own.sort_by(|a, b| a.0.total_cmp(&b.0));
            own.dedup_by(|(start, end), (_, until)| {
                let joins = start <= until;
                *until = if joins { until.max(*end) } else { *until };
                joins
            });
        }
        Self(by_rank)
    }

    fn of_rank(&self, rank: i32) -> &[(f64, f64)] {
        self.0.get(&rank).map_or(&[], Vec::as_slice)
    }

    /// The stretches that a state overlaps. One of no length must lie in a stretch or on its edge.
    fn under(&self, rank: i32, start: f64, end: f64) -> &[(f64, f64)] {
        let (own, end) = (self.of_rank(rank), if end.is_nan() { f64::INFINITY } else { end });
        let first = own.partition_point(|&(_, to)| to < start || (to == start && start < end));
        let last = own.partition_point(|&(from, _)| from < end || (from == end && start == end));
        &own[first..last.max(first)]
    }

    /// The times from `begin` to `end` that lie in none of a rank's stretches. The first and the
    /// last may have no length.
    fn gaps(&self, rank: i32, (begin, end): (f64, f64)) -> impl Iterator<Item = (f64, f64)> + '_ {
        let own = self.of_rank(rank);
        let starts = [begin].into_iter().chain(own.iter().map(|&(_, to)| to));
        starts.zip(own.iter().map(|&(from, _)| from).chain([end]))
    }
}

/// Keeps what a trace has in the stretches, but for the states that `is_left_out` marks.
pub fn keep_stretches<'a>(
    mut model: Model<'a>,
    stretches: &Stretches,
    is_left_out: &[bool],
) -> Part<'a> {
    let (states, messages) = (&model.states, &model.messages);
    let is_kept = |state: usize| {
        !is_left_out[state]
            && !stretches
                .under(states.rank[state], states.start[state], states.end[state])
                .is_empty()
    };
    let kept = positions(states.len(), is_kept);
    let has_kept_call = |row: usize| {
        let links =
            [&messages.sent_in, &messages.completed_in, &messages.posted_in, &messages.received_in];
        links.iter().filter_map(|links| index(links[row])).any(is_kept)
    };
    let is_inside = |rank: i32, time: f64| !stretches.under(rank, time, time).is_empty();
    model.messages = messages.keep(has_kept_call);
    model.events =
        model.events.keep(|row| is_inside(model.events.rank[row], model.events.time[row]));
    let readings = &model.readings;
    // A reading counts for the time before it.
    model.readings = readings.keep(|row| {
        stretches
            .under(readings.rank[row], readings.time[row], readings.time[row])
            .iter()
            .any(|&(from, _)| from < readings.time[row])
    });
    let pauses = &model.pauses;
    model.pauses = pauses.keep(|row| {
        !stretches.under(pauses.rank[row], pauses.start[row], pauses.end[row]).is_empty()
    });
    let mut model = narrow(model, &Selection::default(), &kept, &[]);
    clip(&mut model, stretches);
    Part { model, states: kept }
}

fn clip(model: &mut Model, stretches: &Stretches) {
    let (states, Some(spans)) = (&mut model.states, &mut model.spans) else { return };
    for state in 0..states.len() {
        let under = stretches.under(states.rank[state], states.start[state], states.end[state]);
        let (from, to) = (under[0].0, under[under.len() - 1].1);
        for times in [&mut states.start, &mut states.end] {
            times.to_mut()[state] = times[state].clamp(from, to);
        }
        let parent = index(states.parent[state]).filter(|&parent| parent < state);
        states.depth.to_mut()[state] = parent.map_or(0, |parent| states.depth[parent] + 1);
    }
    let all = || stretches.0.values().flatten();
    let begin = all().map(|&(from, _)| from).fold(f64::INFINITY, f64::min);
    let end = all().map(|&(_, to)| to).fold(begin, f64::max);
    for times in [&mut spans.begin, &mut spans.end, &mut spans.first, &mut spans.last] {
        times.to_mut().iter_mut().for_each(|time| *time = time.clamp(begin, end));
    }
    let mut threads: Vec<(i32, i32)> =
        (0..spans.len()).map(|row| (spans.rank[row], spans.thread[row])).collect();
    for lane in lanes_of(states) {
        // As the latest states to start, the gaps take their time from the states around them.
        let gaps = stretches.gaps(lane.rank, (begin, end)).map(|(from, to)| (from, to, None));
        let own = lane.rows.clone().map(|row| (states.start[row], states.end[row], Some(row)));
        let mut merged: Vec<_> = own.chain(gaps.filter(|(from, to, _)| from < to)).collect();
        merged.sort_by(|a, b| a.0.max(f64::MIN).total_cmp(&b.0.max(f64::MIN)));
        let (starts, ends): (Vec<f64>, Vec<f64>) =
            merged.iter().map(|&(from, to, _)| (from, to)).unzip();
        for (&(.., row), time) in merged.iter().zip(exclusive_times(&starts, &ends)) {
            row.into_iter().for_each(|row| states.time.to_mut()[row] = time);
        }
        threads.push((lane.rank, lane.thread));
    }
    threads.sort_unstable();
    threads.dedup();
    let mut pauses: Vec<Pause> = (0..model.pauses.len())
        .map(|row| model.pauses.row(row))
        .filter(|own| !own.is_outside)
        .collect();
    for (rank, thread) in threads {
        let pause =
            |(start, end)| Pause { rank, thread, start, end, is_flush: false, is_outside: true };
        pauses.extend(stretches.gaps(rank, (begin, end)).map(pause));
    }
    pauses.sort_by(|a, b| {
        (a.rank, a.thread).cmp(&(b.rank, b.thread)).then(a.start.total_cmp(&b.start))
    });
    model.pauses = pauses.into_iter().collect();
}

/// Keeps what a profile has under the call paths that `is_chosen` marks. Those become the roots.
pub fn keep_paths<'a>(mut model: Model<'a>, is_chosen: &[bool]) -> Model<'a> {
    let mut is_under = is_chosen.to_vec();
    for path in 0..is_under.len() {
        is_under[path] |= index(model.paths.parent[path]).is_some_and(|parent| is_under[parent]);
    }
    let is_kept = |path: i32| index(path).is_some_and(|path| is_under[path]);
    let kept = positions(model.costs.len(), |cost| is_kept(model.costs.path[cost]));
    model.shares = model.shares.keep(|row| is_kept(model.shares.path[row]));
    model.work_series = model.work_series.keep(|row| is_kept(model.work_series.path[row]));
    // The file has these only for the whole run.
    (model.burst_delays, model.extremes, model.traffic, model.sizes) = Default::default();
    let mut model = narrow(model, &Selection::default(), &[], &kept);
    for (path, &is_under) in is_under.iter().enumerate() {
        if is_under && !is_kept(model.paths.parent[path]) {
            model.paths.parent.to_mut()[path] = super::schema::link(None);
        }
    }
    let (costs, groups) = (&model.costs, &model.paths.group);
    let mut by_rank: BTreeMap<i32, RankTime> = BTreeMap::new();
    let empty = |rank| RankTime {
        rank,
        time: 0.0,
        mpi_time: 0.0,
        profiler_time: 0.0,
        ..RankTime::default()
    };
    by_rank.extend(
        model.ranks.iter().flat_map(|ranks| ranks.rank.iter()).map(|&rank| (rank, empty(rank))),
    );
    for cost in (0..costs.len()).filter(|&cost| costs.thread[cost] <= 0) {
        let (Some(sums), Some(path)) =
            (by_rank.get_mut(&costs.rank[cost]), index(costs.path[cost]))
        else {
            continue;
        };
        let seconds = (costs.time[cost] - costs.outside[cost].max(0.0)).max(0.0);
        sums.time += seconds;
        sums.mpi_time += seconds * f64::from(groups[path] == Group::Mpi);
        sums.profiler_time += seconds * f64::from(groups[path] == Group::Profiler);
    }
    model.ranks = model.ranks.is_some().then(|| by_rank.into_values().collect());
    model
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_are_joined_and_hold_the_states_that_overlap_them() {
        let stretches = Stretches::of([(0, 5.0, 6.0), (0, 1.0, 2.0), (0, 2.0, 3.0)].into_iter());
        assert_eq!(stretches.under(0, 0.0, 9.0), [(1.0, 3.0), (5.0, 6.0)]);
        assert!(stretches.under(0, 3.0, 5.0).is_empty() && stretches.under(1, 0.0, 9.0).is_empty());
        assert_eq!(
            stretches.gaps(0, (0.0, 6.0)).collect::<Vec<_>>(),
            [(0.0, 1.0), (3.0, 5.0), (6.0, 6.0)]
        );
    }
}
