//! Joins the pieces of a state.
//!
//! A file may store one call as several intervals: a begin piece, any number of middle pieces and an
//! end piece. For example, pieces from 1 to 2 s and from 5 to 6 s become one state from 1 to 6 s.

use super::{Argument, Part, Stored, Thread};
use crate::base::table::NA;
use crate::ingest::builder::lane::Lane;
use crate::ingest::{KindId, Setup};
use crate::model::mpi::Group;
use std::collections::BTreeMap;

impl Thread {
    /// Joins each series of pieces up to an end piece into one state, which includes the time
    /// between the pieces.
    pub(super) fn join_pieces(
        &mut self,
        lane: &mut Lane,
        lost_arguments: impl Fn(KindId, Part) -> Vec<Argument>,
        setup: Setup,
    ) {
        let mut by_kind: BTreeMap<KindId, Vec<(Part, Stored)>> = BTreeMap::new();
        for (part, piece) in std::mem::take(&mut self.pieces) {
            by_kind.entry(piece.kind).or_default().push((part, piece));
        }
        for (kind, mut pieces) in by_kind {
            pieces.sort_by(|(_, a), (_, b)| a.start.total_cmp(&b.start));
            for run in pieces.split_inclusive(|(part, _)| *part == Part::End) {
                let state = joined(run);
                let lost = |time: f64, part| {
                    if time.is_nan() {
                        lost_arguments(kind, part)
                    } else {
                        Vec::new()
                    }
                };
                let mut arguments = lost(state.start, Part::Begin);
                arguments.extend(self.take_arguments(run));
                arguments.extend(lost(state.end, Part::End));
                self.arguments.insert(state.order, arguments);
                self.add_joined(state, lane, setup);
            }
        }
    }

    /// The arguments of all pieces in order, but with only the first code address.
    fn take_arguments(&mut self, run: &[(Part, Stored)]) -> Vec<Argument> {
        let mut has_address = false;
        run.iter()
            .filter_map(|(_, piece)| self.arguments.remove(&piece.order))
            .flatten()
            .filter(|a| a.label != Argument::ADDRESS || !std::mem::replace(&mut has_address, true))
            .collect()
    }

    fn add_joined(&mut self, state: Stored, lane: &mut Lane, setup: Setup) {
        let kind = setup.kinds.get(state.kind);
        let activity = &mut lane.activity;
        activity.unstarted += usize::from(state.start.is_nan());
        activity.unended += usize::from(state.end.is_nan());
        activity.open_calls += usize::from(state.end.is_nan() && kind.group == Group::Mpi);
        lane.observe(kind, state.start, state.end);
        self.states.push(state);
    }
}

/// Without its begin piece a state's start is unknown, and likewise its end.
fn joined(run: &[(Part, Stored)]) -> Stored {
    let ((first_part, first), (last_part, last)) = (run[0], run[run.len() - 1]);
    let latest_end = run.iter().map(|(_, piece)| piece.end).fold(NA, f64::max);
    Stored {
        start: if first_part == Part::Begin { first.start } else { NA },
        end: if last_part == Part::End { latest_end } else { NA },
        ..last
    }
}
