//! The core's tables, as R's lists and data frames.

use crate::job::Outcome;
pub use crate::shield::strings;
use crate::shield::{allocate, with_attribute};
use crate::vectors::vectors;
use extendr_api::prelude::*;
use extendr_ffi::{SET_VECTOR_ELT, SEXPTYPE};
use mpiprof_core::base::table::{Column, Table, NA_INT};
use mpiprof_core::base::Control;

pub fn named_list<S: AsRef<str>>(entries: impl IntoIterator<Item = (S, Robj)>) -> Robj {
    let (names, values): (Vec<S>, Vec<Robj>) = entries.into_iter().unzip();
    let list = allocate(SEXPTYPE::VECSXP, values.len());
    for (position, value) in (0..).zip(&values) {
        // SAFETY: both are protected, and the position is within the list.
        unsafe { SET_VECTOR_ELT(list.get(), position, value.get()) };
    }
    with_attribute(list, c"names", &strings(&names))
}

pub fn vector(column: Column, control: &Control) -> Outcome<Robj> {
    Ok(vectors(vec![column], 0, control).0.remove(0))
}

pub fn columns(columns: Vec<(String, Column)>, control: &Control) -> Outcome<Robj> {
    let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    Ok(named_list(names.into_iter().zip(vectors(columns, 0, control).0)))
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
    let (vectors, fingerprints) = vectors(all, fingerprinted, control);
    let mut vectors = vectors.into_iter();
    let class = strings(&["data.frame"]);
    let data_frame = |(rows, names): (i32, Vec<String>)| {
        let list =
            with_attribute(named_list(names.into_iter().zip(&mut vectors)), c"class", &class);
        let row_names = if rows == 0 { Vec::new() } else { vec![NA_INT, -rows] };
        Ok(with_attribute(list, c"row.names", &vector(Column::ints(row_names), control)?))
    };
    Ok((shapes.into_iter().map(data_frame).collect::<Outcome<_>>()?, fingerprints))
}

pub fn data_frame(table: Table, control: &Control) -> Outcome<Robj> {
    Ok(all_data_frames(vec![table], 0, control)?.0.remove(0))
}

pub fn data_frames<S: AsRef<str>>(tables: Vec<(S, Table)>, control: &Control) -> Outcome<Robj> {
    let (names, tables): (Vec<S>, Vec<Table>) = tables.into_iter().unzip();
    Ok(named_list(names.into_iter().zip(all_data_frames(tables, 0, control)?.0)))
}
