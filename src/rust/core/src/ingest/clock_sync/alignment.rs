//! Applies the corrections to a trace's instants, and tells the user what was done.

use super::correction::Correction;
use super::fit::Fit;
use crate::base::table::Column;
use crate::model::column::Reals;
use crate::model::schema::Rows;
use crate::model::{Clock, Model, Run, Selection, Topic};
use std::collections::BTreeMap;

/// A rank's first and last instant.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub first: f64,
    pub last: f64,
}

impl Default for Extent {
    fn default() -> Self {
        Self { first: f64::INFINITY, last: f64::NEG_INFINITY }
    }
}

impl Extent {
    #[inline]
    pub fn touch(&mut self, time: f64) {
        *self = Self { first: self.first.min(time), last: self.last.max(time) };
    }
}

pub struct Alignment {
    fit: Fit,
    /// The most seconds by which an ordering was broken on the file's clocks.
    disagreement: f64,
    extents: BTreeMap<i32, Extent>,
}

impl Alignment {
    pub(super) fn new(fit: Fit, disagreement: f64, extents: BTreeMap<i32, Extent>) -> Self {
        Self { fit, disagreement, extents }
    }

    /// An alignment that was found elsewhere. It serves only to `shift` states and messages.
    pub fn of_corrections(clocks: Vec<Correction>) -> Self {
        Self::new(Fit::given(clocks), 0.0, BTreeMap::new())
    }

    pub fn corrections(&self) -> &[Correction] {
        &self.fit.clocks
    }

    pub fn moves_clocks(&self) -> bool {
        self.fit.clocks.iter().any(Correction::moves)
    }

    #[inline]
    fn clock(&self, rank: i32) -> Correction {
        let clocks = &self.fit.clocks;
        let usual = clocks.get(rank as usize).filter(|clock| clock.rank == rank);
        let search = || Some(&clocks[clocks.binary_search_by_key(&rank, |c| c.rank).ok()?]);
        usual.or_else(search).copied().unwrap_or_default()
    }

    /// Each rank's first and last instant, with what is added to it.
    fn extreme_shifts(&self) -> impl Iterator<Item = (f64, f64)> + '_ {
        let both = |(&rank, extent): (&i32, &Extent)| {
            [extent.first, extent.last].map(|time| (time, self.clock(rank).at(time)))
        };
        self.extents.iter().flat_map(both).filter(|(time, _)| time.is_finite())
    }

    /// What must be read, on the file's clocks, to have all of `selection` once they are aligned.
    pub fn widened(&self, selection: &Selection) -> Selection {
        let most = self.extreme_shifts().map(|(_, shift)| shift.abs()).fold(0.0, f64::max);
        let mut wide = selection.clone();
        (wide.from, wide.to) = (wide.from - 1.001 * most, wide.to + 1.001 * most);
        wide
    }

    /// The whole run's first and last instant, before and after the correction.
    fn whole_extents(&self) -> [Extent; 2] {
        let [mut before, mut after] = [Extent::default(); 2];
        for (time, shift) in self.extreme_shifts() {
            before.touch(time);
            after.touch(time + shift);
        }
        [before, after]
    }

    pub fn shift(&self, model: &mut Model) {
        if !self.moves_clocks() {
            return;
        }
        let shift = |ranks: &[i32], times: &mut Reals| {
            for (time, &rank) in times.to_mut().iter_mut().zip(ranks) {
                let clock = self.clock(rank);
                *time += if clock.drift == 0.0 { clock.offset } else { clock.at(*time) };
            }
        };
        let Model { states, messages, events, readings, pauses, core_speeds, spans, .. } = model;
        for ranks in [&mut states.rank, &mut messages.from, &mut messages.to] {
            // `to_mut` joins a column's pieces in place, so that they are not held twice.
            ranks.to_mut();
        }
        shift(&states.rank, &mut states.start);
        shift(&states.rank, &mut states.end);
        shift(&messages.from, &mut messages.sent);
        shift(&messages.to, &mut messages.received);
        shift(&events.rank, &mut events.time);
        shift(&readings.rank, &mut readings.time);
        shift(&pauses.rank, &mut pauses.start);
        shift(&pauses.rank, &mut pauses.end);
        shift(&core_speeds.rank, &mut core_speeds.time);
        if self.fit.clocks.iter().any(|clock| clock.drift != 0.0) {
            for (time, &rank) in states.time.to_mut().iter_mut().zip(states.rank.iter()) {
                *time *= 1.0 + self.clock(rank).drift;
            }
        }
        let Some(spans) = spans else { return };
        // A rank that hangs is measured to the run's last instant, which is another rank's.
        let [before, after] = self.whole_extents();
        let hangs = |(rank, &end): (&i32, &f64)| {
            end >= before.last
                && self.extents.get(rank).is_some_and(|extent| extent.last < before.last)
        };
        let hanging: Vec<bool> = spans.rank.iter().zip(spans.end.iter()).map(hangs).collect();
        for times in [&mut spans.begin, &mut spans.end, &mut spans.first, &mut spans.last] {
            shift(&spans.rank, times);
        }
        for row in (0..spans.len()).filter(|&row| hanging[row]) {
            spans.end.to_mut()[row] = after.last;
        }
    }

    /// Shifts the run's model, and records that in its header, notes and table of clocks.
    pub fn apply(&self, run: &mut Run) {
        self.shift(&mut run.model);
        let [before, after] = self.whole_extents();
        run.time += (after.last - after.first) - (before.last - before.first);
        let row = |(&rank, extent): (&i32, &Extent)| {
            let clock = self.clock(rank);
            let offset =
                if extent.first.is_finite() { clock.at(extent.first) } else { clock.offset };
            Clock { rank, offset, drift: clock.drift, uncertainty: clock.error + clock.residual }
        };
        run.model.clocks = self.extents.iter().map(row).collect();
        let text = self.describe(run);
        if self.fit.residual() > 0.0 {
            run.caveat(Topic::Span, text);
        } else {
            run.note(Topic::Span, text);
        }
    }

    /// Gives a trace's header the offset of every rank, and the drifts if there are any.
    pub fn store_offsets(run: &mut Run) {
        let clocks = &run.model.clocks;
        let by_rank = |values: &[f64]| {
            let mut all = vec![0.0; run.processes.unwrap_or(0).max(0) as usize];
            for (&rank, &value) in clocks.rank.iter().zip(values) {
                all.get_mut(rank as usize).into_iter().for_each(|slot| *slot = value);
            }
            Column::reals(all)
        };
        let offsets = by_rank(&clocks.offset);
        let drifts = clocks.drift.iter().any(|&drift| drift != 0.0).then(|| by_rank(&clocks.drift));
        run.detail_column("clock_offsets", offsets);
        drifts.into_iter().for_each(|drifts| run.detail_column("clock_drifts", drifts));
    }

    fn describe(&self, run: &Run) -> String {
        let (fit, clocks) = (&self.fit, &run.model.clocks);
        let most = |values: &[f64]| values.iter().map(|value| value.abs()).fold(0.0, f64::max);
        let moved: Vec<i32> = fit.clocks.iter().filter(|c| c.moves()).map(|c| c.rank).collect();
        let mut text = format!(
            "On the file's clocks, messages or collectives end up to {} before they can.",
            seconds(self.disagreement)
        );
        let largest = seconds(self.extreme_shifts().map(|(_, by)| by.abs()).fold(0.0, f64::max));
        text += &match moved[..] {
            [] => " No shift of a clock mends that, so the times are the file's.".to_owned(),
            [rank] => format!(" The clock of rank {rank} was shifted by {largest}"),
            _ => format!(" The clocks of {} ranks were shifted by up to {largest}", moved.len()),
        };
        if !moved.is_empty() {
            let error = fit.clocks.iter().map(|clock| clock.error).fold(0.0, f64::max);
            text += if most(&clocks.drift) > 0.0 { ", allowing for drift" } else { "" };
            text += &format!(", give or take {} (Metadata$clock_offsets).", seconds(error));
        }
        if fit.residual() > 0.0 {
            text += &format!(" A disagreement of {} is left.", seconds(fit.residual()));
        }
        if fit.wrong > 0 {
            text += &format!(
                " A few contradict the rest by up to {}, and may have been paired wrongly.",
                seconds(fit.worst)
            );
        }
        text
    }
}

/// Words a time with three digits, in the unit that suits it.
fn seconds(time: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "microseconds"), (1e-9, "ns")];
    let (size, unit) = units.into_iter().find(|(size, _)| time >= *size).unwrap_or(units[3]);
    let digits = [10.0, 100.0].iter().filter(|&&limit| time / size < limit).count();
    format!("{:.digits$} {unit}", time / size)
}
