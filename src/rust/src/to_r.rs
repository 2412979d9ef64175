//! The core's tables, as R's lists and data frames.

use crate::job::Outcome;
use crate::vectors::{vectors, with_attribute};
use extendr_api::prelude::*;
use mpiprof_core::base::table::{Column, Table, NA_INT};
use mpiprof_core::base::Control;

pub fn named_list<S: AsRef<str>>(entries: impl IntoIterator<Item = (S, Robj)>) -> Robj {
    let (names, values): (Vec<String>, Vec<Robj>) =
        entries.into_iter().map(|(name, value)| (name.as_ref().replace('\0', " "), value)).unzip();
    with_attribute(List::from_values(values).into(), "names", Strings::from_values(names))
}

pub fn vector(column: Column, control: &Control) -> Outcome<Robj> {
    Ok(vectors(vec![column], 0, control)?.0.remove(0))
}

pub fn columns(columns: Vec<(String, Column)>, control: &Control) -> Outcome<Robj> {
    let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    Ok(named_list(names.into_iter().zip(vectors(columns, 0, control)?.0)))
}

/// A data frame for each table, and the fingerprints of the first `fingerprinted` columns.
pub fn all_data_frames(
    tables: Vec<Table>,
    fingerprinted: usize,
    control: &Control,
) -> Outcome<(Vec<Robj>, Vec<String>)> {
    let (mut shapes, mut all) = (Vec::new(), Vec::new());
    for table in tables {
        let rows = table.rows() as i32;
        let (names, columns): (Vec<String>, Vec<Column>) = table.columns.into_iter().unzip();
        shapes.push((rows, names));
        all.extend(columns);
    }
    let (vectors, fingerprints) = vectors(all, fingerprinted, control)?;
    let mut vectors = vectors.into_iter();
    let data_frame = |(rows, names): (i32, Vec<String>)| {
        let list = named_list(names.into_iter().zip(&mut vectors));
        let row_names = if rows == 0 { Vec::new() } else { vec![NA_INT, -rows] };
        with_attribute(with_attribute(list, "class", "data.frame"), "row.names", row_names)
    };
    Ok((shapes.into_iter().map(data_frame).collect(), fingerprints))
}

pub fn data_frame(table: Table, control: &Control) -> Outcome<Robj> {
    Ok(all_data_frames(vec![table], 0, control)?.0.remove(0))
}

pub fn data_frames<S: AsRef<str>>(tables: Vec<(S, Table)>, control: &Control) -> Outcome<Robj> {
    let (names, tables): (Vec<S>, Vec<Table>) = tables.into_iter().unzip();
    Ok(named_list(names.into_iter().zip(all_data_frames(tables, 0, control)?.0)))
}
