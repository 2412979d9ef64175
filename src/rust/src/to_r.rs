//! The core's tables, as R's data frames.

use crate::job::Outcome;
use crate::memory::prepare;
use extendr_api::prelude::*;
use extendr_ffi::{
    R_NaReal, R_NaString, INTEGER, LOGICAL, REAL, SET_STRING_ELT, SEXP, SEXPTYPE, STRING_ELT,
};
use mpiprof_core::mpi::Group;
use mpiprof_core::table::{Column, Piece, Table, Values, NA_INT};
use mpiprof_core::{Control, Error, ErrorKind};

/// Copying less than this is not worth a thread.
const PARALLEL_ROWS: usize = 50_000;

#[allow(improper_ctypes, reason = "SEXP is a pointer to an opaque type")]
extern "C" {
    /// In `entrypoint.c`. Gives `NULL` where R would jump out for lack of memory.
    fn mpiprof_allocate(kind: SEXPTYPE, length: isize) -> SEXP;
}

fn allocate(kind: SEXPTYPE, length: usize) -> Outcome<Robj> {
    // SAFETY: this is R's main thread, and the new vector is protected at once.
    let vector = unsafe { Robj::from_sexp(mpiprof_allocate(kind, length as isize)) };
    let message = "the result does not fit in memory. Read a part, with `ranks`, `from` and `to`.";
    Some(vector)
        .filter(|vector| !vector.is_null())
        .ok_or_else(|| Error::new(ErrorKind::Limit, message))
}

/// R grows its heap in steps, with a full collection for each. Asking for all the room at once,
/// in a vector that is never touched, makes that one step.
pub fn make_room<'a>(tables: impl IntoIterator<Item = &'a Table>) {
    let width =
        |column: &Column| if matches!(column, Column::Real(_) | Column::Text(..)) { 8 } else { 4 };
    let bytes: usize =
        tables.into_iter().flat_map(|table| &table.columns).map(|(_, c)| width(c) * c.len()).sum();
    if bytes > 1 << 24 {
        drop(allocate(SEXPTYPE::RAWSXP, bytes));
    }
}

/// Fills a vector that R has allocated. It does not call R, so any thread can run it.
type Fill<'a> = Box<dyn FnOnce() + Send + 'a>;

/// # Safety
/// `start` must point to room for all `values` that stays alive until the fill has run.
unsafe fn fill<'a, S: Copy + Send + 'a, T: Copy + Send + 'a>(
    start: *mut T,
    values: Values<S>,
    convert: impl Fn(S) -> T + Send + 'a,
) -> Fill<'a> {
    let length = values.len();
    let mut rest: &mut [T] =
        if length == 0 { &mut [] } else { std::slice::from_raw_parts_mut(start, length) };
    Box::new(move || {
        prepare(rest);
        // Each piece is freed as soon as it is copied, which keeps the peak low.
        for piece in values.0 {
            let count = match &piece {
                Piece::Values(values) => values.len(),
                Piece::Repeat(_, count) => *count,
            };
            let (own, later) = rest.split_at_mut(count);
            match piece {
                Piece::Values(values) => {
                    own.iter_mut().zip(values).for_each(|(slot, value)| *slot = convert(value))
                }
                Piece::Repeat(value, _) => own.fill(convert(value)),
            }
            rest = later;
        }
    })
}

fn strings(codes: Values<i32>, names: Vec<String>) -> Outcome<Robj> {
    let distinct: Robj =
        Strings::from_values(names.iter().map(|name| name.replace('\0', " "))).into();
    let vector = allocate(SEXPTYPE::STRSXP, codes.len())?;
    // SAFETY: both vectors are protected, and the positions are within them.
    unsafe {
        let (target, source) = (vector.get(), distinct.get());
        let interned: Vec<SEXP> =
            (0..names.len()).map(|i| STRING_ELT(source, i as isize)).collect();
        let mut position = 0;
        let mut push = |code: i32| {
            SET_STRING_ELT(
                target,
                position,
                interned.get(code as usize).copied().unwrap_or(R_NaString),
            );
            position += 1;
        };
        for piece in codes.0 {
            match piece {
                Piece::Values(codes) => codes.into_iter().for_each(&mut push),
                Piece::Repeat(code, count) => (0..count).for_each(|_| push(code)),
            }
        }
    }
    Ok(vector)
}

fn with_attribute(mut object: Robj, name: &str, value: impl Into<Robj>) -> Robj {
    object.set_attrib(name, value).expect("a valid attribute");
    object
}

fn vectors(columns: Vec<Column>, control: &Control) -> Outcome<Vec<Robj>> {
    let is_large = columns.first().is_some_and(|column| column.len() >= PARALLEL_ROWS);
    let (mut vectors, mut fills, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for column in columns {
        let mut vector = match &column {
            Column::Real(_) => allocate(SEXPTYPE::REALSXP, column.len())?,
            Column::Int(_) | Column::Group(_) => allocate(SEXPTYPE::INTSXP, column.len())?,
            Column::Flag(_) => allocate(SEXPTYPE::LGLSXP, column.len())?,
            Column::Text(..) => ().into(),
        };
        // SAFETY: each vector has the column's type and length, and `vectors` keeps it alive.
        unsafe {
            let (sexp, missing) = (vector.get(), R_NaReal);
            match column {
                Column::Real(values) => {
                    fills.push(fill(
                        REAL(sexp),
                        values,
                        move |v: f64| if v.is_nan() { missing } else { v },
                    ))
                }
                Column::Int(values) => fills.push(fill(INTEGER(sexp), values, |value| value)),
                Column::Flag(flags) => fills.push(fill(LOGICAL(sexp), flags.into(), i32::from)),
                Column::Group(groups) => {
                    fills.push(fill(INTEGER(sexp), groups, |group| group as i32));
                    vector = with_attribute(
                        with_attribute(vector, "levels", Group::LABELS),
                        "class",
                        "factor",
                    );
                }
                Column::Text(codes, names) => texts.push((vectors.len(), codes, names)),
            }
        }
        vectors.push(vector);
    }
    // Only this thread may make strings. They come last, because every collection that an
    // allocation starts would have to walk them.
    let make_strings = || -> Outcome<Vec<_>> {
        texts.into_iter().map(|(at, codes, names)| Ok((at, strings(codes, names)?))).collect()
    };
    let made = if is_large && control.threads() > 1 {
        let run = |fill: Fill| {
            fill();
            Ok(())
        };
        std::thread::scope(|scope| {
            let filling =
                std::thread::Builder::new().spawn_scoped(scope, || control.map(fills, run))?;
            let made = make_strings();
            filling.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(made)
        })
    } else {
        fills.into_iter().for_each(|fill| fill());
        make_strings()
    };
    for (position, vector) in made? {
        vectors[position] = vector;
    }
    Ok(vectors)
}

pub fn named_list<S: AsRef<str>>(entries: impl IntoIterator<Item = (S, Robj)>) -> Robj {
    let (names, values): (Vec<String>, Vec<Robj>) =
        entries.into_iter().map(|(name, value)| (name.as_ref().replace('\0', " "), value)).unzip();
    with_attribute(List::from_values(values).into(), "names", Strings::from_values(names))
}

pub fn vector(column: Column, control: &Control) -> Outcome<Robj> {
    Ok(vectors(vec![column], control)?.remove(0))
}

pub fn columns(columns: Vec<(String, Column)>, control: &Control) -> Outcome<Robj> {
    let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    Ok(named_list(names.into_iter().zip(vectors(columns, control)?)))
}

pub fn data_frame(table: Table, control: &Control) -> Outcome<Robj> {
    let row_names =
        if table.rows() == 0 { Vec::new() } else { vec![NA_INT, -(table.rows() as i32)] };
    let list = with_attribute(columns(table.columns, control)?, "class", "data.frame");
    Ok(with_attribute(list, "row.names", row_names))
}

pub fn data_frames<S: AsRef<str>>(tables: Vec<(S, Table)>, control: &Control) -> Outcome<Robj> {
    let converted = tables.into_iter().map(|(name, table)| Ok((name, data_frame(table, control)?)));
    Ok(named_list(converted.collect::<Outcome<Vec<_>>>()?))
}
