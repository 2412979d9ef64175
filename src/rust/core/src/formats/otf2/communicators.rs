//! MPI's communicators.
//!
//! The collectives on a window or a file are not in order with those on its communicator. So each
//! window, and the files of each communicator, get a made-up communicator with a negative number.

use super::definitions::{Definitions, Group, SELF_GROUP};
use crate::ingest::{Communicator, UNLOGGED_COMMUNICATOR};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

pub struct Communicators {
    pub list: Vec<Communicator>,
    /// The two groups of each intercommunicator.
    joined: FxHashMap<i32, [u32; 2]>,
    /// The world ranks in each group of `joined`. Groups that list no members are left out.
    members: FxHashMap<u32, FxHashSet<u64>>,
    /// For each window, the number of its made-up communicator and that of its real one.
    windows: FxHashMap<u32, (i32, u32)>,
    files: FxHashMap<u32, i32>,
    /// By communicator and world rank, for those whose members are not in the world's order.
    positions: FxHashMap<(i32, u64), i32>,
}

impl Communicators {
    pub fn of(definitions: &Definitions) -> Self {
        let (list, joined, members, windows, files, positions) = Default::default();
        let mut all = Self { list, joined, members, windows, files, positions };
        let size = |id: u32| match definitions.groups.get(&id)? {
            Group { kind: SELF_GROUP, .. } => Some(1),
            Group { members, .. } => Some(members.len() as i32),
        };
        let mut sizes = FxHashMap::default();
        for (&id, comm) in &definitions.communicators {
            let other = comm.remote_group.map_or(Some(0), size);
            let Some(size) = size(comm.group).zip(other).map(|(a, b)| a.saturating_add(b)) else {
                continue;
            };
            if let Some(remote) = comm.remote_group {
                all.join(id as i32, [comm.group, remote], definitions);
            }
            let members = &definitions.groups[&comm.group].members;
            if comm.remote_group.is_none() && !members.is_sorted() {
                all.positions.extend(members.iter().map(|&rank| (id as i32, rank)).zip(0..));
            }
            sizes.insert(id, size);
            let name = definitions.string(comm.name).map(str::to_owned);
            all.list.push(Communicator { id: id as i32, name, size });
        }

        let mut id = UNLOGGED_COMMUNICATOR;
        let mut stand_in = |name: String, communicator: u32| {
            let size = *sizes.get(&communicator)?;
            id -= 1;
            all.list.push(Communicator { id, name: Some(name), size });
            Some(id)
        };
        for (&window, &communicator) in &definitions.window_communicators {
            let made_up = stand_in(format!("window {window}"), communicator);
            all.windows.extend(made_up.map(|id| (window, (id, communicator))));
        }
        // The ranks that share a file need not use one number for it, so all files of a
        // communicator count as one.
        let mut of_communicator = BTreeMap::new();
        for (&file, &communicator) in &definitions.file_communicators {
            let made_up = of_communicator.entry(communicator).or_insert_with(|| {
                stand_in(format!("files of communicator {communicator}"), communicator)
            });
            all.files.extend(made_up.map(|id| (file, id)));
        }
        all
    }

    fn join(&mut self, id: i32, groups: [u32; 2], definitions: &Definitions) {
        self.joined.insert(id, groups);
        for group in groups {
            let members = &definitions.groups[&group].members;
            if !members.is_empty() {
                self.members.entry(group).or_insert_with(|| members.iter().copied().collect());
            }
        }
    }

    #[inline]
    pub fn joins_groups(&self, communicator: i32) -> bool {
        !self.joined.is_empty() && self.joined.contains_key(&communicator)
    }

    /// The group of an intercommunicator that a rank is in: 0 or 1.
    pub fn side(&self, communicator: i32, rank: i32) -> Option<i32> {
        let has_rank = |group| self.members.get(group).map(|ranks| ranks.contains(&(rank as u64)));
        let [first, second] = self.joined.get(&communicator)?;
        Some(i32::from(!has_rank(first).unwrap_or(has_rank(second) != Some(true))))
    }

    pub fn position(&self, communicator: i32, rank: i32) -> Option<i32> {
        self.positions.get(&(communicator, rank as u64)).copied()
    }

    /// The window's made-up communicator and its real one. `None` if it is no window of MPI.
    pub fn window(&self, window: u32) -> Option<(i32, u32)> {
        self.windows.get(&window).copied()
    }

    pub fn file(&self, handle: u32) -> Option<i32> {
        self.files.get(&handle).copied()
    }
}
