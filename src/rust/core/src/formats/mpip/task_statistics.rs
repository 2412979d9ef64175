//! The `Task Time Statistics` of a concise report.

use super::cells::{Cells, Words};
use super::grid::{skip, Grid};
use crate::base::problems::Problems;
use crate::base::table::{NA, NA_INT};
use crate::base::Result;
use crate::io::text::{number, refuse_decimal_commas, words, Line};

/// Parses the table. Empty cells are blank, so a row's label says which columns its numbers are in.
pub fn parse<'a>(lines: impl Iterator<Item = Line<'a>>, problems: &mut Problems) -> Result<Grid> {
    let mut labels = Words::default();
    let mut rows: Vec<[f64; 5]> = Vec::new();
    for line in lines {
        let mut words = words(line.raw);
        let label = words.next().unwrap_or(b"");
        let values: Vec<f64> = words.map(number).collect::<Option<_>>().unwrap_or_default();
        rows.push(match (label, &values[..]) {
            (b"AppTime", _) => continue,
            (b"Max" | b"Min", &[app, mpi, app_task, mpi_task]) => {
                [app, mpi, NA, app_task, mpi_task]
            }
            (b"Mean" | b"Stddev", &[app, mpi]) => [app, mpi, NA, NA, NA],
            (b"Aggregate", &[app, mpi, share]) => [app, mpi, share, NA, NA],
            _ => {
                if matches!(label, b"Max" | b"Min" | b"Mean" | b"Stddev" | b"Aggregate") {
                    refuse_decimal_commas(&line)?;
                }
                skip(&line, problems);
                continue;
            }
        });
        labels.push(label);
    }
    let reals = |column: usize| Cells::Reals(rows.iter().map(|row| row[column]).collect());
    let rank = |value: f64| if value.is_nan() { NA_INT } else { value as i32 };
    let ranks = |column: usize| Cells::Ints(rows.iter().map(|row| rank(row[column])).collect());
    let names =
        ["Statistic", "AppTime", "MPITime", "MPI.", "App.Task", "MPI.Task"].map(String::from);
    let cells = [Cells::Words(labels), reals(0), reals(1), reals(2), ranks(3), ranks(4)];
    Ok(Grid {
        columns: names.into_iter().zip(cells).collect(),
        rows: rows.len(),
        ..Grid::default()
    })
}
