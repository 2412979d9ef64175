//! Fits an offset and a drift for each clock to the evidence.
//!
//! Offsets alone are tried first. If several orderings stay broken, drifts are tried too. A fit is
//! used only if it halves the number of broken orderings, or cuts the worst violation to a quarter.
//! Otherwise the clocks stay as they are.

use super::bounds::{choose, Choice, Hint};
use super::correction::{margin, violation, Correction};
use super::evidence::{CommonExit, Evidence, Ordering, KEPT, ROUNDING};
use super::graph::{Direction, Edge, Graph};
use crate::base::{Control, Result};
use std::ops::RangeInclusive;

/// A rank that has no core may leave a barrier this many seconds later than the others.
const TIME_SLICE: f64 = 0.005;
/// No clock runs faster or slower than another by more than this share.
const MOST_DRIFT: f64 = 0.05;
const DRIFT_ROUNDS: usize = 8;

/// The times whose orderings are used, and the least contradiction that counts as a wrongly paired
/// message.
struct Scope {
    times: RangeInclusive<f64>,
    least_wrong: f64,
}

const ALWAYS: Scope = Scope { times: f64::NEG_INFINITY..=f64::INFINITY, least_wrong: 1e-7 };

#[derive(Clone)]
pub struct Fit {
    /// The correction of each clock, in order of rank.
    pub clocks: Vec<Correction>,
    /// How many orderings are still broken, and how many of those are put down to wrongly paired
    /// messages.
    broken: usize,
    pub wrong: usize,
    /// The most seconds by which an ordering is still broken.
    pub worst: f64,
}

/// The evidence in a fixed order, with each rank replaced by the position of its clock.
struct Constraints<'a> {
    orderings: Vec<(usize, usize, Vec<Ordering>)>,
    exits: Vec<(usize, usize, &'a [CommonExit])>,
    control: &'a Control,
}

/// When one rank left a collective on its corrected clock, and how much later than another.
struct CorrectedExit {
    time: f64,
    difference: f64,
    duration: f64,
}

impl Fit {
    pub fn of(evidence: &Evidence, control: &Control) -> Result<Self> {
        let pairs = evidence.orderings.keys().chain(evidence.exits.keys());
        let mut ranks: Vec<i32> = pairs.flat_map(|&(a, b)| [a, b]).collect();
        ranks.sort_unstable();
        ranks.dedup();
        let constraints = Constraints::new(evidence, &ranks, control);
        let clocks: Vec<_> =
            ranks.iter().map(|&rank| Correction { rank, ..Correction::default() }).collect();

        let anchors = constraints.anchors(&clocks)?;
        let mut best = constraints.shifted(&clocks, &anchors)?;
        // One or two broken orderings are more likely wrongly paired messages than a drift.
        if best.broken >= KEPT {
            let drifting = constraints.drifting(&best, &anchors)?;
            if 2 * drifting.broken <= best.broken || 4.0 * drifting.residual() < best.residual() {
                best = drifting;
            }
        }
        // A clock's uncertainty is capped by its own shift or the worst violation in the file.
        // Beyond that, a sound trace would be just as uncertain.
        for clock in &mut best.clocks {
            clock.error = clock.error.min(evidence.worst.max(clock.offset.abs()));
        }
        let untouched = constraints.assessed(clocks, None);
        let is_better =
            2 * best.broken <= untouched.broken || 4.0 * best.residual() < untouched.residual();
        let moves = best.clocks.iter().any(Correction::moves);
        Ok(if is_better || !moves { best } else { untouched })
    }

    pub fn given(clocks: Vec<Correction>) -> Self {
        Self { clocks, broken: 0, wrong: 0, worst: 0.0 }
    }

    pub fn residual(&self) -> f64 {
        self.clocks.iter().map(|clock| clock.residual).fold(0.0, f64::max)
    }
}

impl<'a> Constraints<'a> {
    fn new(evidence: &'a Evidence, ranks: &[i32], control: &'a Control) -> Self {
        let node = |rank: i32| ranks.partition_point(|&lower| lower < rank);
        let mut orderings = Vec::new();
        for (&(from, to), tightest) in &evidence.orderings {
            let mut in_time = tightest.orderings.clone();
            in_time.sort_by(|a, b| a.earlier.total_cmp(&b.earlier));
            orderings.push((node(from), node(to), in_time));
        }
        orderings.sort_unstable_by_key(|&(from, to, _)| (from, to));
        let mut exits: Vec<_> =
            evidence.exits.iter().map(|(&(a, b), all)| (node(a), node(b), &all[..])).collect();
        exits.sort_unstable_by_key(|&(a, b, _)| (a, b));
        Self { orderings, exits, control }
    }

    /// The constraints that the orderings in the scope put on further offsets, relaxed until they
    /// have a solution.
    fn graph(&self, clocks: &[Correction], scope: &Scope) -> Result<Graph> {
        let edge = |(from, to, orderings): &(usize, usize, Vec<Ordering>)| {
            let (sender, receiver) = (&clocks[*from], &clocks[*to]);
            let in_scope = orderings
                .iter()
                .filter(|o| scope.times.contains(&(o.earlier + sender.at(o.earlier))));
            let needs = in_scope.map(|ordering| {
                // A margin keeps rounding from breaking an ordering that is only just met.
                let violation = violation(ordering, sender, receiver);
                violation + margin(ordering).min(violation.abs())
            });
            Edge::new(*from, *to, needs.collect())
        };
        let mut graph =
            Graph::new(clocks.len(), self.orderings.iter().map(edge).collect(), scope.least_wrong);
        graph.raise(&mut vec![0.0; clocks.len()], Direction::Along, self.control)?;
        Ok(graph)
    }

    fn hints(&self, clocks: &[Correction], scope: &Scope) -> Vec<Vec<Hint>> {
        let mut hints = vec![Vec::new(); clocks.len()];
        for &(a, b, exits) in &self.exits {
            let corrected = |exit: &CommonExit| {
                let (on_a, on_b) = exit.times;
                let (time, other) = (on_a + clocks[a].at(on_a), on_b + clocks[b].at(on_b));
                CorrectedExit { time, difference: time - other, duration: exit.duration }
            };
            let in_scope: Vec<_> = exits
                .iter()
                .map(corrected)
                .filter(|exit| scope.times.contains(&exit.time))
                .collect();
            let Some(difference) = median(in_scope.iter().map(|exit| exit.difference)) else {
                continue;
            };
            let errors =
                in_scope.iter().map(|exit| (exit.difference - difference).abs() + exit.duration);
            let least = if in_scope.len() < KEPT { TIME_SLICE } else { ROUNDING };
            let error = median(errors).unwrap_or(0.0).max(least);
            hints[a].push(Hint { other: b, difference, error });
            hints[b].push(Hint { other: a, difference: -difference, error });
        }
        hints
    }

    fn choices(
        &self,
        clocks: &[Correction],
        anchors: &[usize],
        scope: &Scope,
    ) -> Result<(Vec<Choice>, Graph)> {
        let mut graph = self.graph(clocks, scope)?;
        Ok((
            choose(
                &mut graph,
                &self.hints(clocks, scope),
                anchors,
                |node| !clocks[node].moves(),
                self.control,
            )?,
            graph,
        ))
    }

    /// Chooses the clock that stays in each connected group. It is the lowest rank's, unless most
    /// others would then have to move. In that case it is the median clock.
    fn anchors(&self, clocks: &[Correction]) -> Result<Vec<usize>> {
        let groups = self.graph(clocks, &ALWAYS)?.groups();
        let lowest: Vec<usize> = groups.iter().map(|group| group[0]).collect();
        let (choices, _) = self.choices(clocks, &lowest, &ALWAYS)?;
        let anchor = |mut group: Vec<usize>| {
            let moved = group.iter().filter(|&&node| choices[node].offset != 0.0).count();
            if 2 * moved <= group.len() {
                return group[0];
            }
            group.sort_by(|&a, &b| choices[a].offset.total_cmp(&choices[b].offset));
            group[group.len() / 2]
        };
        Ok(groups.into_iter().map(anchor).collect())
    }

    fn shifted(&self, clocks: &[Correction], anchors: &[usize]) -> Result<Fit> {
        let (choices, graph) = self.choices(clocks, anchors, &ALWAYS)?;
        let shift = |(clock, choice): (&Correction, Choice)| Correction {
            offset: clock.offset + choice.offset,
            error: choice.error,
            residual: 0.0,
            ..*clock
        };
        Ok(self.assessed(clocks.iter().zip(choices).map(shift).collect(), Some(&graph)))
    }

    /// Fits drifts, from the difference between the offsets of the first and the last third of the
    /// evidence. The drift that remains blurs those offsets, so the fit is repeated.
    fn drifting(&self, shifted: &Fit, anchors: &[usize]) -> Result<Fit> {
        let mut clocks = shifted.clocks.clone();
        let mut times = Vec::new();
        for (from, _, orderings) in &self.orderings {
            times.extend(orderings.iter().map(|o| o.earlier + clocks[*from].at(o.earlier)));
        }
        times.sort_unstable_by(f64::total_cmp);
        let third = times.len().div_ceil(3);
        let (early, late) = (&times[..third], &times[times.len() - third..]);
        let mean = |times: &[f64]| times.iter().sum::<f64>() / third as f64;
        let (begin, seconds) = (mean(early), mean(late) - mean(early));
        let [early, late] =
            [f64::NEG_INFINITY..=early[third - 1], late[0]..=f64::INFINITY].map(|times| Scope {
                times,
                least_wrong: ALWAYS.least_wrong.max(8.0 * shifted.residual()),
            });
        clocks.iter_mut().for_each(|clock| clock.origin = begin - clock.offset);
        for _ in 0..DRIFT_ROUNDS {
            let (first, _) = self.choices(&clocks, anchors, &early)?;
            let (last, _) = self.choices(&clocks, anchors, &late)?;
            for ((clock, first), last) in clocks.iter_mut().zip(first).zip(last) {
                let drift = clock.drift + (last.offset - first.offset) / seconds;
                if drift.abs() <= MOST_DRIFT {
                    (clock.offset, clock.drift) = (clock.offset + first.offset, drift);
                }
            }
        }
        self.shifted(&clocks, anchors)
    }

    /// Measures how far the orderings are still broken under these corrections. `graph` tells which
    /// were set aside as wrongly paired.
    fn assessed(&self, clocks: Vec<Correction>, graph: Option<&Graph>) -> Fit {
        let mut fit = Fit { clocks, broken: 0, wrong: 0, worst: 0.0 };
        let mut delays = vec![f64::INFINITY; fit.clocks.len()];
        for (position, (from, to, orderings)) in self.orderings.iter().enumerate() {
            let excess = |ordering| {
                let violation = violation(ordering, &fit.clocks[*from], &fit.clocks[*to]);
                if violation > 4.0 * margin(ordering) {
                    violation
                } else {
                    violation.min(0.0)
                }
            };
            let mut excesses: Vec<f64> = orderings.iter().map(excess).collect();
            // Several broken orderings in a row point to a clock that stepped, not to wrong pairs.
            let in_a_row =
                excesses.windows(KEPT).map(|row| row.iter().fold(f64::INFINITY, |a, &b| a.min(b)));
            let lasting = in_a_row.fold(0.0, f64::max);
            excesses.sort_by(|a, b| b.total_cmp(a));
            let set_aside = graph.map_or(0, |graph| graph.edges[position].wrong);
            let residual = excesses.get(set_aside).map_or(lasting, |kept| kept.max(lasting));
            fit.worst = fit.worst.max(excesses[0]);
            fit.broken += excesses.iter().filter(|&&excess| excess > 0.0).count();
            fit.wrong += excesses.iter().filter(|&&excess| excess > residual).count();
            for node in [*from, *to] {
                fit.clocks[node].residual = fit.clocks[node].residual.max(residual);
                delays[node] = delays[node].min(excesses[excesses.len() / 2].abs());
            }
        }
        // If a clock stays, or is bounded on one side only, the usual delay of its messages serves
        // as its uncertainty.
        for (clock, delay) in fit.clocks.iter_mut().zip(delays) {
            if clock.error.is_infinite() || !clock.moves() {
                clock.error = clock.error.min(delay);
            }
        }
        fit
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
