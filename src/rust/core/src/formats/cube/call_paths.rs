//! The call paths that ran on each thread, and any metric's sums over them.

use super::values::{Cell, Measurements, Values};
use crate::base::memory::need_room;
use crate::base::table::NA;
use crate::base::{Control, Result};
use crate::model::schema::Rows;

/// About what the model, the frame and their copies in R take for a row.
const BYTES_PER_ENTRY: u64 = 200;

#[derive(Clone, Copy)]
pub struct Entry {
    /// A position among the system's threads.
    pub thread: usize,
    pub path: usize,
}

pub struct CallPathProfile<'a> {
    measured: &'a Measurements<'a>,
    /// By thread and path.
    pub entries: Vec<Entry>,
    /// Where each thread's entries start, and where the last one's end.
    starts: Vec<usize>,
    control: &'a Control,
}

impl<'a> CallPathProfile<'a> {
    /// An entry wherever one of these metrics has a value.
    pub fn of(
        measured: &'a Measurements,
        metrics: &[&Values],
        control: &'a Control,
    ) -> Result<Self> {
        let most = metrics.iter().map(|values| values.cells.len()).max().unwrap_or(0);
        need_room(most as u64 * BYTES_PER_ENTRY)?;
        let mut paths = vec![Vec::new(); measured.system.threads.len()];
        for cell in metrics.iter().flat_map(|values| &values.cells) {
            control.check()?;
            paths[cell.thread as usize].extend(measured.tree.path_of[cell.node as usize]);
        }
        let mut entries = Vec::with_capacity(most);
        for (thread, mut own) in paths.into_iter().enumerate() {
            control.check()?;
            own.sort();
            own.dedup();
            entries.extend(own.into_iter().map(|path| Entry { thread, path }));
        }
        Ok(Self::with_entries(measured, entries, control))
    }

    fn with_entries(measured: &'a Measurements, entries: Vec<Entry>, control: &'a Control) -> Self {
        let start = |thread| entries.partition_point(|entry| entry.thread < thread);
        let starts = (0..=measured.system.threads.len()).map(start).collect();
        Self { measured, entries, starts, control }
    }

    pub fn keep(&self, positions: &[usize]) -> Self {
        let entries = positions.iter().map(|&position| self.entries[position]).collect();
        Self::with_entries(self.measured, entries, self.control)
    }

    fn position(&self, cell: &Cell) -> Option<usize> {
        let path = self.measured.tree.path_of[cell.node as usize]?;
        let (start, end) =
            (self.starts[cell.thread as usize], self.starts[cell.thread as usize + 1]);
        Some(
            start
                + self.entries[start..end].binary_search_by_key(&path, |entry| entry.path).ok()?,
        )
    }

    /// For each entry, the sum of these metrics. `None` without any.
    pub fn sums<'v>(
        &self,
        metrics: impl IntoIterator<Item = &'v Values>,
    ) -> Result<Option<Vec<f64>>> {
        let (tree, mut all) = (self.measured.tree, None);
        for values in metrics {
            let sums: &mut Vec<f64> = all.get_or_insert_with(|| vec![0.0; self.entries.len()]);
            for cell in &values.cells {
                self.control.check()?;
                if let Some(position) = self.position(cell) {
                    sums[position] += cell.value;
                }
            }
            if !values.lost.is_empty() {
                let mut is_lost = vec![false; tree.paths.len()];
                let lost = values.lost.iter().filter_map(|&node| tree.path_of[node]);
                lost.for_each(|path| is_lost[path] = true);
                let unknown =
                    self.entries.iter().zip(sums).filter(|(entry, _)| is_lost[entry.path]);
                unknown.for_each(|(_, sum)| *sum = NA);
            }
        }
        Ok(all)
    }

    /// The same, missing where there are no such metrics.
    pub fn column<'v>(&self, metrics: impl IntoIterator<Item = &'v Values>) -> Result<Vec<f64>> {
        Ok(self.sums(metrics)?.unwrap_or_else(|| vec![NA; self.entries.len()]))
    }
}
