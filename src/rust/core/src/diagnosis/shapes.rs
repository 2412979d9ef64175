//! The shapes that a series of excess times is compared with: a step and a ramp.
//!
//! For example, `0 0 0 4 4 4` is a step at the fourth value, and `0 0 1 2 3 4` a ramp from the third.
//!
//! A long time varies by more seconds than a short one. Plain least squares would therefore fit the
//! high end of a series, and take `0 0 0 4 4 7 8` for a ramp that starts among the zeros. Shapes are
//! compared on the square roots of the values, where the noise is more even.

use super::thresholds::{FEWEST_ITERATIONS, NEARLY_ALL, NOTABLE};
use crate::base::statistics::{best_segment, mean};

fn root(excess: f64) -> f64 {
    excess.max(0.0).sqrt()
}

/// The stretch in which those that are high outnumber the others by most.
fn high_stretch(is_high: impl Iterator<Item = bool>) -> (usize, usize) {
    best_segment(is_high.map(|is_high| if is_high { 1.0 } else { -1.0 }))
}

/// A stretch that has a level of its own.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub first: usize,
    pub last: usize,
}

impl Step {
    /// `typical` is a value that is surely high. This also gives the least value that counts as high.
    pub fn fit(excess: &[f64], typical: f64) -> (Self, f64) {
        let between = |low: f64, high: f64| {
            let least = ((low + high) / 2.0).powi(2);
            let (first, last) = high_stretch(excess.iter().map(|&own| own >= least));
            (Self { first, last }, least)
        };
        let (guess, _) = between(0.0, root(typical));
        let (low, high) = guess.root_levels(excess);
        between(low, high)
    }

    /// The mean of the roots outside the stretch, which is 0 without any, and inside it.
    fn root_levels(&self, excess: &[f64]) -> (f64, f64) {
        let outside = excess[..self.first].iter().chain(&excess[self.last + 1..]);
        let inside = excess[self.first..=self.last].iter();
        (mean(outside.copied().map(root)).max(0.0), mean(inside.copied().map(root)))
    }

    /// The sum of the squared distances between its roots and those of the series.
    pub fn misfit(&self, excess: &[f64]) -> f64 {
        let (low, high) = self.root_levels(excess);
        misfit(excess, |at| if (self.first..=self.last).contains(&at) { high } else { low })
    }
}

fn misfit(excess: &[f64], fitted_root: impl Fn(usize) -> f64) -> f64 {
    excess.iter().enumerate().map(|(at, &own)| (root(own) - fitted_root(at)).powi(2)).sum()
}

/// A line that is flat up to `knee`, and rises from there.
#[derive(Debug, Clone, Copy)]
pub struct Ramp {
    knee: usize,
    pub level: f64,
    slope: f64,
    /// The part of the series' sum of squares that it explains.
    pub explained: f64,
}

impl Ramp {
    pub fn at(&self, position: usize) -> f64 {
        self.level + self.slope * position.saturating_sub(self.knee) as f64
    }

    /// The best one by least squares that rises over a few positions at least.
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

    /// Whether it is closer than `step` to what the series has above `base`.
    pub fn fits_better(&self, step: Step, series: &[f64], base: f64) -> bool {
        let excess: Vec<f64> = series.iter().map(|own| own - base).collect();
        misfit(&excess, |at| root(self.at(at) - base)) < step.misfit(&excess)
    }

    /// The first position at which the series has risen. That is after the knee if the series jumps
    /// and then grows. A start in the first few positions may as well lie before them.
    pub fn first(&self, series: &[f64]) -> usize {
        let has_risen = |at: usize| series[at] >= (self.level + self.at(at)) / 2.0;
        let (delay, _) = high_stretch((self.knee + 1..series.len()).map(has_risen));
        if ((self.knee + delay) as f64) < (1.0 - NEARLY_ALL) * series.len() as f64 {
            0
        } else {
            self.knee + delay + 1
        }
    }

    /// Whether the series makes a notable part of its whole rise at once, at position `first`.
    pub fn jumps_at(&self, series: &[f64], first: usize) -> bool {
        let Some(before) = series[..first].last().map(|own| own.max(self.level)) else {
            return false;
        };
        let after = series[first..].iter().take(2).copied().fold(f64::INFINITY, f64::min);
        after - before - self.slope >= NOTABLE * (self.at(series.len() - 1) - self.level)
    }
}
