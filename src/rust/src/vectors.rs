//! The core's columns, as R's vectors. R's thread allocates them and makes the strings, while
//! other threads copy the numbers.

use crate::memory::prepare;
use crate::shield::{self, allocate, with_attribute};
use extendr_api::prelude::*;
use extendr_ffi::{
    R_NaReal, R_NaString, INTEGER, LOGICAL, REAL, SET_STRING_ELT, SEXP, SEXPTYPE, STRING_ELT,
};
use mpiprof_core::base::fingerprint;
use mpiprof_core::base::table::{Column, Piece, Values};
use mpiprof_core::base::Control;
use mpiprof_core::model::mpi::Group;
use std::sync::mpsc::{channel, Sender};
use std::sync::{Mutex, OnceLock};

/// Copying less than this is not worth a thread.
const CELLS_PER_THREAD: usize = 200_000;

/// Where a column's fingerprint goes, if it is wanted.
type Slot<'a> = Option<&'a OnceLock<String>>;

/// Fills a vector that R has allocated. It does not call R, so any thread can run it.
type Fill<'a> = Box<dyn FnOnce() + Send + 'a>;

/// # Safety
/// `start` must point to room for all `values` that stays alive until the fill has run.
unsafe fn fill<'a, S: Copy + Send + 'a, T: Copy + Send + 'a>(
    start: *mut T,
    values: Values<S>,
    convert: impl Fn(S) -> T + Send + 'a,
    (slot, fingerprint): (Slot<'a>, fn(&[T]) -> String),
) -> Fill<'a> {
    let length = values.len();
    let whole: &mut [T] =
        if length == 0 { &mut [] } else { std::slice::from_raw_parts_mut(start, length) };
    Box::new(move || {
        prepare(whole);
        let mut rest = &mut *whole;
        // Each piece is freed as soon as it is copied, which keeps the peak low.
        for piece in values.0 {
            let (own, later) = rest.split_at_mut(piece.len());
            match piece {
                Piece::Values(values) => {
                    own.iter_mut().zip(values).for_each(|(slot, value)| *slot = convert(value))
                }
                Piece::Repeat(value, _) => own.fill(convert(value)),
            }
            rest = later;
        }
        if let Some(slot) = slot {
            slot.get_or_init(|| fingerprint(whole));
        }
    })
}

fn strings(codes: Values<i32>, mut names: Vec<String>, slot: Slot) -> Robj {
    // The fingerprint is of the strings as R holds them.
    for name in names.iter_mut().filter(|name| name.contains('\0')) {
        *name = name.replace('\0', " ");
    }
    let distinct = shield::strings(&names);
    let vector = allocate(SEXPTYPE::STRSXP, codes.len());
    // SAFETY: both vectors are protected, and the positions are within them.
    unsafe {
        let (target, source) = (vector.get(), distinct.get());
        let interned: Vec<SEXP> =
            (0..names.len()).map(|i| STRING_ELT(source, i as isize)).collect();
        codes.iter().enumerate().for_each(|(position, code)| {
            let string = interned.get(code as usize).copied().unwrap_or(R_NaString);
            SET_STRING_ELT(target, position as isize, string);
        });
    }
    if let Some(slot) = slot {
        slot.get_or_init(|| fingerprint::of_texts(codes.iter(), &names));
    }
    vector
}

/// Allocates a vector in `vectors` for each column, and hands over the copying of the numbers.
///
/// # Safety
/// `vectors` must outlive the fills, even if this unwinds.
unsafe fn allocate_all<'a>(
    columns: Vec<Column>,
    slots: &'a [OnceLock<String>],
    vectors: &mut Vec<Robj>,
    fills: Sender<Fill<'a>>,
) {
    let mut texts = Vec::new();
    for (position, column) in columns.into_iter().enumerate() {
        let vector = match &column {
            Column::Real(_) => allocate(SEXPTYPE::REALSXP, column.len()),
            Column::Int(_) => allocate(SEXPTYPE::INTSXP, column.len()),
            Column::Group(_) => {
                let codes = allocate(SEXPTYPE::INTSXP, column.len());
                let codes = with_attribute(codes, c"levels", &shield::strings(&Group::LABELS));
                with_attribute(codes, c"class", &shield::strings(&["factor"]))
            }
            Column::Flag(_) => allocate(SEXPTYPE::LGLSXP, column.len()),
            Column::Text(..) => ().into(),
        };
        let (sexp, missing, slot) = (vector.get(), R_NaReal, slots.get(position));
        vectors.push(vector);
        let of_ints = (slot, fingerprint::of_ints as fn(&[i32]) -> String);
        let fill = match column {
            Column::Real(values) => {
                let convert = move |value: f64| if value.is_nan() { missing } else { value };
                fill(REAL(sexp), values, convert, (slot, fingerprint::of_reals))
            }
            Column::Int(values) => fill(INTEGER(sexp), values, |value| value, of_ints),
            Column::Flag(flags) => fill(LOGICAL(sexp), flags.into(), i32::from, of_ints),
            Column::Group(groups) => fill(INTEGER(sexp), groups, |group| group as i32, of_ints),
            Column::Text(codes, names) => {
                texts.push((position, codes, names));
                continue;
            }
        };
        fills.send(fill).expect("the receiver outlives the sender");
    }
    drop(fills);
    // Strings come last, because every collection that an allocation starts would walk them.
    for (position, codes, names) in texts {
        vectors[position] = strings(codes, names, slots.get(position));
    }
}

/// A vector for each column, and the fingerprints of the first `fingerprinted` columns.
pub fn vectors(
    columns: Vec<Column>,
    fingerprinted: usize,
    control: &Control,
) -> (Vec<Robj>, Vec<String>) {
    let cells: usize = columns.iter().map(Column::len).sum();
    let helpers = (control.threads() - 1).min(cells / CELLS_PER_THREAD).min(columns.len());
    let slots = vec![OnceLock::new(); fingerprinted];
    let mut vectors = Vec::new();
    {
        let (sender, receiver) = channel::<Fill>();
        let receiver = Mutex::new(receiver);
        let next = || receiver.lock().ok()?.recv().ok();
        let drain = || std::iter::from_fn(next).for_each(|fill| fill());
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                // A thread that the system refuses only makes the job slower.
                let _ = std::thread::Builder::new().spawn_scoped(scope, drain);
            }
            // SAFETY: `vectors` outlives the scope and the queue.
            unsafe { allocate_all(columns, &slots, &mut vectors, sender) };
            drain();
        });
    }
    (vectors, slots.into_iter().filter_map(OnceLock::into_inner).collect())
}
