//! Places a thread's call-path rows in the tree.
//!
//! TAU keeps only the last few names of a path, so a row is an edge from one such ending to the
//! next. Where several paths lead to one ending, the file does not say on which of them its callees
//! ran. They then go below the last caller that those paths share, and a node for the gap.

use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::TreeBuilder;
use rustc_hash::FxHashMap;

/// Stands for callers that the file does not tell apart.
pub const GAP: &str = "...";

/// A routine's code in the tree, and its group.
pub type Step = (i32, Group);

#[derive(Default)]
struct Ending<'a> {
    steps: &'a [Step],
    /// The rows that lead to it and from it.
    arrivals: Vec<usize>,
    departures: Vec<usize>,
}

struct Graph<'a> {
    endings: Vec<Ending<'a>>,
    /// For each row, the ending that it leads to.
    targets: Vec<usize>,
}

/// The node of each row. Every row has at least two steps.
pub fn place(rows: &[Vec<Step>], tree: &mut TreeBuilder, control: &Control) -> Result<Vec<i32>> {
    let graph = Graph::of(rows);
    let mut nodes = vec![NA_INT; rows.len()];
    for ending in graph.callers_first().into_iter().map(|ending| &graph.endings[ending]) {
        control.check()?;
        if ending.departures.is_empty() {
            continue;
        }
        // Rows that are not placed yet are recursive calls, which lead to no other place.
        let mut arrivals = ending.arrivals.iter().map(|&row| nodes[row]).filter(|&n| n != NA_INT);
        let caller = match arrivals.next() {
            None => tree.descend(NA_INT, ending.steps),
            Some(first) => match arrivals.fold(first, |a, b| tree.common_ancestor(a, b)) {
                shared if shared == first => first,
                shared => {
                    let gap = tree.path(shared, GAP, Group::User);
                    tree.descend(gap, ending.steps)
                }
            },
        };
        for &row in &ending.departures {
            nodes[row] = tree.descend(caller, &rows[row][rows[row].len() - 1..]);
        }
    }
    Ok(nodes)
}

impl<'a> Graph<'a> {
    fn of(rows: &'a [Vec<Step>]) -> Self {
        let kept = rows.iter().map(Vec::len).max().unwrap_or(1) - 1;
        let mut graph = Self { endings: Vec::new(), targets: Vec::new() };
        let mut known: FxHashMap<&[Step], usize> = FxHashMap::default();
        for (row, steps) in rows.iter().enumerate() {
            let ends = [&steps[..steps.len() - 1], &steps[steps.len().saturating_sub(kept)..]];
            let [source, target] = ends.map(|steps| {
                *known.entry(steps).or_insert_with(|| {
                    graph.endings.push(Ending { steps, ..Ending::default() });
                    graph.endings.len() - 1
                })
            });
            graph.endings[source].departures.push(row);
            graph.endings[target].arrivals.push(row);
            graph.targets.push(target);
        }
        graph
    }

    /// Reverse postorder from the roots, and then from whatever a damaged file leaves unreached.
    fn callers_first(&self) -> Vec<usize> {
        let all = 0..self.endings.len();
        let roots = all.clone().filter(|&ending| self.endings[ending].arrivals.is_empty());
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.endings.len()]);
        for root in roots.chain(all) {
            let is_new = !std::mem::replace(&mut is_seen[root], true);
            let mut stack =
                Vec::from_iter(is_new.then(|| (root, self.endings[root].departures.iter())));
            while let Some((ending, departures)) = stack.last_mut() {
                match departures.next_back().map(|&row| self.targets[row]) {
                    Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
                    Some(next) => stack.push((next, self.endings[next].departures.iter())),
                    None => {
                        order.push(*ending);
                        stack.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schema::index;

    /// Each letter is a routine.
    fn placed(rows: &[&str]) -> Vec<String> {
        let mut tree = TreeBuilder::default();
        let mut steps = |row: &&str| -> Vec<Step> {
            row.chars().map(|name| (tree.code(&name.to_string()), Group::User)).collect()
        };
        let rows: Vec<_> = rows.iter().map(&mut steps).collect();
        let nodes = place(&rows, &mut tree, &Control::default()).unwrap();
        let paths = tree.finish();
        let spelt = |node| {
            let up = std::iter::successors(index(node), |&at| index(paths.parent[at]));
            up.fold(String::new(), |below, at| format!("{}{below}", paths.routine.text(at)))
        };
        nodes.into_iter().map(spelt).collect()
    }

    #[test]
    fn edges_are_joined_in_any_order() {
        assert_eq!(placed(&["bc", "ab", "cd"]), ["abc", "ab", "abcd"]);
        assert_eq!(placed(&["ab", "abc", "ac", "bcd", "ace"]), ["ab", "abc", "ac", "abcd", "ace"]);
    }

    #[test]
    fn a_callee_of_a_routine_with_two_callers_is_given_to_neither() {
        assert_eq!(placed(&["ra", "ax", "ab", "bx", "xy"])[4], "ra...xy");
    }

    #[test]
    fn recursion_is_folded() {
        assert_eq!(placed(&["af", "ff", "fg", "gf"]), ["af", "aff", "afg", "afgf"]);
        assert_eq!(placed(&["fg", "gf"]), ["fg", "fgf"]);
    }

    #[test]
    fn great_depth_needs_no_stack() {
        let mut tree = TreeBuilder::default();
        let steps: Vec<Step> =
            (0..100_000).map(|i| (tree.code(&i.to_string()), Group::User)).collect();
        let rows: Vec<Vec<Step>> = steps.windows(2).map(Vec::from).collect();
        let nodes = place(&rows, &mut tree, &Control::default()).unwrap();
        assert_eq!(nodes.last(), Some(&100_000));
    }
}
