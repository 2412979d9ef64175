//! Divides each timer of a thread among the call paths that end in it.

use super::call_paths::{self, Step};
use super::function::{Function, RowKind};
use super::label::{unthrottled, ARROW};
use super::profile::{bounds_span, Profile, Timer};
use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::names::{mpi_call, readable};
use crate::model::TreeBuilder;
use rustc_hash::FxHashMap;

/// A part of a timer's values, in the unit of the profile's metric.
#[derive(Clone)]
pub struct Share<'a> {
    pub timer: &'a Function,
    pub node: i32,
    pub calls: f64,
    pub value: f64,
    /// Its part of the timer's calls.
    pub weight: f64,
    /// Whether it ran inside `MPI_Init` or `MPI_Finalize`.
    pub is_outside: bool,
    /// The path as the file has it, or else the timer's name.
    pub label: &'a str,
}

/// Each timer's shares are in a row, and add up to its calls and its exclusive value.
pub fn of<'a>(
    profile: &'a Profile,
    tree: &mut TreeBuilder,
    control: &Control,
) -> Result<Vec<Share<'a>>> {
    let timers = profile.timers();
    let mut on_paths = path_shares(profile, &timers, tree, control)?;
    let mut shares = Vec::with_capacity(timers.len());
    for (position, timer) in timers.iter().enumerate() {
        let first = shares.len();
        shares.extend(on_paths.remove(&position).into_iter().flatten());
        let sum = |of: fn(&Share) -> f64| shares[first..].iter().map(of).sum::<f64>();
        let (calls, value) = (sum(|share| share.calls), sum(|share| share.value));
        // A root has no row with a caller, and a cut file lacks others.
        if shares.len() == first || timer.calls > calls {
            let rest =
                if value > timer.exclusive && value > 0.0 { 0.0 } else { timer.exclusive - value };
            shares.push(Share {
                timer: timer.function,
                node: tree.path(NA_INT, &timer.function.name, timer.function.group()),
                calls: timer.calls - calls,
                value: rest,
                weight: 1.0,
                is_outside: false,
                label: &timer.function.name,
            });
        }
        let own = &mut shares[first..];
        fit(own, timer.calls, |share| &mut share.calls);
        fit(own, timer.exclusive, |share| &mut share.value);
        own.iter_mut().for_each(|share| share.weight = share.calls);
        fit(own, 1.0, |share| &mut share.weight);
    }
    Ok(shares)
}

/// Scales the parts to their total, which rounding and throttling let them miss.
fn fit<'a>(
    shares: &mut [Share<'a>],
    total: f64,
    part: impl for<'s> Fn(&'s mut Share<'a>) -> &'s mut f64,
) {
    let (sum, count) = (shares.iter_mut().map(|share| *part(share)).sum::<f64>(), shares.len());
    for share in shares.iter_mut().filter(|_| sum != total) {
        let value = part(share);
        *value = if sum > 0.0 { total * (*value / sum) } else { total / count as f64 };
    }
}

/// By the position of the timer that they end in.
fn path_shares<'a>(
    profile: &'a Profile,
    timers: &[Timer<'a>],
    tree: &mut TreeBuilder,
    control: &Control,
) -> Result<FxHashMap<usize, Vec<Share<'a>>>> {
    let rows: Vec<&Function> =
        profile.functions.iter().filter(|row| is_path_of_timers(row)).collect();
    let mut shares: FxHashMap<usize, Vec<Share>> = FxHashMap::default();
    if rows.is_empty() {
        return Ok(shares);
    }
    let named: FxHashMap<&str, usize> =
        timers.iter().zip(0..).map(|(timer, at)| (unthrottled(&timer.function.name), at)).collect();
    let mut known: FxHashMap<&str, (Option<usize>, Step)> = FxHashMap::default();
    let mut resolve = |name: &'a str| {
        *known.entry(name).or_insert_with(|| match find(&named, unthrottled(name)) {
            Some(at) => {
                (Some(at), (tree.code(&timers[at].function.name), timers[at].function.group()))
            }
            None => (None, (tree.code(&readable(name)), Group::User)),
        })
    };
    let (mut steps, mut callees) = (Vec::new(), Vec::new());
    for row in &rows {
        control.check()?;
        let path: Vec<_> = row.name.split(ARROW).map(&mut resolve).collect();
        callees.push(path[path.len() - 1].0);
        steps.push(path.into_iter().map(|(_, step)| step).collect());
    }
    let nodes = call_paths::place(&steps, tree, control)?;
    for ((row, node), callee) in rows.into_iter().zip(nodes).zip(callees) {
        let Some(callee) = callee else { continue };
        shares.entry(callee).or_default().push(Share {
            timer: timers[callee].function,
            node,
            calls: row.calls,
            value: row.exclusive,
            weight: 1.0,
            is_outside: row.name.rsplit(ARROW).skip(1).any(bounds_span),
            label: &row.name,
        });
    }
    Ok(shares)
}

/// Samples, call sites and parameters have paths too, which repeat those of their timers.
fn is_path_of_timers(row: &Function) -> bool {
    let repeats = ["TAU_SAMPLE", "TAU_UNWIND", "TAU_CALLSITE", "TAU_PARAM"];
    row.kind == RowKind::CallPath
        && row.name.contains(ARROW)
        && !repeats.iter().any(|group| row.groups.contains(group))
        && !["[CONTEXT]", "[SAMPLE]", "[CALLSITE]"].iter().any(|tag| row.name.contains(tag))
}

/// Paths keep the spelling that timers lose when they are read.
fn find(timers: &FxHashMap<&str, usize>, name: &str) -> Option<usize> {
    let get = |name: &str| timers.get(name).copied();
    get(name)
        .or_else(|| get(&mpi_call(name)?))
        .or_else(|| get(name.split_once("()")?.0))
        .or_else(|| get(&readable(name)))
}
