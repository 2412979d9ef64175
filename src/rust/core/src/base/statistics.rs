//! Small tools for summing and ordering.

use crate::base::id::Id;
use crate::base::table::{NA, NA_INT};
use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

/// The sum of those that are known; missing if neither is.
#[inline]
pub fn add_known(sum: f64, value: f64) -> f64 {
    match (sum.is_nan(), value.is_nan()) {
        (true, _) => value,
        (_, true) => sum,
        _ => sum + value,
    }
}

/// Adds in several lanes, since one long chain of additions would wait for each of them.
#[inline]
pub fn sum_of(values: &[f64]) -> f64 {
    let (mut lanes, rows) = ([0.0; 8], values.chunks_exact(8));
    let rest: f64 = rows.remainder().iter().sum();
    rows.for_each(|row| lanes.iter_mut().zip(row).for_each(|(lane, value)| *lane += value));
    lanes.iter().sum::<f64>() + rest
}

/// Like `partition_point`, in a time that depends on the answer and not on the number of values.
#[inline]
pub fn leading_count<T>(values: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut end = 4;
    while values.get(end).is_some_and(&is_before) {
        end *= 4;
    }
    values[..end.min(values.len())].partition_point(is_before)
}

/// How a time is spread over the ranks.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    pub max_rank: i32,
}

impl Spread {
    /// `times` are by rank, ascending. Of all `ranks`, those that are not listed count as 0.
    pub fn of(times: impl Iterator<Item = (i32, f64)>, ranks: f64) -> Self {
        let unknown = Self { sum: NA, min: NA, max: NA, max_rank: NA_INT };
        let (mut spread, mut listed, mut is_known) = (unknown, 0.0, true);
        for (rank, time) in times {
            is_known &= rank != NA_INT && !time.is_nan();
            listed += 1.0;
            spread.sum = add_known(spread.sum, time);
            spread.min = spread.min.min(time);
            if spread.max.is_nan() || time > spread.max {
                (spread.max, spread.max_rank) = (time, rank);
            }
        }
        if listed < ranks {
            spread.min = 0.0;
        }
        if is_known {
            spread
        } else {
            Self { sum: spread.sum, ..unknown }
        }
    }
}

/// Sums by key, for keys that are small numbers. Emptying it takes only as long as filling it did.
pub struct Tally<K = u32> {
    sums: Vec<f64>,
    is_touched: Vec<bool>,
    touched: Vec<K>,
}

impl<K: Id> Tally<K> {
    pub fn new(keys: usize) -> Self {
        Self { sums: vec![0.0; keys], is_touched: vec![false; keys], touched: Vec::new() }
    }

    #[inline(always)]
    pub fn add(&mut self, key: K, value: f64) {
        if !std::mem::replace(&mut self.is_touched[key.index()], true) {
            self.touched.push(key);
        }
        self.sums[key.index()] += value;
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, f64)> + '_ {
        self.touched.iter().map(|&key| (key, self.sums[key.index()]))
    }

    /// Visits the sums in the order of their first terms, and forgets them.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(K, f64)) {
        for key in self.touched.drain(..) {
            self.is_touched[key.index()] = false;
            visit(key, std::mem::take(&mut self.sums[key.index()]));
        }
    }
}

/// Orders `items` by a key below `keys`, in linear time. Equal ones keep their order.
pub fn ordered_by<T: Copy, K: Id>(items: &[T], keys: usize, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut next = vec![0u32; keys + 1];
    items.iter().for_each(|item| next[key(item).index() + 1] += 1);
    next.iter_mut().fold(0, |before, count| {
        *count += before;
        *count
    });
    let mut order = vec![0u32; items.len()];
    for (position, item) in (0..).zip(items) {
        let slot = &mut next[key(item).index()];
        order[*slot as usize] = position;
        *slot += 1;
    }
    order.into_iter().map(|position| items[position as usize]).collect()
}

/// NaN for no values.
pub fn mean(values: impl IntoIterator<Item = impl Borrow<f64>>) -> f64 {
    let add = |(sum, count), own: f64| (sum + own, count + 1.0);
    let (sum, count) = values.into_iter().map(|own| *own.borrow()).fold((0.0, 0.0), add);
    sum / count
}

/// 0 for no values, which are reordered.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let is_even = values.len() % 2 == 0;
    let (lower, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_even {
        (lower.iter().copied().fold(f64::MIN, f64::max) + middle) / 2.0
    } else {
        middle
    }
}

/// The lower of the two middle values, so that half of them may be too high. 0 for no values.
pub fn lower_median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    lower_median_of(&mut values)
}

/// The same for values that may be reordered.
#[inline]
pub fn lower_median_of(values: &mut [f64]) -> f64 {
    match values.len() {
        0 => 0.0,
        2 => values[0].min(values[1]),
        count => *values.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1,
    }
}

/// The standard deviation that normal noise has if these are its distances from its middle. Up to
/// half of them may be outliers.
pub fn robust_spread(deviations: impl IntoIterator<Item = f64>) -> f64 {
    const NORMAL_SCALE: f64 = 1.4826;
    NORMAL_SCALE * lower_median(deviations.into_iter().map(f64::abs))
}

/// The first position of the largest value.
pub fn position_of_most(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    values.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).map(|(position, _)| position)
}

/// Merges runs of positions by their times, earliest first, and keeps the order within each run.
/// Visits the run and the position.
pub fn merge_by_time(
    runs: &[std::ops::Range<usize>],
    time: impl Fn(usize) -> f64,
    mut visit: impl FnMut(usize, usize),
) {
    // This maps the order of reals to that of integers.
    let key = |position: usize| {
        let bits = time(position).to_bits() as i64;
        bits ^ ((bits >> 63) as u64 >> 1) as i64
    };
    let first = |(run, positions): (usize, &std::ops::Range<usize>)| {
        (!positions.is_empty()).then(|| Reverse((key(positions.start), run, positions.start)))
    };
    let mut heads: BinaryHeap<_> = runs.iter().enumerate().filter_map(first).collect();
    while let Some(mut head) = heads.peek_mut() {
        let Reverse((_, run, position)) = *head;
        visit(run, position);
        if position + 1 < runs[run].end {
            *head = Reverse((key(position + 1), run, position + 1));
        } else {
            PeekMut::pop(head);
        }
    }
}

/// The first and last position of the run of scores with the largest sum.
pub fn best_segment(scores: impl Iterator<Item = f64>) -> (usize, usize) {
    let (mut best, mut first, mut sum) = ((0.0, (0, 0)), 0, 0.0);
    for (position, score) in scores.enumerate() {
        if sum <= 0.0 {
            (first, sum) = (position, 0.0);
        }
        sum += score;
        if sum > best.0 {
            best = (sum, (first, position));
        }
    }
    best.1
}
