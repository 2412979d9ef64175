//! How an excess lies over the iterations: constant, from an onset, growing or periodic.
//!
//! Three shapes are fitted to the series by least squares: a level, a step and a ramp. For example,
//! `0 0 0 4 4 4` is a step at the fourth value, and `0 0 1 2 3 4` a ramp from the third.

use super::thresholds::{FEWEST_ITERATIONS, MOST, NEARLY_ALL, NOTABLE, STALL};
use crate::base::statistics::{best_segment, lower_median};
use crate::model::column::labelled;

labelled! {
    pub enum Pattern {
        Constant = "constant",
        Onset = "onset",
        Growing = "growing",
        Periodic = "periodic",
        Moving = "moving",
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Course {
    /// This is `None` if the excess comes now and then, or only at the start.
    pub pattern: Option<Pattern>,
    /// The first and last position that have the excess.
    pub first: usize,
    pub last: usize,
    pub period: Option<usize>,
    /// Whether many positions between these lack it.
    pub has_breaks: bool,
    /// Whether a notable part of it lies elsewhere.
    pub is_partial: bool,
}

/// A line that is flat up to `knee`, and rises from there.
#[derive(Debug, Clone, Copy)]
pub struct Ramp {
    pub knee: usize,
    pub level: f64,
    pub slope: f64,
    /// The part of the series' sum of squares that it explains.
    pub explained: f64,
}

impl Ramp {
    pub fn at(&self, position: usize) -> f64 {
        self.level + self.slope * position.saturating_sub(self.knee) as f64
    }

    /// The best one that rises over a few positions at least.
    pub fn fit(series: &[f64]) -> Option<Self> {
        let (count, total) = (series.len() as f64, series.iter().sum::<f64>());
        let (mut tail, mut weighted, mut best) = (0.0, 0.0, None::<Self>);
        for knee in (0..series.len().saturating_sub(1)).rev() {
            tail += series[knee + 1];
            weighted += tail;
            let rising = (series.len() - 1 - knee) as f64;
            let sum = rising * (rising + 1.0) / 2.0;
            let spread = sum * (2.0 * rising + 1.0) / 3.0 - sum * sum / count;
            let slope = (weighted - sum * total / count) / spread;
            let explained = slope * slope * spread;
            if rising > FEWEST_ITERATIONS
                && slope > 0.0
                && best.is_none_or(|best| explained > best.explained)
            {
                best = Some(Self { knee, level: (total - slope * sum) / count, slope, explained });
            }
        }
        best
    }

    /// The first position that has risen. A knee so early may as well lie before the start.
    pub fn first(&self, count: usize) -> usize {
        if (self.knee as f64) < (1.0 - NEARLY_ALL) * count as f64 {
            0
        } else {
            self.knee + 1
        }
    }
}

/// The part of a series' sum of squares that is explained if `first..=last` has a level of its own.
pub fn explained_by_step(series: &[f64], first: usize, last: usize) -> f64 {
    let (inside, count) = ((last + 1 - first) as f64, series.len() as f64);
    let surplus =
        series[first..=last].iter().sum::<f64>() - series.iter().sum::<f64>() * inside / count;
    if inside < count {
        surplus * surplus * count / (inside * (count - inside))
    } else {
        0.0
    }
}

pub fn sum_of_squares(series: &[f64]) -> f64 {
    let mean = series.iter().sum::<f64>() / series.len() as f64;
    series.iter().map(|value| (value - mean).powi(2)).sum()
}

impl Course {
    pub fn throughout(pattern: Pattern, count: usize) -> Self {
        let (pattern, last) = (Some(pattern), count.saturating_sub(1));
        Self { pattern, first: 0, last, period: None, has_breaks: false, is_partial: false }
    }

    /// The course of a series that is periodic, or else `None`.
    pub fn if_periodic(excess: &[f64]) -> Option<Self> {
        Self::of_series(excess).filter(|own| own.pattern == Some(Pattern::Periodic))
    }

    /// `work` is what all ranks usually compute in each iteration. An excess that merely follows it
    /// is constant.
    pub fn of(excess: &[f64], work: &[f64]) -> Option<Self> {
        let course = Self::of_series(excess)?;
        let is_steady =
            || Self::of_series(work).is_none_or(|own| own.pattern == Some(Pattern::Constant));
        if course.pattern == Some(Pattern::Constant)
            || is_steady()
            || work.iter().any(|&time| time <= 0.0)
        {
            return Some(course);
        }
        let shares: Vec<f64> =
            excess.iter().zip(work).map(|(excess, work)| excess / work).collect();
        let relative = Self::of_series(&shares);
        relative.filter(|own| own.pattern == Some(Pattern::Constant)).or(Some(course))
    }

    fn of_series(series: &[f64]) -> Option<Self> {
        let (count, total) = (series.len(), series.iter().sum::<f64>());
        (count as f64 >= FEWEST_ITERATIONS && total > 0.0).then_some(())?;
        let least = typical(series, total) / 2.0;
        let active: Vec<usize> = (0..count).filter(|&at| series[at] >= least).collect();
        let whole = Self::throughout(Pattern::Constant, count);
        if let Some(periodic) = periodic(series, &active, total) {
            return Some(periodic);
        }
        let (first, last) =
            best_segment(series.iter().map(|&own| if own >= least { 1.0 } else { -1.0 }));
        let (squares, by_step) = (sum_of_squares(series), explained_by_step(series, first, last));
        let rises = |ramp: &Ramp| {
            ramp.explained > by_step.max(squares / 2.0) && ramp.level < ramp.at(count - 1) / 2.0
        };
        if let Some(ramp) = Ramp::fit(series).filter(rises) {
            return Some(Self {
                pattern: Some(Pattern::Growing),
                first: ramp.first(count),
                ..whole
            });
        }
        let (held, inside) = (series[first..=last].iter().sum::<f64>(), last + 1 - first);
        if held < total / 2.0 {
            let (first, last) = (*active.first()?, *active.last()?);
            // An excess that is always there is constant, even if chance makes it large at times.
            let present = series.iter().filter(|&&own| own > least / STALL).count() as f64;
            let is_rare = 2 * active.len() < count && present < NEARLY_ALL * count as f64;
            let now_and_then = Self { pattern: None, first, last, has_breaks: true, ..whole };
            return Some(if is_rare { now_and_then } else { whole });
        }
        let outside = (count - inside) as f64;
        let is_lacking = outside >= FEWEST_ITERATIONS - 1.0
            && (total - held) / outside < NOTABLE * held / inside as f64;
        if !is_lacking || outside < (1.0 - NEARLY_ALL) * count as f64 / FEWEST_ITERATIONS {
            return Some(whole);
        }
        let within = active.iter().filter(|at| (first..=last).contains(at)).count();
        Some(Self {
            pattern: (first > 0).then_some(Pattern::Onset),
            first,
            last,
            period: None,
            has_breaks: (within as f64) < MOST * inside as f64,
            is_partial: held < (MOST + NEARLY_ALL) / 2.0 * total,
        })
    }
}

/// The value at and above which half of the total lies, so that many small ones do not lower it. It
/// is no single outlier, unless that holds most of the total.
fn typical(series: &[f64], total: f64) -> f64 {
    let (mut low, mut high, mut values) = (0, series.len(), series.to_vec());
    let mut above = 0.0;
    // This is a quickselect by weight, over the values in descending order.
    while high - low > 1 {
        let middle = (low + high) / 2;
        values[low..high].select_nth_unstable_by(middle - low, |a, b| b.total_cmp(a));
        let upper: f64 = values[low..middle].iter().sum();
        if above + upper >= total / 2.0 {
            high = middle;
        } else {
            (low, above) = (middle, above + upper);
        }
    }
    values[low]
}

fn periodic(series: &[f64], active: &[usize], total: f64) -> Option<Course> {
    let period = lower_median(active.windows(2).map(|pair| (pair[1] - pair[0]) as f64)) as usize;
    (period > 1).then_some(())?;
    let recurs = |&&at: &&usize| {
        [at + period, at.wrapping_sub(period)]
            .iter()
            .any(|other| active.binary_search(other).is_ok())
    };
    let regular: Vec<usize> = active.iter().filter(recurs).copied().collect();
    let (&first, &last) = regular.first().zip(regular.last())?;
    let in_phase = regular.iter().filter(|&&at| (at - first) % period == 0);
    let held: f64 = in_phase.map(|&at| series[at]).sum();
    let is_enough = regular.len() as f64 >= FEWEST_ITERATIONS || series.len() < 4 * period;
    (is_enough && held >= MOST * total).then_some(Course {
        pattern: Some(Pattern::Periodic),
        first,
        last,
        period: Some(period),
        has_breaks: false,
        is_partial: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn course(excess: impl Fn(usize) -> f64) -> (Option<Pattern>, usize, usize, Option<usize>) {
        let series: Vec<f64> = (0..100).map(|k| excess(k) + 0.1 * (k * k % 3) as f64).collect();
        Course::of_series(&series)
            .map(|own| (own.pattern, own.first, own.last, own.period))
            .unwrap()
    }

    #[test]
    fn a_stray_iteration_moves_neither_an_onset_nor_a_period() {
        let high = |holds: bool| 50.0 * f64::from(holds);
        assert_eq!(course(|k| high(k >= 60 || k == 7)), (Some(Pattern::Onset), 60, 99, None));
        assert_eq!(course(|k| high((30..50).contains(&k))), (Some(Pattern::Onset), 30, 49, None));
        assert_eq!(
            course(|k| high(k % 10 == 9 || k == 3)),
            (Some(Pattern::Periodic), 9, 99, Some(10))
        );
        assert_eq!(course(|k| high(k != 40)), (Some(Pattern::Constant), 0, 99, None));
        assert_eq!(Course::of_series(&[0.0; 5]), None);
    }

    #[test]
    fn a_growing_excess_starts_at_its_foot() {
        assert_eq!(course(|k| k.saturating_sub(39) as f64), (Some(Pattern::Growing), 40, 99, None));
        assert_eq!(course(|k| k as f64), (Some(Pattern::Growing), 0, 99, None));
    }
}
