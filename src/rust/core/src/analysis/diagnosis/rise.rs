//! Whether the iterations of a loop come to compute longer on every rank.

use super::trend::Trend;
use crate::base::statistics::median;
use std::ops::Range;

/// The slow iterations must compute this much longer than the early ones.
const LEAST_GROWTH: f64 = 1.2;
/// And the difference must be so many times that between iterations that are close together. The
/// median of a few iterations is itself uncertain, and needs more.
const ABOVE_JITTER: f64 = 2.0;
/// Steps of up to so many kinds may alternate.
const LONGEST_PATTERN: usize = 8;

pub struct Rise {
    /// The first slow iteration.
    pub onset: usize,
    /// The iterations that give the earlier pace, and those that are compared with it.
    pub before: Range<usize>,
    pub during: Range<usize>,
    /// Seconds, summed over the ranks.
    pub growth: f64,
}

impl Rise {
    /// `useful` is by main thread and iteration.
    pub fn within(useful: &[Vec<f64>], all: Range<usize>) -> Option<Self> {
        // The least busy rank: work that only moves or piles up on some is an imbalance.
        let least_of = |k: usize| useful.iter().map(|own| own[k]).fold(f64::INFINITY, f64::min);
        let least: Vec<f64> = all.clone().map(least_of).collect();
        let early = 3.max(least.len() / 10);
        let baseline = median(&mut least[..early].to_vec());
        let lowest = baseline.min(median(&mut least[..3].to_vec()));
        // A rise among the early iterations spoils their baseline.
        let late = Self::above(baseline, useful, &least, all.start);
        late.filter(|rise| rise.onset > all.start + early).or_else(|| {
            // A loop often starts with a short round or two.
            let is_explained = |rise: &Self| rise.before.len() >= 3 || lowest == baseline;
            Self::above(lowest, useful, &least, all.start).filter(is_explained)
        })
    }

    /// `least` starts at iteration `start`.
    fn above(baseline: f64, useful: &[Vec<f64>], least: &[f64], start: usize) -> Option<Self> {
        let trend =
            Trend::of(&least.iter().map(|time| (time - baseline).max(0.0)).collect::<Vec<_>>())?;
        // What grows from the start is measured against its first three.
        let first = if trend.first == 0 { trend.last.min(3) } else { trend.first };
        let (before, during) = (start..start + first, start + first..start + trend.last + 1);
        let mean = |k: usize| useful.iter().map(|own| own[k]).sum::<f64>() / useful.len() as f64;
        let level = |part: &Range<usize>| median(&mut part.clone().map(mean).collect::<Vec<_>>());
        let (then, now) = (level(&before), level(&during));
        let is_lasting =
            trend.period.is_none() && !trend.is_sporadic && before.len() >= 2 && during.len() >= 3;
        let grows_everywhere =
            median(&mut least[trend.first..=trend.last].to_vec()) >= LEAST_GROWTH * baseline;
        let margin = ABOVE_JITTER * (1.0 + 3.0 / (before.len().min(during.len()) as f64).sqrt());
        let is_clear = is_lasting
            && grows_everywhere
            && now >= LEAST_GROWTH * then
            && now - then >= margin * jitter(&least[..=trend.last]);
        let growth = (now - then) * (during.len() * useful.len()) as f64;
        is_clear.then_some(Self { onset: start + trend.first, before, during, growth })
    }
}

/// By how much an iteration usually differs from the last one of its kind.
fn jitter(times: &[f64]) -> f64 {
    let at_lag = |lag: usize| {
        median(&mut times.iter().zip(&times[lag..]).map(|(a, b)| (a - b).abs()).collect::<Vec<_>>())
    };
    (1..=LONGEST_PATTERN.min(times.len() / 4).max(1)).map(at_lag).fold(f64::INFINITY, f64::min)
}
