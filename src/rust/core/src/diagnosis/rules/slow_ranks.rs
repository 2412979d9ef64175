//! Some ranks compute more than the rest of their role, and always the same ones.
//!
//! If most ranks share a level, the fix is to cut the slow ones down to it. If they do not, as in a
//! gradient, the fix is to spread the work evenly. Both are proposed for each function on its own,
//! and for a rank's whole computing.

use super::baselines::{Baselines, Levels};
use super::levels::{
    mean_sum, others, peer_groups, scope_of, scopes, usual_sum, Factors, Peaks, Scope,
};
use crate::analysis::breakdown::Entry;
use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::roles::{Duty, Role};
use crate::analysis::workload::FunctionId;
use crate::analysis::workload::RankId;
use crate::base::statistics::{lower_median, position_of_most, robust_spread};
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::sheet::{Column, Grid};
use crate::diagnosis::thresholds::{
    DIFFUSE_GAIN, GAIN, MOST, NEARLY_ALL, NOISE, NOTABLE, SLOWDOWN,
};
use crate::model::Category;
use std::ops::Range;

/// The ranks of one role that stand out.
struct Split {
    role: Role,
    /// In ascending order.
    slow: Vec<RankId>,
    /// Whether the other ranks share a level.
    has_level: bool,
    /// The seconds by which the slowest exceeds the level, or else the mean.
    excess: f64,
}

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let columns = evidence.sheet.columns.iter().enumerate();
    let own = columns.filter(|(_, column)| column.function.is_some());
    let mut all: Vec<Hypothesis> =
        own.filter_map(|(column, _)| in_function(evidence, column)).collect();
    for scope in scopes(evidence) {
        let Some(whole) = in_all_functions(evidence, &scope) else { continue };
        let is_same = |other: &Hypothesis| {
            (other.fix, &other.ranks) == (whole.fix, &whole.ranks)
                && other.bound() >= NEARLY_ALL * whole.bound()
        };
        if whole.breadth > Breadth::Function || !all.iter().any(is_same) {
            all.push(whole);
        }
    }
    all.extend(alone_in_a_role(evidence));
    all
}

/// `column` is `None` for the ranks' whole computing.
fn splits(evidence: &Evidence, column: Option<&Column>, scope: &Scope) -> Vec<Split> {
    let roles = peer_groups(evidence, column).into_iter();
    let mut splits: Vec<Split> =
        roles.filter_map(|role| split(evidence, column, role, &scope.bins)).collect();
    let least = NOTABLE * splits.iter().map(|split| split.excess).fold(0.0, f64::max);
    splits.retain(|split| split.excess >= least);
    splits
}

fn split(
    evidence: &Evidence,
    column: Option<&Column>,
    role: Role,
    bins: &Range<usize>,
) -> Option<Split> {
    let seconds = column.map_or(&evidence.sheet.total, |column| &column.seconds);
    let sums: Vec<f64> = role.ranks.iter().map(|&rank| seconds.sum(rank, bins)).collect();
    let (level, most) =
        (lower_median(sums.iter().copied()), sums.iter().copied().fold(0.0, f64::max));
    let mean = sums.iter().sum::<f64>() / sums.len() as f64;
    let at_level =
        sums.iter().filter(|&&sum| (sum - level).abs() <= NOTABLE * (most - level)).count();
    let is_flat = 2 * at_level >= sums.len() && mean >= level - NOTABLE * (most - level);
    let noise =
        NOISE * robust_spread(sums.iter().map(|sum| sum - level).filter(|&below| below < 0.0));
    let above_level = level + (NOTABLE * (most - level)).max(noise.min(MOST * (most - level)));
    // In a wide spread, the next ranks would take the place of those that are cut down.
    let next = sums.iter().copied().filter(|&sum| sum <= above_level).fold(0.0, f64::max);
    let is_spread =
        most - next < GAIN * evidence.time && most - mean >= DIFFUSE_GAIN * evidence.time;
    // A farm spreads its work by itself, so only less work helps.
    let has_level = most > level && ((is_flat && !is_spread) || role.duty == Duty::TakesTasks);
    let (base, least) = match has_level {
        true => (level, above_level),
        false => (mean, mean + NOTABLE * (most - mean)),
    };
    let slow: Vec<RankId> = role
        .ranks
        .iter()
        .zip(&sums)
        .filter(|(_, &sum)| sum > least)
        .map(|(&rank, _)| rank)
        .collect();
    // In a chain the excesses of several ranks can add up.
    let reach = if has_level { mean_sum(seconds, &slow, bins) - base } else { most - base };
    let chained = if evidence.can_replay && has_level { slow.len().min(4) as f64 } else { 1.0 };
    let chance = by_chance(evidence, most + base);
    let is_sampled = column.is_some();
    // Ranks with the same work can be this far apart, if one has a slower core.
    let by_cores = SLOWDOWN * sums.iter().copied().fold(f64::INFINITY, f64::min);
    let is_large = most > by_cores
        && reach.max(most - base) * chained >= MOST * GAIN * evidence.time
        && (!is_sampled || most - base.max(by_cores) > chance)
        && (role.duty != Duty::TakesTasks || most - base > noise.max(level * (1.0 - MOST)));
    (is_large && !slow.is_empty()).then_some(())?;
    let peaks = Peaks::of(seconds, &role.ranks, bins);
    let is_moving = peaks.is_clear && !peaks.is_steady && !(is_sampled && chance > 0.0);
    (!is_moving).then_some(Split { role, slow, has_level, excess: most - base })
}

/// How far two sampled times that add up to `seconds` can differ by chance. It is 0 without
/// samples.
fn by_chance(evidence: &Evidence, seconds: f64) -> f64 {
    NOISE * evidence.sample_seconds().map_or(0.0, |sample| (sample * seconds).sqrt())
}

fn slow_ranks(splits: &[Split]) -> Vec<RankId> {
    let mut ranks: Vec<RankId> =
        splits.iter().flat_map(|split| split.slow.iter().copied()).collect();
    ranks.sort();
    ranks
}

/// What the slow ranks take, against the others, in the role that stands out most.
fn observe(seconds: &Grid, splits: &[Split], bins: &Range<usize>) -> Option<Observation> {
    let split = &splits[position_of_most(splits.iter().map(|split| split.excess))?];
    let rest = others(&split.role.ranks, &split.slow);
    Some(Observation::of(mean_sum(seconds, &split.slow, bins), mean_sum(seconds, &rest, bins)))
}

fn in_function(evidence: &Evidence, column: usize) -> Option<Hypothesis> {
    let (workload, sheet) = (&evidence.workload, &evidence.sheet);
    let (own, function) = (&sheet.columns[column], sheet.columns[column].function?);
    let scope = scope_of(evidence, &own.seconds);
    let (splits, bins) = (splits(evidence, Some(own), &scope), &scope.bins);
    let observation = observe(&own.seconds, &splits, bins)?;
    let is_serial = observation.usual < (1.0 - NEARLY_ALL) * observation.value / 2.0;
    // Without functions, ranks may do the same work between different calls.
    let is_unlike = |split: &Split| {
        workload.places.is_burst(workload.functions[function])
            && !own.is_in_step(&split.role.ranks, bins)
    };
    let has_level = splits.iter().all(|split| split.has_level);
    if splits.iter().any(|split| is_unlike(split) && split.role.duty != Duty::TakesTasks) {
        return None;
    }
    let mut places = Vec::new();
    let (fix, change) = if has_level && evidence.sample_seconds().is_some() {
        places = seconds_by_place(evidence, function, &slow_ranks(&splits));
        (Fix::Remove, without_sampled_excess(evidence, column, &splits, bins))
    } else if has_level {
        let (mut factors, is_stage) = (Factors::new(evidence), is_serial && evidence.is_chain());
        for split in &splits {
            let rest = others(&split.role.ranks, &split.slow);
            let levels = own.seconds.medians(&rest);
            let must_exceed = is_stage || split.role.duty == Duty::TakesTasks;
            let total_levels = must_exceed.then(|| sheet.total.medians(&rest));
            for &rank in &split.slow {
                let totals = sheet.total.row(rank);
                let amount = |bin: usize| {
                    total_levels.as_ref().map_or(f64::INFINITY, |levels| totals[bin] - levels[bin])
                };
                let net: f64 = bins.clone().map(amount).sum();
                if net >= NOTABLE * GAIN * evidence.time {
                    factors.shave((rank, bins), &[column], amount, |_, bin| levels[bin]);
                }
            }
        }
        (Fix::Remove, factors.change())
    } else {
        (Fix::Balance, workload.balanced(evidence.roles, &workload.places_of(function)))
    };
    let rule = if is_serial && has_level { Rule::SerialWork } else { Rule::SlowRanks };
    let ranks = Some(slow_ranks(&splits));
    Some(Hypothesis {
        ranks,
        places,
        // The same code lies between other calls at the ends of a loop, so a stretch is no
        // narrower.
        breadth: if workload.places.is_burst(workload.functions[function]) {
            Breadth::Functions
        } else {
            Breadth::Function
        },
        observation,
        least_share: scope.least_share,
        ..Hypothesis::new(rule, fix, change)
    })
}

/// Samples tell a function's excess only over many iterations, but a rank's whole computing is
/// exact in each. So the excess is taken off the whole, in the iterations in which that is too
/// long.
fn without_sampled_excess(
    evidence: &Evidence,
    column: usize,
    splits: &[Split],
    bins: &Range<usize>,
) -> Change {
    let (sheet, mut factors) = (&evidence.sheet, Factors::new(evidence));
    let (seconds, columns) =
        (&sheet.columns[column].seconds, Vec::from_iter(0..sheet.columns.len()));
    for split in splits {
        let rest = others(&split.role.ranks, &split.slow);
        let (level, total_levels) = (usual_sum(seconds, &rest, bins), sheet.total.medians(&rest));
        for &rank in &split.slow {
            let (own, totals) = (seconds.sum(rank, bins), sheet.total.row(rank));
            let above = |bin: usize| totals[bin] - total_levels[bin];
            let net: f64 = bins.clone().map(above).sum();
            if net >= (own - level) / 2.0 {
                // A share near 1 differs from it only by chance.
                let share = Some((own - level) / net).filter(|&share| share < MOST).unwrap_or(1.0);
                factors.shave((rank, bins), &columns, |bin| share * above(bin), |_, _| 0.0);
            } else if !evidence.reported.contains(&Rule::SlowRanks) {
                factors.row(column, rank)[bins.clone()].fill(level / own);
            }
        }
    }
    factors.change()
}

fn seconds_by_place(
    evidence: &Evidence,
    function: FunctionId,
    ranks: &[RankId],
) -> Vec<(PlaceId, f64)> {
    let workload = &evidence.workload;
    let is_blamed =
        |entry: &&Entry| workload.rank_id(entry.rank).is_some_and(|rank| ranks.contains(&rank));
    let work =
        evidence.account.entries.iter().filter(|entry| entry.category == Category::Computing);
    let places = work.filter(is_blamed).filter_map(|entry| Some((entry.place?, entry.time)));
    places.filter(|&(place, _)| workload.function_of[place] == function).collect()
}

fn in_all_functions(evidence: &Evidence, scope: &Scope) -> Option<Hypothesis> {
    let (sheet, bins) = (&evidence.sheet, &scope.bins);
    let splits = splits(evidence, None, scope);
    let observation = observe(&sheet.total, &splits, bins)?;
    let (mut factors, has_level) =
        (Factors::new(evidence), splits.iter().all(|split| split.has_level));
    let (mut leading, mut changed) = (Vec::new(), Vec::new());
    for split in &splits {
        let rest = others(&split.role.ranks, &split.slow);
        if !has_level {
            let levels = Levels::of(sheet, |seconds| seconds.means(&split.role.ranks), bins);
            factors
                .even_totals(&split.role.ranks, bins, |_, column, bin| levels.by_bin[column][bin]);
            let mean = mean_sum(&sheet.total, &split.role.ranks, bins);
            let above = split.role.ranks.iter().filter(|&&rank| sheet.total.sum(rank, bins) > mean);
            leading.extend(
                above.filter_map(|&rank| position_of_most(levels.excess(sheet, rank, bins))),
            );
            continue;
        }
        let (total_levels, mut baselines) =
            (sheet.total.medians(&rest), Baselines::new(evidence, &rest, bins));
        for &rank in &split.slow {
            let levels = baselines.of(rank);
            let excess = levels.excess(sheet, rank, bins);
            let all: f64 = excess.iter().sum();
            // Small parts are left out as noise, unless they are much of the excess together.
            let is_little = |least: &f64| {
                excess.iter().filter(|own| *own <= least).sum::<f64>() < (1.0 - NEARLY_ALL) * all
            };
            let least = Some((1.0 - NEARLY_ALL) / 4.0 * all).filter(is_little).unwrap_or(0.0);
            let chance =
                |column: usize| by_chance(evidence, 2.0 * levels.sums[column] + excess[column]);
            let beyond = |floor: &dyn Fn(usize) -> f64| {
                Vec::from_iter((0..excess.len()).filter(|&column| excess[column] > floor(column)))
            };
            let chosen = Some(beyond(&|column| least.max(chance(column))));
            let chosen = chosen.filter(|own| !own.is_empty()).unwrap_or_else(|| beyond(&|_| least));
            let totals = sheet.total.row(rank);
            factors.shave(
                (rank, bins),
                &chosen,
                |bin| totals[bin] - total_levels[bin],
                |column, bin| levels.by_bin[column][bin],
            );
            leading.extend(position_of_most(excess));
            changed.extend(chosen);
        }
    }
    let is_one_function = has_level && changed.iter().all(|&column| column == changed[0]);
    let is_named = |&column: &usize| {
        let function = sheet.columns[column].function;
        function.is_some_and(|function| {
            !evidence.workload.places.is_burst(evidence.workload.functions[function])
        })
    };
    Some(Hypothesis {
        ranks: Some(slow_ranks(&splits)),
        observation: Observation { count: 0.0, ..observation },
        least_share: scope.least_share,
        breadth: if is_one_function { Breadth::Function } else { Breadth::Functions },
        is_compound: leading.iter().all(is_named)
            && leading.iter().any(|&column| column != leading[0]),
        ..Hypothesis::new(
            Rule::SlowRanks,
            if has_level { Fix::Remove } else { Fix::Balance },
            factors.change(),
        )
    })
}

/// A rank that has a role to itself has no peers. What it does in only some iterations can still be
/// told from its usual work, and so can what it does outside the loops.
fn alone_in_a_role(evidence: &Evidence) -> Vec<Hypothesis> {
    let (sheet, mut all) = (&evidence.sheet, Vec::new());
    let alone = evidence.roles.list.iter().filter(|role| role.ranks.len() == 1);
    for rank in alone.map(|role| role.ranks[0]).filter(|_| evidence.workload.ranks.len() > 1) {
        let rest = others(&evidence.working, &[rank]);
        for (column, own) in
            sheet.columns.iter().enumerate().filter(|(_, own)| own.function.is_some())
        {
            let (scope, main) =
                (scope_of(evidence, &own.seconds), evidence.workload.phases.main_part());
            let (seconds, peers) = (own.seconds.row(rank), own.seconds.medians(&rest));
            let usual = lower_median(seconds[main.clone()].iter().copied());
            let level =
                |bin: usize| if main.contains(&bin) { usual.max(peers[bin]) } else { peers[bin] };
            let stands_out = |bin: &usize| seconds[*bin] > 2.0 * level(*bin);
            let excess: f64 =
                scope.bins.clone().filter(stands_out).map(|bin| seconds[bin] - level(bin)).sum();
            if excess < scope.least_share * evidence.time {
                continue;
            }
            let mut factors = Factors::new(evidence);
            let amount = |bin: usize| if stands_out(&bin) { f64::INFINITY } else { 0.0 };
            factors.shave((rank, &scope.bins), &[column], amount, |_, bin| level(bin));
            all.push(Hypothesis {
                observation: Observation::of(excess, usual_sum(&own.seconds, &rest, &scope.bins)),
                least_share: scope.least_share,
                ..Hypothesis::new(Rule::SerialWork, Fix::Remove, factors.change())
            });
        }
    }
    all
}
