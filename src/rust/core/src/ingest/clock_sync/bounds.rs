//! Chooses one offset for each clock among those that the orderings allow.

use super::graph::{Direction, Graph};
use crate::base::table::NA;
use crate::base::{Control, Result};
use std::collections::VecDeque;

/// What rounding leaves of an offset of 0.
const NOTHING: f64 = 1e-11;

/// The difference of two offsets at which their ranks leave barriers together.
#[derive(Debug, Clone, Copy)]
pub struct Hint {
    pub other: usize,
    pub difference: f64,
    pub error: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Choice {
    pub offset: f64,
    /// How far off it may be. Infinite if it is bounded on one side only.
    pub error: f64,
}

/// The offsets are 0 for the `anchors`, of which each group of nodes has one. `hints` are by node.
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
    let wish = |node: usize| {
        let (low, high, hint) = (lowest[node], highest[node], hinted[node]);
        let is_refuted = hint.offset.abs() > 2.0 * hint.error;
        match () {
            // A clock that nothing speaks against is left alone.
            () if is_untouched(node) && low <= 0.0 && high >= 0.0 && !is_refuted => 0.0,
            () if !hint.offset.is_nan() => hint.offset.min(high).max(low),
            () if (high - low).is_finite() => (low + high) / 2.0,
            () => 0_f64.min(high).max(low),
        }
    };
    // Each wish is allowed, but not always together. The mean of two solutions is one too.
    let wishes: Vec<f64> = (0..graph.nodes()).map(wish).collect();
    let turned = wishes.iter().map(|wish| -wish).collect();
    let (above, below) = envelopes(graph, wishes, turned, control)?;
    let choice = |node: usize| {
        let (offset, hint) = ((above[node] + below[node]) / 2.0, hinted[node]);
        let offset = if offset.abs() < NOTHING { 0.0 } else { offset };
        let reach = (offset - lowest[node]).max(highest[node] - offset).max(0.0);
        Choice { offset, error: reach.min((offset - hint.offset).abs() + hint.error) }
    };
    Ok((0..graph.nodes()).map(choice).collect())
}

/// The least solution above `floor`, and the greatest below the negative of `turned_ceiling`.
fn envelopes(
    graph: &mut Graph,
    mut floor: Vec<f64>,
    mut turned_ceiling: Vec<f64>,
    control: &Control,
) -> Result<(Vec<f64>, Vec<f64>)> {
    graph.raise(&mut floor, Direction::Along, control)?;
    graph.raise(&mut turned_ceiling, Direction::Against, control)?;
    Ok((floor, turned_ceiling.into_iter().map(|value| -value).collect()))
}

/// Adds up the hints from the anchors on. Missing for a node that they do not reach.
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
