//! The iterations of a program's main loops.
//!
//! An iteration is one round of the *outermost* pattern that repeats, so it is a time step and not
//! the round of a solver. `sequences` lists each rank's calls, `period` finds what repeats in them,
//! and `nesting` joins inner rounds into steps. `marked` lets the user name the step instead.
//!
//! Iterations are counted on each rank, since ranks in a chain are in different ones at once. The
//! ranks then vote. A rank whose count differs from the winning one is a *follower*, and takes the
//! times of a rank that has that count.

mod marked;
mod nesting;
mod period;
mod rounds;
mod sequences;

use super::index::call_tree::CallTree;
use super::index::segments::Segments;
use super::index::trace::Trace;
use crate::base::{Control, Result};
use rounds::Loop;
use std::collections::BTreeMap;
use std::ops::Range;

/// A rank's loops may leave out this share of its steps, where its pattern of calls changes.
const MISSED_MEETINGS: f64 = 0.1;

/// The start and end of one iteration on one rank.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub start: f64,
    pub end: f64,
}

#[derive(Default)]
pub struct Iterations {
    /// The iterations of each loop, numbered over all loops.
    pub loops: Vec<Range<usize>>,
    /// The iterations of each main thread, in the order of `Trace::mains`.
    pub bounds: Vec<Vec<Bounds>>,
    /// How many ranks took the times of another, although they may not be in step with it.
    pub followers: usize,
}

impl Iterations {
    pub fn of(
        trace: &Trace,
        tree: &CallTree,
        segments: &Segments,
        control: &Control,
    ) -> Result<Self> {
        let calls = sequences::Calls::of(trace, tree);
        let mut found = control
            .map(trace.mains.clone(), |main| Ok(calls.loops(main, &segments.timelines[main])))?;
        // In a farm each worker gets another number of tasks, but all share the batches.
        let batches = Some(Self::agreed(&found)).filter(Self::is_disputed).map(|_| {
            let joined = |own: &Loop| nesting::joined_at_extra_calls(own).unwrap_or(own.clone());
            let batches = found.iter().map(|loops| loops.iter().map(joined).collect());
            Self::agreed(&batches.collect::<Vec<_>>())
        });
        let mut alike: BTreeMap<(Vec<usize>, usize), Vec<&mut Loop>> = BTreeMap::new();
        for loops in &mut found {
            let counts = counts(loops);
            for (position, own) in loops.iter_mut().enumerate() {
                alike.entry((counts.clone(), position)).or_default().push(own);
            }
        }
        alike.values_mut().for_each(|ranks| nesting::join_into_steps(ranks));
        let steps = Self::agreed(&found);
        Ok(batches.filter(|batches| batches.followers < steps.followers).unwrap_or(steps))
    }

    /// `marker` names a routine, a call path, a call site or a caller that comes once an iteration.
    pub fn marked(trace: &Trace, tree: &CallTree, marker: &str) -> Result<Self> {
        Ok(Self::agreed(&marked::loops(trace, tree, marker)?))
    }

    /// A rank's vote weighs as much as the time that its loops cover. Ranks agree if they have as
    /// many rounds in all, since each may change its pattern of calls at another step.
    fn agreed(found: &[Vec<Loop>]) -> Self {
        struct Votes {
            weight: f64,
            leader: usize,
        }
        let mut ballot: BTreeMap<usize, Votes> = BTreeMap::new();
        for (leader, loops) in found.iter().enumerate().filter(|(_, loops)| !loops.is_empty()) {
            let none = Votes { weight: 0.0, leader };
            let votes = ballot.entry(rounds(loops)).or_insert(none);
            votes.weight += loops.iter().map(Loop::time).sum::<f64>();
        }
        let winner = ballot.into_iter().max_by(|(_, a), (_, b)| a.weight.total_cmp(&b.weight));
        let Some((usual, votes)) = winner else { return Self::default() };
        let bounds = |loops: &Vec<Loop>| {
            let loops = if rounds(loops) == usual { loops } else { &found[votes.leader] };
            let all = loops.iter().flat_map(|own| (0..own.rounds.len()).map(|k| own.bounds(k)));
            all.map(|(start, end)| Bounds { start, end }).collect()
        };
        // A rank that joins the collective of each round is in step, however it counts.
        let met = meetings(&found[votes.leader]);
        let is_in_step = |loops: &[Loop]| {
            2 * met > usual && meetings(loops).abs_diff(met) as f64 <= MISSED_MEETINGS * met as f64
        };
        let differs = |loops: &&Vec<Loop>| rounds(loops) != usual && !is_in_step(loops);
        let mut next = 0;
        let loops = counts(&found[votes.leader]).into_iter().map(|count| {
            next += count;
            next - count..next
        });
        Self {
            loops: loops.collect(),
            bounds: found.iter().map(bounds).collect(),
            followers: found.iter().filter(differs).count(),
        }
    }

    pub fn len(&self) -> usize {
        self.loops.last().map_or(0, |last| last.end)
    }

    /// Whether half of the ranks or more count differently.
    pub fn is_disputed(&self) -> bool {
        self.followers > 0 && 2 * self.followers >= self.bounds.len()
    }

    /// Makes one iteration of each loop.
    pub fn loops_only(&self) -> Self {
        let whole = |own: &Vec<Bounds>| {
            let ends = self.loops.iter().map(|all| (own[all.start].start, own[all.end - 1].end));
            ends.map(|(start, end)| Bounds { start, end }).collect()
        };
        let loops = (0..self.loops.len()).map(|position| position..position + 1).collect();
        Self { loops, bounds: self.bounds.iter().map(whole).collect(), followers: 0 }
    }

    /// The start and end of an iteration, as means over the ranks.
    pub fn mean_bounds(&self, iteration: usize) -> Bounds {
        let mean = |edge: fn(&Bounds) -> f64| {
            let sum: f64 = self.bounds.iter().map(|own| edge(&own[iteration])).sum();
            sum / self.bounds.len() as f64
        };
        Bounds { start: mean(|bounds| bounds.start), end: mean(|bounds| bounds.end) }
    }
}

fn counts(loops: &[Loop]) -> Vec<usize> {
    loops.iter().map(|own| own.rounds.len()).collect()
}

fn rounds(loops: &[Loop]) -> usize {
    loops.iter().map(|own| own.rounds.len()).sum()
}

fn meetings(loops: &[Loop]) -> usize {
    loops.iter().flat_map(|own| &own.rounds).filter(|round| round.has_collective).count()
}
