//! Chooses one offset for each clock among those that the orderings allow.
//!
//! The orderings leave each offset an interval. A clock stays as it is if its interval includes 0
//! and no barrier contradicts that. Otherwise it gets the offset at which the ranks leave barriers
//! together, as far as the interval allows, or else the middle of the interval.
//!
//! If most clocks have to move, the ranks have no common time, and there is no reason to think that
//! the rest are right. Those then follow the barriers too.

use super::graph::{Direction, Graph};
use crate::base::table::NA;
use crate::base::{Control, Result};
use std::collections::VecDeque;

/// A smaller offset than this is only the rounding error of 0.
const NOTHING: f64 = 1e-11;

/// The difference between two ranks' offsets at which they leave barriers together.
#[derive(Debug, Clone, Copy)]
pub struct Hint {
    pub other: usize,
    pub difference: f64,
    pub error: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Choice {
    pub offset: f64,
    /// How far off the offset may be. It is infinite if the offset is bounded on one side only.
    pub error: f64,
}

/// Each connected group of nodes has one of the `anchors`, whose offset is 0. `hints` has a list
/// for each node.
pub fn choose(
    graph: &mut Graph,
    hints: &[Vec<Hint>],
    anchors: &[usize],
    is_untouched: impl Fn(usize) -> bool,
    control: &Control,
) -> Result<Vec<Choice>> {
    let mut anchored = vec![f64::NEG_INFINITY; graph.nodes()];
    anchors.iter().for_each(|&anchor| anchored[anchor] = 0.0);
    let (lowest, highest) = envelopes(graph, anchored.clone(), anchored, control)?;
    let hinted = follow(hints, anchors);
    let preferred = |node: usize, has_common_time: bool| {
        let (low, high, hint) = (lowest[node], highest[node], hinted[node]);
        let is_refuted = hint.offset.abs() > if has_common_time { 2.0 * hint.error } else { 0.0 };
        match () {
            // A clock that nothing contradicts is left alone.
            () if is_untouched(node) && low <= 0.0 && high >= 0.0 && !is_refuted => 0.0,
            () if !hint.offset.is_nan() => hint.offset.min(high).max(low),
            () if (high - low).is_finite() => (low + high) / 2.0,
            () => 0_f64.min(high).max(low),
        }
    };
    let nodes = graph.nodes();
    let mut solve = |has_common_time| {
        let preferences = (0..nodes).map(|node| preferred(node, has_common_time)).collect();
        nearest_solution(graph, preferences, control)
    };
    let mut offsets = solve(true)?;
    if 2 * offsets.iter().filter(|&&offset| offset != 0.0).count() > nodes {
        offsets = solve(false)?;
    }
    let choice = |node: usize| {
        let (offset, hint) = (offsets[node], hinted[node]);
        let farthest = (offset - lowest[node]).max(highest[node] - offset).max(0.0);
        Choice { offset, error: farthest.min((offset - hint.offset).abs() + hint.error) }
    };
    Ok((0..nodes).map(choice).collect())
}

/// Each preferred offset is allowed by itself, but perhaps not together with the others. So the
/// nearest solutions above and below are found. Their mean is a solution too.
fn nearest_solution(
    graph: &mut Graph,
    preferences: Vec<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    let negated = preferences.iter().map(|preferred| -preferred).collect();
    let (above, below) = envelopes(graph, preferences, negated, control)?;
    let means = above.iter().zip(below).map(|(above, below)| (above + below) / 2.0);
    Ok(means.map(|offset| if offset.abs() < NOTHING { 0.0 } else { offset }).collect())
}

/// The least solution that is at or above `floor`, and the greatest that is at or below the
/// negative of `negated_ceiling`.
fn envelopes(
    graph: &mut Graph,
    mut floor: Vec<f64>,
    mut negated_ceiling: Vec<f64>,
    control: &Control,
) -> Result<(Vec<f64>, Vec<f64>)> {
    graph.raise(&mut floor, Direction::Along, control)?;
    graph.raise(&mut negated_ceiling, Direction::Against, control)?;
    Ok((floor, negated_ceiling.into_iter().map(|value| -value).collect()))
}

/// The offsets that the hints suggest, added up from the anchors on. The offset is missing for a
/// node that no hint leads to.
fn follow(hints: &[Vec<Hint>], anchors: &[usize]) -> Vec<Choice> {
    let mut hinted = vec![Choice { offset: NA, error: NA }; hints.len()];
    anchors.iter().for_each(|&anchor| hinted[anchor] = Choice::default());
    let mut queue: VecDeque<usize> = anchors.iter().copied().collect();
    while let Some(node) = queue.pop_front() {
        let Choice { offset, error } = hinted[node];
        for hint in &hints[node] {
            if hinted[hint.other].offset.is_nan() {
                hinted[hint.other] =
                    Choice { offset: offset + hint.difference, error: error + hint.error };
                queue.push_back(hint.other);
            }
        }
    }
    hinted
}
