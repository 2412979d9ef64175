//! Faults planted in a loop of computing and `MPI_Allreduce`, whose gains follow by arithmetic.

use crate::base::table::NA_INT;
use crate::model::Run;
use crate::planted::{call, collective, results, run_of, Results};
use crate::results::Analysis;

const RANKS: i32 = 6;
const STEPS: usize = 50;
const USUAL: f64 = 0.01;
const LATENCY: f64 = 1e-5;
const FUNCTIONS: [&str; 2] = ["radiation", "clouds"];

/// `extra(step, rank, function)` is the time that a call takes beyond the usual.
fn loop_with(extra: impl Fn(usize, usize, &str) -> f64) -> Run {
    run_of(RANKS, |processes| {
        let mut start = 0.0;
        for step in 0..STEPS {
            let mut arrivals = vec![start; processes.len()];
            for (rank, process) in processes.iter_mut().enumerate() {
                for function in FUNCTIONS {
                    let end = arrivals[rank] + USUAL + extra(step, rank, function);
                    call(process, function, arrivals[rank], end, |_| ());
                    arrivals[rank] = end;
                }
            }
            start = arrivals.iter().copied().fold(0.0, f64::max) + LATENCY;
            for (process, arrival) in processes.iter_mut().zip(arrivals) {
                collective(process, "MPI_Allreduce", NA_INT, arrival, start);
            }
        }
    })
}

fn assert_gains(found: &Results, expected: &[f64]) {
    let gains = found.reals("findings", "Gain").unwrap();
    assert_eq!(gains.len(), expected.len(), "{gains:?}");
    for (gain, expected) in gains.iter().zip(expected) {
        assert!((gain - expected).abs() < 0.01 * expected, "{gain} is not {expected}");
    }
}

fn diagnose(extra: impl Fn(usize, usize, &str) -> f64) -> Results {
    results(&loop_with(extra), Analysis::Diagnosis, 1)
}

#[test]
fn even_work_has_no_finding() {
    assert_gains(&diagnose(|_, _, _| 0.0), &[]);
}

#[test]
fn a_function_that_is_slow_on_every_rank_has_no_finding() {
    assert_gains(&diagnose(|_, _, function| if function == "clouds" { 0.2 } else { 0.0 }), &[]);
}

#[test]
fn a_slow_rank_is_named_with_its_function() {
    let found = diagnose(|_, rank, name| if (rank, name) == (2, "clouds") { 0.008 } else { 0.0 });
    assert_gains(&found, &[0.4]);
    assert_eq!(found.words("findings", "Kind"), ["load imbalance"]);
    assert_eq!(found.words("findings", "Pattern"), ["constant"]);
    assert_eq!(found.words("finding_places", "Routine"), ["clouds"]);
    assert_eq!(found.ints("finding_ranks", "Rank").unwrap(), [2]);
}

#[test]
fn a_fault_hidden_behind_another_is_found_in_the_changed_run() {
    let found = diagnose(|_, rank, function| match (rank, function) {
        (1, "radiation") => 0.012,
        (4, "clouds") => 0.009,
        _ => 0.0,
    });
    assert_gains(&found, &[0.15, 0.45]);
    assert_eq!(found.words("finding_places", "Routine"), FUNCTIONS);
    assert_eq!(found.ints("finding_ranks", "Rank").unwrap(), [1, 4]);
}

#[test]
fn a_fault_that_begins_late_has_its_first_iteration() {
    let is_slow = |step, rank, function: &str| step >= 30 && rank == 3 && function == "radiation";
    let found = diagnose(|step, rank, name| if is_slow(step, rank, name) { 0.02 } else { 0.0 });
    assert_gains(&found, &[0.4]);
    assert_eq!(found.ints("findings", "First").unwrap(), [31]);
}
