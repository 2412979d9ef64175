//! Solves constraints of the form "this offset is at least that offset plus so much".
//!
//! Each clock is a node, and each constraint is an edge. Raising the offset at the end of every
//! edge that is not met, until all are, gives the least solution (the Bellman-Ford method). It
//! never ends if a cycle has a positive sum: "B is at least A + 3" and "A is at least B - 2" cannot
//! both hold. Such a cycle is relaxed. A few orderings that stand out are set aside as wrongly
//! paired messages, or else each edge gives up its share of the excess.

use crate::base::{Control, Result};
use std::collections::VecDeque;

/// A rise by less than this share of the value is a rounding error.
const NO_GAIN: f64 = 4.0 * f64::EPSILON;
const NO_EDGE: usize = usize::MAX;

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// By how much each ordering needs `to`'s offset to exceed `from`'s, largest first.
    pub needs: Vec<f64>,
    /// How many of the first `needs` were set aside as wrongly paired messages.
    pub wrong: usize,
    /// The seconds by which the other needs were lowered, since no offsets meet them all.
    relaxed_by: f64,
}

/// Setting aside an edge's first `wrong` orderings lowers its need by `gain` for each.
struct Cut {
    gain: f64,
    wrong: usize,
}

impl Edge {
    pub fn new(from: usize, to: usize, mut needs: Vec<f64>) -> Self {
        needs.sort_by(|a, b| b.total_cmp(a));
        Self { from, to, needs, wrong: 0, relaxed_by: 0.0 }
    }

    pub fn need(&self) -> f64 {
        self.needs.get(self.wrong).map_or(f64::NEG_INFINITY, |need| need - self.relaxed_by)
    }

    /// Finds how many orderings, up to `most`, are best set aside to lower this edge's need by
    /// `excess`.
    fn best_cut(&self, most: usize, excess: f64) -> Option<Cut> {
        let top = self.needs[self.wrong];
        let cuts = (self.wrong + 1..=most.min(self.needs.len())).filter_map(|wrong| {
            let gain = self.needs.get(wrong).map_or(excess, |next| (top - next).min(excess));
            // An ordering that is broken in the file itself is the likelier to be wrong.
            let weight = if top > 0.0 { 4.0 } else { 1.0 };
            (gain >= excess / 4.0)
                .then(|| Cut { gain: weight * gain / (wrong - self.wrong) as f64, wrong })
        });
        cuts.max_by(|a, b| a.gain.total_cmp(&b.gain))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Along,
    Against,
}

pub struct Graph {
    pub edges: Vec<Edge>,
    /// By node, the edges that leave it and those that reach it.
    adjacent: Vec<[Vec<usize>; 2]>,
    /// A smaller contradiction than this is never put down to wrongly paired messages.
    least_wrong: f64,
}

impl Graph {
    pub fn new(nodes: usize, edges: Vec<Edge>, least_wrong: f64) -> Self {
        let mut adjacent = vec![[Vec::new(), Vec::new()]; nodes];
        for (position, edge) in edges.iter().enumerate() {
            adjacent[edge.from][Direction::Along as usize].push(position);
            adjacent[edge.to][Direction::Against as usize].push(position);
        }
        Self { edges, adjacent, least_wrong }
    }

    pub fn nodes(&self) -> usize {
        self.adjacent.len()
    }

    /// The connected groups of nodes, each in ascending order.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut is_seen) = (Vec::new(), vec![false; self.nodes()]);
        for first in 0..self.nodes() {
            let (mut group, mut open) = (Vec::new(), vec![first]);
            while let Some(node) = open.pop() {
                if !std::mem::replace(&mut is_seen[node], true) {
                    group.push(node);
                    let edges = self.adjacent[node].iter().flatten().map(|&edge| &self.edges[edge]);
                    open.extend(edges.map(|edge| edge.from + edge.to - node));
                }
            }
            group.sort_unstable();
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }

    /// Raises `values` until every edge is met. Contradictory cycles are relaxed as they are found,
    /// so the graph has a solution after one call from finite values. With `Direction::Against`,
    /// the values are negated offsets, which gives the greatest solution.
    pub fn raise(&mut self, values: &mut [f64], way: Direction, control: &Control) -> Result<()> {
        let mut queue: VecDeque<usize> = (0..values.len()).collect();
        let mut is_queued = vec![true; values.len()];
        let (mut raised_by, mut raises) = (vec![NO_EDGE; values.len()], 0);
        while let Some(node) = queue.pop_front() {
            is_queued[node] = false;
            for &position in &self.adjacent[node][way as usize] {
                let edge = &self.edges[position];
                let (other, value) = (edge.from + edge.to - node, values[node] + edge.need());
                if value - NO_GAIN * value.abs() > values[other] {
                    (values[other], raised_by[other]) = (value, position);
                    raises += 1;
                    if !std::mem::replace(&mut is_queued[other], true) {
                        queue.push_back(other);
                    }
                }
            }
            if raises >= values.len() {
                control.check()?;
                for cycle in self.cycles(&raised_by) {
                    self.relax(&cycle);
                    for edge in cycle.iter().map(|&position| &self.edges[position]) {
                        (raised_by[edge.from], raised_by[edge.to]) = (NO_EDGE, NO_EDGE);
                    }
                }
                raises = 0;
            }
        }
        Ok(())
    }

    /// Finds the cycles among the edges that last raised each node.
    fn cycles(&self, raised_by: &[usize]) -> Vec<Vec<usize>> {
        let before = |node: usize| self.edges.get(raised_by[node]).map(|e| e.from + e.to - node);
        let (mut cycles, mut seen_from) = (Vec::new(), vec![usize::MAX; raised_by.len()]);
        for first in 0..raised_by.len() {
            let mut node = Some(first);
            while let Some(new) = node.filter(|&node| seen_from[node] == usize::MAX) {
                seen_from[new] = first;
                node = before(new);
            }
            if let Some(start) = node.filter(|&node| seen_from[node] == first) {
                let next = |&node: &usize| before(node).filter(|&next| next != start);
                cycles
                    .push(std::iter::successors(Some(start), next).map(|n| raised_by[n]).collect());
            }
        }
        cycles
    }

    /// Relaxes a contradictory cycle. It sets aside a few orderings that stand out, or else lowers
    /// every edge by its share.
    fn relax(&mut self, cycle: &[usize]) {
        let edges = || cycle.iter().map(|&position| &self.edges[position]);
        let excess: f64 = edges().map(Edge::need).sum();
        if excess < -NO_GAIN * edges().map(|edge| edge.need().abs()).sum::<f64>()
            || excess.is_infinite()
        {
            return;
        }
        let few = edges().map(|edge| edge.needs.len()).max().unwrap_or(0) / 4;
        let cuts = cycle.iter().filter_map(|&e| Some((e, self.edges[e].best_cut(few, excess)?)));
        match cuts
            .max_by(|(_, a), (_, b)| a.gain.total_cmp(&b.gain))
            .filter(|_| excess > self.least_wrong)
        {
            Some((position, Cut { wrong, .. })) => self.edges[position].wrong = wrong,
            None => cycle.iter().for_each(|&position| {
                let edge = &mut self.edges[position];
                // Each step is at least an eighth of the earlier ones, which bounds how often an
                // edge is relaxed.
                let share = (excess / cycle.len() as f64).max(edge.relaxed_by / 8.0);
                edge.relaxed_by += share.max(0.0) + 1e-12 + 1e-12 * edge.need().abs();
            }),
        }
    }
}
