//! Assigns locations to ranks and threads, and translates ranks in a communicator to world ranks.

use super::communicators::Communicators;
use super::definitions::{Definitions, Group, Location, SELF_GROUP};
use crate::base::table::{Column, Table, NA_INT};
use crate::model::Run;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const PROCESS: u8 = 1;
pub const DEVICE_STREAM: u8 = 2;
const METRIC_LOCATION: u8 = 3;
const GLOBAL_MEMBERS: u32 = 1;

pub struct Rank {
    /// `NA_INT` for locations that belong to no process.
    pub number: i32,
    /// The rank's threads. The one that MPI's definitions name comes first.
    pub locations: Vec<Location>,
}

pub struct Topology {
    pub processes: usize,
    pub ranks: Vec<Rank>,
}

pub struct Peers<'a> {
    pub communicator: u32,
    group: Option<&'a Group>,
    caller: i32,
    processes: u64,
}

impl Peers<'_> {
    #[inline(always)]
    pub fn world_rank(&self, rank: u32) -> Option<i32> {
        let world = match self.group? {
            Group { kind: SELF_GROUP, .. } => return (rank == 0).then_some(self.caller),
            Group { flags, .. } if flags & GLOBAL_MEMBERS != 0 => rank.into(),
            Group { members, .. } => *members.get(rank as usize)?,
        };
        (world < self.processes).then_some(world as i32)
    }
}

impl Topology {
    pub fn of(definitions: &Definitions) -> Self {
        let mut rank_of_group: FxHashMap<u32, i32> = FxHashMap::default();
        let mut rank_of_location: FxHashMap<u64, i32> = FxHashMap::default();
        for (rank, id) in (0..).zip(&definitions.mpi_locations) {
            rank_of_location.entry(*id).or_insert(rank);
            if let Some(location) = definitions.locations.get(id) {
                rank_of_group.entry(location.group).or_insert(rank);
            }
        }
        let mut processes = definitions.mpi_locations.len();
        for (&id, _) in
            definitions.location_groups.iter().filter(|(_, group)| group.kind == PROCESS)
        {
            rank_of_group.entry(id).or_insert_with(|| {
                processes += 1;
                processes as i32 - 1
            });
        }

        let mut ranks: BTreeMap<i32, Vec<Location>> = BTreeMap::new();
        for location in
            definitions.locations.values().filter(|location| location.kind != METRIC_LOCATION)
        {
            let creator =
                definitions.location_groups.get(&location.group).map(|group| group.creator);
            let rank = rank_of_location.get(&location.id).or(rank_of_group.get(&location.group));
            let rank = rank.or_else(|| rank_of_group.get(&creator?)).copied().unwrap_or(NA_INT);
            ranks.entry(rank).or_default().push(*location);
        }
        let into_rank = |(number, mut locations): (i32, Vec<Location>)| {
            locations.sort_by_key(|location| {
                (!rank_of_location.contains_key(&location.id), location.kind)
            });
            Rank { number, locations }
        };
        Self { processes, ranks: ranks.into_iter().map(into_rank).collect() }
    }

    /// The peers that a rank can name in a communicator.
    pub fn peers<'a>(
        &self,
        (definitions, communicators): (&'a Definitions, &Communicators),
        communicator: u32,
        caller: i32,
    ) -> Peers<'a> {
        let group = || {
            let comm = definitions.communicators.get(&communicator)?;
            let group = match comm.remote_group {
                Some(remote) if communicators.side(communicator as i32, caller)? == 0 => remote,
                _ => comm.group,
            };
            definitions.groups.get(&group)
        };
        Peers { communicator, group: group(), caller, processes: self.processes as u64 }
    }

    pub fn store(&self, definitions: &Definitions, run: &mut Run) {
        let host = |location: &Location| definitions.host(location);
        let ranks = || self.ranks.iter().filter(|rank| rank.number != NA_INT);
        if ranks().count() == self.processes {
            run.detail_column("hosts", Column::texts(ranks().map(|rank| host(&rank.locations[0]))));
        }
        struct Row<'a> {
            rank: i32,
            thread: i32,
            location: &'a Location,
        }
        let threads: Vec<Row> = self
            .ranks
            .iter()
            .flat_map(|rank| {
                let row = |(thread, location)| Row { rank: rank.number, thread, location };
                (0..).zip(&rank.locations).map(row)
            })
            .collect();
        let table = Table::of(&threads)
            .int("Rank", |row| row.rank)
            .int("Thread", |row| row.thread)
            .optional_text("Name", |row| definitions.string(row.location.name))
            .text("Kind", |row| {
                if row.location.kind == DEVICE_STREAM {
                    "GPU stream"
                } else {
                    "CPU thread"
                }
            })
            .text("Location", |row| row.location.id.to_string())
            .optional_text("Host", |row| host(row.location));
        run.table("threads", table.done());
    }
}
