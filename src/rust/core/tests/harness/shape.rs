//! What R relies on in a run, and the comparison of two runs.

use mpiprof_core::base::table::{Column, Table, NA_INT};
use mpiprof_core::base::Result;
use mpiprof_core::model::Run;

/// The states first.
fn tables(run: &Run) -> Vec<Table> {
    let (states, facts) = run.model.clone().into_tables();
    let others = facts.into_iter().chain(run.tables.clone()).map(|(_, table)| table);
    [states, run.frame.clone()].into_iter().chain(others).collect()
}

fn assert_within(name: &str, values: Vec<i32>, range: std::ops::Range<i32>) {
    let stray = values.into_iter().find(|value| *value != NA_INT && !range.contains(value));
    assert_eq!(stray, None, "{name} leaves {range:?}");
}

pub fn check_table(table: &Table) {
    for (name, column) in &table.columns {
        assert_eq!(column.len(), table.rows(), "the length of {name}");
        if let Column::Text(codes, texts) = column {
            assert_within(name, codes.to_vec(), 0..texts.len() as i32);
        }
    }
}

/// A duration is missing, or else finite and not negative.
pub fn check_times(table: &Table) {
    if let Some(Column::Real(times)) = table.column("Time") {
        let stray = times.to_vec().into_iter().find(|time| *time < 0.0 || time.is_infinite());
        assert_eq!(stray, None);
    }
}

pub fn check(run: &Run) {
    let tables = tables(run);
    tables.iter().for_each(check_table);
    check_times(&tables[0]);
    assert!(run.model.clone().links_are_sound());
}

fn are_same(a: &Column, b: &Column) -> bool {
    let same_real = |(a, b): (f64, f64)| a == b || (a.is_nan() && b.is_nan());
    a.len() == b.len()
        && match (a, b) {
            (Column::Real(a), Column::Real(b)) => {
                a.to_vec().into_iter().zip(b.to_vec()).all(same_real)
            }
            (Column::Int(a), Column::Int(b)) => a.to_vec() == b.to_vec(),
            (Column::Flag(a), Column::Flag(b)) => a == b,
            (Column::Group(a), Column::Group(b)) => a.to_vec() == b.to_vec(),
            (Column::Text(a, a_texts), Column::Text(b, b_texts)) => {
                let same_text =
                    |(a, b): (i32, i32)| a_texts.get(a as usize) == b_texts.get(b as usize);
                a.to_vec().into_iter().zip(b.to_vec()).all(same_text)
            }
            _ => false,
        }
}

fn assert_same_columns(a: &[(String, Column)], b: &[(String, Column)]) {
    assert_eq!(a.len(), b.len());
    for (a, b) in a.iter().zip(b) {
        assert!(a.0 == b.0 && are_same(&a.1, &b.1), "{a:?} differs from {b:?}");
    }
}

pub fn assert_same_table(a: &Table, b: &Table) {
    assert_same_columns(&a.columns, &b.columns);
}

pub fn assert_same(a: &Result<Run>, b: &Result<Run>) {
    let (Ok(a), Ok(b)) = (a, b) else {
        let failure = |outcome: &Result<Run>| outcome.as_ref().err().map(ToString::to_string);
        return assert_eq!(failure(a), failure(b));
    };
    let summary =
        |run: &Run| (run.date.clone(), run.processes, run.time.to_bits(), tables(run).len());
    assert_eq!(summary(a), summary(b));
    assert_same_columns(&a.details, &b.details);
    tables(a).iter().zip(&tables(b)).for_each(|(a, b)| assert_same_table(a, b));
    assert_same_table(&a.problems.table(), &b.problems.table());
}
