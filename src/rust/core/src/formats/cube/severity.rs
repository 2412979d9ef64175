//! The values of Cube 3, which are text: a matrix for each metric, with a row for each call path.

use super::members::Layout;
use super::values::{Row, Sheet, Store};
use crate::base::{Control, Result};
use crate::io::text::{number, words};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Severity {
    /// By the ids of their metrics.
    sheets: FxHashMap<i32, Sheet>,
    pub is_whole: bool,
}

impl Severity {
    pub fn begin_matrix(&mut self, metric: i32) {
        self.sheets.insert(metric, Sheet::lost(None));
    }

    pub fn add_row(&mut self, metric: i32, node: Option<usize>, text: &str) {
        let Some(sheet) = self.sheets.get_mut(&metric) else { return };
        let values: Option<Vec<f64>> = words(text.as_bytes()).map(number).collect();
        match node {
            Some(node) => sheet.rows.push((node, Row::Values(values.unwrap_or_default()))),
            None => sheet.damage = Some("a row has no call path"),
        }
    }

    /// Only now is it certain that the rows which were left out are zeros.
    pub fn end_matrix(&mut self, metric: i32) {
        self.sheets.entry(metric).and_modify(|sheet| sheet.others = Row::Zero);
    }
}

impl Store for Severity {
    fn sheet(&self, layout: &Layout, _: &Control) -> Result<Option<Sheet>> {
        let Some(mut sheet) = self.sheets.get(&layout.metric.id).cloned() else {
            return Ok((!self.is_whole).then(|| Sheet::lost(None)));
        };
        // The number of threads is certain only now, since a file can define more after its values.
        for (_, row) in &mut sheet.rows {
            if matches!(row, Row::Values(values) if values.len() != layout.locations) {
                (*row, sheet.damage) =
                    (Row::Lost, Some("a row has not one number for each thread"));
            }
        }
        Ok(Some(sheet))
    }
}
