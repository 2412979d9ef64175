//! Gives each communicator, window and file one number on all of its members.
//!
//! Handles differ between ranks. But the members make their communicators together, so the k-th one
//! with given members is the same on each of them.

use super::file::Code;
use super::survey::{Creation, Members, RankSurvey};
use crate::base::memory::need_room;
use crate::base::table::NA_INT;
use crate::base::Result;
use crate::ingest::Communicator;
use rustc_hash::FxHashMap;

/// A position among the distinct groups.
type GroupId = usize;

/// A communicator as one rank sees it.
#[derive(Debug, Clone, Copy)]
pub struct Handle {
    pub id: i32,
    own: GroupId,
    /// The group in which the rank names its peers.
    peers: GroupId,
}

impl Handle {
    const WORLD: Self = Self { id: 0, own: 0, peers: 0 };
}

/// What each of a rank's handles stood for, from which time on. MPI reuses handles.
#[derive(Default)]
pub struct Handles(FxHashMap<u64, Vec<(u64, Handle)>>);

impl Handles {
    #[inline]
    pub fn get(&self, handle: u64, time: u64) -> Option<Handle> {
        if handle == 0 {
            return Some(Handle::WORLD);
        }
        let uses = self.0.get(&handle)?;
        Some(uses[uses.partition_point(|&(since, _)| since <= time).saturating_sub(1)].1)
    }
}

#[derive(Default)]
pub struct Communicators {
    groups: Vec<Vec<i32>>,
    is_in_order: Vec<bool>,
    group_ids: FxHashMap<Vec<Members>, GroupId>,
    /// The two groups of each communicator. They are the same unless it is an intercommunicator.
    sides: Vec<[GroupId; 2]>,
    ids: FxHashMap<([GroupId; 2], usize), i32>,
    /// These are in the order of the surveys.
    pub handles: Vec<Handles>,
}

impl Communicators {
    pub fn of(surveys: &[RankSurvey], ranks: i32) -> Result<Self> {
        let mut all = Self { sides: vec![[0, 0]], ..Self::default() };
        all.group(&[Members { first: Some(0), stride: 1, count: ranks as u32 }])?;
        for survey in surveys {
            let mut creations: Vec<&Creation> =
                survey.threads.values().flat_map(|thread| &thread.creations).collect();
            creations.sort_by_key(|creation| creation.time);
            let (mut handles, mut counts) = (Handles::default(), FxHashMap::default());
            for Creation { time, handle, parent, groups: [own, remote] } in creations {
                let (own, peers) = match (handles.get(*parent, *time), &own[..], &remote[..]) {
                    (Some(parent), [], _) => (parent.own, parent.peers),
                    (None, [], _) => continue,
                    (_, _, []) => (all.group(own)?, all.group(own)?),
                    _ => (all.group(own)?, all.group(remote)?),
                };
                let sides = [own.min(peers), own.max(peers)];
                let count = *counts.entry(sides).and_modify(|count| *count += 1).or_insert(0);
                let id = *all.ids.entry((sides, count)).or_insert_with(|| {
                    all.sides.push(sides);
                    all.sides.len() as i32 - 1
                });
                handles.0.entry(*handle).or_default().push((*time, Handle { id, own, peers }));
            }
            all.handles.push(handles);
        }
        Ok(all)
    }

    fn group(&mut self, runs: &[Members]) -> Result<GroupId> {
        if let Some(&known) = self.group_ids.get(runs) {
            return Ok(known);
        }
        let world = self.groups.first().map_or(runs[0].count as usize, Vec::len);
        let ranks = |&Members { first, stride, count }: &Members| {
            (0..u64::from(count)).map(move |step| {
                let rank = first.map(|first| first as u64 + step * u64::from(stride));
                rank.filter(|&rank| rank < world as u64).map_or(NA_INT, |rank| rank as i32)
            })
        };
        // Processes that the program has spawned are members too, and have no rank in this world.
        let most = world + runs.len();
        need_room(4 * most as u64)?;
        let members: Vec<i32> = runs.iter().flat_map(ranks).take(most).collect();
        self.is_in_order.push(members.is_sorted());
        self.groups.push(members);
        self.group_ids.insert(runs.to_vec(), self.groups.len() - 1);
        Ok(self.groups.len() - 1)
    }

    /// The world rank of a peer. It is missing if the peer is no rank of this recording.
    #[inline]
    pub fn world_rank(&self, handle: Option<Handle>, peer: Code) -> i32 {
        let (Some(handle), Code::Number(peer)) = (handle, peer) else { return NA_INT };
        self.groups[handle.peers].get(peer as usize).copied().unwrap_or(NA_INT)
    }

    pub fn members(&self, id: i32) -> impl Iterator<Item = i32> + '_ {
        let [first, second] = self.sides[id as usize];
        let others = if first == second { &[][..] } else { &self.groups[second] };
        self.groups[first].iter().chain(others).copied()
    }

    pub fn side(&self, id: i32, rank: i32) -> Option<i32> {
        let &[first, second] = self.sides.get(usize::try_from(id).ok()?)?;
        (first != second).then(|| i32::from(!self.groups[first].contains(&rank)))
    }

    pub fn position(&self, id: i32, rank: i32) -> Option<i32> {
        let &[group, other] = self.sides.get(usize::try_from(id).ok()?)?;
        (group == other && !self.is_in_order[group]).then_some(())?;
        self.groups[group].iter().position(|&own| own == rank).map(|position| position as i32)
    }

    pub fn list(&self) -> Vec<Communicator> {
        let describe = |id: i32| {
            let is_whole = self.members(id).all(|rank| rank != NA_INT);
            let size = if is_whole { self.members(id).count() as i32 } else { NA_INT };
            Communicator { id, name: (id == 0).then(|| "MPI_COMM_WORLD".to_owned()), size }
        };
        (0..self.sides.len() as i32).map(describe).collect()
    }
}
