//! How an excess lies over the iterations: constant, from an onset, growing or periodic.
//!
//! A series that does not recur with a period is compared with a step and a ramp (`shapes`).

use super::shapes::{Ramp, Step};
use super::thresholds::{FEWEST_ITERATIONS, MOST, NEARLY_ALL, NOTABLE, STALL};
use crate::base::statistics::{lower_median, mean};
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

fn sum_of_squares(series: &[f64]) -> f64 {
    let level = mean(series);
    series.iter().map(|value| (value - level).powi(2)).sum()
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
        let typical = typical(series, total);
        let least = typical / 2.0;
        let active: Vec<usize> = (0..count).filter(|&at| series[at] >= least).collect();
        let whole = Self::throughout(Pattern::Constant, count);
        if let Some(periodic) = periodic(series, &active, total) {
            return Some(periodic);
        }
        let (step @ Step { first, last }, least_in_step) = Step::fit(series, typical);
        let rises = |ramp: &Ramp| {
            ramp.explained > sum_of_squares(series) / 2.0
                && ramp.level < ramp.at(count - 1) / 2.0
                && ramp.fits_better(step, series, 0.0)
        };
        if let Some(ramp) = Ramp::fit(series).filter(rises) {
            let first = ramp.first(series);
            let pattern =
                if ramp.jumps_at(series, first) { Pattern::Onset } else { Pattern::Growing };
            return Some(Self { pattern: Some(pattern), first, ..whole });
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
        let within = series[first..=last].iter().filter(|&&own| own >= least_in_step).count();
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
    fn an_onset_stays_at_its_jump_when_the_machine_changes_its_pace_later() {
        for change in [35, 50, 70, 90] {
            for (early, late) in [(20.0, 45.0), (45.0, 20.0)] {
                let level = |k| if k < change { early } else { late };
                let found = course(|k| f64::from(k >= 30) * level(k) + 40.0 * f64::from(k == 95));
                assert_eq!(found, (Some(Pattern::Onset), 30, 99, None), "{early} up to {change}");
            }
        }
    }

    #[test]
    fn an_excess_that_jumps_and_then_grows_starts_at_its_jump() {
        let found = course(|k| f64::from(k >= 30) * (k as f64 - 20.0));
        assert_eq!(found, (Some(Pattern::Growing), 30, 99, None));
    }

    #[test]
    fn an_excess_that_doubles_each_time_grows() {
        for count in 8..20 {
            let series = Vec::from_iter((0..count).map(|k| 2_f64.powi(k)));
            assert_eq!(
                Course::of_series(&series).unwrap().pattern,
                Some(Pattern::Growing),
                "{count}"
            );
        }
    }

    #[test]
    fn a_growing_excess_starts_at_its_foot() {
        assert_eq!(course(|k| k.saturating_sub(39) as f64), (Some(Pattern::Growing), 40, 99, None));
        assert_eq!(course(|k| k as f64), (Some(Pattern::Growing), 0, 99, None));
    }
}
