//! Where each rank stood when a run ended before `MPI_Finalize`, and whom it was waiting for.

use super::calls::Awaited;
use super::communicators::Communicators;
use super::rank::RankOutcome;
use super::stacks::{Stack, Stacks};
use crate::base::table::NA_INT;
use crate::model::{self, Standstills};
use rustc_hash::FxHashMap;

/// Of more partners than this, the first stand for all.
const MOST_AWAITED: usize = 16;

pub struct Standstill<'a> {
    pub stack: &'a Stack,
    /// How long the rank had been in its MPI call.
    pub seconds: f64,
    pub awaited: Vec<Awaited>,
    /// Whether the process ended by itself. Otherwise it crashed or was killed.
    pub has_exited: bool,
}

pub fn table(
    ranks: &[RankOutcome],
    stacks: &Stacks,
    communicators: &Communicators,
) -> Standstills<'static> {
    let by_rank: FxHashMap<i32, &RankOutcome> = ranks.iter().map(|own| (own.rank, own)).collect();
    let routine = |own: &Standstill| own.stack.call.map(|kind| stacks.kinds.name(kind).to_owned());
    let routine_of = |rank: i32| routine(by_rank.get(&rank)?.standstill.as_ref()?);
    let mut table = Standstills::default();
    for (rank, own) in ranks.iter().filter_map(|own| Some((own.rank, own.standstill.as_ref()?))) {
        let partners = |awaited: &Awaited| -> Vec<i32> {
            match *awaited {
                Awaited::Rank(partner) => vec![partner],
                Awaited::Anyone(id) => communicators
                    .members(id)
                    .filter(|&member| member != rank)
                    .take(MOST_AWAITED)
                    .collect(),
                Awaited::Members(id, count) => {
                    // A member that has begun as many may be in another kind of collective.
                    let is_absent = |member: &i32| {
                        let Some(other) =
                            by_rank.get(member).filter(|other| other.standstill.is_some())
                        else {
                            return false;
                        };
                        let begun = other.collectives.get(&id).copied().unwrap_or(0);
                        let other_routine = routine_of(*member);
                        match count {
                            u64::MAX => other_routine != routine(own),
                            _ => {
                                begun < count
                                    || (begun == count
                                        && other.is_in_collective(id)
                                        && other_routine != routine(own))
                            }
                        }
                    };
                    communicators.members(id).filter(is_absent).take(MOST_AWAITED).collect()
                }
            }
        };
        let mut awaited: Vec<i32> = own.awaited.iter().flat_map(partners).collect();
        awaited.sort_unstable();
        awaited.dedup();
        if awaited.is_empty() {
            awaited.push(NA_INT);
        }
        let line = own.stack.line.map(|line| stacks.lines[line].clone()).unwrap_or_default();
        for awaits in awaited {
            table.push(model::Standstill {
                rank,
                routine: routine(own),
                function: Some(line.function.clone()).filter(|name| !name.is_empty()),
                file: line.file.clone(),
                line: line.line.unwrap_or(NA_INT),
                seconds: own.seconds,
                awaits,
                awaits_any: own.awaited.iter().any(|own| matches!(own, Awaited::Anyone(_))),
                has_exited: own.has_exited,
            });
        }
    }
    table
}

impl RankOutcome<'_> {
    fn is_in_collective(&self, communicator: i32) -> bool {
        let mut awaited = self.standstill.iter().flat_map(|own| &own.awaited);
        awaited.any(|own| matches!(*own, Awaited::Members(id, _) if id == communicator))
    }
}
