//! Says which rows of an assembled chunk the chunk owns, and gives its states their exclusive times
//! since the start of the trace.

use super::held::HeldStates;
use super::retention::Retentions;
use crate::base::table::NA;
use crate::ingest::builder::assemble::Rows;
use crate::ingest::builder::process::StateRef;
use crate::model::exclusive::for_each_segment;
use crate::model::schema::Rows as _;
use crate::model::{Chunk, Model};

pub struct Ownership {
    serials: Vec<u32>,
    owns_state: Vec<bool>,
    owns_message: Vec<bool>,
}

impl Ownership {
    /// Also returns each slot's exclusive time before its rank's cut. For the last chunk the cuts
    /// are infinite.
    pub(super) fn of(
        held: &HeldStates,
        rows: &Rows,
        retentions: &[Retentions],
        cuts: &[f64],
        model: &mut Model,
    ) -> (Self, Vec<f64>) {
        let states = &mut model.states;
        let count = states.len();
        let mut ownership = Self {
            serials: vec![0; count],
            owns_state: vec![false; count],
            owns_message: Vec::new(),
        };
        let (mut times, mut times_before_cut) = (vec![0.0; count], Vec::with_capacity(count));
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
                let row_of_index: Vec<usize> = (0..slots.len()).map(row_of).collect();
                for (index, &row) in row_of_index.iter().enumerate() {
                    (ownership.serials[row], times[row]) =
                        (lane.serial_at(index), carried[index].time_before_cut);
                    ownership.owns_state[row] = held.slots[slots.start + index].is_owned;
                }
                let first = row_of_index.iter().copied().min().unwrap_or(0);
                let lane_rows = first..first + row_of_index.len();
                let mut lane_ends = ends[lane_rows.clone()].to_vec();
                let running =
                    row_of_index.iter().zip(&held.slots[slots]).filter(|(_, slot)| slot.is_running);
                running.for_each(|(row, _)| lane_ends[row - first] = f64::INFINITY);
                for_each_segment(&starts[lane_rows], &lane_ends, |state, from, to| {
                    times[first + state] += (to.min(cut) - from.max(carry.cut)).max(0.0);
                });
                times_before_cut.extend(row_of_index.iter().map(|&row| times[row]));
            }
            let Retentions { sends, paired, .. } = &retentions[position];
            let in_order = paired
                .iter()
                .zip(&carry.paired_in_chunks)
                .chain(sends.iter().zip(&carry.sends_in_chunks));
            ownership.owns_message.extend(
                in_order
                    .filter(|(retention, _)| retention.is_in_chunk())
                    .map(|(_, was_in_chunk)| !was_in_chunk),
            );
        }
        (0..count)
            .filter(|&row| (ends[row] - starts[row]).is_nan())
            .for_each(|row| times[row] = NA);
        states.time = times.into();
        // The receives that no send took come last.
        ownership.owns_message.resize(model.messages.len(), true);
        (ownership, times_before_cut)
    }

    pub fn attach(self, model: Model, processes: Option<i32>) -> Chunk {
        let Self { serials, owns_state, owns_message } = self;
        Chunk { model, processes, serials, owns_state, owns_message }
    }
}
