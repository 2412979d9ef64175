//! R's lists and vectors, as the core's columns. Numbers are borrowed, not copied.

use crate::shield::elements;
use extendr_api::prelude::*;
use extendr_ffi::{R_NaString, R_NamesSymbol, R_NilValue, Rf_getAttrib, R_CHAR, SEXP, VECTOR_ELT};
use mpiprof_core::base::table::{Names, NA_INT};
use mpiprof_core::model::column::Stored;
use mpiprof_core::model::schema::Source;
use std::ffi::CStr;

/// The element of a named list, unless it is `NULL`.
pub fn element(list: &Robj, name: &str) -> Option<Robj> {
    // SAFETY: a list's names are a character vector of its length, and live as long as it does.
    unsafe {
        let names =
            list.is_list().then(|| Robj::from_sexp(Rf_getAttrib(list.get(), R_NamesSymbol)))?;
        let is_wanted = |&found: &SEXP| CStr::from_ptr(R_CHAR(found)).to_bytes() == name.as_bytes();
        let value = VECTOR_ELT(list.get(), elements(&names).iter().position(is_wanted)? as isize);
        (value != R_NilValue).then(|| Robj::from_sexp(value))
    }
}

pub fn number(list: &Robj, name: &str) -> Option<f64> {
    reals(&element(list, name)?)?.first().copied()
}

/// Also of a logical vector, which R stores the same way.
pub fn ints<'a>(vector: &Robj) -> Option<&'a [i32]> {
    // SAFETY: callers use the slice only while the R object that holds the vector is alive.
    matches!(vector.rtype(), Rtype::Logicals | Rtype::Integers).then(|| unsafe { elements(vector) })
}

pub fn reals<'a>(vector: &Robj) -> Option<&'a [f64]> {
    // SAFETY: as for `ints`.
    vector.is_real().then(|| unsafe { elements(vector) })
}

/// R interns its strings, so each is looked at once and then known by its address.
pub struct ByAddress<T, F> {
    recent: Box<[(usize, T); SLOTS]>,
    look: F,
}

const SLOTS: usize = 1024;

impl<T: Copy + Default, F: FnMut(Option<&str>) -> T> ByAddress<T, F> {
    pub fn new(look: F) -> Self {
        Self { recent: Box::new([Default::default(); SLOTS]), look }
    }

    /// # Safety
    /// `string` must be an element of a live character vector.
    #[inline(always)]
    pub unsafe fn get(&mut self, string: SEXP) -> T {
        let address = string as usize;
        let slot = ((address >> 3).wrapping_mul(0x9e37_79b9) >> 16) % SLOTS;
        if self.recent[slot].0 != address {
            self.recent[slot] = (address, self.look_at(string));
        }
        self.recent[slot].1
    }

    #[inline(never)]
    unsafe fn look_at(&mut self, string: SEXP) -> T {
        let text = (string != R_NaString).then(|| CStr::from_ptr(R_CHAR(string)).to_string_lossy());
        (self.look)(text.as_deref())
    }
}

pub fn texts(vector: &Robj) -> Option<(Vec<i32>, Vec<String>)> {
    vector.is_string().then(|| {
        let mut names = Names::default();
        let mut codes = ByAddress::new(|text| text.map_or(NA_INT, |text| names.code(text)));
        // SAFETY: this is a character vector, and it is alive.
        let codes = unsafe { elements(vector).iter().map(|&string| codes.get(string)).collect() };
        (codes, names.into_vec())
    })
}

fn stored<'a>(vector: &Robj) -> Option<Stored<'a>> {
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
