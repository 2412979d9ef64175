//! From some iteration on, all ranks of a role compute longer, so that nobody waits.
//!
//! The fix is to go back to the earlier pace. A solver may need more rounds in one step than in the
//! next, so a function's time is looked at both per iteration and per call.

use super::levels::{usual_sum, Factors};
use crate::analysis::index::places::PlaceId;
use crate::analysis::workload::phases::Phase;
use crate::analysis::workload::roles::{Duty, Role};
use crate::analysis::workload::{FunctionId, RankId};
use crate::base::statistics::{lower_median, mean, robust_spread, sum_of};
use crate::diagnosis::course::{Course, Pattern};
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::shapes::{Ramp, Step};
use crate::diagnosis::sheet::{Column, Grid};
use crate::diagnosis::thresholds::{
    DIFFUSE_GAIN, FEWEST_ITERATIONS, GAIN, LARGER_PROBLEM, NEARLY_ALL, NOTABLE, SLOWDOWN,
    STEP_NOISE,
};
use crate::model::schema::Rows;
use crate::model::Id;
use std::collections::BTreeMap;
use std::ops::Range;

/// The speed of a machine drifts too, so a slowdown must gain more than an imbalance.
const LEAST_SHARE: f64 = (GAIN + DIFFUSE_GAIN) / 2.0;

/// A series that leaves its level for good.
struct Rise {
    /// The first position that is higher.
    first: usize,
    pattern: Pattern,
    before: f64,
    /// The fitted value at each position from `first` on.
    after: Vec<f64>,
}

impl Rise {
    fn of(series: &[f64]) -> Option<Self> {
        let (count, fewest) = (series.len(), FEWEST_ITERATIONS as usize);
        (count >= 3 * fewest).then_some(())?;
        // One slow iteration is no rise, so each value gives way to the median of three.
        let middle = |at: usize| {
            let [a, b, c] = [0, 1, 2].map(|offset| series[at.clamp(1, count - 2) + offset - 1]);
            a.max(b).min(a.min(b).max(c))
        };
        let smooth: Vec<f64> = (0..count).map(middle).collect();
        let (total, mut head, mut best) = (smooth.iter().sum::<f64>(), 0.0, (0.0, 0));
        for (first, value) in (1..=count - fewest).zip(&smooth) {
            head += value;
            let lack = (total * first as f64 / count as f64 - head).max(0.0);
            let explained = lack * lack / (first * (count - first)) as f64;
            best = if first >= fewest && explained > best.0 { (explained, first) } else { best };
        }
        let (_, first) = Some(best).filter(|&(explained, _)| explained > 0.0)?;

        let (before, after) = (mean(&smooth[..first]), mean(&smooth[first..]));
        (after >= SLOWDOWN * before).then_some(())?;
        let noise = robust_spread(series.windows(2).map(|pair| pair[1] - pair[0])) / 2_f64.sqrt();
        let error = noise * (1.0 / first as f64 + 1.0 / (count - first) as f64).sqrt();
        let holds_on = lower_median(series[first..].iter().copied()) > (before + after) / 2.0;
        (after - before > STEP_NOISE * error && holds_on).then_some(())?;
        let step = Step { first, last: count - 1 };
        let ramp = Ramp::fit(&smooth).map(|ramp| (ramp, ramp.level.max(smooth[0].min(before))));
        let Some((ramp, level)) =
            ramp.filter(|(ramp, level)| ramp.fits_better(step, &smooth, *level))
        else {
            // Of two notable steps, the earlier one is the onset.
            let is_notable = |own: &Self| {
                own.pattern == Pattern::Onset
                    && own.after[0] - own.before >= NOTABLE * (after - own.before)
            };
            let earlier = Self::of(&series[..first]).filter(is_notable);
            return Some(Self::step(&smooth, earlier.map_or(first, |own| own.first)));
        };
        let first = ramp.first(&smooth);
        if ramp.jumps_at(&smooth, first) {
            return Some(Self::step(&smooth, first));
        }
        let after = (first..count).map(|at| ramp.at(at)).collect();
        Some(Self { first, pattern: Pattern::Growing, before: level, after })
    }

    fn step(series: &[f64], first: usize) -> Self {
        let (before, after) = series.split_at(first);
        let after = vec![mean(after); after.len()];
        Self { first, pattern: Pattern::Onset, before: mean(before), after }
    }

    /// What brings each position from `first` on back to the earlier level.
    fn factors(&self) -> impl Iterator<Item = f64> + '_ {
        self.after.iter().map(|after| if *after > self.before { self.before / after } else { 1.0 })
    }

    /// The seconds that this takes off a series.
    fn growth(&self, seconds: &[f64]) -> f64 {
        seconds[self.first..]
            .iter()
            .zip(self.factors())
            .map(|(time, factor)| time * (1.0 - factor))
            .sum()
    }
}

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    if evidence.profile.is_some() {
        return Vec::from_iter(in_totals(evidence));
    }
    evidence.workload.phases.loops().filter_map(|phase| in_loop(evidence, phase)).collect()
}

/// Roles that wait for each other gain only if all go back to their pace, so they are taken
/// together.
fn in_loop(evidence: &Evidence, phase: &Phase) -> Option<Hypothesis> {
    let (mut factors, mut ranks, mut all) = (Factors::new(evidence), Vec::new(), Vec::new());
    for role in &evidence.roles.list {
        let rises = rises(evidence, role, &phase.bins);
        let Some(rises) = rises.filter(|_| !is_series(evidence, role, &phase.bins)) else {
            continue;
        };
        for (grown, &rank) in
            rises.iter().flat_map(|own| role.ranks.iter().map(move |rank| (own, rank)))
        {
            grown.undo(evidence, (rank, &phase.bins), &mut factors);
        }
        ranks.extend(&role.ranks);
        all.push(rises);
    }
    let (leading, rise) = (all.first()?, &all.first()?[0].rise);
    let (first, last) = (phase.iterations.start + rise.first, phase.iterations.end - 1);
    let is_one = all.len() == 1 && leading.len() == 1 && leading[0].column.is_some();
    ranks.sort();
    Some(Hypothesis {
        ranks: Some(ranks),
        least_share: LEAST_SHARE,
        breadth: if is_one { Breadth::Function } else { Breadth::Functions },
        course: Some(Course { first, last, ..Course::throughout(rise.pattern, 0) }),
        observation: Observation::of(
            leading.iter().map(|own| own.late).sum(),
            leading.iter().map(|own| own.early).sum(),
        ),
        ..Hypothesis::new(Rule::Slowdown, Fix::Remove, factors.change())
    })
}

/// Whether the rounds are problems of ever larger size, as in a benchmark, and not steps of one.
fn is_series(evidence: &Evidence, role: &Role, bins: &Range<usize>) -> bool {
    let work = &evidence.sheet.total.means(&role.ranks)[bins.clone()];
    let early = lower_median(work[..work.len().div_ceil(2)].iter().copied());
    work.last().is_some_and(|&late| late > LARGER_PROBLEM * early)
}

/// A function that has slowed down.
struct Grown {
    /// This is `None` for the ranks' whole computing.
    column: Option<usize>,
    rise: Rise,
    growth: f64,
    /// Its seconds in an early iteration, and in a late one.
    early: f64,
    late: f64,
}

impl Grown {
    fn of(column: Option<usize>, rise: Rise, seconds: &[f64]) -> Option<Self> {
        let is_ramp = rise.pattern == Pattern::Growing;
        let late = mean(
            &seconds
                [if is_ramp { seconds.len() - FEWEST_ITERATIONS as usize } else { rise.first }..],
        );
        let early = late * rise.factors().last()?;
        Some(Self { column, growth: rise.growth(seconds), rise, early, late })
    }

    /// Sets the factors that bring one rank back to its earlier pace.
    fn undo(
        &self,
        evidence: &Evidence,
        (rank, bins): (RankId, &Range<usize>),
        factors: &mut Factors,
    ) {
        let (sheet, first) = (&evidence.sheet, bins.start + self.rise.first);
        if let Some(column) = self.column {
            let row = &mut factors.row(column, rank)[first..];
            return row
                .iter_mut()
                .zip(self.rise.factors())
                .for_each(|(cell, factor)| *cell = factor);
        }
        let early = bins.start..first.max(bins.start + FEWEST_ITERATIONS as usize);
        let levels: Vec<f64> =
            sheet.columns.iter().map(|own| mean(&own.seconds.row(rank)[early.clone()])).collect();
        let has_grown = |&column: &usize| {
            mean(&sheet.columns[column].seconds.row(rank)[first..bins.end])
                > SLOWDOWN * levels[column]
        };
        let (columns, kept) = (
            (0..levels.len()).filter(has_grown).collect::<Vec<_>>(),
            self.rise.factors().collect::<Vec<_>>(),
        );
        let amount = |bin: usize| sheet.total.row(rank)[bin] * (1.0 - kept[bin - first]);
        factors.shave((rank, &(first..bins.end)), &columns, amount, |column, _| levels[column]);
    }
}

/// The most seconds by which the end of a series exceeds the mean of what comes before it.
fn most_net_growth(series: &[f64]) -> f64 {
    let (total, mut head) = (sum_of(series), 0.0);
    let growth = |(count, value): (usize, &f64)| {
        head += value;
        total - head * series.len() as f64 / count as f64
    };
    (1..).zip(series).map(growth).fold(0.0, f64::max)
}

/// The functions that rise together, largest growth first.
fn rises(evidence: &Evidence, role: &Role, bins: &Range<usize>) -> Option<Vec<Grown>> {
    let series = |grid: &Grid| grid.lower_medians(&role.ranks)[bins.clone()].to_vec();
    let (least, totals) = (LEAST_SHARE * evidence.time, series(&evidence.sheet.total));
    let whole = Rise::of(&totals).and_then(|rise| Grown::of(None, rise, &totals));
    let whole = whole.filter(|own| own.growth >= least);
    (whole.is_some() || most_net_growth(&totals) >= least / 2.0).then_some(())?;
    let grown = |(column, own): (usize, &Column)| {
        (usual_sum(&own.seconds, &role.ranks, bins) >= (1.0 - NEARLY_ALL) * least).then_some(())?;
        let (seconds, calls) = (series(&own.seconds), series(&own.calls));
        let varies =
            calls.iter().all(|&count| count > 0.0) && calls.iter().any(|&count| count != calls[0]);
        let per_call = || {
            Rise::of(
                &seconds.iter().zip(&calls).map(|(time, calls)| time / calls).collect::<Vec<_>>(),
            )
        };
        let per_call = (varies && role.duty != Duty::TakesTasks).then(per_call).flatten();
        Grown::of(Some(column), per_call.or_else(|| Rise::of(&seconds))?, &seconds)
    };
    // Samples are too few to tell a function's time in one iteration.
    let columns =
        evidence.sheet.columns.iter().enumerate().filter(|_| evidence.sample_seconds().is_none());
    let mut all: Vec<Grown> = columns.filter_map(grown).collect();
    all.sort_by(|a, b| b.growth.total_cmp(&a.growth));
    let growth: f64 = all.iter().map(|own| own.growth).sum();
    all.retain(|own| own.growth >= (1.0 - NEARLY_ALL) / 2.0 * growth);
    // Without functions, the ranks may do the work that has grown between different calls.
    let is_unlike = evidence.sheet.columns.iter().any(|own| !own.is_in_step(&role.ranks, bins))
        && !evidence.has_functions();
    if let Some(whole) = whole
        .filter(|own| growth < own.growth / 2.0 || (is_unlike && role.duty != Duty::TakesTasks))
    {
        return Some(vec![whole]);
    }
    // Work that only moves from one function to another makes no iteration longer.
    let first = all.first()?.rise.first.max(FEWEST_ITERATIONS as usize);
    let net = (mean(&totals[first..]) - mean(&totals[..first])) * (totals.len() - first) as f64;
    (growth >= least && net >= growth / 2.0).then_some(all)
}

/// Totals know no iterations, but they have each function's time per call in bins of time.
fn in_totals(evidence: &Evidence) -> Option<Hypothesis> {
    let (workload, rows) = (&evidence.workload, &evidence.trace.model.work_series);
    let bursts = workload.places.stated();
    let mut functions: BTreeMap<FunctionId, (PlaceId, BTreeMap<i32, [f64; 3]>)> = BTreeMap::new();
    for row in (0..rows.len()).filter(|&row| rows.visits[row] > 0.0) {
        let place = PlaceId::from_link(rows.path[row])
            .or_else(|| bursts.get(rows.burst.get(row)?).copied());
        let Some(place) =
            place.filter(|&own| !evidence.changed.contains(&workload.function_of[own]))
        else {
            continue;
        };
        let (_, bins) =
            functions.entry(workload.function_of[place]).or_insert((place, BTreeMap::new()));
        let [instant, visits, time] = bins.entry(rows.bin[row]).or_default();
        (*instant, *visits, *time) =
            (rows.instant[row], *visits + rows.visits[row], *time + rows.time[row]);
    }
    let grown = |(place, bins): (PlaceId, BTreeMap<i32, [f64; 3]>)| {
        let bins: Vec<[f64; 3]> = bins.into_values().collect();
        let rise =
            Rise::of(&bins.iter().map(|[_, visits, time]| time / visits).collect::<Vec<_>>())?;
        let growth = rise.growth(&bins.iter().map(|&[.., time]| time).collect::<Vec<_>>());
        let [instant, ..] = bins[rise.first];
        Some((place, growth, instant, rise))
    };
    let all = functions.into_values().filter_map(grown);
    let (place, growth, instant, rise) = all.max_by(|(_, a, ..), (_, b, ..)| a.total_cmp(b))?;
    Some(Hypothesis {
        fix: Some(Fix::Remove),
        least_share: LEAST_SHARE,
        places: vec![(place, growth)],
        course: Some(Course::throughout(rise.pattern, 0)),
        observation: Observation { value: *rise.after.last()?, usual: rise.before, count: instant },
        ..Hypothesis::estimated(Rule::Slowdown, growth / evidence.working_count())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rise(added: impl Fn(usize) -> f64) -> (Pattern, usize) {
        let series: Vec<f64> = (0..100).map(|k| 10.0 + added(k) + 0.1 * (k % 3) as f64).collect();
        Rise::of(&series).map(|own| (own.pattern, own.first)).unwrap()
    }

    #[test]
    fn a_rise_starts_at_its_jump_whatever_follows() {
        let from_30 = |k: usize, added: f64| f64::from(k >= 30) * added;
        assert_eq!(rise(|k| from_30(k, if k < 80 { 20.0 } else { 45.0 })), (Pattern::Onset, 30));
        assert_eq!(rise(|k| from_30(k, if k < 40 { 20.0 } else { 45.0 })), (Pattern::Onset, 30));
        assert_eq!(rise(|k| from_30(k, k as f64 - 20.0)), (Pattern::Growing, 30));
        assert_eq!(rise(|k| from_30(k, k as f64 - 29.0)), (Pattern::Growing, 30));
    }
}
