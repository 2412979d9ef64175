//! The main frame of a profile that has a call tree: a row for each cost.

use crate::base::table::{Column, Table};
use crate::base::{Control, Error, Result};
use crate::model::path_text::{is_shortened, SEPARATOR};
use crate::model::schema::{index, Rows};
use crate::model::{Model, Paths};

/// The costs of one thread must lie together.
pub fn of(model: &Model, control: &Control) -> Result<Table> {
    let Model { paths, costs, .. } = model;
    let nodes: Vec<usize> = costs.path.iter().map(|&path| path as usize - 1).collect();
    let routines = paths.routine.names.as_slice().to_vec();
    Ok(Table::of(&nodes)
        .coded("Routine", routines, |&node| paths.routine.codes[node])
        .with("Calls", Column::reals(costs.calls.to_vec()))
        .with("Time", Column::reals(costs.time.to_vec()))
        .with("Data.Sent", Column::reals(costs.bytes.to_vec()))
        .with("Rank", Column::ints(costs.rank.to_vec()))
        .group(|&node| paths.group[node])
        .with("Thread", Column::ints(costs.thread.to_vec()))
        .with("Inclusive", Column::reals(inclusive_times(model, &nodes, control)?))
        .coded("Path", labels(paths, control)?, |&node| node as i32)
        .done())
}

fn inclusive_times(model: &Model, nodes: &[usize], control: &Control) -> Result<Vec<f64>> {
    let Model { paths, costs, .. } = model;
    let (parents, thread_of) = (&*paths.parent, |cost| (costs.rank[cost], costs.thread[cost]));
    let (mut inclusive, mut sums) = (Vec::with_capacity(nodes.len()), vec![0.0; paths.len()]);
    // Only the paths that a thread has, and their callers, are visited for it.
    let (mut visited, mut is_visited) = (Vec::new(), vec![false; paths.len()]);
    while inclusive.len() < nodes.len() {
        control.check()?;
        let first = inclusive.len();
        let end = (first..nodes.len()).find(|&cost| thread_of(cost) != thread_of(first));
        let own = first..end.unwrap_or(nodes.len());
        for cost in own.clone() {
            sums[nodes[cost]] += costs.time[cost];
            let upwards = std::iter::successors(Some(nodes[cost]), |&node| index(parents[node]));
            visited.extend(
                upwards.take_while(|&node| !std::mem::replace(&mut is_visited[node], true)),
            );
        }
        visited.sort_unstable();
        for &node in visited.iter().rev() {
            if let Some(parent) = index(parents[node]) {
                sums[parent] += sums[node];
            }
        }
        inclusive.extend(nodes[own].iter().map(|&node| sums[node]));
        visited.drain(..).for_each(|node| (sums[node], is_visited[node]) = (0.0, false));
    }
    Ok(inclusive)
}

/// The text of each path. It mostly continues that of its caller.
fn labels(paths: &Paths, control: &Control) -> Result<Vec<String>> {
    let mut labels: Vec<String> = Vec::with_capacity(paths.len());
    // The levels of each path, and the bytes that its text would have in full.
    let mut sizes: Vec<(usize, usize)> = Vec::with_capacity(paths.len());
    let (mut total, limit) = (0, control.limits.text_bytes);
    for node in 0..paths.len() {
        control.check()?;
        let (name, parent) = (paths.routine.text(node), index(paths.parent[node]));
        let (levels, bytes) = parent.map_or((1, name.len()), |parent| {
            let (levels, bytes) = sizes[parent];
            (levels + 1, bytes + SEPARATOR.len() + name.len())
        });
        sizes.push((levels, bytes));
        labels.push(match parent.filter(|_| !is_shortened(levels, bytes)) {
            Some(parent) => [&labels[parent], SEPARATOR, name].concat(),
            None => paths.text(node, levels),
        });
        total += labels[node].len() as u64;
        if total > limit {
            return Err(Error::limit("the call paths' size in bytes", limit, "max_text_bytes"));
        }
    }
    Ok(labels)
}

/// The frame with one row for a path on a thread. Costs that differ only in their call site are
/// merged.
pub fn by_path(model: &Model, control: &Control) -> Result<Table> {
    let mut costs: Vec<crate::model::Cost> =
        (0..model.costs.len()).map(|row| model.costs.row(row)).collect();
    let key = |cost: &crate::model::Cost| (cost.rank, cost.thread, cost.path, cost.time.is_nan());
    costs.dedup_by(|other, kept| {
        let is_same = key(other) == key(kept);
        if is_same {
            (kept.calls, kept.time) = (kept.calls + other.calls, kept.time + other.time);
            kept.bytes += other.bytes;
        }
        is_same
    });
    of(
        &Model {
            paths: model.paths.clone(),
            costs: costs.into_iter().collect(),
            ..Model::default()
        },
        control,
    )
}
