//! Samples say where a timer spent its own time. So the functions that they hit take that time out
//! of the timer, as its callees, and nothing counts twice.

use super::function::Function;
use super::label::{self, unthrottled, ARROW};
use super::profile::{Profile, ROOT};
use super::shares::Share;
use crate::base::table::{Group, NA};
use crate::model::names::{identifier, readable, region_role_of};
use crate::model::routine::RegionRole;
use crate::model::TreeBuilder;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

const SAMPLE: &str = "[SAMPLE] ";
const UNRESOLVED: &str = "UNRESOLVED";

/// The samples at one line, under one path.
pub struct Sample<'a> {
    /// The timer that was running, with its callers if they were recorded.
    context: &'a str,
    /// The callers that were unwound, outermost first, and then the function that was hit.
    pub frames: Vec<&'a str>,
    pub value: f64,
}

/// `timer => [CONTEXT] timer => [UNWIND] place [@] caller => [SAMPLE] function`
fn parse(row: &Function) -> Option<Sample<'_>> {
    row.groups.contains("TAU_SAMPLE").then_some(())?;
    let (context, below) = row.name.split_once(" => [CONTEXT] ")?;
    let (callers, hit) = below.rsplit_once(ARROW)?;
    let unwound = callers.split(ARROW).filter_map(|caller| caller.strip_prefix("[UNWIND] "));
    let mut frames: Vec<&str> =
        unwound.map(|caller| caller.split_once("[@] ").map_or(caller, |(_, own)| own)).collect();
    frames.push(hit.strip_prefix(SAMPLE)?);
    (row.exclusive > 0.0).then_some(Sample { context, frames, value: row.exclusive })
}

pub fn of(profile: &Profile) -> impl Iterator<Item = Sample<'_>> {
    profile.functions.iter().filter_map(parse)
}

/// A frame's function or, if it has none, its library.
pub fn routine(frame: &str) -> Cow<'_, str> {
    // Without symbols, TAU blames the last one before the address, which is in the start-up code.
    if label::position(frame).is_some_and(|(file, _)| file == "crtstuff.c") {
        return UNRESOLVED.into();
    }
    let name = label::function(frame);
    readable(name.split_once(" ADDR ").map_or(name, |(library, _)| library))
}

pub fn first_with_function(profile: &Profile) -> Option<&Function> {
    let is_named = |frame: &&str| !routine(frame).starts_with(UNRESOLVED);
    profile
        .functions
        .iter()
        .find(|row| parse(row).is_some_and(|own| own.frames.iter().any(is_named)))
}

/// Returns whether any time was moved. The new shares have no calls, since samples count none.
pub fn divide<'a>(
    profile: &'a Profile,
    shares: &mut Vec<Share<'a>>,
    tree: &mut TreeBuilder,
) -> bool {
    let mut samples = of(profile).peekable();
    if samples.peek().is_none() {
        return false;
    }
    let labels: FxHashSet<&str> = shares.iter().map(|share| unthrottled(share.label)).collect();
    let mut by_context: FxHashMap<&str, Vec<Sample>> = FxHashMap::default();
    for sample in samples {
        let path = unthrottled(sample.context);
        let timer = path.rsplit_once(ARROW).filter(|_| !labels.contains(path));
        by_context.entry(timer.map_or(path, |(_, timer)| timer)).or_default().push(sample);
    }
    let timed: FxHashSet<&str> = profile.plain().map(|timer| &*timer.name).collect();
    let mut sampled: Vec<Share> = Vec::new();
    let mut positions: FxHashMap<i32, usize> = FxHashMap::default();
    for own in shares.chunk_by_mut(|a, b| std::ptr::eq(a.timer, b.timer)) {
        let timer = own[0].timer;
        if timer.is_mpi || !is_work(&timer.name) {
            continue;
        }
        // Samples that name no caller are those of all the timer's paths.
        let (whole, anywhere) = (
            own.iter().map(|share| share.value).sum::<f64>(),
            by_context.remove(unthrottled(&timer.name)),
        );
        for share in own.iter_mut().filter(|share| share.value > 0.0) {
            let here = by_context.remove(unthrottled(share.label));
            let part = share.value / whole;
            let weighted = (here.iter().flatten().map(|sample| (sample, sample.value)))
                .chain(anywhere.iter().flatten().map(|sample| (sample, sample.value * part)));
            // Each sample stands for a whole period, so together they can exceed the timer.
            let scale =
                (share.value / weighted.clone().map(|(_, value)| value).sum::<f64>()).min(1.0);
            for (sample, value) in weighted {
                let callees = callees(sample, &timer.name);
                let Some(hit) = callees.last() else { continue };
                let node = callees
                    .iter()
                    .fold(share.node, |caller, name| tree.path(caller, name, Group::User));
                let position = *positions.entry(node).or_insert_with(|| {
                    let calls = if timed.contains(&**hit) { 0.0 } else { NA };
                    sampled.push(Share { node, calls, value: 0.0, weight: 0.0, ..share.clone() });
                    sampled.len() - 1
                });
                sampled[position].value += value * scale;
                share.value = (share.value - value * scale).max(0.0);
            }
        }
    }
    let moved = !sampled.is_empty();
    shares.extend(sampled);
    moved
}

/// Time in a barrier or in I/O stays that, whichever function of a library it was spent in.
fn is_work(timer: &str) -> bool {
    matches!(
        region_role_of(timer),
        RegionRole::Unstated | RegionRole::Parallel | RegionRole::Worksharing
    )
}

/// What a sample adds to the path of its timer.
fn callees<'a>(sample: &Sample<'a>, timer: &str) -> Vec<Cow<'a, str>> {
    let mut names: Vec<Cow<str>> = sample.frames.iter().map(|frame| routine(frame)).collect();
    names.dedup();
    let own = names.iter().position(|name| identifier(name) == identifier(timer));
    names.drain(..own.map_or(0, |own| own + 1));
    // A library's name says more than the timers that are around any program, but no more than
    // others.
    if ![ROOT, "taupreload_main"].contains(&timer) {
        names.retain(|name| !name.starts_with(UNRESOLVED));
    }
    names
}
