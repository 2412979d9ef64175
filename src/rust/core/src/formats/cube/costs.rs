//! The model's costs and counts, and the main frame.

use super::call_paths::CallPathProfile;
use super::metrics::{IDLE, TIME, VISITS};
use super::ranks::{outside_span, own_time};
use super::scalasca;
use super::values::{Measurements, Values, NOISE};
use crate::base::memory::need_room;
use crate::base::table::NA;
use crate::base::{Control, Result};
use crate::formats::cost_frame;
use crate::model::mpi::{Group, Role};
use crate::model::schema::{link, Rows};
use crate::model::{Cost, Device, Model, Run};

pub fn store(measured: &Measurements, run: &mut Run, control: &Control) -> Result<()> {
    let (profile, calls, times) = what_ran(measured, control)?;
    let (tree, threads, model) = (measured.tree, &measured.system.threads, &mut run.model);
    let (bytes, is_outside) = (bytes_sent(measured, &profile)?, outside_span(tree));
    let management = profile.sums(measured.named("omp_management"))?;
    for (i, entry) in profile.entries.iter().enumerate() {
        // Scalasca adds the start and end of a team to a worker's time. That is no work: in the
        // profile of the same run, the worker is not yet or no longer there.
        let added = management.as_ref().filter(|_| threads[entry.thread].number > 0);
        model.costs.push(Cost {
            path: link(entry.path),
            rank: threads[entry.thread].rank,
            thread: threads[entry.thread].number,
            calls: calls[i],
            time: times[i],
            bytes: bytes[i],
            outside: if is_outside[entry.path] {
                times[i]
            } else {
                added.map_or(0.0, |added| added[i])
            },
            ..Cost::default()
        });
    }
    (model.paths, model.routines) = (tree.paths.clone(), tree.routines.clone());
    let devices = threads.iter().filter(|thread| thread.is_device);
    model.devices =
        devices.map(|stream| Device { rank: stream.rank, thread: stream.number }).collect();
    store_counts(measured, &profile, model)?;
    scalasca::store(measured, &profile, model)?;
    run.frame = cost_frame::of(&run.model, control)?;
    forget_sampled_calls(measured, &mut run.model);
    Ok(())
}

/// The entries that have visits or time of their own, with both.
fn what_ran<'a>(
    measured: &'a Measurements,
    control: &'a Control,
) -> Result<(CallPathProfile<'a>, Vec<f64>, Vec<f64>)> {
    let (visits, time) = (measured.named(VISITS), measured.named(TIME));
    let mut evidence: Vec<&Values> = visits.into_iter().chain(time).collect();
    let has_neither = evidence.is_empty();
    if has_neither {
        evidence = measured.matching(|_| true);
    }
    let all = CallPathProfile::of(measured, &evidence, control)?;
    let (calls, mut times) = (all.column(visits)?, all.column(time)?);
    let idle_times = all.sums(measured.named(IDLE))?.unwrap_or_default();
    for ((time, idle), entry) in times.iter_mut().zip(idle_times).zip(&all.entries) {
        *time = own_time(&measured.system.threads[entry.thread], *time, idle);
    }
    let has_run = |&i: &usize| has_neither || calls[i].abs() > 0.0 || times[i].abs() > NOISE;
    let kept: Vec<usize> = (0..calls.len()).filter(has_run).collect();
    let take = |values: &[f64]| kept.iter().map(|&i| values[i]).collect();
    Ok((all.keep(&kept), take(&calls), take(&times)))
}

/// Score-P's count, which has collectives in it. Scalasca's files keep them apart.
fn bytes_sent(measured: &Measurements, profile: &CallPathProfile) -> Result<Vec<f64>> {
    let mut parts = measured.matching(|name| matches!(name, "bytes_sent" | "bytes_cout"));
    if parts.is_empty() {
        parts = measured.matching(|name| {
            matches!(name, "bytes_sent_p2p" | "bytes_sent_coll" | "bytes_sent_other")
        });
    }
    let paths = &measured.tree.paths;
    let role = |path| match paths.group[path] {
        Group::Mpi => Role::of(paths.routine.text(path)),
        _ => Role::Other,
    };
    let roles: Vec<Role> = (0..paths.len()).map(role).collect();
    let mut bytes = profile.column(parts)?;
    for (bytes, entry) in bytes.iter_mut().zip(&profile.entries) {
        match roles[entry.path] {
            // One-sided calls count elsewhere, and non-blocking collectives mostly nowhere.
            Role::OtherSender if *bytes == 0.0 => *bytes = NA,
            role if !role.sends_data() && bytes.is_nan() => *bytes = 0.0,
            _ => {}
        }
    }
    Ok(bytes)
}

fn store_counts(
    measured: &Measurements,
    profile: &CallPathProfile,
    model: &mut Model,
) -> Result<()> {
    let counts = &mut model.counts;
    for (metric, values) in measured.definitions.metrics.iter().zip(&measured.values) {
        let Some(name) = metric.counter().filter(|_| values.is_some()) else { continue };
        if counts.counter.names.as_slice().iter().any(|known| known == name) {
            continue;
        }
        need_room(32 * (counts.len() + profile.entries.len()) as u64)?;
        let (code, sums) = (counts.counter.names.code(name), profile.column(values)?);
        counts.cost.to_mut().extend((0..sums.len()).map(link));
        counts.counter.codes.to_mut().extend(sums.iter().map(|_| code));
        // A counter can step back.
        counts.value.to_mut().extend(sums.iter().map(|&sum| if sum < 0.0 { 0.0 } else { sum }));
    }
    Ok(())
}

/// The frame shows the visits of a sampled stack frame, but analyses must not take them for calls.
fn forget_sampled_calls(measured: &Measurements, model: &mut Model) {
    let (definitions, mut is_sampled) = (measured.definitions, vec![false; model.paths.len()]);
    for (node, path) in definitions.nodes.iter().zip(&measured.tree.path_of) {
        if let Some(path) = path.filter(|_| definitions.regions[node.region].is_sampled()) {
            is_sampled[path] = true;
        }
    }
    let costs = model.costs.calls.to_mut().iter_mut().zip(model.costs.path.iter());
    costs.filter(|(_, &path)| is_sampled[path as usize - 1]).for_each(|(calls, _)| *calls = NA);
}
