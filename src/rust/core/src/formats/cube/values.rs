//! Every metric's exclusive values, one metric at a time and only for the ranks that are wanted.

use super::definitions::Definitions;
use super::members::Layout;
use super::metrics::{Metric, ValueType, TIME};
use super::system::System;
use super::tree::CallTree;
use crate::base::memory::need_room;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::{Control, FilePosition, Result};
use crate::formats::Job;

/// Less than this is what subtracting the callees leaves of nothing.
pub const NOISE: f64 = 1e-9;
/// No clock or counter gets here, so such a value is damage.
const ABSURD: f64 = 1e30;

/// A node's values on all locations.
#[derive(Clone)]
pub enum Row {
    Zero,
    Lost,
    Values(Vec<f64>),
}

/// One metric's rows, as stored.
#[derive(Clone)]
pub struct Sheet {
    pub rows: Vec<(usize, Row)>,
    /// The row of a node that is not listed.
    pub others: Row,
    pub damage: Option<&'static str>,
}

impl Sheet {
    pub fn lost(damage: Option<&'static str>) -> Self {
        Self { rows: Vec::new(), others: Row::Lost, damage }
    }
}

pub trait Store: Sync {
    /// `None` for a metric that was not recorded.
    fn sheet(&self, layout: &Layout, control: &Control) -> Result<Option<Sheet>>;
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub node: u32,
    /// A position among the system's threads.
    pub thread: u32,
    pub value: f64,
}

#[derive(Default)]
pub struct Values {
    /// Those of the wanted ranks that are not 0.
    pub cells: Vec<Cell>,
    /// The nodes whose values damage has cost.
    pub lost: Vec<usize>,
    /// The sum on each thread, wanted or not. Empty if all are 0.
    pub totals: Vec<f64>,
    /// For each node that has values, the least and the greatest on any thread.
    pub ranges: Vec<(usize, f64, f64)>,
    damage: Option<&'static str>,
}

impl Values {
    pub fn total_on(&self, thread: usize) -> f64 {
        if self.lost.is_empty() {
            self.totals.get(thread).copied().unwrap_or(0.0)
        } else {
            NA
        }
    }
}

pub struct Measurements<'a> {
    pub definitions: &'a Definitions,
    pub system: &'a System<'a>,
    pub tree: &'a CallTree,
    /// For each metric, its name in today's files and its values.
    names: Vec<&'a str>,
    pub values: Vec<Option<Values>>,
}

impl<'a> Measurements<'a> {
    pub fn read(
        definitions: &'a Definitions,
        system: &'a System<'a>,
        tree: &'a CallTree,
        store: &impl Store,
        job: &Job,
        problems: &mut Problems,
    ) -> Result<Self> {
        let (names, metrics) = (definitions.metric_names(), &definitions.metrics);
        let mut measured = Self { definitions, system, tree, names, values: Vec::new() };
        let is_wanted: Vec<bool> =
            system.threads.iter().map(|thread| job.selection.has_rank(thread.rank)).collect();
        job.control.begin_stage(metrics.len() as u64);
        measured.values = job.control.map(metrics.iter().collect(), |metric| {
            let values = measured.read_metric(metric, store, &is_wanted, job.control)?;
            job.control.advance(1).map(|()| values)
        })?;
        for (metric, values) in metrics.iter().zip(&measured.values) {
            if let Some(damage) = values.as_ref().and_then(|values| values.damage) {
                let message = format!("Some or all of its values are unknown: {damage}.");
                problems.add(
                    Problem::Corrupt,
                    FilePosition::Named(format!("metric {}", metric.name)),
                    message,
                );
            }
        }
        Ok(measured)
    }

    /// The recorded metrics whose names pass the test.
    pub fn matching(&self, test: impl Fn(&str) -> bool) -> Vec<&Values> {
        let named = self.names.iter().zip(&self.values).filter(|(name, _)| test(name));
        named.filter_map(|(_, values)| values.as_ref()).collect()
    }

    pub fn named(&self, name: &str) -> Option<&Values> {
        self.matching(|found| found == name).first().copied()
    }

    fn read_metric(
        &self,
        metric: &Metric,
        store: &impl Store,
        is_wanted: &[bool],
        control: &Control,
    ) -> Result<Option<Values>> {
        let Some(value_type) = metric.value_type() else { return Ok(None) };
        // Score-P's `thread_tuple` stores inclusive clock ticks, and calls them exclusive seconds.
        if metric.name == TIME && value_type == ValueType::Statistics && !metric.is_inclusive() {
            return Ok(None);
        }
        let CallTree { inclusive_order, exclusive_order, .. } = self.tree;
        let order = if metric.is_inclusive() { inclusive_order } else { exclusive_order };
        let layout = Layout { metric, value_type, order, locations: self.system.threads.len() };
        let Some(sheet) = store.sheet(&layout, control)? else { return Ok(None) };
        let (mut rows, mut damage) = (vec![sheet.others; order.len()], sheet.damage);
        for (node, row) in sheet.rows {
            let is_absurd = |value: &f64| value.is_nan() || value.abs() > ABSURD;
            rows[node] = match row {
                Row::Values(values) if !metric.is_extreme() && values.iter().any(is_absurd) => {
                    damage = Some("it holds numbers that cannot have been measured");
                    Row::Lost
                }
                row => row,
            };
        }
        if metric.is_inclusive() && !metric.is_extreme() {
            self.subtract_callees(metric, &mut rows, control)?;
        }
        Ok(Some(Values { damage, ..self.gather(rows, is_wanted, control)? }))
    }

    fn subtract_callees(&self, metric: &Metric, rows: &mut [Row], control: &Control) -> Result<()> {
        let Definitions { nodes, regions, .. } = self.definitions;
        // Parents come first, so a node's row is still inclusive when its turn comes.
        for (position, node) in nodes.iter().enumerate() {
            control.check()?;
            // The root has its tasks' time once, in the stubs.
            let is_repeat = metric.is_sampled() && regions[node.region].holds_tasks();
            let Some(parent) = node.parent.filter(|_| !is_repeat) else { continue };
            let (before, rest) = rows.split_at_mut(position);
            match (&mut before[parent], &rest[0]) {
                (Row::Lost, _) | (_, Row::Zero) => {}
                (caller, Row::Lost) => *caller = Row::Lost,
                (Row::Values(caller), Row::Values(callee)) => {
                    caller.iter_mut().zip(callee).for_each(|(own, part)| *own -= part);
                }
                (caller, Row::Values(callee)) => {
                    *caller = Row::Values(callee.iter().map(|part| -part).collect());
                }
            }
        }
        Ok(())
    }

    fn gather(&self, rows: Vec<Row>, is_wanted: &[bool], control: &Control) -> Result<Values> {
        let (threads, mut found) = (&self.system.threads, Values::default());
        let is_something = |value: f64| value.abs() > NOISE && value.abs() <= ABSURD;
        for (node, row) in rows.into_iter().enumerate() {
            control.check()?;
            match row {
                Row::Lost => found.lost.push(node),
                Row::Values(values) if self.tree.path_of[node].is_some() => {
                    let all = || values.iter().copied();
                    found.ranges.push((node, all().fold(NA, f64::min), all().fold(NA, f64::max)));
                    found.totals.resize(threads.len(), 0.0);
                    if found.cells.capacity() - found.cells.len() < threads.len() {
                        need_room(
                            (2 * (found.cells.len() + threads.len()) * size_of::<Cell>()) as u64,
                        )?;
                        found.cells.reserve(threads.len());
                    }
                    for (position, thread) in threads.iter().enumerate() {
                        let value = values[thread.column];
                        found.totals[position] += value;
                        if is_wanted[position] && is_something(value) {
                            found.cells.push(Cell {
                                node: node as u32,
                                thread: position as u32,
                                value,
                            });
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}
