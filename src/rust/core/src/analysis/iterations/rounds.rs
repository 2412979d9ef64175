//! One rank's loops, with what `nesting` needs to know of each round.

use super::period::{self, insertion, signature, Period};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A barrier within so many rounds of a loop's start ends its warm-up.
const WARM_UP_ROUNDS: usize = 4;

/// What a call, or a function with all that it calls, does with other ranks and with files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effects {
    /// It sends, contributes to a root, or uses a file.
    pub gives: bool,
    /// It receives from another rank.
    pub takes: bool,
    pub is_collective: bool,
    pub is_barrier: bool,
}

impl Effects {
    pub fn and(self, other: Self) -> Self {
        Self {
            gives: self.gives || other.gives,
            takes: self.takes || other.takes,
            is_collective: self.is_collective || other.is_collective,
            is_barrier: false,
        }
    }
}

/// The calls that one caller makes, in order.
#[derive(Default)]
pub struct Sequence {
    /// Equal for calls that are alike.
    pub symbols: Vec<u64>,
    /// When each call starts, and then when the last ends. An MPI call starts with the computing
    /// that leads up to it.
    pub times: Vec<f64>,
    /// The seconds of computing before each of `times`.
    pub computed: Vec<f64>,
    pub ends: Vec<f64>,
    pub effects: Vec<Effects>,
    /// Whether functions are among the calls, so that the sequence shows the program's structure.
    pub has_functions: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Round {
    pub start: f64,
    pub computing: f64,
    /// The calls that it has beyond a usual round.
    pub extra: Option<Extra>,
    pub has_collective: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extra {
    pub signature: u64,
    pub calls: u32,
    /// Whether they only pass data out, as a checkpoint does.
    pub is_output: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Loop {
    pub rounds: Vec<Round>,
    pub end: f64,
    /// Whether extra calls open their round. Otherwise they close it, or lie within it.
    pub extra_leads: bool,
    pub has_functions: bool,
}

impl Loop {
    pub fn start(&self) -> f64 {
        self.rounds[0].start
    }

    pub fn time(&self) -> f64 {
        self.end - self.start()
    }

    /// The start and end of a round.
    pub fn bounds(&self, round: usize) -> (f64, f64) {
        (self.rounds[round].start, self.rounds.get(round + 1).map_or(self.end, |next| next.start))
    }
}

impl Sequence {
    /// The loops that last at least `least_time`, in no order.
    pub fn loops(&self, least_time: f64) -> Vec<Loop> {
        let (mut loops, mut parts) = (Vec::new(), Vec::from_iter(Some(0..self.symbols.len())));
        // The starts of the loops whose last round is cut short, so that their first lacks its head.
        let mut headless = Vec::new();
        while let Some(part) = parts.pop() {
            let found = period::find(&self.symbols, &self.times, part.clone(), least_time);
            let Some(mut period) = found else { continue };
            self.complete_last_round(&mut period, &part);
            if let [first, .., start, end] = period.cuts[..] {
                let is_cut_short = end - start < period.usual.len();
                if is_cut_short && headless.contains(&end) {
                    // Both loops have a piece of the same step, and the later one counts it.
                    period.cuts.remove(period.cuts.len() - 2);
                }
                headless.extend(is_cut_short.then_some(first));
            }
            let extra_leads = self.take_in_extra_calls(&mut period, &part);
            parts
                .extend([part.start..period.cuts[0], period.cuts[period.cuts.len() - 1]..part.end]);
            self.drop_warm_up(&mut period);
            loops.push(self.loop_of(&period, extra_leads));
        }
        loops
    }

    /// Nothing marks the end of the last round. If it can be like the one before, it is.
    fn complete_last_round(&self, period: &mut Period, part: &Range<usize>) {
        let [.., before, start, end] = &mut period.cuts[..] else { return };
        let previous = &self.symbols[*before..*start];
        if self.symbols[*start..part.end].starts_with(previous) {
            *end = (*end).max(*start + previous.len());
        }
    }

    /// The calls of a round beyond the usual ones.
    fn extra_calls(&self, period: &Period, round: &[usize]) -> Option<Range<usize>> {
        let added =
            insertion(&self.symbols[period.usual.clone()], &self.symbols[round[0]..round[1]])?;
        Some(round[0] + added.start..round[0] + added.end)
    }

    /// Calls that come between some rounds may also come before the first or after the last. They
    /// then belong to the loop. Says whether they come before.
    fn take_in_extra_calls(&self, period: &mut Period, part: &Range<usize>) -> bool {
        let closing =
            |round: &[usize]| self.extra_calls(period, round).filter(|calls| calls.end == round[1]);
        let mut counts: FxHashMap<&[u64], (usize, usize)> = FxHashMap::default();
        for calls in period.cuts.windows(2).filter_map(closing) {
            counts.entry(&self.symbols[calls.clone()]).or_insert((0, calls.start)).0 += 1;
        }
        let Some((extra, _)) = counts.into_iter().max_by_key(|&(_, count)| count) else {
            return false;
        };
        let last = period.cuts.len() - 1;
        let (before, after) = (part.start..period.cuts[0], period.cuts[last]..part.end);
        if closing(&period.cuts[last - 1..]).is_some() {
            return false;
        }
        if self.symbols[after].starts_with(extra) {
            period.cuts[last] += extra.len();
            return false;
        }
        if !self.symbols[before].ends_with(extra) {
            return false;
        }
        let moved =
            period.cuts.windows(2).map(|round| closing(round).map_or(round[1], |own| own.start));
        period.cuts = [period.cuts[0] - extra.len()].into_iter().chain(moved).collect();
        true
    }

    /// Programs often run the loop's calls once to set up, and then start their timer at a barrier.
    fn drop_warm_up(&self, period: &mut Period) {
        let mut calls = period.cuts[0]..period.cuts[period.cuts.len() - 1];
        let Some(barrier) = calls.rfind(|&call| self.effects[call].is_barrier) else { return };
        let rounds = period.cuts.partition_point(|&cut| cut <= barrier);
        if rounds <= WARM_UP_ROUNDS && WARM_UP_ROUNDS * rounds < period.cuts.len() {
            period.cuts.drain(..rounds);
        }
    }

    fn loop_of(&self, period: &Period, extra_leads: bool) -> Loop {
        let effects = |calls: Range<usize>| {
            self.effects[calls].iter().copied().fold(Effects::default(), Effects::and)
        };
        let extra = |calls: Range<usize>| {
            let Effects { gives, takes, .. } = effects(calls.clone());
            Extra {
                signature: signature(&self.symbols[calls.clone()]),
                calls: calls.len() as u32,
                is_output: gives && !takes,
            }
        };
        let mut latest = f64::NEG_INFINITY;
        let round = |cuts: &[usize]| {
            latest = latest.max(self.times[cuts[0]]);
            Round {
                start: latest,
                computing: self.computed[cuts[1]] - self.computed[cuts[0]],
                extra: self.extra_calls(period, cuts).map(extra),
                has_collective: effects(cuts[0]..cuts[1]).is_collective,
            }
        };
        let rounds = period.cuts.windows(2).map(round).collect();
        let end = latest.max(self.ends[period.cuts[period.cuts.len() - 1] - 1]);
        Loop { rounds, end, extra_leads, has_functions: self.has_functions }
    }
}
