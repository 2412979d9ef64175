//! Seeded runs of small programs, whose clocks are then put wrong.

use super::Alignment;
use crate::base::problems::Problems;
use crate::base::Control;
use crate::model::mpi::Group;
use crate::model::schema::{link, Rows};
use crate::model::{Communicator, Message, Participation, Run, Span, State};

const LATENCY: f64 = 1e-5;
const STEPS: usize = 60;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Program {
    Ring,
    Barriers,
    /// Barriers that the file has only as calls.
    Unlogged,
}

const PROGRAMS: [Program; 3] = [Program::Ring, Program::Barriers, Program::Unlogged];

fn uniform(seed: &mut u64) -> f64 {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*seed >> 11) as f64 / (1_u64 << 53) as f64
}

/// In each step the ranks compute, then swap messages with both neighbours or meet in a barrier.
/// `clock` gives what a rank's clock shows at a true time.
fn record(program: Program, ranks: usize, seed: u64, clock: impl Fn(usize, f64) -> f64) -> Run {
    record_steps(program, (ranks, STEPS), seed, clock)
}

fn record_steps(
    program: Program,
    (ranks, steps): (usize, usize),
    mut seed: u64,
    clock: impl Fn(usize, f64) -> f64,
) -> Run {
    let mut run = Run::new(Problems::default());
    let (mut now, mut calls) = (vec![0.0; ranks], vec![Vec::new(); ranks]);
    for _ in 0..steps {
        let starts: Vec<f64> = now.iter().map(|now| now + 0.1 * uniform(&mut seed)).collect();
        for rank in 0..ranks {
            let is_ring = program == Program::Ring;
            let peers = if is_ring {
                vec![(rank + 1) % ranks, (rank + ranks - 1) % ranks]
            } else {
                (0..ranks).collect()
            };
            let ready = peers.iter().map(|&peer| starts[peer]).fold(starts[rank], f64::max);
            now[rank] = ready + LATENCY * (1.0 + uniform(&mut seed));
            calls[rank].push((clock(rank, starts[rank]), clock(rank, now[rank])));
            for from in peers.into_iter().filter(|_| is_ring) {
                let (sent, received) = (clock(from, starts[from]), clock(rank, now[rank]));
                let (from, to) = (from as i32, rank as i32);
                run.model.messages.push(Message { from, to, sent, received, ..Message::default() });
            }
        }
    }
    let model = &mut run.model;
    for (rank, calls) in (0..).zip(&calls) {
        for (number, &(start, end)) in (1..).zip(calls) {
            if program == Program::Barriers {
                let (state, sequence) = (link(model.states.len()), f64::from(number));
                model.collectives.push(Participation {
                    state,
                    sequence,
                    communicator: 0,
                    ..Default::default()
                });
            }
            let name = if program == Program::Ring { "MPI_Sendrecv" } else { "MPI_Barrier" };
            let (routine, time, group) = (Some(name.to_owned()), end - start, Group::Mpi);
            model.states.push(State { routine, rank, start, end, time, group, ..State::default() });
        }
        let (begin, end) = (calls[0].0, calls[steps - 1].1);
        model.spans.get_or_insert_default().push(Span { rank, begin, end, ..Span::default() });
    }
    model.communicators.push(Communicator {
        id: 0,
        name: None,
        size: ranks as i32,
        is_in_step: true,
    });
    run.processes = Some(ranks as i32);
    run
}

fn aligned(mut run: Run) -> Run {
    Alignment::of(&run, &Control::default()).unwrap().expect("the clocks disagree").apply(&mut run);
    run
}

/// The most by which two starts have moved against each other.
fn distortion(run: &Run, truth: &Run) -> f64 {
    let errors =
        || run.model.states.start.iter().zip(&*truth.model.states.start).map(|(a, b)| a - b);
    errors().fold(f64::MIN, f64::max) - errors().fold(f64::MAX, f64::min)
}

fn cases() -> impl Iterator<Item = (Program, usize, u64)> {
    let sizes = |program| [2, 3, 5, 8, 24].map(|ranks| (program, ranks));
    PROGRAMS
        .into_iter()
        .flat_map(sizes)
        .flat_map(|(p, ranks)| (1..=6).map(move |seed| (p, ranks, seed)))
}

#[test]
fn a_sound_trace_is_left_alone() {
    for (program, ranks, seed) in cases() {
        let run = record(program, ranks, seed, |_, time| time);
        assert!(Alignment::of(&run, &Control::default()).unwrap().is_none());
    }
}

#[test]
fn one_shifted_clock_is_put_back_and_the_others_stay() {
    for (program, ranks, seed) in cases() {
        let (shifted_rank, shift) =
            (seed as usize % ranks, [0.3, -0.3, 2e3, -2e-3, 0.02, -7.0][seed as usize - 1]);
        let run = aligned(record(program, ranks, seed, |rank, time| {
            time + if rank == shifted_rank { shift } else { 0.0 }
        }));
        let (case, clocks) =
            (format!("{program:?}, {ranks} ranks, seed {seed}"), &run.model.clocks);
        let error = distortion(&run, &record(program, ranks, seed, |_, time| time));
        assert!(error < 2.0 * LATENCY, "{case}: {error}");
        assert_eq!(clocks.offset.iter().filter(|&&offset| offset != 0.0).count(), 1, "{case}");
        assert!(
            clocks.uncertainty.iter().all(|&uncertainty| uncertainty < 30.0 * LATENCY),
            "{case}: {clocks:?}"
        );
        assert!(clocks.drift.iter().all(|&drift| drift == 0.0), "{case}");
        assert!(Alignment::of(&run, &Control::default()).unwrap().is_none(), "{case}");
    }
}

#[test]
fn where_most_clocks_are_far_off_one_barrier_also_sets_those_that_are_a_little_off() {
    const SHIFTS: [f64; 7] = [0.0, 0.003, -0.004, 0.3, -0.5, 0.7, -0.9];
    for seed in 1..=6 {
        let record = |shifts: [f64; 7]| {
            record_steps(Program::Barriers, (7, 1), seed, |rank, time| time + shifts[rank])
        };
        let error = distortion(&aligned(record(SHIFTS)), &record([0.0; 7]));
        assert!(error < 2.0 * LATENCY, "seed {seed}: {error}");
    }
}

#[test]
fn clocks_that_all_differ_and_drift_are_aligned() {
    for (program, ranks, seed) in cases() {
        let clock = |rank: usize, time: f64| {
            let mut seed = seed * 1000 + rank as u64 * 7919;
            uniform(&mut seed) + time * (1.0 + 5e-4 * uniform(&mut seed) + 2e-4 * (rank % 2) as f64)
        };
        let run = aligned(record(program, ranks, seed, clock));
        // After alignment, all ranks go by the clock of one of them.
        let error =
            |anchor| distortion(&run, &record(program, ranks, seed, |_, t| clock(anchor, t)));
        let least = (0..ranks).map(error).fold(f64::MAX, f64::min);
        assert!(least < 10.0 * LATENCY, "{program:?}, {ranks} ranks, seed {seed}: {least}");
    }
}

#[test]
fn a_few_wrong_pairs_move_no_clock() {
    for (_, ranks, mut seed) in cases().filter(|case| case.0 == Program::Ring) {
        for shift in [0.0, 0.3] {
            let mut run = record(Program::Ring, ranks, seed, |rank, time| {
                time + shift * f64::from(rank == 1)
            });
            let truth = record(Program::Ring, ranks, seed, |_, time| time);
            let received = run.model.messages.received.to_mut();
            for _ in 0..3 {
                let row = (uniform(&mut seed) * received.len() as f64) as usize;
                received[row] -= 0.5 + uniform(&mut seed);
            }
            let run = aligned(run);
            assert!(
                distortion(&run, &truth) < 2.0 * LATENCY,
                "{ranks} ranks, {:?}",
                run.model.clocks
            );
            assert!(run.model.notes.message.text(0).contains("paired wrongly"));
            let uncertainties = &run.model.clocks.uncertainty;
            assert_eq!(uncertainties.len(), ranks);
            assert!(uncertainties.iter().all(|&uncertainty| uncertainty < 30.0 * LATENCY));
        }
    }
}

#[test]
fn a_clock_that_steps_is_uncertain_by_that_much() {
    let stepped = |rank, time: f64| time + 0.05 * f64::from(rank == 1 && time > 3.5);
    let run = aligned(record(Program::Ring, 4, 1, stepped));
    assert!(run.model.clocks.uncertainty[1] > 0.01, "{:?}", run.model.clocks);
    assert!(run.model.notes.is_serious[0]);
}

#[test]
fn unlogged_barriers_of_separate_groups_shift_nothing() {
    let slower_half = |rank, time: f64| if rank < 2 { time } else { 1.5 * time };
    let run = record(Program::Unlogged, 4, 1, slower_half);
    assert!(Alignment::of(&run, &Control::default()).unwrap().is_none());
}
