//! Faults planted in a loop of computing and `MPI_Allreduce`, whose gains follow by arithmetic.

use crate::analysis::{Prediction, Study};
use crate::base::table::NA_INT;
use crate::base::Control;
use crate::model::routine::RegionRole;
use crate::model::{CoreSpeed, Routine, Run, Traffic, Trait};
use crate::planted::{call, collective, receive, results, run_of, send, Results};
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

/// `speed(step, rank)` is that of a rank's core. It stretches every call if the code `is_sensitive`.
fn on_cores(
    speed: impl Fn(usize, usize) -> f64,
    is_sensitive: bool,
    extra: impl Fn(usize, &str) -> f64,
) -> Results {
    let run = loop_with(|step, rank, function| {
        (USUAL + extra(rank, function)) / if is_sensitive { speed(step, rank) } else { 1.0 } - USUAL
    });
    with_readings(run, speed)
}

fn with_readings(mut run: Run, speed: impl Fn(usize, usize) -> f64) -> Results {
    let states = &run.model.states;
    // A step has three calls on each rank.
    let reading = |row: usize| {
        let (rank, time) = (states.rank[row], (states.start[row] + states.end[row]) / 2.0);
        CoreSpeed { rank, thread: 0, time, speed: 20.0 * speed(row / 3 % STEPS, rank as usize) }
    };
    run.model.core_speeds = (0..states.rank.len()).filter(|row| row % 3 < 2).map(reading).collect();
    results(&run, Analysis::Diagnosis, 1)
}

fn slow_at_first(step: usize, rank: usize) -> f64 {
    if rank == 2 && step < 40 {
        0.5
    } else {
        1.0
    }
}

#[test]
fn a_slow_core_is_not_blamed_on_a_function() {
    let found = on_cores(slow_at_first, true, |_, _| 0.0);
    assert_gains(&found, &[0.8]);
    assert_eq!(found.words("findings", "Kind"), ["slow cores"]);
    assert_eq!(found.ints("finding_ranks", "Rank").unwrap(), [2]);
    assert!(found.words("finding_places", "Routine").is_empty());
}

#[test]
fn cores_that_take_turns_or_all_slow_down_are_not_blamed_on_a_function() {
    let in_turns = |step: usize, rank: usize| if step % 6 == rank { 0.6 } else { 1.0 };
    let from_step_20 = |step: usize, _| if step >= 20 { 0.6 } else { 1.0 };
    for found in [on_cores(in_turns, true, |_, _| 0.0), on_cores(from_step_20, true, |_, _| 0.0)] {
        assert_eq!(found.words("findings", "Kind"), ["slow cores"]);
        assert!((found.reals("findings", "Core.Speed").unwrap()[0] - 0.6).abs() < 0.02);
    }
}

#[test]
fn a_function_is_named_if_its_core_explains_only_a_part() {
    let extra = |rank, name: &str| if (rank, name) == (2, "clouds") { 0.03 } else { 0.0 };
    let found = on_cores(|_, rank| if rank == 2 { 0.8 } else { 1.0 }, true, extra);
    assert_eq!(found.words("finding_places", "Routine")[0], "clouds");
    assert!((found.reals("findings", "Core.Speed").unwrap()[0] - 0.8).abs() < 0.01);
}

#[test]
fn a_slow_core_does_not_excuse_code_that_never_notices_it() {
    let extra = |rank, name: &str| if (rank, name) == (2, "clouds") { 0.008 } else { 0.0 };
    let found = on_cores(slow_at_first, false, extra);
    assert_gains(&found, &[0.4]);
    assert_eq!(found.words("finding_places", "Routine"), ["clouds"]);
}

#[test]
fn a_slow_core_does_not_excuse_a_sleep() {
    let mut run =
        loop_with(|_, rank, name| if (rank, name) == (2, "clouds") { 0.008 } else { 0.0 });
    let (name, region_role) = (Some("clouds".into()), RegionRole::Blocked);
    run.model.routines =
        [Routine { name, region_role, file: None, line: NA_INT }].into_iter().collect();
    let found = with_readings(run, |_, rank| if rank == 2 { 0.7 } else { 1.0 });
    assert_eq!(found.words("findings", "Kind")[0], "load imbalance");
}

/// Our recorder's run, in which rank 2 has this extra time in each of the two functions.
fn recorded(extra: [f64; 2], speed: impl Fn(usize, usize) -> f64) -> Results {
    let mut run = loop_with(|step, rank, function| {
        let own = if rank == 2 { extra[usize::from(function == "clouds")] } else { 0.0 };
        (USUAL + own) / speed(step, rank) - USUAL
    });
    run.model.traits = [Trait { sample_seconds: 1e-4, ..Trait::default() }].into_iter().collect();
    with_readings(run, speed)
}

#[test]
fn a_short_delay_in_a_recording_is_blamed_only_if_a_function_stands_out() {
    let alike = recorded([0.0018, 0.0018], |_, _| 1.0);
    assert_eq!(alike.words("findings", "Rule"), ["disturbance"]);
    assert!(alike.words("finding_places", "Routine").is_empty());
    let in_one = recorded([0.0, 0.0036], |_, _| 1.0);
    assert_eq!(in_one.words("findings", "Rule"), ["slow ranks"]);
    assert_eq!(in_one.words("finding_places", "Routine"), ["clouds"]);
}

#[test]
fn a_longer_delay_passes_for_a_disturbance_only_on_unsteady_cores_and_in_an_efficient_run() {
    let rule = |extra: f64, swing: f64| {
        let speed = |step: usize, _| 1.0 + swing * f64::from(step % 4 < 2);
        recorded([extra; 2], |step, rank| speed(step, rank) / 2.0).words("findings", "Rule")
    };
    assert_eq!(rule(0.0022, 0.0), ["slow ranks"]);
    assert_eq!(rule(0.0022, 0.8), ["disturbance"]);
    assert_eq!(rule(0.0035, 0.8), ["slow ranks"]);
}

#[test]
fn a_clock_that_is_ahead_in_a_pipeline_is_no_stall_and_takes_nothing_off_the_gain() {
    const AHEAD: f64 = 0.006;
    let run = run_of(RANKS, |processes| {
        let mut clocks = vec![0_f64; processes.len()];
        for _ in 0..STEPS {
            for (rank, process) in processes.iter_mut().enumerate() {
                let (offset, mut time) = (if rank >= 3 { AHEAD } else { 0.0 }, clocks[rank]);
                if rank > 0 {
                    let end = time.max(clocks[rank - 1]) + LATENCY;
                    receive(process, "MPI_Recv", &[rank as i32 - 1], time + offset, end + offset);
                    time = end;
                }
                let end = time + if rank == 0 { 2.0 * USUAL } else { USUAL };
                call(process, "clouds", time + offset, end + offset, |_| ());
                clocks[rank] = end + LATENCY;
                if rank + 1 < RANKS as usize {
                    send(process, rank as i32 + 1, end + offset, clocks[rank] + offset);
                }
            }
        }
    });
    let found = results(&run, Analysis::Diagnosis, 1);
    assert_eq!(found.words("findings", "Rule"), ["slow ranks", "clock offsets"]);
    let gain = found.reals("findings", "Gain").unwrap()[0];
    assert!((gain / (STEPS as f64 * USUAL) - 1.0).abs() < 0.03, "{gain}");

    let time = |speedups| {
        let prediction = Prediction { speedups, ..Prediction::default() };
        super::predicted_time(&Study::new(&run.model, &Control::default()), &prediction).unwrap()
    };
    let gain = time(Vec::new()) - time(vec![("clouds".into(), 2.0)]);
    let of_last_step = f64::from(RANKS - 1) * USUAL / 2.0;
    assert!((gain / (STEPS as f64 * USUAL + of_last_step) - 1.0).abs() < 0.03, "{gain}");
}

#[test]
fn messages_flow_one_way_only_if_there_are_some_and_none_comes_round() {
    let flows_one_way = |pairs: &[(i32, i32)]| {
        let (from, to): (Vec<i32>, Vec<i32>) = pairs.iter().copied().unzip();
        let matrix = Traffic { from: from.into(), to: to.into(), ..Traffic::default() };
        super::clock_offsets::flows_one_way(&matrix)
    };
    assert!(flows_one_way(&[(0, 1), (0, 2), (1, 3), (2, 3), (3, 3)]));
    assert!(!flows_one_way(&[(0, 1), (1, 2), (2, 3), (3, 1)]));
    assert!(!flows_one_way(&[(0, 1), (1, 0)]));
    assert!(!flows_one_way(&[]));
}

#[test]
fn without_functions_a_rank_is_compared_with_those_that_make_the_same_calls() {
    const STAGES: usize = 4;
    // In each step rank 1 starts late, and then ten items pass down a pipeline.
    let run = run_of(STAGES as i32, |processes| {
        let mut clocks = [0.0; STAGES];
        for _ in 0..STEPS {
            clocks[1] += 5.0 * USUAL;
            for rank in (0..10).flat_map(|_| 0..STAGES) {
                let (process, mut time) = (&mut processes[rank], clocks[rank]);
                if rank > 0 {
                    let end = time.max(clocks[rank - 1]) + LATENCY;
                    receive(process, "MPI_Recv", &[rank as i32 - 1], time, end);
                    time = end;
                }
                clocks[rank] = time + USUAL + LATENCY;
                if rank + 1 < STAGES {
                    send(process, rank as i32 + 1, time + USUAL, clocks[rank]);
                }
            }
            let end = clocks[STAGES - 1] + LATENCY;
            for (process, clock) in processes.iter_mut().zip(&mut clocks) {
                collective(process, "MPI_Allreduce", NA_INT, std::mem::replace(clock, end), end);
            }
        }
    });
    let found = results(&run, Analysis::Diagnosis, 1);
    let of_first = found.ints("finding_places", "Finding").unwrap().into_iter().map(|row| row == 1);
    let places = found.words("finding_places", "Routine").into_iter().zip(of_first);
    let places = Vec::from_iter(places.filter_map(|(name, is_first)| is_first.then_some(name)));
    assert_eq!(places, ["(between MPI_Allreduce and MPI_Recv)"]);
}

#[test]
fn a_host_is_blamed_only_beyond_what_cores_differ_by() {
    let rules = |slower: f64| {
        let run = loop_with(|_, rank, _| if rank >= 4 { slower * USUAL } else { 0.0 });
        let hosts = (0..RANKS).map(|rank| Some(format!("node{}", rank / 2))).collect();
        let control = Control::default();
        let study = Study::new(&run.model, &control).with_hosts(hosts);
        let mut evidence = super::Evidence::of(&study).unwrap();
        Vec::from_iter(super::findings(&study, &mut evidence).unwrap().iter().map(|own| own.rule))
    };
    assert_eq!(rules(0.1), []);
    assert_eq!(rules(0.3), [super::hypothesis::Rule::SlowHost]);
}
