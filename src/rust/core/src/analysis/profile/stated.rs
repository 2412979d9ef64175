//! The waits and causes that a profiler's own analysis has put in its profile.

use super::call_paths::CallPathProfile;
use crate::analysis::index::places::{PlaceId, Places};
use crate::base::table::{Table, NA, NA_INT};
use crate::model::schema::Rows;
use crate::model::{CostId, Id, Model};

/// The table has the same columns as that of a trace's waits.
pub fn waits(profile: CallPathProfile, model: &Model) -> Table {
    let (waits, tree) = (&model.cost_waits, profile.tree);
    let rows = (0..waits.len()).map(|row| waits.row(row)).filter(|wait| wait.time > 0.0);
    let rows: Vec<_> =
        rows.filter_map(|wait| Some((CostId::from_link(wait.cost)?, wait))).collect();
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

/// The waiting that one rank caused in one place.
#[derive(Debug, Clone, Copy)]
pub struct RankDelay {
    pub place: PlaceId,
    pub rank: i32,
    pub short_term: f64,
    pub long_term: f64,
}

impl RankDelay {
    pub fn time(&self) -> f64 {
        self.short_term + self.long_term
    }
}

pub fn delays(profile: CallPathProfile, places: Places) -> Vec<RankDelay> {
    let model = places.model;
    let in_paths = (0..model.cost_delays.len()).filter_map(|row| {
        let delay = model.cost_delays.row(row);
        let cost = CostId::from_link(delay.cost)?;
        Some(RankDelay {
            place: profile.path(cost).into(),
            rank: profile.costs.rank[cost],
            short_term: delay.short_term.max(0.0),
            long_term: delay.long_term.max(0.0),
        })
    });
    let (stated, bursts) = (&model.burst_delays, places.stated());
    let in_regions = (0..stated.len()).filter_map(|row| {
        let place = *bursts.get(stated.name.get(row)?)?;
        let (short_term, long_term) = (stated.short_term[row], stated.long_term[row]);
        Some(RankDelay { place, rank: stated.rank[row], short_term, long_term })
    });
    in_paths.chain(in_regions).collect()
}
