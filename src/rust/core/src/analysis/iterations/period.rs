//! Finds the loops in a sequence of calls.
//!
//! A loop's marker is a call that cuts the sequence into pieces of which most are alike. Rare steps,
//! such as a checkpoint, only make a few pieces differ.

use crate::base::statistics::best_segment;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub const FEWEST_ITERATIONS: usize = 3;
/// The pieces that are alike must hold this share of a loop's calls, and this share of its time.
const LEAST_REGULARITY: f64 = 0.25;
const LEAST_TIME: f64 = 0.2;
/// A marker with more pieces is preferred if it is at least so regular, relative to the best.
const GOOD_ENOUGH: f64 = 0.7;
/// Counts that are so close are taken for those of one loop.
const SAME_LOOP: f64 = 0.8;
/// How much a call in an unlike piece counts against one in the usual piece.
const UNLIKE_WEIGHT: f64 = 0.4;
/// So few rounds, of which one takes this share of the time, are no loop.
const FEW_ROUNDS: usize = 8;
const ONE_STEP: f64 = 0.9;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Where one call comes, and the hash of the piece from each such place to the next.
#[derive(Default)]
struct Marker {
    positions: Vec<usize>,
    pieces: Vec<u64>,
}

/// The segment in which a marker's pieces are mostly alike.
struct Loop<'a> {
    starts: &'a [usize],
    /// The start and length of the usual piece.
    usual: usize,
    length: usize,
    /// The share of the pieces, or of their calls if that is less, that are alike.
    regularity: f64,
}

impl Loop<'_> {
    /// Whether it is only a few calls around one long step.
    fn is_one_step(&self, times: &[f64], end: usize) -> bool {
        let whole = times[end] - times[self.starts[0]];
        let ends = self.starts[1..].iter().chain([&end]);
        self.starts.len() <= FEW_ROUNDS
            && self.starts.iter().zip(ends).any(|(&a, &b)| times[b] - times[a] > ONE_STEP * whole)
    }
}

impl Marker {
    fn length(&self, piece: usize) -> usize {
        self.positions[piece + 1] - self.positions[piece]
    }

    /// That of the piece which comes most often, and of the one which covers most calls.
    fn loops(&self, times: &[f64]) -> Vec<Loop<'_>> {
        let mut counts: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
        let mut first = 0;
        for alike in self.pieces.chunk_by(|a, b| a == b) {
            counts.entry(alike[0]).or_insert((first, 0)).1 += alike.len();
            first += alike.len();
        }
        let most = |weight: &dyn Fn(usize) -> usize| {
            counts
                .values()
                .max_by_key(|&&(first, count)| (count * weight(first), usize::MAX - first))
                .map(|usual| usual.0)
        };
        let mut usual: Vec<usize> =
            most(&|_| 1).into_iter().chain(most(&|piece| self.length(piece))).collect();
        usual.dedup();
        usual.into_iter().filter_map(|usual| self.loop_of(usual, times)).collect()
    }

    fn loop_of(&self, usual: usize, times: &[f64]) -> Option<Loop<'_>> {
        let (length, is_alike) =
            (self.length(usual), |piece: &usize| self.pieces[*piece] == self.pieces[usual]);
        let score = |piece| {
            if is_alike(&piece) {
                length as f64
            } else {
                -UNLIKE_WEIGHT * self.length(piece) as f64
            }
        };
        let (mut first, mut last) = best_segment((0..self.pieces.len()).map(score));
        // The first and the last iteration often have a step more.
        let fits = |piece: usize| {
            piece < self.pieces.len() && (length..=2 * length).contains(&self.length(piece))
        };
        (first, last) =
            (first - usize::from(fits(first.wrapping_sub(1))), last + usize::from(fits(last + 1)));
        let (alike, starts) = ((first..=last).filter(is_alike), &self.positions[first..last + 2]);
        let time: f64 = alike
            .clone()
            .map(|piece| times[self.positions[piece + 1]] - times[self.positions[piece]])
            .sum();
        let (count, end) = (alike.count(), starts[starts.len() - 1]);
        // A small extra step, such as one that the ranks do in turn, is no outer loop.
        let is_near =
            |piece: &usize| (length + 1..=length + length / 2).contains(&self.length(*piece));
        let covered = (count + (first..=last).filter(is_near).count()) * length;
        let regularity = (count as f64 / (starts.len() - 1) as f64)
            .min(covered as f64 / (end - starts[0]) as f64);
        let is_loop = count + 1 >= FEWEST_ITERATIONS
            && regularity >= LEAST_REGULARITY
            && time >= LEAST_TIME * (times[end] - times[starts[0]]);
        is_loop.then_some(Loop { starts, usual: self.positions[usual], length, regularity })
    }
}

/// Where each iteration of the main loop in `range` starts, and then where the last one ends.
/// `times` has the start of each call and the end of the last. A loop lasts at least `least_time`.
pub fn main_loop(
    symbols: &[u64],
    times: &[f64],
    range: Range<usize>,
    least_time: f64,
) -> Option<Vec<usize>> {
    (times[range.end] - times[range.start] >= least_time).then_some(())?;
    let end_of = |own: &Loop| range.end.min(own.starts[own.starts.len() - 1] + own.length);
    let time_of = |own: &Loop| times[end_of(own)] - times[own.starts[0]];
    let markers = markers(symbols, range.clone());
    let mut loops: Vec<Loop> = markers.iter().flat_map(|marker| marker.loops(times)).collect();
    let most =
        |loops: &[Loop], value: &dyn Fn(&Loop) -> f64| loops.iter().map(value).fold(0.0, f64::max);
    loops.retain(|own| !own.is_one_step(times, end_of(own)));
    // An inner loop is regular too, but only for a part of the time.
    let longest = most(&loops, &time_of);
    loops.retain(|own| time_of(own) >= least_time.max(longest / 2.0));
    let best = most(&loops, &|own| own.regularity);
    loops.retain(|own| own.regularity >= GOOD_ENOUGH * best);
    let count = most(&loops, &|own| own.starts.len() as f64);
    loops.retain(|own| own.starts.len() as f64 >= SAME_LOOP * count);
    // Of equals, the first whose last round is whole: the call that ends a loop may also precede it.
    let is_cut = |own: &Loop| {
        let last = own.starts[own.starts.len() - 1];
        symbols[last..end_of(own)] != symbols[own.usual..own.usual + own.length]
    };
    let best = most(&loops, &|own| own.regularity);
    let found = loops
        .iter()
        .filter(|own| own.regularity >= best - 1.5 / count)
        .min_by_key(|own| (is_cut(own), own.starts[0]))?;
    let lead = calls_before_marker(&symbols[..range.end], range.start, found);
    let end = range.end.min(found.starts[found.starts.len() - 1] + found.length - lead);
    Some(found.starts.iter().map(|start| start - lead).chain([end]).collect())
}

/// The calls that the last round lacks, if they come before the first: a round starts with those.
fn calls_before_marker(symbols: &[u64], from: usize, own: &Loop) -> usize {
    let usual = &symbols[own.usual..own.usual + own.length];
    let last = &symbols[own.starts[own.starts.len() - 1]..];
    let whole = usual.iter().zip(last).take_while(|(a, b)| a == b).count();
    if symbols[from..own.starts[0]].ends_with(&usual[whole..]) {
        own.length - whole
    } else {
        0
    }
}

fn markers(symbols: &[u64], range: Range<usize>) -> Vec<Marker> {
    let (mut markers, mut numbers) = (Vec::<(Marker, u64)>::new(), FxHashMap::default());
    // The hash of a piece is the difference of two running ones, moved to a common origin.
    let (mut running, mut powers) = (0u64, vec![1u64]);
    for position in range {
        let number = *numbers.entry(symbols[position]).or_insert(markers.len());
        if number == markers.len() {
            markers.push(Default::default());
        }
        let (marker, at_last) = &mut markers[number];
        if let Some(length) = marker.positions.last().map(|last| position - last) {
            while powers.len() <= length {
                powers.push(powers[powers.len() - 1].wrapping_mul(BASE));
            }
            marker.pieces.push(running.wrapping_sub(at_last.wrapping_mul(powers[length])));
        }
        marker.positions.push(position);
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
        let times: Vec<f64> = (0..=symbols.len()).map(|position| position as f64).collect();
        main_loop(&symbols, &times, 0..symbols.len(), 0.0).map(|cuts| cuts.len() - 1)
    }

    #[test]
    fn a_call_that_comes_twice_a_step_or_rarely_or_in_the_setup_is_no_marker() {
        assert_eq!(iterations(&"abcbd".repeat(30)), Some(30));
        assert_eq!(iterations(&format!("{}x", "abc".repeat(10)).repeat(4)), Some(40));
        assert_eq!(iterations(&format!("cxcyc{}", "abc".repeat(40))), Some(40));
        assert_eq!(iterations(&format!("{}{}x", "x".repeat(50), "abcd".repeat(40))), Some(40));
        assert_eq!(iterations(&"abcccccd".repeat(30)), Some(30));
        assert_eq!(iterations(&"abababapb".repeat(5)), Some(20));
        assert_eq!(iterations("abcdefgh"), None);
    }

    #[test]
    fn a_round_starts_with_the_calls_before_its_marker() {
        let symbols: Vec<u64> = "rrwss".repeat(3).bytes().map(u64::from).collect();
        let times: Vec<f64> = (0..16).map(f64::from).collect();
        assert_eq!(main_loop(&symbols, &times, 0..15, 0.0), Some(vec![0, 5, 10, 15]));
    }

    #[test]
    fn a_few_calls_around_one_long_step_are_no_loop() {
        assert_eq!(main_loop(&[7; 5], &[0.0, 1.0, 2.0, 3.0, 4.0, 500.0], 0..5, 0.0), None);
    }
}
