//! What a pass over a trace learns only at its end, and the next pass must know from its start.

use super::unlogged_receives::ChannelSet;
use crate::base::{Control, Result};
use crate::ingest::builder::ends::Channel;
use crate::ingest::matching::lost_records;
use crate::ingest::Process;
use crate::model::schema::Rows;
use crate::model::{Model, Window};
use rustc_hash::{FxHashMap, FxHashSet};

/// A pass gave the right chunks if it leaves the plan as it found it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// The channels that can be paired only with all their ends at hand.
    pub(super) whole_channels: FxHashSet<Channel>,
    holds_all_channels: bool,
    /// For each rank, the channels to it whose sends must not be released.
    pub(super) held_incoming: FxHashMap<i32, ChannelSet>,
    /// The ranks whose calls without records may decide how a channel is paired.
    doubted_ranks: FxHashSet<i32>,
    /// The communicators whose members' collectives cannot be matched up.
    pub(super) out_of_step: FxHashSet<i32>,
    /// The rank, thread and serial number of each state that never ends, and so takes no time.
    pub(super) unended: FxHashSet<(i32, i32, u32)>,
    /// The measured span of each rank whose span turned out to differ from what the chunks assumed.
    spans: FxHashMap<i32, MeasuredSpan>,
}

/// The thread and the times over which a rank is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MeasuredSpan {
    thread: i32,
    begin: f64,
    end: f64,
}

impl Plan {
    #[inline]
    pub(super) fn holds_whole(&self, channel: Channel) -> bool {
        self.holds_all_channels
            || (!self.whole_channels.is_empty() && self.whole_channels.contains(&channel))
    }

    pub(super) fn doubts(&self, rank: i32) -> bool {
        self.holds_all_channels || self.doubted_ranks.contains(&rank)
    }

    /// Makes a chunk's model agree with the plan, and ends its spans at the cuts. `processes` are
    /// in the order of the spans.
    pub(super) fn fit(&self, model: &mut Model, processes: &mut [&mut Process], cuts: &[f64]) {
        // A window marks the model as a part of a run. That turns off the rules that count calls
        // over the whole run.
        model.window.push(Window { from: f64::NEG_INFINITY, to: f64::INFINITY });
        let known = &mut model.communicators;
        known.is_in_step = known.id.iter().map(|id| !self.out_of_step.contains(id)).collect();
        let Some(spans) = &mut model.spans else { return };
        let mut rest = processes.iter_mut().zip(cuts);
        for row in 0..spans.len() {
            let span = spans.row(row);
            let Some((process, &cut)) = rest.find(|(process, _)| process.rank == span.rank) else {
                return;
            };
            let finalizes = process.lanes.iter().any(|lane| !lane.activity.finalize_start.is_nan());
            let end = if finalizes { span.end } else { cut };
            let seen = MeasuredSpan { thread: span.thread, begin: span.begin, end };
            let MeasuredSpan { thread, begin, end } =
                self.spans.get(&span.rank).copied().unwrap_or(seen);
            let end = end.min(cut).max(begin);
            (spans.thread.to_mut()[row], spans.begin.to_mut()[row], spans.end.to_mut()[row]) =
                (thread, begin, end);
            if end > begin {
                process.carry.covered.get_or_insert(MeasuredSpan { thread, begin, end }).end = end;
            }
        }
    }

    pub(super) fn learn_channels(
        &mut self,
        processes: &[Process],
        control: &Control,
    ) -> Result<()> {
        // A channel without a logged receive has no pairs to get wrong.
        let logged: FxHashMap<i32, &ChannelSet> = processes
            .iter()
            .map(|process| (process.rank, &process.carry.incoming.with_receives))
            .filter(|(_, channels)| !channels.is_empty())
            .collect();
        self.holds_all_channels |= !logged.is_empty() && lost_records::could_cancel_out(processes);
        if !self.holds_all_channels {
            let doubtful = lost_records::channels_to_hold_whole(processes, control)?;
            self.whole_channels.extend(doubtful.into_iter().filter(|&channel| {
                logged.get(&channel.receiver).is_some_and(|channels| channels.may_have(channel))
            }));
        }
        let ends = self.whole_channels.iter().flat_map(|it| [it.sender, it.receiver]);
        self.doubted_ranks.extend(ends);
        for (process, may_infer) in processes.iter().zip(lost_records::may_infer(processes)) {
            let incoming = &process.carry.incoming;
            // With unmatched sends on several channels, it is not certain which call took which.
            if may_infer && !incoming.with_released_sends.has_several() {
                self.held_incoming.insert(process.rank, ChannelSet::ALL);
                self.doubted_ranks.insert(process.rank);
            } else if incoming.with_released_sends.overlaps(&incoming.with_receives) {
                self.held_incoming
                    .entry(process.rank)
                    .or_default()
                    .add_all(&incoming.with_receives);
            }
        }
        Ok(())
    }

    /// Learns from the model of the last chunk what the earlier chunks got wrong.
    pub(super) fn learn_from(&mut self, model: &Model, processes: &[&Process]) {
        let known = &model.communicators;
        self.out_of_step.extend(
            (0..known.len()).filter(|&row| !known.is_in_step[row]).map(|row| known.id[row]),
        );
        for process in processes {
            for (lane, carried) in process.lanes.iter().zip(&process.carry.states) {
                let took_time = |&index: &usize| {
                    lane.states.end[index].is_nan() && carried[index].time_before_cut > 0.0
                };
                let state = |index| (process.rank, lane.thread, lane.serial_at(index));
                self.unended.extend((0..carried.len()).filter(took_time).map(state));
            }
        }
        let covered: FxHashMap<_, _> = processes
            .iter()
            .filter_map(|process| Some((process.rank, process.carry.covered?)))
            .collect();
        for span in model.spans.iter().flat_map(|spans| (0..spans.len()).map(|row| spans.row(row)))
        {
            let is_wrong = |&MeasuredSpan { thread, begin, end }: &MeasuredSpan| {
                (thread, begin) != (span.thread, span.begin) || end > span.end
            };
            if covered.get(&span.rank).is_some_and(is_wrong) {
                self.spans.insert(
                    span.rank,
                    MeasuredSpan { thread: span.thread, begin: span.begin, end: span.end },
                );
            }
        }
    }
}
