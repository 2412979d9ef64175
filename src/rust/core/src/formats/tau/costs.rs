//! The threads' timers, samples and counters, as costs over one call tree.

use super::call_paths::GAP;
use super::messages::SentBytes;
use super::profile::{Profile, ROOT};
use super::shares::{self, Share};
use super::threads::{purposes, Purpose};
use super::{routines, samples, unselected};
use crate::base::{Control, Result};
use crate::formats::Job;
use crate::model::column::Field;
use crate::model::names::COLLECTIVE_SYNC;
use crate::model::schema::{link, Rows};
use crate::model::{Cost, CostWait, Device, Model, Run, Topic, TreeBuilder, WaitKind};
use rustc_hash::{FxHashMap, FxHashSet};

const SAMPLED: &str =
    "A sampled function's time is an estimate. It is taken out of the timer that \
    was running, so nothing counts twice; MPI calls keep theirs. Samples count no calls.";
const WITHOUT_HELPERS: &str = "Idle helper threads are left out of a sampled profile's totals.";
const SHARED_BYTES: &str = "A routine's bytes are shared among its call paths by their calls.";
const GAPS: &str = "In a call path, \"...\" stands for callers that TAU did not tell apart. Raise \
    TAU_CALLPATH_DEPTH to see them.";

/// `threads` are those of `profiles` that have the main metric.
pub fn store(
    profiles: &[Profile],
    threads: &[&Profile],
    &Job { selection, control, .. }: &Job,
    run: &mut Run,
) -> Result<()> {
    let ranks = threads.chunk_by(|a, b| a.thread.rank == b.thread.rank);
    let mut threads: Vec<(&Profile, Purpose)> =
        threads.iter().copied().zip(ranks.flat_map(purposes)).collect();
    let logged = SentBytes::logged_collectives(threads.iter().map(|&(profile, _)| profile));
    let names_functions =
        threads.iter().any(|(profile, _)| samples::first_with_function(profile).is_some());
    threads.retain(|(profile, _)| !profile.is_thinned);
    let all = threads.len();
    if names_functions {
        threads.retain(|&(_, purpose)| purpose != Purpose::Helper);
    }
    let mut filler = Filler {
        model: &mut run.model,
        tree: TreeBuilder::default(),
        logged,
        control,
        is_sampled: false,
        shares_bytes: false,
    };
    for &(profile, purpose) in &threads {
        let first = filler.model.costs.len();
        filler.add_costs(profile, purpose)?;
        let metrics = &profiles[profiles.partition_point(|other| other.thread < profile.thread)..];
        for counter in metrics
            .iter()
            .take_while(|other| other.thread == profile.thread)
            .filter(|other| !other.is_time() && !other.is_thinned)
        {
            filler.add_counts(counter, first)?;
        }
    }
    let Filler { tree, is_sampled, shares_bytes, .. } = filler;
    run.model.paths = tree.finish();
    let has_gaps = run.model.paths.routine.names.as_slice().iter().any(|name| name == GAP);
    let notes = [
        (is_sampled, Topic::Routines, SAMPLED),
        (threads.len() < all, Topic::Routines, WITHOUT_HELPERS),
        (shares_bytes, Topic::Tree, SHARED_BYTES),
        (has_gaps, Topic::Tree, GAPS),
    ];
    threads.retain(|(profile, _)| unselected::is_wanted(profile, selection));
    run.model.routines = routines::describe(&threads);
    for (_, topic, note) in notes.into_iter().filter(|(holds, ..)| *holds) {
        run.note(topic, note);
    }
    Ok(())
}

struct Filler<'a> {
    model: &'a mut Model<'static>,
    tree: TreeBuilder,
    logged: FxHashSet<&'a str>,
    control: &'a Control,
    is_sampled: bool,
    shares_bytes: bool,
}

impl Filler<'_> {
    fn shares<'p>(&mut self, profile: &'p Profile) -> Result<Vec<Share<'p>>> {
        self.control.check()?;
        let mut shares = shares::of(profile, &mut self.tree, self.control)?;
        self.is_sampled |= samples::divide(profile, &mut shares, &mut self.tree);
        Ok(shares)
    }

    fn add_costs(&mut self, profile: &Profile, purpose: Purpose) -> Result<()> {
        let (rank, thread) = (profile.thread.rank, profile.thread.thread);
        if purpose == Purpose::Device {
            self.model.devices.push(Device { rank, thread });
        }
        let sent = SentBytes::of(profile, &self.logged);
        for share in self.shares(profile)? {
            let name = &*share.timer.name;
            let (time, bytes) = (share.value / profile.per_second(), sent.by(share.timer));
            self.shares_bytes |= bytes > 0.0 && share.weight < 1.0;
            let is_idle =
                purpose == Purpose::Helper || (purpose != Purpose::Program && name == ROOT);
            let outside = if share.is_outside || is_idle { time } else { 0.0 };
            // TAU's own barrier is waiting time, but no call of the program.
            let is_sync = name == COLLECTIVE_SYNC;
            if is_sync && time > outside {
                let cost = link(self.model.costs.len());
                self.model.cost_waits.push(CostWait { cost, kind: WaitKind::AllToAll, time });
            }
            self.model.costs.push(Cost {
                path: share.node,
                rank,
                thread,
                calls: if is_sync { 0.0 } else { share.calls },
                time,
                bytes: bytes * share.weight,
                outside,
                ..Cost::default()
            });
        }
        Ok(())
    }

    /// The thread's costs start at row `first`.
    fn add_counts(&mut self, counter: &Profile, first: usize) -> Result<()> {
        let shares = self.shares(counter)?;
        let (nodes, counts) = (&self.model.costs.path, &mut self.model.counts);
        let costs: FxHashMap<i32, i32> =
            (first..nodes.len()).map(|row| (nodes[row], link(row))).collect();
        let code = counts.counter.names.code(&counter.metric);
        for share in shares {
            if let Some(&cost) = costs.get(&share.node) {
                counts.cost.push(cost);
                counts.counter.codes.push(code);
                counts.value.push(share.value);
            }
        }
        Ok(())
    }
}
