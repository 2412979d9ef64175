//! The call tree with its costs, for the whole run or by rank.

use super::call_paths::CallPathProfile;
use crate::analysis::breakdown::Account;
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::routine_facts::RoutineFacts;
use crate::analysis::index::trace::{ThreadRole, Trace};
use crate::analysis::wait_states::waits::Waits;
use crate::base::statistics::{add_known, Spread};
use crate::base::table::{Column, Table, NA, NA_INT};
use crate::model::schema::{link, Rows};
use crate::model::{CostId, Id, Model, PathId, StateId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum View<'a> {
    /// A row for each path, with its spread over this many ranks.
    Whole(f64),
    /// The same, with the times in the measured span too.
    Measured(f64, &'a Account),
    ByRank,
}

#[derive(Clone)]
struct Node {
    path: PathId,
    rank: i32,
    calls: f64,
    time: f64,
    inclusive: f64,
    waiting: f64,
    /// The time in the measured span, on all threads and on the main one.
    measured: f64,
    measured_on_main: f64,
    counts: Vec<f64>,
}

/// The nodes by path and rank.
struct Nodes<'a> {
    tree: &'a CallTree<'a>,
    nodes: Vec<Node>,
    positions: FxHashMap<(PathId, i32), usize>,
    empty: Node,
}

impl Nodes<'_> {
    /// Adds the callers that the rank has no cost for, too.
    fn at(&mut self, path: PathId, rank: i32) -> &mut Node {
        for path in self.tree.upwards(path) {
            let next = self.nodes.len();
            if *self.positions.entry((path, rank)).or_insert(next) != next {
                break;
            }
            self.nodes.push(Node { path, rank, ..self.empty.clone() });
        }
        &mut self.nodes[self.positions[&(path, rank)]]
    }

    fn add_counts(&mut self, profile: CallPathProfile, model: &Model) {
        let (counts, readings) = (&model.counts, &model.readings);
        let mut add = |path, rank, counter: i32, value| {
            if let Some(count) = self.at(path, rank).counts.get_mut(counter as usize) {
                *count = add_known(*count, value);
            }
        };
        for (row, cost) in counts
            .cost
            .iter()
            .enumerate()
            .filter_map(|(row, &cost)| Some((row, CostId::from_link(cost)?)))
        {
            add(
                profile.path(cost),
                profile.costs.rank[cost],
                counts.counter.codes[row],
                counts.value[row],
            );
        }
        for (row, state) in readings
            .state
            .iter()
            .enumerate()
            .filter_map(|(row, &state)| Some((row, StateId::from_link(state)?)))
        {
            add(
                profile.tree.of_state[state],
                readings.rank[row],
                readings.counter.codes[row],
                readings.value[row],
            );
        }
    }

    /// Depth first, and each path's nodes by rank.
    fn finish(mut self) -> Vec<Node> {
        let mut deepest_first: Vec<usize> = (0..self.nodes.len()).collect();
        deepest_first.sort_by_key(|&node| std::cmp::Reverse(self.nodes[node].path));
        for node in deepest_first {
            let Node { path, rank, time, inclusive, .. } = self.nodes[node];
            self.nodes[node].inclusive = add_known(inclusive, time);
            if let Some(parent) =
                self.tree.parent(path).map(|parent| self.positions[&(parent, rank)])
            {
                self.nodes[parent].inclusive =
                    add_known(self.nodes[parent].inclusive, self.nodes[node].inclusive);
            }
        }
        let order = depth_first(self.tree);
        self.nodes.sort_by_key(|node| (order[node.path], node.rank == NA_INT, node.rank));
        self.nodes
    }
}

/// Each path's position when callees follow their caller.
pub fn depth_first(tree: &CallTree) -> Vec<usize> {
    let mut sizes = vec![1; tree.len()];
    for path in tree.ids().rev() {
        tree.parent(path).into_iter().for_each(|parent| sizes[parent] += sizes[path]);
    }
    let (mut order, mut next, mut next_root) = (Vec::new(), Vec::new(), 0);
    for (path, size) in tree.ids().zip(sizes) {
        let free = tree.parent(path).map_or(&mut next_root, |parent| &mut next[parent]);
        order.push(std::mem::replace(free, *free + size));
        next.push(order[path] + 1);
    }
    order
}

fn counters<'m>(model: &'m Model) -> &'m [String] {
    (if model.is_trace() { &model.readings.counter } else { &model.counts.counter })
        .names
        .as_slice()
}

fn nodes(trace: &Trace, profile: CallPathProfile, waits: Option<&Waits>, view: View) -> Vec<Node> {
    let (model, costs, stated) = (trace.model, profile.costs, &trace.model.cost_waits);
    let waiting = if waits.is_some() || !stated.is_empty() { 0.0 } else { NA };
    let counts = vec![NA; counters(model).len()];
    let empty = Node {
        path: PathId::new(0),
        rank: NA_INT,
        calls: NA,
        time: NA,
        inclusive: NA,
        waiting,
        measured: 0.0,
        measured_on_main: 0.0,
        counts,
    };
    let mut nodes =
        Nodes { tree: profile.tree, nodes: Vec::new(), positions: FxHashMap::default(), empty };
    for cost in profile.cost_ids() {
        let node = nodes.at(profile.path(cost), costs.rank[cost]);
        (node.calls, node.time) =
            (add_known(node.calls, costs.calls[cost]), add_known(node.time, costs.time[cost]));
    }
    for (&cost, &time) in stated.cost.iter().zip(stated.time.iter()) {
        let cost = CostId::new(cost as usize - 1);
        nodes.at(profile.path(cost), costs.rank[cost]).waiting += time;
    }
    for wait in waits.iter().flat_map(|waits| &waits.list) {
        let state = wait.state;
        nodes.at(profile.tree.of_state[state], trace.states.rank[state]).waiting += wait.time;
    }
    if let View::Measured(_, account) = view {
        for entry in &account.entries {
            let Some(place) = entry.place.filter(|place| place.index() < profile.tree.len()) else {
                continue;
            };
            let node = nodes.at(PathId::new(place.index()), entry.rank);
            node.measured += entry.time;
            node.measured_on_main += if entry.role == ThreadRole::Main { entry.time } else { 0.0 };
        }
    }
    nodes.add_counts(profile, model);
    nodes.finish()
}

pub fn table(trace: &Trace, profile: CallPathProfile, waits: Option<&Waits>, view: View) -> Table {
    let (tree, facts, nodes) =
        (profile.tree, RoutineFacts::of(trace.model), nodes(trace, profile, waits, view));
    let ranks =
        if let View::Whole(ranks) | View::Measured(ranks, _) = view { Some(ranks) } else { None };
    let rows: Vec<&[Node]> = nodes.chunk_by(|a, b| a.path == b.path && ranks.is_some()).collect();
    let key = |path: PathId, row: &[Node]| (path, if ranks.is_some() { 0 } else { row[0].rank });
    let positions: FxHashMap<_, usize> =
        rows.iter().map(|row| key(row[0].path, row)).zip(0..).collect();
    let sum =
        |row: &[Node], value: &dyn Fn(&Node) -> f64| row.iter().map(value).fold(NA, add_known);
    let mut table = Table::of(&rows)
        .coded("Path", tree.ids().map(|path| tree.name(path)).collect(), |row| {
            row[0].path.index() as i32
        })
        .text("Routine", |row| tree.routine(row[0].path))
        .text("Paradigm", |row| tree.paradigm(row[0].path))
        .int("Parent", |row| {
            link(tree.parent(row[0].path).map(|parent| positions[&key(parent, row)]))
        })
        .int("Depth", |row| tree.depths[row[0].path] as i32)
        .optional_text("File", |row| facts.file(tree.routine(row[0].path)))
        .int("Line", |row| facts.line(tree.routine(row[0].path)))
        .real("Calls", |row| sum(row, &|node| node.calls))
        .real("Time", |row| sum(row, &|node| node.time))
        .real("Inclusive", |row| sum(row, &|node| node.inclusive))
        .real("Wait.Time", |row| sum(row, &|node| node.waiting));
    table = match ranks {
        Some(ranks) => {
            let spread =
                |row: &[Node]| Spread::of(row.iter().map(|node| (node.rank, node.time)), ranks);
            table
                .real("Min", |row| spread(row).min)
                .real("Mean", |row| spread(row).sum / ranks)
                .real("Max", |row| spread(row).max)
                .int("Max.Rank", |row| spread(row).max_rank)
        }
        None => table.int("Rank", |row| row[0].rank),
    };
    if let View::Measured(ranks, _) = view {
        let spread = |row: &[Node]| {
            Spread::of(row.iter().map(|node| (node.rank, node.measured_on_main)), ranks)
        };
        table = table
            .real("Measured.Time", |row| sum(row, &|node| node.measured))
            .real("Lead.Time", |row| spread(row).sum)
            .real("Lead.Max", |row| spread(row).max)
            .int("Lead.Max.Rank", |row| spread(row).max_rank);
    }
    for (counter, name) in counters(trace.model).iter().enumerate() {
        table = table.with(
            name,
            Column::reals(rows.iter().map(|row| sum(row, &|node| node.counts[counter])).collect()),
        );
    }
    table.done()
}
