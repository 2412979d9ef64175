//! Decides whether a loop's rounds are the time steps, or only the inner rounds of longer steps.
//!
//! Both look the same at first: runs of equal rounds, with something else in between.
//!
//! ```text
//! assemble r r r r r r   assemble r r r r   assemble r r r r r    3 steps of a solver
//! r r r r r write   r r r r r write   r r                         12 steps, and output every fifth
//! ```
//!
//! The outer pattern is taken for the step, unless it looks like a *side task*, which a program
//! does every so many steps. A side task shows in one of these ways:
//!
//! * Only a few ranks take part in it.
//! * It has a fixed period, and the loop stops in the middle of one.
//! * Its period is a multiple of five, as people choose them, and it does not prepare the rounds
//!   that follow.
//! * It only passes data out.
//!
//! What comes between the runs may be calls or, where only MPI is recorded, a longer computation.
//! The ranks are judged together, so that noise or a fault on one of them does not count.
//!
//! The method is our own, and it can be misled: a solver with exactly ten rounds, which is
//! followed by the rest of the step, looks just like ten steps and a side task.

use super::period::FEWEST_ITERATIONS;
use super::rounds::{Extra, Loop, Round};
use crate::base::statistics::{lower_median, lower_median_of};
use rustc_hash::FxHashMap;

/// People choose the period of a side task as a multiple of this.
const ROUND_NUMBER: usize = 5;
/// From this round period on, even a task that prepares the following rounds is a side task.
const LONG_PERIOD: usize = 25;
/// The share of the runs that must fit a pattern.
const NEARLY_ALL: f64 = 0.9;
/// Computing between the runs counts as work from this share of a round's time on.
const LEAST_WORK: f64 = 0.25;
/// A round stands out if it computes so many times as long as the usual one.
const STANDS_OUT: f64 = 1.5;
/// A smaller difference, from this ratio on, counts if it recurs exactly in `MANY_RUNS` or more.
const DIFFERS: f64 = 1.1;
const MANY_RUNS: usize = 8;
/// Long computations at uneven distances could be noise, unless there are so many, and they hold
/// this share of all computing.
const FEWEST_UNEVEN_RUNS: usize = 6;
const LEAST_UNEVEN_SHARE: f64 = 0.25;
/// At most so many ranks are asked, spread evenly.
const MOST_WITNESSES: usize = 15;

/// The same loop on several ranks, which all have the same number of rounds.
struct SharedLoop<'a> {
    ranks: Vec<&'a Loop>,
    /// By round, the median over the ranks.
    computing: Vec<f64>,
    usual_time: f64,
}

/// What may separate the steps of an outer loop.
struct Seams {
    /// The rounds that stand out.
    rounds: Vec<usize>,
    /// Whether those open a step. Otherwise they close one.
    opens: bool,
    has_calls: bool,
    is_output: bool,
}

fn is_nearly_all(count: usize, all: usize) -> bool {
    count as f64 >= NEARLY_ALL * all as f64
}

/// Joins the rounds of one loop into steps, on all ranks alike, for as long as an outer loop shows.
pub fn join_into_steps(ranks: &mut [&mut Loop]) {
    while let Some(starts) = SharedLoop::of(ranks).outer_steps() {
        ranks.iter_mut().for_each(|own| **own = joined(own, &starts));
    }
}

/// The loop whose steps are separated by the extra calls, whatever they look like.
pub fn joined_at_extra_calls(own: &Loop) -> Option<Loop> {
    let count = own.rounds.len();
    let rounds = (0..count).filter(|&round| own.rounds[round].extra.is_some()).collect();
    let seams = Seams { rounds, opens: own.extra_leads, has_calls: true, is_output: false };
    let starts = seams.starts(count);
    (starts.len() >= FEWEST_ITERATIONS).then(|| joined(own, &starts))
}

/// `starts` has the first round of each step.
fn joined(own: &Loop, starts: &[usize]) -> Loop {
    let ends = starts[1..].iter().copied().chain([own.rounds.len()]);
    let step = |(&start, end): (&usize, usize)| {
        let rounds = &own.rounds[start..end];
        Round {
            start: rounds[0].start,
            computing: rounds.iter().map(|round| round.computing).sum(),
            extra: rounds.iter().filter_map(|round| round.extra).max_by_key(|extra| extra.calls),
            has_collective: rounds.iter().any(|round| round.has_collective),
        }
    };
    let mut steps: Vec<Round> = starts.iter().zip(ends).map(step).collect();
    // The calls that most steps have are extra no longer.
    let mut counts: FxHashMap<(u32, u64), usize> = FxHashMap::default();
    let key = |extra: Option<Extra>| extra.map_or((0, 0), |extra| (extra.calls, extra.signature));
    steps.iter().for_each(|step| *counts.entry(key(step.extra)).or_default() += 1);
    let usual = counts.into_iter().max_by_key(|&(key, count)| (count, std::cmp::Reverse(key)));
    for step in &mut steps {
        step.extra = step.extra.filter(|_| usual.is_some_and(|(usual, _)| key(step.extra) > usual));
    }
    Loop { rounds: steps, ..*own }
}

impl Seams {
    /// The round that follows each seam.
    fn boundaries(&self) -> impl Iterator<Item = usize> + '_ {
        self.rounds.iter().map(|round| round + usize::from(!self.opens))
    }

    /// The first round of each run, in a loop of `count` rounds.
    fn starts(&self, count: usize) -> Vec<usize> {
        let inner = self.boundaries().filter(|round| (1..count).contains(round));
        [0].into_iter().chain(inner).collect()
    }

    fn distances(&self) -> impl Iterator<Item = usize> + '_ {
        self.rounds.windows(2).map(|pair| pair[1] - pair[0])
    }

    fn fixed_period(&self) -> Option<usize> {
        let period = lower_median(self.distances().map(|distance| distance as f64)) as usize;
        let regular = self.distances().filter(|&distance| distance == period).count();
        let is_in_phase = || self.distances().sum::<usize>() % period == 0;
        (period > 0 && is_nearly_all(regular, self.rounds.len() - 1) && is_in_phase())
            .then_some(period)
    }
}

impl<'a> SharedLoop<'a> {
    fn of(ranks: &'a [&mut Loop]) -> Self {
        let step = ranks.len().div_ceil(MOST_WITNESSES);
        let ranks: Vec<&Loop> = ranks.iter().step_by(step).map(|own| &**own).collect();
        let (count, mut values) = (ranks[0].rounds.len(), Vec::new());
        let computing = (0..count).map(|round| {
            values.clear();
            values.extend(ranks.iter().map(|own| own.rounds[round].computing));
            lower_median_of(&mut values)
        });
        let computing = computing.collect();
        let times = (0..count).map(|round| ranks[0].bounds(round)).map(|(start, end)| end - start);
        Self { usual_time: lower_median(times), computing, ranks }
    }

    fn len(&self) -> usize {
        self.computing.len()
    }

    fn on_most_ranks(&self, holds: impl Fn(&Loop) -> bool) -> bool {
        2 * self.ranks.iter().filter(|own| holds(own)).count() > self.ranks.len()
    }

    fn rounds_where(&self, holds: impl Fn(&Round) -> bool) -> Vec<usize> {
        (0..self.len())
            .filter(|&round| self.on_most_ranks(|own| holds(&own.rounds[round])))
            .collect()
    }

    /// The first round of each step of an outer loop, if there is one.
    fn outer_steps(&self) -> Option<Vec<usize>> {
        (self.len() >= 2 * FEWEST_ITERATIONS).then_some(())?;
        let extra = self.seams_of_calls(self.rounds_where(|round| round.extra.is_some()));
        let by_calls = match extra.fixed_period() {
            // The calls explain the pattern, so the timing has nothing to add.
            Some(period) if period > 1 => return self.fixed_steps(&extra, period),
            _ => self.uneven_steps(&extra),
        };
        let by_collectives = || {
            let seams = self.seams_of_calls(self.rounds_where(|round| round.has_collective));
            self.fixed_steps(&seams, seams.fixed_period()?)
        };
        let by_timing = || {
            self.on_most_ranks(|own| !own.has_functions).then_some(())?;
            let long = self.long_computations();
            match long.fixed_period() {
                Some(period) if period > 1 => self.fixed_steps(&long, period),
                _ => self.recurring_difference().or_else(|| self.uneven_steps(&long)),
            }
        };
        by_calls.or_else(by_collectives).or_else(by_timing)
    }

    fn seams_of_calls(&self, rounds: Vec<usize>) -> Seams {
        let is_output = |own: &Loop| {
            let extras = rounds.iter().filter_map(|&round| own.rounds[round].extra);
            2 * extras.filter(|extra| extra.is_output).count() > rounds.len()
        };
        let (opens, is_output) =
            (self.on_most_ranks(|own| own.extra_leads), self.on_most_ranks(is_output));
        Seams { rounds, opens, has_calls: true, is_output }
    }

    /// Computing goes with the MPI call that follows it, so such a round opens a step.
    fn long_computations(&self) -> Seams {
        let usual = lower_median(self.computing.iter().copied());
        let least = (STANDS_OUT * usual).max(usual + LEAST_WORK * self.usual_time);
        let rounds = (0..self.len()).filter(|&round| self.computing[round] > least).collect();
        Seams { rounds, opens: true, has_calls: false, is_output: false }
    }

    /// The shortest period at which one round nearly always computes more than the next, as the
    /// two halves of a step do.
    fn recurring_difference(&self) -> Option<Vec<usize>> {
        let (count, computing) = (self.len(), &self.computing);
        // Each position in the period is another chance for noise, so longer ones need more runs.
        let has_many_runs = |period: &usize| count / period >= MANY_RUNS + period.ilog2() as usize;
        let falls = |round: &usize| {
            let drop = computing[*round] - computing[round + 1];
            drop > (DIFFERS - 1.0) * computing[round + 1].max(self.usual_time / 2.0)
        };
        let mut periods = (2..).take_while(has_many_runs).filter(|period| count % period == 0);
        let (period, first) = periods.find_map(|period| {
            let recurs = |first: &usize| {
                let rounds = (*first..count - 1).step_by(period);
                let mut misses = (1..).zip(rounds.clone().filter(|round| !falls(round)));
                misses.all(|(missed, _)| is_nearly_all(rounds.len() - missed, rounds.len()))
            };
            Some((period, (0..period).find(recurs)?))
        })?;
        let rounds = (first..count).step_by(period).collect();
        self.fixed_steps(&Seams { rounds, opens: true, has_calls: false, is_output: false }, period)
    }

    /// The computing of a usual round, and what a seam adds to it. Extra calls may move a
    /// computation from one round to the next, so the rounds on both sides of a seam count.
    fn work(&self, seams: &Seams) -> (f64, f64) {
        let mut is_beside = vec![false; self.len() + 1];
        let starts = seams.starts(self.len());
        starts[1..].iter().for_each(|&start| is_beside[start - 1..=start].fill(true));
        let inner = (1..self.len() - 1).filter(|&round| !is_beside[round]);
        let across = starts[1..].iter().map(|&start| &self.computing[start - 1..=start]);
        let usual = match inner.clone().next() {
            Some(_) => lower_median(inner.map(|round| self.computing[round])),
            None => lower_median(across.clone().map(|pair| pair[0].min(pair[1]))),
        };
        (usual, lower_median(across.map(|pair| pair[0] + pair[1])) - 2.0 * usual)
    }

    fn fixed_steps(&self, seams: &Seams, period: usize) -> Option<Vec<usize>> {
        let (count, steps) = (self.len(), self.len() / period);
        (period > 1 && steps >= FEWEST_ITERATIONS).then_some(())?;
        // One round before the first step is an exchange that sets the loop up.
        let first = count % period;
        let is_aligned = seams.boundaries().next()? % period == first;
        let is_whole = match is_aligned {
            true => {
                first <= usize::from(period > 2) && is_nearly_all(seams.rounds.len() + 1, steps)
            }
            false => first == 0 && is_nearly_all(seams.rounds.len(), steps),
        };
        let (usual, added) = self.work(seams);
        let is_work = added >= LEAST_WORK * self.usual_time;
        let is_step = if seams.is_output && !is_work {
            false
        } else if period % ROUND_NUMBER != 0 || added > period as f64 * self.usual_time {
            true
        } else {
            // A task that follows its steps leaves the very first round as short as any other.
            let in_first = self.computing[first] - usual;
            let leads =
                (seams.has_calls && seams.opens) || (added / 2.0..2.0 * added).contains(&in_first);
            (is_work && leads && period < LONG_PERIOD) || self.has_unlike_rounds(seams, period)
        };
        (is_whole && is_step).then(|| (first..count).step_by(period).collect())
    }

    /// Whether the rounds of a run differ in the same way each time, as the levels of a multigrid
    /// cycle do.
    fn has_unlike_rounds(&self, seams: &Seams, period: usize) -> bool {
        let Some(boundary) = seams.boundaries().next() else { return false };
        let at = |position: usize| {
            lower_median(
                self.computing.iter().copied().skip((boundary + position) % period).step_by(period),
            )
        };
        let (least, most) = (1..period - 1)
            .map(at)
            .fold((f64::INFINITY, 0.0), |(a, b), own| (own.min(a), own.max(b)));
        self.on_most_ranks(|own| !own.has_functions)
            && most > STANDS_OUT * least
            && most - least > LEAST_WORK * self.usual_time
    }

    /// Runs of differing lengths are a solver's, if there is work between them.
    fn uneven_steps(&self, seams: &Seams) -> Option<Vec<usize>> {
        let starts = seams.starts(self.len());
        let fewest = if seams.has_calls { FEWEST_ITERATIONS } else { FEWEST_UNEVEN_RUNS };
        (starts.len() >= fewest && !seams.is_output).then_some(())?;
        let ends = starts[1..].iter().copied().chain([self.len()]);
        let runs: Vec<f64> =
            starts.iter().zip(ends).map(|(start, end)| (end - start) as f64).collect();
        let (typical, spread) =
            (lower_median(runs.iter().copied()), if seams.has_calls { 4.0 } else { 2.0 });
        let fitting = runs.iter().filter(|run| (typical / spread..=typical * spread).contains(run));
        let (_, added) = self.work(seams);
        let held = || seams.rounds.iter().map(|&round| self.computing[round]).sum::<f64>();
        // Two side tasks with different periods come at uneven distances too.
        let is_step = typical >= 2.0
            && is_nearly_all(fitting.count(), runs.len())
            && added >= LEAST_WORK * self.usual_time
            && seams.distances().any(|distance| distance % ROUND_NUMBER != 0)
            && (seams.has_calls
                || held() >= LEAST_UNEVEN_SHARE * self.computing.iter().sum::<f64>());
        is_step.then_some(starts)
    }
}

#[cfg(test)]
mod tests {
    use super::super::rounds::{Effects, Sequence};
    use super::*;

    /// A letter is an MPI call, of which `A` is an allreduce, `B` a barrier and `S` a send. A digit
    /// is that many seconds of computing.
    fn sequence(program: &str) -> Sequence {
        let mut sequence =
            Sequence { times: vec![0.0], computed: vec![0.0], ..Sequence::default() };
        let (mut now, mut computed) = (0.0, 0.0);
        for letter in program.chars() {
            if let Some(seconds) = letter.to_digit(10).map(f64::from) {
                (now, computed) = (now + seconds, computed + seconds);
                continue;
            }
            now += 0.01;
            sequence.symbols.push(u64::from(letter));
            sequence.times.push(now);
            sequence.ends.push(now);
            sequence.computed.push(computed);
            sequence.effects.push(Effects {
                gives: true,
                takes: letter != 'S',
                is_collective: "AB".contains(letter),
                is_barrier: letter == 'B',
            });
        }
        sequence
    }

    fn steps_of_ranks(programs: &[String]) -> usize {
        let main_loop = |program: &String| {
            let loops = sequence(program).loops(0.0).into_iter();
            loops.max_by(|a, b| a.time().total_cmp(&b.time())).unwrap()
        };
        let mut loops: Vec<Loop> = programs.iter().map(main_loop).collect();
        join_into_steps(&mut loops.iter_mut().collect::<Vec<_>>());
        loops[0].rounds.len()
    }

    fn steps(count: usize, step: impl Fn(usize) -> String) -> usize {
        steps_of_ranks(&[(1..=count).map(step).collect()])
    }

    fn every(period: usize, task: &'static str) -> impl Fn(usize) -> String {
        move |step| format!("3irw{}", if step % period == 0 { task } else { "" })
    }

    #[test]
    fn the_rounds_of_a_solver_are_no_steps() {
        for rounds in 2..=12 {
            assert_eq!(steps(20, |_| format!("9A{}", "irw3A1".repeat(rounds))), 20, "{rounds}");
        }
        assert_eq!(steps(20, |k| format!("9A{}", "irw3A1".repeat(4 + k * k % 5))), 20);
        assert_eq!(steps(20, |k| format!("9{}", "irw2A".repeat(4 + k * k % 5))), 20);
    }

    #[test]
    fn the_blocks_of_a_sweep_and_the_stages_of_a_step_are_no_steps() {
        for blocks in [3, 5, 7, 10, 24] {
            assert_eq!(steps(15, |_| format!("6{}", "r2s".repeat(blocks))), 15, "{blocks}");
            assert_eq!(steps(15, |_| format!("6{}A", "r2s".repeat(blocks))), 15, "{blocks}");
        }
        assert_eq!(steps(30, |_| "3irw3irw3irwA".into()), 30);
        assert_eq!(steps_of_ranks(&[format!("irw{}", "3irw3irw3irwA".repeat(30))]), 30);
        assert_eq!(steps(30, |_| "5irw7irw".into()), 30);
        assert_eq!(steps(30, |_| "8irw4irw1irw4irw8irwA".into()), 30);
    }

    #[test]
    fn a_side_task_does_not_change_the_count() {
        for (count, period) in [(40, 10), (43, 10), (40, 5), (44, 7), (31, 3)] {
            for task in ["A", "S", "4A", "6"] {
                assert_eq!(steps(count, every(period, task)), count, "{task} {count} {period}");
            }
        }
        assert_eq!(steps(40, every(4, "S")), 40);
        let two_tasks = |k: usize| every(10, "4A")(k) + if k % 25 == 0 { "4x" } else { "" };
        assert_eq!(steps(100, two_tasks), 100);
    }

    #[test]
    fn what_only_one_rank_does_is_no_outer_loop() {
        let program = |task| (1..=42).map(every(7, task)).collect::<String>();
        assert_eq!(steps_of_ranks(&[program("9"), program(""), program("")]), 42);
    }

    #[test]
    fn a_round_before_the_timers_barrier_is_no_step() {
        assert_eq!(steps_of_ranks(&[format!("3irwB{}", "3irw".repeat(40))]), 40);
    }
}
