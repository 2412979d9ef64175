//! Intervals in order of their start, and which of them reach into a segment of time.

use std::borrow::Cow;
use std::ops::Range;

const BLOCK: usize = 256;

pub struct Intervals<'a, T> {
    pub start: Cow<'a, [f64]>,
    pub end: Cow<'a, [f64]>,
    pub items: Vec<T>,
    latest_end_of_block: Vec<f64>,
}

/// The positions of the intervals that reach into a segment.
pub struct Part {
    begun_earlier: Vec<usize>,
    begun_within: Range<usize>,
}

impl Part {
    pub fn count(&self) -> usize {
        self.begun_earlier.len() + self.begun_within.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.begun_earlier.iter().copied().chain(self.begun_within.clone())
    }

    /// The position among all intervals of the part's `nth`.
    #[inline]
    pub fn position(&self, nth: usize) -> usize {
        let within = || self.begun_within.start + (nth - self.begun_earlier.len());
        self.begun_earlier.get(nth).copied().unwrap_or_else(within)
    }

    /// The part's values from a column of all intervals.
    pub fn of<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        let within = &values[self.begun_within.clone()];
        if self.begun_earlier.is_empty() {
            return within.into();
        }
        self.begun_earlier.iter().map(|&i| values[i]).chain(within.iter().copied()).collect()
    }
}

impl<'a, T> Intervals<'a, T> {
    /// The starts are in order, and no time is missing.
    pub fn new(start: Cow<'a, [f64]>, end: Cow<'a, [f64]>, items: Vec<T>) -> Self {
        let latest = |ends: &[f64]| ends.iter().fold(f64::MIN, |a, &b| if b > a { b } else { a });
        Self { latest_end_of_block: end.chunks(BLOCK).map(latest).collect(), start, end, items }
    }

    pub fn extent(&self) -> Option<(f64, f64)> {
        self.start.first().copied().zip(self.latest_end_of_block.iter().copied().reduce(f64::max))
    }

    /// Those that start before `to`, and start at `from` or end after it.
    pub fn within(&self, from: f64, to: f64) -> Part {
        let [first, last] = [from, to].map(|time| self.start.partition_point(|&s| s < time));
        let blocks = self.latest_end_of_block[..first.div_ceil(BLOCK)].iter().enumerate();
        let begun_earlier = blocks
            .filter(|(_, &latest)| latest > from)
            .flat_map(|(block, _)| block * BLOCK..first.min((block + 1) * BLOCK))
            .filter(|&position| self.end[position] > from)
            .collect();
        Part { begun_earlier, begun_within: first..last.max(first) }
    }
}

/// Takes starts, ends and items in any order, and leaves out those that lack a time.
impl<T: Copy> FromIterator<(f64, f64, T)> for Intervals<'_, T> {
    fn from_iter<I: IntoIterator<Item = (f64, f64, T)>>(all: I) -> Self {
        let timed = all.into_iter().filter(|(start, end, _)| (end - start).is_finite());
        let (mut start, mut end, mut items): (Vec<f64>, Vec<f64>, Vec<T>) = timed.collect();
        if !start.is_sorted() {
            let mut order: Vec<usize> = (0..start.len()).collect();
            order.sort_by(|&a, &b| start[a].total_cmp(&start[b]));
            (start, end, items) = order.into_iter().map(|i| (start[i], end[i], items[i])).collect();
        }
        Self::new(start.into(), end.into(), items)
    }
}
