//! Seeded property tests: no cut or mutated sample panics, hangs or depends on the thread count.

#[path = "../harness/mod.rs"]
mod harness;
mod mutations;
mod samples;

use fastrand::Rng;
use harness::{assert_threads_agree, exercise};
use mpiprof_core::base::Result;
use mpiprof_core::model::Run;
use mutations::{mutate, place_in};
use samples::Sample;

const CUTS: u64 = 40;
const MUTANTS: u64 = 150;

/// Reads the sample once for each seed, with one of its files damaged.
fn for_each_damaged(
    name: &'static str,
    seeds: u64,
    damage: impl Fn(&mut Vec<u8>, &mut Rng),
    mut visit: impl FnMut(Result<Run>),
) {
    let sound = Sample::of(name);
    for seed in 0..seeds {
        // Shown only if the test fails.
        println!("seed {seed}");
        let (mut sample, mut rng) = (sound.clone(), Rng::with_seed(seed));
        damage(&mut sample.files[rng.usize(..sound.files.len())], &mut rng);
        let bytes = sample.packed();
        let outcome = exercise(sound.format, &bytes);
        assert_threads_agree(sound.format, &bytes, &outcome);
        visit(outcome);
    }
}

fn read_whole(name: &'static str) -> Run {
    let sample = Sample::of(name);
    exercise(sample.format, &sample.packed()).unwrap()
}

/// States that are made of samples depend on the names of functions, and so are not counted.
fn logged_states(run: &Run) -> usize {
    run.model.states.calls.iter().filter(|calls| !calls.is_nan()).count()
}

fn cut(file: &mut Vec<u8>, rng: &mut Rng) {
    file.truncate(place_in(file, rng));
}

/// A cut loses rows and makes none. In a trace, it loses none in silence.
fn survives_cuts(name: &'static str) {
    let whole = read_whole(name);
    assert_eq!(whole.problems.table().rows(), 0);
    let mut partial_reads = 0;
    for_each_damaged(name, CUTS, cut, |outcome| {
        let Ok(run) = outcome else { return };
        partial_reads += usize::from(run.problems.lost_data());
        if run.model.is_trace() {
            assert!(logged_states(&run) <= logged_states(&whole));
            assert!(logged_states(&run) == logged_states(&whole) || run.problems.lost_data());
        }
    });
    assert!(partial_reads > 0, "no cut file gave its first part");
}

#[test]
fn a_cut_changes_no_time_of_cube_or_ipm_in_silence() {
    for name in ["cube", "cube3", "ipm", "ipm2", "ipm_banner"] {
        let (whole, mut reads) = (read_whole(name), 0);
        for_each_damaged(name, CUTS, cut, |outcome| {
            let Ok(run) = outcome else { return };
            reads += 1;
            assert!(
                *run.model.costs.time == *whole.model.costs.time || run.problems.lost_data(),
                "{name}"
            );
        });
        assert!(reads > 0, "every cut of {name} was refused");
    }
}

fn survives_mutations(name: &'static str) {
    let mut reads = 0;
    let damage =
        |file: &mut Vec<u8>, rng: &mut Rng| (0..rng.u8(1..5)).for_each(|_| mutate(file, rng));
    for_each_damaged(name, MUTANTS, damage, |outcome| reads += u64::from(outcome.is_ok()));
    assert!(reads > MUTANTS / 4, "only {reads} mutants got as far as the analyses");
}

/// Nearly any damage ruins a compressed stream, so few copies get as far as the analyses.
#[test]
fn damage_to_a_zstd_stream_changes_no_time_in_silence() {
    let (whole, mut noticed) = (read_whole("zstd"), 0);
    for_each_damaged("zstd", MUTANTS, mutate, |outcome| match outcome {
        Ok(run) if !run.problems.lost_data() => {
            assert!(*run.model.costs.time == *whole.model.costs.time);
        }
        _ => noticed += 1,
    });
    assert!(noticed > MUTANTS / 2, "only {noticed} damaged copies were noticed");
}

/// A failed disk or download leaves zeros in place of the data.
#[test]
fn zeros_cost_a_trace_no_rows_in_silence() {
    let blank = |file: &mut Vec<u8>, rng: &mut Rng| {
        let start = place_in(file, rng);
        file[start..].iter_mut().take(4096 << rng.u8(..5)).for_each(|byte| *byte = 0);
    };
    for format in ["clog", "clog2", "slog", "otf2", "paraver", "record"] {
        let (whole, mut losses) = (read_whole(format), 0);
        for_each_damaged(format, CUTS, blank, |outcome| {
            let Ok(run) = outcome else { return };
            losses += usize::from(logged_states(&run) < logged_states(&whole));
            assert!(
                logged_states(&run) == logged_states(&whole) || run.problems.lost_data(),
                "{format:?}"
            );
        });
        assert!(losses > 0, "no copy of {format} was read with rows missing");
    }
}

macro_rules! properties {
    ($($format:ident),*) => {$(
        mod $format {
            #[test]
            fn survives_cuts() {
                super::survives_cuts(stringify!($format));
            }

            #[test]
            fn survives_mutations() {
                super::survives_mutations(stringify!($format));
            }
        }
    )*};
}

properties!(mpip, fpmpi, tau, clog, clog2, slog, otf2, paraver, cube, cube3, ipm, ipm2, ipm_banner);
properties!(record);
