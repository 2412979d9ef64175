//! The computing of the functions that matter, by rank and bin.
//!
//! Only the longest and the most uneven functions get a *column* of their own. All others share the
//! last column. So the work of the rules does not grow with the number of call paths.

use super::thresholds::CANDIDATES;
use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::roles::{Duty, Roles};
use crate::analysis::workload::{FunctionId, RankId, Track, Workload};
use crate::base::statistics::{lower_median_of, median, sum_of, Tally};
use crate::base::{Control, Result};
use crate::model::{Category, Id};
use std::ops::Range;

/// The tracks are summed in at most this many batches, each with scratch space of its own.
const BATCHES: usize = 16;

/// A number for each rank and bin.
#[derive(Clone)]
pub struct Grid {
    bins: usize,
    cells: Vec<f64>,
}

impl Grid {
    pub fn filled(workload: &Workload, value: f64) -> Self {
        let bins = workload.phases.bins();
        Self { bins, cells: vec![value; bins * workload.ranks.len()] }
    }

    #[inline]
    pub fn row(&self, rank: RankId) -> &[f64] {
        &self.cells[rank.index() * self.bins..][..self.bins]
    }

    #[inline]
    pub fn row_mut(&mut self, rank: RankId) -> &mut [f64] {
        &mut self.cells[rank.index() * self.bins..][..self.bins]
    }

    fn rows(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.cells.chunks_mut(self.bins)
    }

    pub fn sum(&self, rank: RankId, bins: &Range<usize>) -> f64 {
        sum_of(&self.row(rank)[bins.clone()])
    }

    fn by_bin(&self, ranks: &[RankId], middle: impl Fn(&mut [f64]) -> f64) -> Vec<f64> {
        if let [only] = ranks {
            return self.row(*only).to_vec();
        }
        let mut values = vec![0.0; ranks.len()];
        let of_bin = |bin: usize| {
            values.iter_mut().zip(ranks).for_each(|(value, &rank)| *value = self.row(rank)[bin]);
            middle(&mut values)
        };
        (0..self.bins).map(of_bin).collect()
    }

    pub fn medians(&self, ranks: &[RankId]) -> Vec<f64> {
        self.by_bin(ranks, median)
    }

    /// The level in each bin, even if half of the ranks are slow.
    pub fn lower_medians(&self, ranks: &[RankId]) -> Vec<f64> {
        self.by_bin(ranks, lower_median_of)
    }

    pub fn means(&self, ranks: &[RankId]) -> Vec<f64> {
        self.by_bin(ranks, |values| values.iter().sum::<f64>() / values.len().max(1) as f64)
    }
}

pub struct Column {
    /// This is `None` for the column of all other functions.
    pub function: Option<FunctionId>,
    pub seconds: Grid,
    pub calls: Grid,
}

pub struct Sheet {
    pub columns: Vec<Column>,
    /// The sum of the columns.
    pub total: Grid,
    /// By place.
    column_of: Vec<u8>,
}

impl Sheet {
    pub fn of(workload: &Workload, roles: &Roles, control: &Control) -> Result<Self> {
        let (chosen, has_others) = candidates(workload, control)?;
        let mut column_of = vec![chosen.len() as u8; workload.functions.len()];
        chosen.iter().zip(0..).for_each(|(&function, column)| column_of[function] = column);
        let column_of: Vec<u8> = workload.function_of.iter().map(|&own| column_of[own]).collect();
        let empty = || Grid::filled(workload, 0.0);
        let functions = chosen.into_iter().map(Some).chain(has_others.then_some(None));
        let column = |function| Column { function, seconds: empty(), calls: empty() };
        let mut columns: Vec<Column> = functions.map(column).collect();
        let mut rows: Vec<_> = workload.rank_ids().map(|rank| (rank, Vec::new())).collect();
        for Column { seconds, calls, .. } in &mut columns {
            for ((_, own), (seconds, calls)) in
                rows.iter_mut().zip(seconds.rows().zip(calls.rows()))
            {
                own.push(Row { seconds, calls, earlier: None });
            }
        }
        control.map(rows, |(rank, mut rows)| {
            fill_rank(workload, rank, &column_of, &mut rows);
            Ok(())
        })?;
        let mut sheet = Self { columns, total: empty(), column_of };
        for role in roles.list.iter().filter(|role| role.duty == Duty::TakesTasks) {
            sheet.columns.iter_mut().for_each(|column| column.deal_evenly(&role.ranks));
        }
        for column in &sheet.columns {
            let cells = sheet.total.cells.iter_mut().zip(&column.seconds.cells);
            cells.for_each(|(total, seconds)| *total += seconds);
        }
        Ok(sheet)
    }

    /// Makes the change that multiplies the computing of some ranks. `factors` has a grid for each
    /// column that changes.
    pub fn scaled(
        &self,
        workload: &Workload,
        ranks: &[RankId],
        factors: &[Option<Grid>],
    ) -> Change {
        workload.scaled(
            |track| track.rank.is_some_and(|rank| ranks.binary_search(&rank).is_ok()),
            |track, bin, segment| {
                let grid = factors
                    .get(usize::from(self.column_of[track.places[segment]]))
                    .and_then(Option::as_ref);
                let grid = grid.filter(|_| track.categories[segment] == Category::Computing);
                grid.zip(track.rank).map_or(1.0, |(grid, rank)| grid.row(rank)[bin])
            },
        )
    }
}

/// One rank's cells in one column, while they are filled.
struct Row<'s> {
    seconds: &'s mut [f64],
    calls: &'s mut [f64],
    /// The segment that was added last.
    earlier: Option<usize>,
}

/// For each column, the position of the track that stands for the rank. Of a team's threads that
/// run a function that is the middle one, so that one slow thread does not make a slow rank.
fn middle_tracks(tracks: &[&Track], column_of: &[u8], columns: usize) -> Vec<usize> {
    let mut totals = vec![vec![0.0; tracks.len()]; columns];
    for (position, track) in tracks.iter().enumerate().filter(|_| tracks.len() > 1) {
        for (place, seconds) in track.work() {
            totals[usize::from(column_of[place])][position] += seconds;
        }
    }
    let middle = |totals: Vec<f64>| {
        let mut running: Vec<usize> = (0..totals.len()).filter(|&at| totals[at] > 0.0).collect();
        running.sort_by(|&a, &b| totals[a].total_cmp(&totals[b]));
        running.get(running.len().saturating_sub(1) / 2).copied().unwrap_or(0)
    };
    totals.into_iter().map(middle).collect()
}

fn fill_rank(workload: &Workload, rank: RankId, column_of: &[u8], rows: &mut [Row]) {
    let tracks = workload.ranks[rank].tracks.iter().map(|&track| &workload.tracks[track]);
    let tracks: Vec<&Track> = tracks.collect();
    let chosen = middle_tracks(&tracks, column_of, rows.len());
    for (position, track) in tracks.iter().enumerate().filter(|(at, _)| chosen.contains(at)) {
        let (places, categories, seconds) = (&*track.places, &*track.categories, &*track.seconds);
        for (bin, segments) in track.bins().enumerate() {
            for segment in segments.filter(|&segment| categories[segment] == Category::Computing) {
                let column = usize::from(column_of[places[segment]]);
                if chosen[column] == position {
                    let row = &mut rows[column];
                    let is_call = track.timeline.is_some()
                        && !track.continues(segment, row.earlier.replace(segment));
                    row.seconds[bin] += f64::from(seconds[segment]);
                    row.calls[bin] += f64::from(is_call);
                }
            }
        }
    }
}

impl Column {
    /// In a farm a slow worker takes fewer tasks, so all are busy for as long. This gives each the
    /// seconds that it would need for an equal share of the calls.
    fn deal_evenly(&mut self, workers: &[RankId]) {
        let (shares, means) = (self.calls.means(workers), self.seconds.means(workers));
        for &worker in workers {
            let cells = self.seconds.row_mut(worker).iter_mut().zip(self.calls.row(worker));
            for (((seconds, &calls), &share), &mean) in cells.zip(&shares).zip(&means) {
                if share > 0.0 {
                    *seconds = if calls > 0.0 { *seconds * share / calls } else { mean };
                }
            }
        }
    }

    /// Whether these ranks call it equally often in some bins.
    pub fn is_in_step(&self, ranks: &[RankId], bins: &Range<usize>) -> bool {
        let first = self.calls.sum(ranks[0], bins);
        ranks.iter().all(|&rank| (self.calls.sum(rank, bins) - first).abs() <= 1.0)
    }
}

/// The functions that get a column, and whether there are others.
fn candidates(workload: &Workload, control: &Control) -> Result<(Vec<FunctionId>, bool)> {
    let (count, ranks) = (workload.functions.len(), workload.ranks.len() as f64);
    let (mut seconds, mut peaks) = (vec![0.0; count], vec![0.0; count]);
    let (mut own, mut most, mut touched) = (Tally::new(count), vec![0_f64; count], Vec::new());
    let mut is_run = vec![false; count];
    let batches = workload.tracks.chunks(workload.tracks.len().div_ceil(BATCHES).max(1));
    let sums = control.map(batches.collect(), |tracks| {
        let mut sums = Tally::new(count);
        for track in tracks.iter().filter(|track| track.rank.is_some()) {
            for (place, time) in track.work() {
                sums.add(workload.function_of[place], time * f64::from(track.is_main));
            }
        }
        Ok(sums)
    })?;
    for (function, time) in sums.iter().flat_map(Tally::iter) {
        (is_run[function], seconds[function]) = (true, seconds[function] + time / ranks);
    }
    let mut functions: Vec<FunctionId> =
        FunctionId::all(count).filter(|&own| is_run[own]).collect();
    let wanted = CANDIDATES as usize;
    if functions.len() <= 2 * wanted {
        return Ok((functions, false));
    }
    for bin in 0..workload.phases.bins() {
        for track in workload.rank_ids().map(|rank| workload.main_track(rank)) {
            track.work_in(bin).for_each(|at| own.add(workload.function(track, at), track.time(at)));
            own.drain(|function, time| {
                touched.extend((most[function] == 0.0).then_some(function));
                most[function] = most[function].max(time);
            });
        }
        touched.drain(..).for_each(|function: FunctionId| {
            peaks[function] += std::mem::take(&mut most[function])
        });
    }
    functions.sort_by(|&a, &b| seconds[b].total_cmp(&seconds[a]));
    let unevenness = |function: FunctionId| peaks[function] - seconds[function];
    functions[wanted..].sort_by(|&a, &b| unevenness(b).total_cmp(&unevenness(a)));
    functions.truncate(2 * wanted);
    Ok((functions, true))
}
