//! Planted waits, and the invariants of the analyses on generated traces.

use crate::base::table::NA_INT;
use crate::model::Run;
use crate::planted::{call, collective, envelope, receive, results, run_of, send, Results, CALLS};
use crate::results::Analysis;

/// Kind, rank, time and cause.
fn waits(run: &Run) -> Vec<(String, i32, f64, i32)> {
    let found = results(run, Analysis::Waits, 1);
    let (kinds, names) = found.texts("waits", "Kind").unwrap();
    let (state, cause) =
        (found.ints("waits", "State").unwrap(), found.ints("waits", "Cause").unwrap());
    let (time, rank) =
        (found.reals("waits", "Time").unwrap(), found.ints("frame", "Rank").unwrap());
    let row = |i: usize| {
        (names[kinds[i] as usize].clone(), rank[state[i] as usize - 1], time[i], cause[i])
    };
    (0..kinds.len()).map(row).collect()
}

/// Ranks 0, 1 and 2 enter at 1, 3 and 7 s. Rank 1 is the root.
fn rooted(name: &str, ends: [f64; 3]) -> Run {
    run_of(3, |ranks| {
        for ((process, start), end) in ranks.iter_mut().zip([1.0, 3.0, 7.0]).zip(ends) {
            collective(process, name, 1, start, end);
        }
    })
}

#[test]
fn those_before_the_root_wait_for_a_broadcast() {
    let found = waits(&rooted("MPI_Bcast", [4.0, 4.0, 8.0]));
    assert_eq!(found, [("late broadcast".into(), 0, 2.0, 1)]);
}

#[test]
fn the_root_of_a_reduction_waits_for_the_last_member() {
    let found = waits(&rooted("MPI_Reduce", [2.0, 8.0, 8.0]));
    assert_eq!(found, [("early reduce".into(), 1, 4.0, 2)]);
}

#[test]
fn a_member_that_stays_until_another_comes_has_waited_for_it() {
    let held = |rank, seconds| ("late member".to_owned(), rank, seconds, 2);
    assert_eq!(
        waits(&rooted("MPI_Bcast", [8.0; 3])),
        [("late broadcast".into(), 0, 2.0, 1), held(0, 4.0), held(1, 4.0)]
    );
    assert_eq!(
        waits(&rooted("MPI_Reduce", [8.0; 3])),
        [held(0, 6.0), ("early reduce".into(), 1, 4.0, 2)]
    );
}

#[test]
fn each_of_many_collectives_waits_for_its_own_last_member() {
    let run = run_of(2, |processes| {
        for (step, late) in (0..40).map(|step| (f64::from(step), step as usize % 3 % 2)) {
            collective(&mut processes[late], "MPI_Allreduce", NA_INT, step + 0.5, step + 0.75);
            collective(&mut processes[1 - late], "MPI_Allreduce", NA_INT, step, step + 0.75);
        }
    });
    let wait = |rank: i32| ("wait at NxN".to_owned(), rank, 0.5, 1 - rank);
    assert_eq!(waits(&run), [vec![wait(0); 13], vec![wait(1); 27]].concat());
}

#[test]
fn a_call_with_several_receives_is_charged_its_longest_wait_once() {
    let run = run_of(3, |ranks| {
        receive(&mut ranks[0], "MPI_Waitall", &[2, 1], 1.0, 9.0);
        send(&mut ranks[1], 0, 3.0, 4.0);
        send(&mut ranks[2], 0, 6.0, 7.0);
    });
    assert_eq!(waits(&run), [("late sender".into(), 0, 5.0, 2)]);
}

/// The send starts at 1 s. Its receive is posted at 4 s, and is waited for from 7 s.
fn send_until(end: f64) -> Run {
    run_of(2, |ranks| {
        send(&mut ranks[0], 1, 1.0, end);
        call(&mut ranks[1], "MPI_Irecv", 4.0, 4.5, |process| {
            let at = process.here(0, 4.0);
            process.post_receive(at, 77);
        });
        call(&mut ranks[1], "MPI_Waitall", 7.0, 8.0, |process| {
            let at = process.here(0, 8.0);
            process.receive(at, envelope(0), Some(77));
        });
    })
}

#[test]
fn a_late_receiver_is_late_by_its_posting_not_its_completion() {
    let late_receiver = ("late receiver".to_owned(), 0, 3.0, 1);
    assert_eq!(waits(&send_until(5.0)), std::slice::from_ref(&late_receiver));
    assert_eq!(waits(&send_until(8.0)), [late_receiver, ("late partner".into(), 0, 3.0, 1)]);
}

struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 40) as f64 / f64::from(1 << 24)
    }

    fn below(&mut self, limit: i32) -> i32 {
        (self.unit() * f64::from(limit)) as i32
    }
}

/// Each rank keeps its own time, so the clocks disagree wildly. One state on each covers its run.
fn generated(seed: u64) -> Run {
    let mut random = Random(seed);
    let count = 2 + random.below(5);
    run_of(count, |ranks| {
        let mut clocks: Vec<f64> = (0..count).map(|_| random.unit()).collect();
        let mut steps = Random(seed ^ 0xabcd);
        let mut next = |rank: i32| {
            let start = clocks[rank as usize] + f64::from(steps.below(3)) * steps.unit();
            clocks[rank as usize] = start + f64::from(steps.below(4)) * steps.unit();
            (start, clocks[rank as usize])
        };
        for (rank, process) in (0..).zip(ranks.iter_mut()) {
            process.enter(0, 0, next(rank).0).unwrap();
        }
        for _ in 0..60 {
            let (from, to) = (random.below(count), random.below(count));
            if let Some(name) =
                ["MPI_Allreduce", "MPI_Bcast", "MPI_Reduce"].get(random.below(9) as usize)
            {
                for (rank, process) in (0..).zip(ranks.iter_mut()) {
                    let (start, end) = next(rank);
                    collective(
                        process,
                        name,
                        if *name == "MPI_Allreduce" { NA_INT } else { from },
                        start,
                        end,
                    );
                }
            } else {
                let (sending, receiving) = (next(from), next(to));
                send(&mut ranks[from as usize], to, sending.0, sending.1);
                receive(&mut ranks[to as usize], "MPI_Recv", &[from], receiving.0, receiving.1);
            }
        }
        for (rank, process) in (0..).zip(ranks.iter_mut()) {
            process.leave(0, 0, next(rank).1).unwrap();
        }
    })
}

fn for_each_generated(check: impl Fn(&Run)) {
    (0..200).for_each(|seed| check(&generated(seed)));
}

fn assert_close(a: f64, b: f64) {
    assert!((a - b).abs() < 1e-9, "{a} is not {b}");
}

fn total(run: &Results, table: &str, name: &str) -> f64 {
    run.reals(table, name).unwrap().iter().sum()
}

#[test]
fn exclusive_times_add_up_to_the_time_covered() {
    for_each_generated(|run| {
        let run = &results(run, Analysis::RankTimes, 1);
        assert_close(
            total(run, "frame", "Time"),
            total(run, "spans", "End") - total(run, "spans", "Begin"),
        );
    });
}

#[test]
fn a_wait_lies_inside_its_call() {
    for_each_generated(|run| {
        let found = results(run, Analysis::Waits, 1);
        let (start, end) =
            (found.reals("frame", "Start").unwrap(), found.reals("frame", "End").unwrap());
        let (rows, times) =
            (found.ints("waits", "State").unwrap(), found.reals("waits", "Time").unwrap());
        assert!(!rows.is_empty() && rows.is_sorted());
        let mut waited = vec![0.0; start.len()];
        for (state, &time) in rows.iter().map(|&row| row as usize - 1).zip(times.iter()) {
            waited[state] += time;
            assert!(time > 0.0 && waited[state] <= end[state] - start[state] + 1e-12);
        }
    });
}

#[test]
fn the_path_has_no_gap_or_overlap_and_ends_with_the_run() {
    for_each_generated(|run| {
        let found = results(run, Analysis::CriticalPath, 1);
        let (start, end) =
            (found.reals("path", "Start").unwrap(), found.reals("path", "End").unwrap());
        assert_eq!(start[1..], end[..end.len() - 1]);
        assert!(start.iter().zip(end.iter()).all(|(start, end)| start < end));
        assert_eq!(
            end.last().copied(),
            found.reals("spans", "End").unwrap().iter().copied().reduce(f64::max)
        );
    });
}

#[test]
fn activity_bins_add_up_to_the_routines_totals() {
    let time_in = |run: &Results, table: &str, routine: &str| -> f64 {
        let ((codes, names), times) =
            (run.texts(table, "Routine").unwrap(), run.reals(table, "Time").unwrap());
        codes
            .iter()
            .zip(times.iter())
            .filter(|(&code, _)| names[code as usize] == routine)
            .map(|(_, time)| time)
            .sum()
    };
    for_each_generated(|run| {
        for bins in [1, 7, 1000] {
            let found = results(run, Analysis::Activity, bins);
            CALLS.iter().for_each(|name| {
                assert_close(time_in(&found, "activity", name), time_in(&found, "frame", name))
            });
        }
    });
}

#[test]
fn the_account_has_no_negative_part_and_adds_up_to_the_spans() {
    for_each_generated(|run| {
        let found = results(run, Analysis::Account, 1);
        assert!(found.reals("account", "Time").unwrap().iter().all(|&time| time > 0.0));
        assert_close(
            total(&found, "account", "Time"),
            total(&found, "spans", "End") - total(&found, "spans", "Begin"),
        );
    });
}

#[test]
fn causes_add_up_to_the_waits_and_the_tree_to_the_routines() {
    for_each_generated(|run| {
        let sum = |analysis: Analysis| total(&results(run, analysis, 1), analysis.label(), "Time");
        assert_close(sum(Analysis::Causes), sum(Analysis::Waits));
        assert_close(sum(Analysis::Tree), sum(Analysis::Routines));
    });
}

#[test]
fn a_replay_gives_the_recorded_time_and_the_ideal_one_lies_above_the_useful_time() {
    for_each_generated(|run| {
        let time = |analysis: Analysis| total(&results(run, analysis, 1), analysis.label(), "Time");
        let ranks = results(run, Analysis::RankTimes, 1);
        let (times, in_mpi) =
            (ranks.reals("ranks", "Time").unwrap(), ranks.reals("ranks", "MPI.Time").unwrap());
        let busiest = times.iter().zip(in_mpi).map(|(time, mpi)| time - mpi).fold(0.0, f64::max);
        let recorded = times.into_iter().fold(0.0, f64::max);
        assert_close(time(Analysis::Prediction), recorded);
        let transfer = total(&results(run, Analysis::Efficiency, 1), "efficiency", "Transfer");
        let ideal = transfer * time(Analysis::Efficiency);
        assert!((busiest - 1e-9..=recorded + 1e-9).contains(&ideal));
    });
}
