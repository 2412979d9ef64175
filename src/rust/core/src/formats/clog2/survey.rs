//! The first pass, which collects definitions and communicators. They can come after the records
//! that need them.

use super::definitions::Definitions;
use super::preamble::Preamble;
use super::records::{
    self, Record, COMMUNICATOR, CONSTANT, EVENT, EVENT_DEFINITION, EVENT_WITH_INFO,
};
use super::records::{MESSAGE, STATE_DEFINITION, TIME_SHIFT, WORLD};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, Table, NA_INT};
use crate::base::{Control, FilePosition, Result};
use crate::formats::mpe::RankCounts;
use crate::ingest::Communicator;
use crate::io::Blocks;
use crate::model::Run;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

const SELF_CREATED: i32 = 1;
const FREED: i32 = 10;
const LOCAL_GROUP: i32 = 101;

#[derive(Default)]
pub struct Survey {
    pub definitions: Definitions,
    /// World ranks, by communicator and rank in it.
    members: FxHashMap<(i32, i32), i32>,
    /// The records of each rank. They are counted only if the preamble does not give the number of
    /// ranks.
    ranks: RankCounts,
    /// The number of processes that those counts show.
    pub ranks_seen: u64,
    pub problems: Problems,
    /// The local groups of intercommunicators. Their collectives cannot be matched up, since each
    /// group logs them apart.
    local_groups: FxHashSet<i32>,
    hosts: BTreeMap<i32, String>,
    constants: BTreeMap<String, i32>,
    /// The corrections that MPE applied to the clocks.
    shifts: Vec<ClockShift>,
    wrapped_sizes: usize,
}

struct ClockShift {
    rank: i32,
    from: f64,
    seconds: f64,
}

impl Survey {
    pub fn of<const IS_USUAL: bool>(
        blocks: &Blocks,
        preamble: &Preamble,
        file_bytes: u64,
        control: &Control,
    ) -> Result<Self> {
        let (parts, ended) =
            blocks.fold_in_parts(control, |part: &mut Self, position, block| {
                part.note_block::<IS_USUAL>(position, block, preamble)
            })?;
        let mut survey = Self::default();
        parts.into_iter().for_each(|part| survey.append(part));
        survey.ranks_seen = survey.ranks.processes();
        survey.report(preamble, (!ended).then_some(file_bytes));
        Ok(survey)
    }

    #[inline(never)]
    fn note_block<const IS_USUAL: bool>(
        &mut self,
        position: u64,
        block: &[u8],
        preamble: &Preamble,
    ) -> ControlFlow<()> {
        let mut problems = Problems::default();
        let flow =
            records::walk::<IS_USUAL>(preamble, position, block, &mut problems, |record, _| {
                self.note(record, preamble);
            });
        let next = position + preamble.block_size;
        if flow.is_break() && preamble.blocks_end != u64::MAX && next < preamble.blocks_end {
            let message =
                "The log has its end record here, although more blocks follow. They were skipped.";
            problems.add(Problem::Corrupt, FilePosition::Byte(position), message);
        }
        self.problems.absorb(problems);
        flow
    }

    #[inline(always)]
    fn note(&mut self, record: Record, preamble: &Preamble) -> Option<()> {
        (record.rank >= 0).then_some(())?;
        if preamble.world_size.is_none() {
            self.ranks.add(record.rank);
        }
        match record.kind {
            EVENT | EVENT_WITH_INFO => self.definitions.note_event(record.body.i32(0)?),
            MESSAGE => self.wrapped_sizes += usize::from(record.body.i32(16)? < 0),
            _ => self.note_rare(record, preamble)?,
        }
        Some(())
    }

    #[cold]
    fn note_rare(
        &mut self,
        Record { time, communicator, rank, kind, body, .. }: Record,
        preamble: &Preamble,
    ) -> Option<()> {
        match kind {
            STATE_DEFINITION => self.definitions.note_state(body)?,
            EVENT_DEFINITION => self.definitions.note_solo(body)?,
            CONSTANT => drop(self.constants.insert(body.text(8, 32)?, body.i32(4)?)),
            TIME_SHIFT => self.shifts.push(ClockShift {
                rank: if communicator == WORLD { rank } else { NA_INT },
                from: time,
                seconds: body.f64(0)?,
            }),
            COMMUNICATOR if preamble.has_communicators => {
                let (change, new, own_rank, world_rank) =
                    (body.i32(0)?, body.i32(4)?, body.i32(8)?, body.i32(12)?);
                if change != FREED && own_rank >= 0 && new != WORLD {
                    self.members.insert((new, own_rank), world_rank);
                }
                match change {
                    SELF_CREATED => drop(self.hosts.insert(world_rank, body.text(28, 20)?)),
                    LOCAL_GROUP => drop(self.local_groups.insert(new)),
                    _ => {}
                }
            }
            _ => {}
        }
        Some(())
    }

    fn append(&mut self, later: Self) {
        self.definitions.append(later.definitions);
        self.members.extend(later.members);
        self.ranks.append(later.ranks);
        self.problems.absorb(later.problems);
        self.local_groups.extend(later.local_groups);
        self.hosts.extend(later.hosts);
        self.constants.extend(later.constants);
        self.shifts.extend(later.shifts);
        self.wrapped_sizes += later.wrapped_sizes;
    }

    fn report(&mut self, preamble: &Preamble, cut_at: Option<u64>) {
        if !preamble.is_finalized {
            let message = "This is the temporary file of one process, as a crashed run leaves it.";
            self.problems.add(
                Problem::MissingRanks,
                FilePosition::Named("preamble".into()),
                message,
            );
        }
        if let Some(size) = cut_at {
            let message =
                "The file ends before its end record. Whole records up to here were read.";
            self.problems.add(Problem::CutShort, FilePosition::Byte(size), message);
        }
        if self.wrapped_sizes > 0 {
            let message = format!(
                "{} message records have a negative size (2 GiB or more): Bytes is NA.",
                self.wrapped_sizes
            );
            self.problems.add(Problem::Overflow, FilePosition::Named("messages".into()), message);
        }
    }

    /// The world rank of a communicator's member.
    #[inline(never)]
    pub fn member(&self, communicator: i32, rank: i32) -> Option<i32> {
        self.members.get(&(communicator, rank)).copied()
    }

    pub fn communicators(&self, processes: i32, preamble: &Preamble) -> Vec<Communicator> {
        let mut sizes = BTreeMap::new();
        for &(communicator, rank) in self.members.keys() {
            let size = sizes.entry(communicator).or_insert(0);
            *size = rank.saturating_add(1).max(*size);
        }
        sizes.extend(preamble.has_communicators.then_some((WORLD, processes)));
        let describe = |(id, size)| Communicator {
            id,
            name: (id == WORLD).then(|| "MPI_COMM_WORLD".to_owned()),
            // One process's file does not show the other members.
            size: if self.local_groups.contains(&id) || (!preamble.is_finalized && id != WORLD) {
                NA_INT
            } else {
                size
            },
        };
        sizes.into_iter().map(describe).collect()
    }

    pub fn store(&self, processes: i32, run: &mut Run) {
        if self.hosts.keys().copied().eq(0..processes) {
            run.detail_column("hosts", Column::texts(self.hosts.values().map(Some)));
        }
        run.table("definitions", self.definitions.table());
        let hosts: Vec<_> = self.hosts.iter().collect();
        run.table(
            "hosts",
            Table::of(&hosts)
                .int("Rank", |(rank, _)| **rank)
                .text("Host", |(_, host)| *host)
                .done(),
        );
        let constants: Vec<_> = self.constants.iter().collect();
        run.table(
            "constants",
            Table::of(&constants)
                .text("Name", |(name, _)| *name)
                .int("Value", |(_, value)| **value)
                .done(),
        );
        let shifts = Table::of(&self.shifts)
            .int("Rank", |shift| shift.rank)
            .real("From", |shift| shift.from)
            .real("Shift", |shift| shift.seconds);
        run.table("clock_shifts", shifts.done());
    }
}
