//! Says which rows of an assembled chunk the chunk owns, and gives its states their exclusive times
//! since the start of the trace.

use super::held::Held;
use super::retention::Retentions;
use crate::base::table::NA;
use crate::ingest::builder::assemble::Rows;
use crate::ingest::builder::process::StateRef;
use crate::model::exclusive::for_each_segment;
use crate::model::schema::Rows as _;
use crate::model::{Chunk, Model};

pub struct Labels {
    serials: Vec<u32>,
    owns_state: Vec<bool>,
    owns_message: Vec<bool>,
}

impl Labels {
    /// Also returns each slot's exclusive time before its rank's cut. For the last chunk the cuts
    /// are infinite.
    pub(super) fn of(
        held: &Held,
        rows: &Rows,
        retentions: &[Retentions],
        cuts: &[f64],
        model: &mut Model,
    ) -> (Self, Vec<f64>) {
        let states = &mut model.states;
        let count = states.len();
        let mut labels = Self {
            serials: vec![0; count],
            owns_state: vec![false; count],
            owns_message: Vec::new(),
        };
        let (mut times, mut credits) = (vec![0.0; count], Vec::with_capacity(count));
        // `to_mut` joins a column's pieces in place, so that they are not held twice.
        let (starts, ends) = (&*states.start.to_mut(), &*states.end.to_mut());
        for (position, (process, &cut)) in held.processes.iter().zip(cuts).enumerate() {
            let carry = &process.carry;
            for (number, ((lane, slots), carried)) in
                (0..).zip(held.lanes(position).into_iter().zip(&carry.states))
            {
                let row_of = |index| {
                    rows.of(position, StateRef { lane: number, serial: lane.serial_at(index) })
                        as usize
                        - 1
                };
                let own: Vec<usize> = (0..slots.len()).map(row_of).collect();
                for (index, &row) in own.iter().enumerate() {
                    (labels.serials[row], times[row]) =
                        (lane.serial_at(index), carried[index].credit);
                    labels.owns_state[row] = held.slots[slots.start + index].is_owned;
                }
                let first = own.iter().copied().min().unwrap_or(0);
                let lane_rows = first..first + own.len();
                let mut lane_ends = ends[lane_rows.clone()].to_vec();
                let running =
                    own.iter().zip(&held.slots[slots]).filter(|(_, slot)| slot.is_running);
                running.for_each(|(row, _)| lane_ends[row - first] = f64::INFINITY);
                for_each_segment(&starts[lane_rows], &lane_ends, |state, from, to| {
                    times[first + state] += (to.min(cut) - from.max(carry.cut)).max(0.0);
                });
                credits.extend(own.iter().map(|&row| times[row]));
            }
            let Retentions { sends, paired, .. } = &retentions[position];
            let in_order =
                paired.iter().zip(&carry.shown_paired).chain(sends.iter().zip(&carry.shown_sends));
            labels.owns_message.extend(
                in_order
                    .filter(|(retention, _)| retention.is_shown())
                    .map(|(_, was_shown)| !was_shown),
            );
        }
        (0..count)
            .filter(|&row| (ends[row] - starts[row]).is_nan())
            .for_each(|row| times[row] = NA);
        states.time = times.into();
        // The receives that no send took come last.
        labels.owns_message.resize(model.messages.len(), true);
        (labels, credits)
    }

    pub fn attach(self, model: Model, processes: Option<i32>) -> Chunk {
        let Self { serials, owns_state, owns_message } = self;
        Chunk { model, processes, serials, owns_state, owns_message }
    }
}
