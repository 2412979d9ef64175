//! The checksums of R's columns. Nothing is copied, since every analysis waits for them.

use crate::from_r::{ints, reals, ByAddress};
use crate::job::{guarded, malformed, Job};
use crate::shield::{elements, strings};
use extendr_api::prelude::*;
use mpiprof_core::base::fingerprint;

/// Checking less than this is not worth a thread.
const CELLS_PER_THREAD: usize = 200_000;

fn of_strings(column: &Robj) -> String {
    let mut sums = ByAddress::new(fingerprint::text_sum);
    // SAFETY: this is a character vector, which the caller holds.
    fingerprint::of_text_sums(unsafe { elements(column).iter().map(|&string| sums.get(string)) })
}

/// One checksum for each element of a list. `exact` asks for the kind that layout 1 stored.
#[extendr]
fn fingerprints(columns: Robj, exact: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let columns: Vec<Robj> = columns.as_list().ok_or_else(malformed)?.values().collect();
        let is_exact = ints(&exact) == Some(&[1]);
        let of_reals = if is_exact { fingerprint::of_exact_reals } else { fingerprint::of_reals };
        let numbers: Vec<_> = columns.iter().map(|column| (reals(column), ints(column))).collect();
        let of_numbers = |(reals, ints): (Option<&[f64]>, Option<&[i32]>)| {
            Ok(reals.map(of_reals).or_else(|| ints.map(fingerprint::of_ints)))
        };
        let sums = if columns.iter().map(Robj::len).sum::<usize>() < CELLS_PER_THREAD {
            numbers.into_iter().map(of_numbers).collect()
        } else {
            Job::new(&settings).control.map(numbers, of_numbers)
        };
        let complete = |(sum, column): (Option<String>, &Robj)| match sum {
            None if column.is_string() => of_strings(column),
            sum => sum.unwrap_or_else(|| "other".to_owned()),
        };
        Ok(strings(&sums?.into_iter().zip(&columns).map(complete).collect::<Vec<_>>()))
    })
}

extendr_module! {
    mod fingerprints;
    fn fingerprints;
}
