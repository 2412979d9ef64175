//! The main frame.

use super::messages::SentBytes;
use super::profile::{Profile, ThreadId, SYNC};
use crate::base::problems::Problem;
use crate::base::table::{Names, Table, NA, NA_INT};
use crate::base::{Control, Place, Result};
use crate::model::mpi::Group;
use crate::model::schema::link;
use crate::model::Run;
use crate::model::{Cost, CostWait, Topic, TreeBuilder, WaitKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

struct Row {
    thread: ThreadId,
    routine: i32,
    group: Group,
    calls: f64,
    exclusive: f64,
    inclusive: f64,
    bytes: f64,
    /// The part of `exclusive` inside `MPI_Init` or `MPI_Finalize`.
    outside: f64,
}

/// Units of the profile's metric in a second.
pub fn per_second(profile: &Profile) -> f64 {
    if profile.is_time() {
        1e6
    } else {
        NA
    }
}

/// Each thread's profile of the metric that is closest to wall-clock time.
pub fn main_profiles<'a>(profiles: &'a [Profile], run: &mut Run) -> Vec<&'a Profile> {
    let is_cpu_time =
        |p: &Profile| ["CPU", "VIRTUAL", "USER", "GPU"].iter().any(|word| p.metric.contains(word));
    let preference =
        |p: &&'a Profile| (&*p.metric != "TIME", !p.is_time(), is_cpu_time(p), &p.metric);
    let Some(best) = profiles.iter().min_by_key(preference) else { return Vec::new() };
    run.detail("metric", &best.metric);
    if !best.is_time() || is_cpu_time(best) {
        let consequence = if best.is_time() { "Time is not wall-clock time" } else { "Time is NA" };
        let message = format!(
            "The run measured {} and no wall clock, so {consequence}. Add TIME to TAU_METRICS.",
            best.metric
        );
        run.caveat(Topic::Span, &message);
        run.problems.add(Problem::Doubtful, Place::Whole, message);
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
    let logged = SentBytes::logged_collectives(threads);
    for profile in threads {
        control.check()?;
        let sent = SentBytes::of(profile, &logged);
        let outside = super::ranks::calls_outside_span(profile);
        // A name can occur twice in one file.
        let mut positions: FxHashMap<i32, usize> = FxHashMap::default();
        for function in profile.plain() {
            let routine = names.code(&function.name);
            let position = *positions.entry(routine).or_insert_with(|| {
                let group = if function.is_mpi { Group::Mpi } else { Group::User };
                let bytes = sent.by(function);
                rows.push(Row {
                    thread: profile.thread,
                    routine,
                    group,
                    calls: 0.0,
                    exclusive: 0.0,
                    inclusive: 0.0,
                    bytes,
                    outside: outside
                        .get(&*function.name)
                        .map_or(0.0, |time| time / per_second(profile)),
                });
                rows.len() - 1
            });
            rows[position].calls += function.calls;
            rows[position].exclusive += function.exclusive / per_second(profile);
            rows[position].inclusive += function.inclusive / per_second(profile);
        }
    }
    store_costs(&rows, &names, run);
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
    super::ranks::store(threads, run);
    report_throttling(threads, run);
    Ok(())
}

fn store_costs(rows: &[Row], names: &Names, run: &mut Run) {
    let (model, mut tree) = (&mut run.model, TreeBuilder::default());
    for (position, row) in rows.iter().enumerate() {
        let name = &names.as_slice()[row.routine as usize];
        // TAU's own barrier is waiting time, but no call of the program.
        let is_sync = name == SYNC;
        model.costs.push(Cost {
            path: tree.path(NA_INT, name, row.group),
            rank: row.thread.rank,
            thread: row.thread.thread,
            calls: if is_sync { 0.0 } else { row.calls },
            time: row.exclusive,
            bytes: row.bytes,
            outside: row.outside,
            ..Cost::default()
        });
        let time = row.exclusive - row.outside;
        if is_sync && time > 0.0 {
            model.cost_waits.push(CostWait {
                cost: link(position),
                kind: WaitKind::AllToAll,
                time,
            });
        }
    }
    model.paths = tree.finish();
}

fn report_throttling(threads: &[&Profile], run: &mut Run) {
    let throttled = || {
        threads.iter().flat_map(|profile| profile.plain()).filter(|function| function.is_throttled)
    };
    let message = "TAU stopped timing it (throttling), so its calls and time are lower bounds. Set TAU_THROTTLE=0.";
    for name in throttled().map(|function| &function.name).collect::<BTreeSet<_>>() {
        run.problems.add(Problem::Doubtful, Place::Named(name.to_string()), message);
    }
    if throttled().any(|function| function.is_mpi) {
        run.caveat(Topic::Span, "TAU throttled MPI calls, so part of their time counts as useful.");
    }
}
