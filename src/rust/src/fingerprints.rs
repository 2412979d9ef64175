//! The checksums of R's columns. Nothing is copied, since every analysis waits for them.

use crate::from_r::{ints, reals, ByAddress};
use crate::job::{guarded, malformed, Job};
use crate::shield::{elements, strings};
use extendr_api::prelude::*;
use mpiprof_core::base::{fingerprint, Control};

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
        let is_large = columns.iter().map(Robj::len).sum::<usize>() >= CELLS_PER_THREAD;
        let control = if is_large { Job::new(&settings).control } else { Control::default() };
        // Only R's own thread may look at strings.
        let (sums, texts) = control.join(
            || control.map(numbers.clone(), of_numbers),
            || Vec::from_iter(columns.iter().map(|own| own.is_string().then(|| of_strings(own)))),
        );
        let either = |(sum, text): (Option<String>, _)| sum.or(text).unwrap_or("other".to_owned());
        Ok(strings(&sums?.into_iter().zip(texts).map(either).collect::<Vec<_>>()))
    })
}

extendr_module! {
    mod fingerprints;
    fn fingerprints;
}
