//! When, in a series of iterations, an excess is there.

use crate::base::statistics::{best_segment, median};

/// An iteration has the excess if it has this share of the typical one.
const ACTIVE_SHARE: f64 = 0.25;
/// A segment of iterations must hold this share of the excess to stand for it.
const HELD_SHARE: f64 = 0.7;
/// Iterations without the excess must last this share of those with it, to show that it is absent.
const LEAST_OUTSIDE: f64 = 0.01;
/// With less of the excess in its iterations, a trend is only mostly true.
const NEARLY_ALL: f64 = 0.85;
/// So many iterations in a row without the excess, and this share of the trend's, are a break.
const SHORTEST_BREAK: (usize, f64) = (5, 0.125);

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Trend {
    /// Positions in the series.
    pub first: usize,
    pub last: usize,
    /// If it comes at regular intervals, their length.
    pub period: Option<usize>,
    /// Whether it is there only now and then.
    pub is_sporadic: bool,
    /// Whether it stops for a good while, and comes back.
    pub has_break: bool,
    /// Whether a notable part of it lies in other iterations.
    pub is_partial: bool,
}

impl Trend {
    pub fn of(excess: &[f64]) -> Option<Self> {
        let total: f64 = excess.iter().sum();
        let least = ACTIVE_SHARE * typical(excess, total)?;
        let active: Vec<usize> = (0..excess.len()).filter(|&k| excess[k] >= least).collect();
        let (first, last) =
            best_segment(excess.iter().map(|&value| if value >= least { 1.0 } else { -1.0 }));
        if excess[first..=last].iter().sum::<f64>() >= HELD_SHARE * total {
            return Some(Self {
                first: foot_of_rise(&excess[..first], least),
                last,
                ..Self::default()
            });
        }
        let mut steps: Vec<f64> =
            active.windows(2).map(|pair| (pair[1] - pair[0]) as f64).collect();
        let step = median(&mut steps) as usize;
        let is_repeated = |&&k: &&usize| {
            [k + step, k.wrapping_sub(step)].iter().any(|other| active.binary_search(other).is_ok())
        };
        let regular: Vec<usize> = active.iter().filter(is_repeated).copied().collect();
        let is_periodic = step > 1
            && regular.len() >= 3
            && regular.iter().map(|&k| excess[k]).sum::<f64>() >= HELD_SHARE * total;
        let shown = if is_periodic { &regular } else { &active };
        let is_sporadic = !is_periodic && 2 * active.len() < excess.len();
        Some(Self {
            first: shown[0],
            last: shown[shown.len() - 1],
            period: is_periodic.then_some(step),
            is_sporadic,
            ..Self::default()
        })
    }

    /// An excess has no onset if the other iterations are merely shorter, and have their part of it.
    pub fn or_throughout(self, excess: &[f64], lengths: &[f64]) -> Self {
        let mut sums = [(0.0, 0.0); 2];
        for (k, (excess, length)) in excess.iter().zip(lengths).enumerate() {
            let sum = &mut sums[usize::from(self.holds(k))];
            *sum = (sum.0 + excess, sum.1 + length);
        }
        let [outside, inside] = sums;
        let is_alike = outside.0 * inside.1 >= inside.0 * outside.1 / 2.0;
        if self.is_sporadic || !is_alike && outside.1 >= LEAST_OUTSIDE * inside.1 {
            return self;
        }
        Self { first: 0, last: excess.len() - 1, ..Self::default() }
    }

    fn holds(&self, k: usize) -> bool {
        (self.first..=self.last).contains(&k) && (k - self.first) % self.period.unwrap_or(1) == 0
    }

    /// Notes where the series differs from the trend. With negative values, its noise cancels out.
    pub fn qualified(self, excess: &[f64]) -> Self {
        let held: f64 = (0..excess.len()).filter(|&k| self.holds(k)).map(|k| excess[k]).sum();
        let within = &excess[self.first..=self.last];
        let low = ACTIVE_SHARE * held / within.len() as f64;
        let runs: Vec<&[f64]> = within.chunk_by(|a, b| (*a < low) == (*b < low)).collect();
        let shortest = SHORTEST_BREAK.0.max((SHORTEST_BREAK.1 * within.len() as f64) as usize);
        // The foot of a rise is low too, so only what has a like run before it counts.
        let is_break = |pair: &[&[f64]]| {
            pair[1][0] < low && pair[1].len() >= shortest && pair[0].len() >= SHORTEST_BREAK.0
        };
        Self {
            has_break: self.period.is_none() && runs.windows(2).any(is_break),
            is_partial: held < NEARLY_ALL * excess.iter().sum::<f64>(),
            ..self
        }
    }

    pub fn is_throughout(&self, count: usize) -> bool {
        self.period.is_none() && !self.is_sporadic && 10 * (self.last + 1 - self.first) >= 9 * count
    }
}

/// An excess that grows has begun before it is large: where the series leaves its early noise.
/// `before` ends where the series reaches `least`.
fn foot_of_rise(before: &[f64], least: f64) -> usize {
    const FEWEST: usize = 8;
    // What jumps up from far below has no foot.
    if before.len() < FEWEST || median(&mut before[before.len() - 3..].to_vec()) < least / 2.0 {
        return before.len();
    }
    // Iterations of an earlier phase, which lack the place, say nothing of its noise.
    let absent = before.iter().take_while(|&&value| value == 0.0).count();
    if absent >= FEWEST && before.len() - absent >= FEWEST {
        return absent + foot_of_rise(&before[absent..], least);
    }
    // One that has grown from the start is lowest there.
    let level =
        median(&mut before[..before.len() / 2].to_vec()).min(median(&mut before[..3].to_vec()));
    let mut steps: Vec<f64> = before.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let slope = median(&mut steps);
    let noise = median(&mut steps.iter().map(|step| (step - slope).abs()).collect::<Vec<_>>());
    let foot =
        before.iter().rposition(|&value| value <= level + 2.0 * noise).map_or(0, |low| low + 1);
    // One or two that are higher are chance.
    if before.len() - foot <= 2 {
        before.len()
    } else if 3 * foot <= before.len() {
        // So short a start lies on the slope too.
        0
    } else {
        foot
    }
}

/// The value at and above which half of the total lies, so that many small ones do not lower it.
fn typical(excess: &[f64], total: f64) -> Option<f64> {
    let mut sorted = excess.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let mut sum = 0.0;
    sorted.into_iter().filter(|&value| value > 0.0).find(|value| {
        sum += value;
        sum >= total / 2.0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trend(is_high: impl Fn(usize) -> bool) -> (usize, usize, Option<usize>) {
        let excess: Vec<f64> =
            (0..100).map(|k| if is_high(k) { 50.0 } else { 0.1 * (k % 3) as f64 }).collect();
        Trend::of(&excess).map(|trend| (trend.first, trend.last, trend.period)).unwrap()
    }

    #[test]
    fn a_stray_iteration_moves_neither_an_onset_nor_a_period() {
        assert_eq!(trend(|k| k >= 60 || k == 7), (60, 99, None));
        assert_eq!(trend(|k| (30..50).contains(&k)), (30, 49, None));
        assert_eq!(trend(|k| k % 10 == 9 || k == 3), (9, 99, Some(10)));
        assert_eq!(Trend::of(&[0.0; 5]), None);
    }

    #[test]
    fn a_growing_excess_starts_at_its_foot() {
        let excess: Vec<f64> = (0..100).map(|k| f64::from(k - 39).max(0.0)).collect();
        assert_eq!(Trend::of(&excess).map(|trend| trend.first), Some(40));
        let noisy: Vec<f64> = (0..80).map(|k| f64::from(k + k * k % 3)).collect();
        assert_eq!(Trend::of(&noisy).map(|trend| trend.first), Some(0));
    }
}
