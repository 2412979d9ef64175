//! The main frame.

use super::messages::SentBytes;
use super::profile::{Profile, ThreadId};
use crate::base::problems::Problem;
use crate::base::table::{Group, Names, Table};
use crate::base::{Control, FilePosition, Result};
use crate::model::{Bias, Run, Topic};
use std::collections::BTreeSet;

struct Row {
    thread: ThreadId,
    routine: i32,
    group: Group,
    calls: f64,
    exclusive: f64,
    inclusive: f64,
    bytes: f64,
}

/// Each thread's profile of the metric that is closest to wall-clock time.
pub fn main_profiles<'a>(profiles: &'a [Profile], run: &mut Run) -> Vec<&'a Profile> {
    let preference =
        |p: &&'a Profile| (&*p.metric != "TIME", !p.is_time(), !p.is_wall_clock(), &p.metric);
    let Some(best) = profiles.iter().min_by_key(preference) else { return Vec::new() };
    run.detail("metric", &best.metric);
    if !best.is_wall_clock() {
        let consequence = if best.is_time() { "Time is not wall-clock time" } else { "Time is NA" };
        let message = format!(
            "The run measured {} and no wall clock, so {consequence}. Add TIME to TAU_METRICS.",
            best.metric
        );
        run.caveat(Topic::Span, &message);
        run.problems.add(Problem::Doubtful, FilePosition::Whole, message);
    }
    let mut chosen = Vec::new();
    for own in profiles.chunk_by(|a, b| a.thread == b.thread) {
        let found = chosen.len();
        chosen.extend(own.iter().filter(|profile| profile.metric == best.metric));
        if chosen.len() == found {
            run.problems.add(
                Problem::MissingRanks,
                own[0].thread.place(),
                format!("It has no profile of {}.", best.metric),
            );
        }
    }
    chosen
}

pub fn store(threads: &[&Profile], control: &Control, run: &mut Run) -> Result<()> {
    let mut names = Names::default();
    let mut rows: Vec<Row> = Vec::new();
    let logged = SentBytes::logged_collectives(threads.iter().copied());
    for profile in threads {
        control.check()?;
        let (sent, per_second) = (SentBytes::of(profile, &logged), profile.per_second());
        rows.extend(profile.timers().into_iter().map(|timer| Row {
            thread: profile.thread,
            routine: names.code(&timer.function.name),
            group: timer.function.group(),
            calls: timer.calls,
            exclusive: timer.exclusive / per_second,
            inclusive: timer.inclusive / per_second,
            bytes: sent.by(timer.function),
        }));
    }
    run.frame = Table::of(&rows)
        .coded("Routine", names.into_vec(), |r| r.routine)
        .real("Calls", |r| r.calls)
        .real("Time", |r| r.exclusive)
        .real("Data.Sent", |r| r.bytes)
        .int("Rank", |r| r.thread.rank)
        .group(|r| r.group)
        .int("Thread", |r| r.thread.thread)
        .real("Inclusive", |r| r.inclusive)
        .done();
    report_throttling(threads, run);
    Ok(())
}

fn report_throttling(threads: &[&Profile], run: &mut Run) {
    let throttled = || {
        threads.iter().flat_map(|profile| profile.plain()).filter(|function| function.is_throttled)
    };
    let message = "TAU stopped timing it (throttling), so its calls and time are lower bounds. Set TAU_THROTTLE=0.";
    for name in throttled().map(|function| &function.name).collect::<BTreeSet<_>>() {
        run.problems.add(Problem::Doubtful, FilePosition::Named(name.to_string()), message);
    }
    if throttled().any(|function| function.is_mpi) {
        run.bias(Bias::TooHigh, "TAU throttled MPI calls, so part of their time counts as useful.");
    }
}
