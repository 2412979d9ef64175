//! Finds the shortest pattern that repeats in a sequence of calls and takes much of its time.
//!
//! Every call is tried as a *marker*, which cuts the sequence into *pieces*. A good marker gives
//! pieces of which most are alike. Take this sequence, with a letter for each call:
//!
//! ```text
//! x abcb abcb abcbw abcb abcb y
//! ```
//!
//! The marker `a` gives the usual piece `abcb`, and once that piece with `w` added. The marker `b`
//! gives `bc` and `ba` in turn, so only half of its pieces are alike. The loop has five rounds.
//!
//! Whether these rounds are the program's time steps is decided in `nesting`. The method is our
//! own.

use crate::base::statistics::best_segment;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub const FEWEST_ITERATIONS: usize = 3;
/// The usual piece must make up this share of a loop's pieces and of its calls.
const LEAST_REGULARITY: f64 = 0.25;
/// The usual pieces must take this share of a loop's time.
const LEAST_TIME: f64 = 0.2;
/// A marker with more pieces is preferred if it is at least so regular, relative to the best.
const GOOD_ENOUGH: f64 = 0.65;
/// Markers whose counts are this close are taken to cut the same loop.
const SAME_LOOP: f64 = 0.8;
/// How much a call in an unlike piece counts against one in the usual piece.
const UNLIKE_WEIGHT: f64 = 0.4;
/// At most `FEW_ROUNDS` rounds are no loop if one of them takes `ONE_STEP` of their time.
const FEW_ROUNDS: usize = 8;
const ONE_STEP: f64 = 0.9;
/// The search for rounds of differing lengths reads all calls for each marker, so it tries few.
const MOST_LOOSE_MARKERS: usize = 16;
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// A loop, as positions in the sequence of calls.
#[derive(Debug, PartialEq, Eq)]
pub struct Period {
    /// Where each round starts, and then where the last one ends.
    pub cuts: Vec<usize>,
    /// The calls of one usual round.
    pub usual: Range<usize>,
}

/// Where one call comes, and the hash of the piece from each such position to the next.
#[derive(Default)]
struct Marker {
    positions: Vec<usize>,
    pieces: Vec<u64>,
}

/// The stretch in which a marker's pieces are mostly alike.
struct Candidate<'a> {
    starts: &'a [usize],
    usual: Range<usize>,
    /// The share of the pieces, or of their calls if that is less, that the usual piece explains.
    regularity: f64,
}

/// The calls that `piece` has beyond `usual`, if they are all in one place and nothing else
/// differs.
pub fn insertion(usual: &[u64], piece: &[u64]) -> Option<Range<usize>> {
    let added = piece.len().checked_sub(usual.len()).filter(|&added| added > 0)?;
    let same = usual.iter().zip(piece).take_while(|(a, b)| a == b).count();
    piece.ends_with(&usual[same..]).then_some(same..same + added)
}

impl Candidate<'_> {
    fn last_start(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// A piece that is only the start of the usual one is no round of its own.
    fn rounds(&self, symbols: &[u64]) -> f64 {
        let usual = &symbols[self.usual.clone()];
        let stubs =
            self.starts.windows(2).filter(|pair| is_stub(&symbols[pair[0]..pair[1]], usual));
        (self.starts.len() - stubs.count()) as f64
    }

    /// How many calls of the usual piece follow the last marker.
    fn matched_at_end(&self, symbols: &[u64]) -> usize {
        let last = &symbols[self.last_start()..];
        symbols[self.usual.clone()].iter().zip(last).take_while(|(a, b)| a == b).count()
    }

    /// Whether all calls that the last round lacks come before the first, and after `from`.
    fn is_whole(&self, symbols: &[u64], from: usize) -> bool {
        let lacking = self.usual.start + self.matched_at_end(symbols)..self.usual.end;
        symbols[from..self.starts[0]].ends_with(&symbols[lacking])
    }
}

/// A marker that comes twice in a row cuts off a stub, which belongs to the round before.
fn is_stub(piece: &[u64], usual: &[u64]) -> bool {
    2 * piece.len() <= usual.len() && usual.starts_with(piece)
}

/// Whether these rounds are only a few calls around one long step.
fn is_one_step(starts: &[usize], end: usize, times: &[f64]) -> bool {
    let whole = times[end] - times[starts[0]];
    let ends = starts[1..].iter().chain([&end]);
    starts.len() <= FEW_ROUNDS
        && starts.iter().zip(ends).any(|(&a, &b)| times[b] - times[a] > ONE_STEP * whole)
}

impl Marker {
    fn calls(&self, piece: usize) -> Range<usize> {
        self.positions[piece]..self.positions[piece + 1]
    }

    fn length(&self, piece: usize) -> usize {
        self.calls(piece).len()
    }

    /// The loop of the piece that comes most often, and that of the one which covers most calls.
    fn candidates(&self, symbols: &[u64], times: &[f64]) -> Vec<Candidate<'_>> {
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
                .map(|&(first, _)| first)
        };
        let mut usual: Vec<usize> =
            most(&|_| 1).into_iter().chain(most(&|piece| self.length(piece))).collect();
        usual.dedup();
        usual.into_iter().filter_map(|usual| self.candidate(usual, symbols, times)).collect()
    }

    fn candidate(&self, usual: usize, symbols: &[u64], times: &[f64]) -> Option<Candidate<'_>> {
        let length = self.length(usual);
        let is_alike = |piece: &usize| self.pieces[*piece] == self.pieces[usual];
        let score = |piece| match is_alike(&piece) {
            true => length as f64,
            false => -UNLIKE_WEIGHT * self.length(piece) as f64,
        };
        let (first, last) = best_segment((0..self.pieces.len()).map(score));
        // The loop goes on where its rounds only gain or lose some calls.
        let fits =
            |piece: &usize| (length.div_ceil(2) + 1..=2 * length).contains(&self.length(*piece));
        let goes_on = |piece: &usize| fits(piece) || is_alike(piece);
        let first = first - (0..first).rev().take_while(goes_on).count();
        let last = last + (last + 1..self.pieces.len()).take_while(goes_on).count();

        let (alike, starts) = ((first..=last).filter(is_alike), &self.positions[first..last + 2]);
        let time: f64 = alike
            .clone()
            .map(|piece| times[self.positions[piece + 1]] - times[self.positions[piece]])
            .sum();
        let (count, end) = (alike.count(), starts[starts.len() - 1]);
        if count + 1 < FEWEST_ITERATIONS || time < LEAST_TIME * (times[end] - times[starts[0]]) {
            return None;
        }
        let mut known = FxHashMap::default();
        let extended = (first..=last).filter(|&piece| {
            let extends = || insertion(&symbols[self.calls(usual)], &symbols[self.calls(piece)]);
            !is_alike(&piece)
                && *known.entry(self.pieces[piece]).or_insert_with(|| extends().is_some())
        });
        let rounds = count + extended.count();
        let regularity = (rounds as f64 / (starts.len() - 1) as f64)
            .min((rounds * length) as f64 / (end - starts[0]) as f64);
        (regularity >= LEAST_REGULARITY).then(|| Candidate {
            starts,
            usual: self.calls(usual),
            regularity,
        })
    }
}

/// The loop among the calls in `range`, if one lasts at least `least_time`. `times` has the start
/// of each call and the end of the last.
pub fn find(
    symbols: &[u64],
    times: &[f64],
    range: Range<usize>,
    least_time: f64,
) -> Option<Period> {
    let whole = times[range.end] - times[range.start];
    (whole >= least_time).then_some(())?;
    let time_of = |own: &Period| times[own.cuts[own.cuts.len() - 1]] - times[own.cuts[0]];
    let markers = markers(symbols, range.clone());
    let exact = with_equal_rounds(&markers, (symbols, times), range.clone(), least_time);
    let covered = exact.as_ref().map_or(0.0, time_of);
    if covered >= whole / 2.0 {
        return exact;
    }
    let loose = with_the_same_calls(&markers, (symbols, times), range);
    loose.filter(|loose| time_of(loose) >= least_time.max(2.0 * covered)).or(exact)
}

fn with_equal_rounds(
    markers: &[Marker],
    (symbols, times): (&[u64], &[f64]),
    range: Range<usize>,
    least_time: f64,
) -> Option<Period> {
    let end_of = |own: &Candidate| range.end.min(own.last_start() + own.usual.len());
    let time_of = |own: &Candidate| times[end_of(own)] - times[own.starts[0]];
    let most = |all: &[Candidate], value: &dyn Fn(&Candidate) -> f64| {
        all.iter().map(value).fold(0.0, f64::max)
    };
    let mut all: Vec<Candidate> =
        markers.iter().flat_map(|marker| marker.candidates(symbols, times)).collect();
    all.retain(|own| !is_one_step(own.starts, end_of(own), times));
    // An inner loop is regular too, but only for a part of the time.
    let longest = most(&all, &time_of);
    all.retain(|own| time_of(own) >= least_time.max(longest / 2.0));
    let best = most(&all, &|own| own.regularity);
    all.retain(|own| own.regularity >= GOOD_ENOUGH * best);
    let count = most(&all, &|own| own.rounds(symbols));
    all.retain(|own| own.rounds(symbols) >= SAME_LOOP * count);
    // The call that ends a loop may also precede it, so a marker whose last round is whole wins a
    // tie.
    let is_cut =
        |own: &Candidate| symbols[own.last_start()..end_of(own)] != symbols[own.usual.clone()];
    let is_broken = |own: &Candidate| !own.is_whole(&symbols[..range.end], range.start);
    let best = most(&all, &|own| own.regularity);
    let found = all
        .iter()
        .filter(|own| own.regularity >= best - 1.5 / count)
        .min_by_key(|own| (is_broken(own), is_cut(own), own.starts[0]))?;
    Some(rounds_of(found, &symbols[..range.end], range.start))
}

/// Turns a marker's pieces into rounds, which need not start with the marker.
fn rounds_of(found: &Candidate, symbols: &[u64], from: usize) -> Period {
    let (usual, last) = (&symbols[found.usual.clone()], &symbols[found.last_start()..]);
    let matched = found.matched_at_end(symbols);
    // If the calls that the last round lacks come before the first, a round starts with them.
    let has_lead = found.is_whole(symbols, from);
    let lead = if has_lead { usual.len() - matched } else { 0 };
    let mut cuts: Vec<usize> = found.starts.iter().map(|start| start - lead).collect();

    let calls: FxHashSet<&u64> = usual.iter().collect();
    let last =
        &last[..last.iter().take(usual.len()).take_while(|call| calls.contains(call)).count()];
    if has_lead {
        cuts.push(found.last_start() + matched);
    } else if 2 * last.len() > usual.len()
        && 2 * last.iter().collect::<FxHashSet<_>>().len() > calls.len()
    {
        cuts.push(found.last_start() + last.len());
    } else {
        // The marker came once more, but no round followed.
        cuts[found.starts.len() - 1] += matched;
    }

    let is_stub = |pair: &[usize]| is_stub(&symbols[pair[0]..pair[1]], usual);
    if lead == 0 && 2 * cuts.windows(2).filter(|pair| is_stub(pair)).count() <= cuts.len() {
        let starts = cuts[1..].windows(2).filter(|pair| !is_stub(pair)).map(|pair| pair[0]);
        cuts = [cuts[0]].into_iter().chain(starts).chain([cuts[cuts.len() - 1]]).collect();
    }
    let is_usual = |pair: &&[usize]| pair[0] + lead == found.usual.start;
    let start = cuts.windows(2).find(is_usual).map_or(found.usual.start, |pair| pair[0]);
    Period { cuts, usual: start..start + usual.len() }
}

/// A step with several solvers is never the same twice, but it makes the same set of calls.
fn with_the_same_calls(
    markers: &[Marker],
    (symbols, times): (&[u64], &[f64]),
    range: Range<usize>,
) -> Option<Period> {
    let mut tried: Vec<&Marker> =
        markers.iter().filter(|marker| marker.positions.len() >= FEWEST_ITERATIONS).collect();
    tried.sort_by_key(|marker| marker.positions.len());
    tried.dedup_by_key(|marker| marker.positions.len());
    let mut seen = FxHashSet::default();
    let scored = tried.into_iter().take(MOST_LOOSE_MARKERS).filter_map(|marker| {
        // For each set of calls: its first piece, and how many pieces have it and for how long.
        let mut sets: FxHashMap<u64, (usize, usize, f64)> = FxHashMap::default();
        for piece in 0..marker.pieces.len() {
            let calls = marker.calls(piece);
            seen.clear();
            let distinct = symbols[calls.clone()].iter().filter(|&&symbol| seen.insert(symbol));
            let set = distinct.fold(0u64, |sum, symbol| sum.wrapping_add(scrambled(*symbol)));
            let (_, count, time) = sets.entry(set).or_insert((piece, 0, 0.0));
            (*count, *time) = (*count + 1, *time + times[calls.end] - times[calls.start]);
        }
        let (usual, count, time) =
            sets.into_values().max_by_key(|&(first, count, _)| (count, first))?;
        let ends = (marker.positions[0], marker.positions[marker.pieces.len()]);
        let is_loop = count >= FEWEST_ITERATIONS
            && 2 * count > marker.pieces.len()
            && 2.0 * time > times[ends.1] - times[ends.0];
        is_loop.then_some((marker, usual, time))
    });
    let (marker, usual, _) = scored.max_by(|(.., a), (.., b)| a.total_cmp(b))?;
    let calls: FxHashSet<&u64> = symbols[marker.calls(usual)].iter().collect();
    let last = marker.positions[marker.pieces.len()];
    let end =
        last + symbols[last..range.end].iter().take_while(|call| calls.contains(call)).count();
    (!is_one_step(&marker.positions, end, times)).then_some(())?;
    let cuts = marker.positions.iter().copied().chain([end]).collect();
    Some(Period { cuts, usual: marker.calls(usual) })
}

fn scrambled(symbol: u64) -> u64 {
    let mixed = (symbol ^ (symbol >> 32)).wrapping_add(1).wrapping_mul(BASE);
    (mixed ^ (mixed >> 29)).wrapping_mul(BASE)
}

/// A number that differs between different sequences of calls.
pub fn signature(symbols: &[u64]) -> u64 {
    symbols.iter().fold(0, |sum, symbol| sum.wrapping_mul(BASE).wrapping_add(scrambled(*symbol)))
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

    fn cuts(text: &str) -> Option<Vec<usize>> {
        let symbols: Vec<u64> = text.bytes().map(u64::from).collect();
        let times: Vec<f64> = (0..=symbols.len()).map(|position| position as f64).collect();
        find(&symbols, &times, 0..symbols.len(), 0.0).map(|period| period.cuts)
    }

    fn rounds(text: &str) -> Option<usize> {
        cuts(text).map(|cuts| cuts.len() - 1)
    }

    #[test]
    fn a_call_that_comes_twice_a_round_or_rarely_or_in_the_setup_is_no_marker() {
        assert_eq!(rounds("xabcbabcbabcbwabcbabcby"), Some(5));
        assert_eq!(rounds(&"abcbd".repeat(30)), Some(30));
        assert_eq!(rounds(&format!("{}x", "abc".repeat(10)).repeat(4)), Some(40));
        assert_eq!(rounds(&format!("cxcyc{}", "abc".repeat(40))), Some(40));
        assert_eq!(rounds(&format!("{}{}x", "x".repeat(50), "abcd".repeat(40))), Some(40));
        assert_eq!(rounds(&"abcccccd".repeat(30)), Some(30));
        assert_eq!(rounds(&"abababapb".repeat(5)), Some(20));
        assert_eq!(rounds("abcdefgh"), None);
    }

    #[test]
    fn a_round_starts_with_the_calls_before_its_marker() {
        assert_eq!(cuts(&"rrwss".repeat(3)), Some(vec![0, 5, 10, 15]));
    }

    #[test]
    fn a_loop_goes_on_when_its_rounds_gain_a_call() {
        assert_eq!(rounds(&format!("{}{}", "abc".repeat(40), "abxc".repeat(6))), Some(46));
    }

    #[test]
    fn steps_whose_solvers_differ_in_length_are_rounds_all_the_same() {
        let step = |k: usize| {
            let solvers = ["ab", "cd", "ef", "gh", "ij", "kl"].iter().zip(k..);
            let solves = solvers.map(|(round, seed)| round.repeat(3 + seed * seed % 23));
            format!("t{}", solves.collect::<String>())
        };
        assert_eq!(rounds(&(0..11).map(step).collect::<String>()), Some(11));
    }

    #[test]
    fn a_few_calls_around_one_long_step_are_no_loop() {
        assert_eq!(find(&[7; 5], &[0.0, 1.0, 2.0, 3.0, 4.0, 500.0], 0..5, 0.0), None);
    }
}
