//! The waits and causes that a profiler's own analysis has put in its profile.

use super::call_paths::CallPathProfile;
use crate::analysis::index::places::ArtificialRegion;
use crate::base::table::{Table, NA, NA_INT};
use crate::model::schema::Rows;
use crate::model::Model;
use rustc_hash::FxHashMap;

/// With the columns of a trace's waits.
pub fn waits(profile: CallPathProfile, model: &Model) -> Table {
    let (waits, tree) = (&model.cost_waits, profile.tree);
    let rows = (0..waits.len()).map(|row| waits.row(row)).filter(|wait| wait.time > 0.0);
    let rows: Vec<_> = rows.map(|wait| (wait.cost as usize - 1, wait)).collect();
    Table::of(&rows)
        .text("Kind", |(_, wait)| wait.kind.label())
        .int("Rank", |(cost, _)| profile.costs.rank[*cost])
        .int("Thread", |(cost, _)| profile.costs.thread[*cost])
        .text("Routine", |(cost, _)| tree.routine(profile.path(*cost)))
        .optional_text("Caller", |(cost, _)| {
            tree.parent(profile.path(*cost)).map(|path| tree.routine(path))
        })
        .real("Start", |_| NA)
        .real("Time", |(_, wait)| wait.time)
        .int("Cause", |_| NA_INT)
        .int("State", |_| NA_INT)
        .text("Path", |(cost, _)| tree.name(profile.path(*cost)))
        .int("Cause.State", |_| NA_INT)
        .done()
}

/// The place, the rank, and the short-term and long-term cost.
pub type Delay = (u32, i32, f64, f64);

/// The stated delays, and the gaps that their places refer to.
pub fn delays(profile: CallPathProfile, model: &Model) -> (Vec<Delay>, Vec<ArtificialRegion>) {
    let in_paths = (0..model.cost_delays.len()).map(|row| model.cost_delays.row(row));
    let in_paths = in_paths.filter(|delay| delay.cost > 0).map(|delay| {
        let (cost, short_term, long_term) =
            (delay.cost as usize - 1, delay.short_term, delay.long_term);
        (
            profile.path(cost) as u32,
            profile.costs.rank[cost],
            short_term.max(0.0),
            long_term.max(0.0),
        )
    });
    let (stated, mut gaps, mut places) =
        (&model.burst_delays, vec![ArtificialRegion::Unexplained], FxHashMap::default());
    let in_gaps = (0..stated.len()).filter_map(|row| {
        let place = *places.entry(stated.name.get(row)?).or_insert_with(|| {
            gaps.push(ArtificialRegion::Stated(row as u32));
            (profile.tree.len() + gaps.len() - 1) as u32
        });
        Some((place, stated.rank[row], stated.short_term[row], stated.long_term[row]))
    });
    (in_paths.chain(in_gaps).collect(), gaps)
}
