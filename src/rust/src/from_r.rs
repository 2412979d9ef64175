//! R's lists and vectors, as the core's columns. Numbers are borrowed, not copied.

use extendr_api::prelude::*;
use extendr_ffi::{R_NaString, R_CHAR, SEXP, STRING_PTR_RO};
use mpiprof_core::base::table::{Names, NA_INT};
use mpiprof_core::model::column::Stored;
use mpiprof_core::model::schema::Source;
use std::ffi::CStr;

/// The element of a named list, unless it is `NULL`.
pub fn element(list: &Robj, name: &str) -> Option<Robj> {
    let position = list.names()?.position(|found| found == name)?;
    list.as_list()?.elt(position).ok().filter(|value| !value.is_null())
}

pub fn number(list: &Robj, name: &str) -> Option<f64> {
    element(list, name)?.as_real_slice()?.first().copied()
}

pub fn ints<'a>(vector: &Robj) -> Option<&'a [i32]> {
    if vector.is_logical() {
        let flags: &[Rbool] = vector.as_logical_slice()?;
        // SAFETY: R stores a logical as a C int.
        return Some(unsafe { std::slice::from_raw_parts(flags.as_ptr().cast(), flags.len()) });
    }
    vector.as_integer_slice()
}

pub fn reals<'a>(vector: &Robj) -> Option<&'a [f64]> {
    let values: &[f64] = vector.as_real_slice()?;
    // SAFETY: callers use the slice only while the R object that holds the vector is alive.
    Some(unsafe { std::slice::from_raw_parts(values.as_ptr(), values.len()) })
}

/// R interns its strings, so each is looked at once and then known by its address.
pub fn texts(vector: &Robj) -> Option<(Vec<i32>, Vec<String>)> {
    const SLOTS: usize = 1024;
    if !vector.is_string() || vector.len() == 0 {
        return vector.is_string().then(Default::default);
    }
    // SAFETY: a character vector is `len` pointers to NUL-terminated strings, and `vector` is alive.
    let strings = unsafe { std::slice::from_raw_parts(STRING_PTR_RO(vector.get()), vector.len()) };
    let mut names = Names::default();
    let mut recent = vec![(0, 0); SLOTS];
    let code = |&string: &SEXP| {
        let address = string as usize;
        let slot = &mut recent[(address >> 3).wrapping_mul(0x9e37_79b9) >> 16 & (SLOTS - 1)];
        if slot.0 != address {
            // SAFETY: as above.
            let text = unsafe { (string != R_NaString).then(|| CStr::from_ptr(R_CHAR(string))) };
            *slot = (address, text.map_or(NA_INT, |text| names.code(&text.to_string_lossy())));
        }
        slot.1
    };
    let codes = strings.iter().map(code).collect();
    Some((codes, names.into_vec()))
}

pub fn stored<'a>(vector: &Robj) -> Option<Stored<'a>> {
    let numbers = reals(vector).map(Stored::Reals).or_else(|| ints(vector).map(Stored::Ints));
    numbers.or_else(|| texts(vector).map(|(codes, names)| Stored::Texts(codes, names)))
}

/// A named list of data frames.
pub struct Tables(pub Robj);

impl<'a> Source<'a> for &'a Tables {
    fn has_table(&self, table: &str) -> bool {
        element(&self.0, table).is_some()
    }

    fn column(&self, table: &str, name: &str) -> Option<Stored<'a>> {
        stored(&element(&element(&self.0, table)?, name)?)
    }
}
