//! Finds the loops in a sequence of calls.
//!
//! A loop's marker is a call that cuts the sequence into pieces of which most are alike. Rare steps,
//! such as a checkpoint, only make a few pieces differ.

use rustc_hash::FxHashMap;
use std::ops::Range;

pub const FEWEST_ITERATIONS: usize = 3;
/// The share of the pieces that must be alike at least.
const LEAST_REGULARITY: f64 = 0.4;
/// A marker with more pieces is preferred if it is at least so regular, relative to the best.
const GOOD_ENOUGH: f64 = 0.78;
/// Counts that are so close are taken for those of one loop.
const SAME_LOOP: f64 = 0.8;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
struct Marker {
    positions: Vec<u32>,
    /// How many pieces are like the most common one, and its length.
    alike: u32,
    length: u32,
}

impl Marker {
    fn regularity(&self) -> f64 {
        f64::from(self.alike) / (self.positions.len() - 1) as f64
    }
}

/// Where each iteration of the main loop in `range` starts, and then where the last one ends.
/// `is_long` says whether a part of the sequence lasts long enough to matter.
pub fn main_loop(
    symbols: &[u64],
    range: Range<usize>,
    is_long: &dyn Fn(Range<usize>) -> bool,
) -> Option<Vec<usize>> {
    let end_of = |marker: &Marker| {
        range.end.min((marker.positions[marker.positions.len() - 1] + marker.length) as usize)
    };
    let mut markers = markers(symbols, range.clone());
    markers.retain(|marker| {
        marker.positions.len() >= FEWEST_ITERATIONS
            && marker.alike >= 2
            && marker.regularity() >= LEAST_REGULARITY
            && is_long(marker.positions[0] as usize..end_of(marker))
    });
    let best = markers.iter().map(Marker::regularity).fold(0.0, f64::max);
    markers.retain(|marker| marker.regularity() >= GOOD_ENOUGH * best);
    let most = markers.iter().map(|marker| marker.positions.len()).max()?;
    markers.retain(|marker| marker.positions.len() as f64 >= SAME_LOOP * most as f64);
    // Of equals, the first in the loop's body. A piece more or less is no difference.
    let best = markers.iter().map(Marker::regularity).fold(0.0, f64::max);
    let is_best = |marker: &&Marker| marker.regularity() >= best - 1.5 / most as f64;
    let fewest = markers.iter().filter(is_best).map(|marker| marker.positions.len()).min()?;
    let marker = markers.iter().filter(is_best).find(|marker| marker.positions.len() == fewest)?;
    Some(
        marker
            .positions
            .iter()
            .map(|&position| position as usize)
            .chain([end_of(marker)])
            .collect(),
    )
}

/// In the order of their first appearance.
fn markers(symbols: &[u64], range: Range<usize>) -> Vec<Marker> {
    let mut markers: Vec<(Marker, u64)> = Vec::new();
    let (mut numbers, mut pieces) =
        (FxHashMap::default(), FxHashMap::<(usize, u64), u32>::default());
    // The hash of a piece is the difference of two running ones, moved to a common origin.
    let (mut running, mut powers) = (0u64, vec![1u64]);
    for position in range {
        let number = *numbers.entry(symbols[position]).or_insert(markers.len());
        if number == markers.len() {
            markers.push(Default::default());
        }
        let (marker, at_last) = &mut markers[number];
        if let Some(&last) = marker.positions.last() {
            let length = position - last as usize;
            while powers.len() <= length {
                powers.push(powers[powers.len() - 1].wrapping_mul(BASE));
            }
            let alike = pieces
                .entry((number, running.wrapping_sub(at_last.wrapping_mul(powers[length]))))
                .or_default();
            *alike += 1;
            if *alike > marker.alike {
                (marker.alike, marker.length) = (*alike, length as u32);
            }
        }
        marker.positions.push(position as u32);
        *at_last = running;
        running = running.wrapping_mul(BASE).wrapping_add(number as u64 + 1);
    }
    markers.into_iter().map(|(marker, _)| marker).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn iterations(text: &str) -> Option<usize> {
        let symbols: Vec<u64> = text.bytes().map(u64::from).collect();
        main_loop(&symbols, 0..symbols.len(), &|_| true).map(|cuts| cuts.len() - 1)
    }

    #[test]
    fn a_call_that_comes_twice_a_step_or_rarely_or_in_the_setup_is_no_marker() {
        assert_eq!(iterations(&"abcbd".repeat(30)), Some(30));
        assert_eq!(iterations(&format!("{}x", "abc".repeat(10)).repeat(4)), Some(40));
        assert_eq!(iterations(&format!("cxcyc{}", "abc".repeat(40))), Some(40));
        assert_eq!(iterations("abcdefgh"), None);
    }
}
