//! Roles: the groups of ranks that run the same code.
//!
//! Work can be compared only within a role. An ocean model is not "slow" beside an atmosphere
//! model, and an I/O server with time to spare makes nobody else slow.
//!
//! Two ranks have the same role if one does in the main loop what the other does, and perhaps more.
//! So a rank that also writes a checkpoint stays with the rest, and so does one that has run out of
//! work. Where no functions are recorded, ranks are told apart by their MPI routines, and by the
//! communicators on which they meet. The method is our own.

use super::{RankId, Workload};
use crate::analysis::breakdown::Account;
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::trace::{ThreadRole, Trace};
use crate::analysis::profile::call_paths::CallPathProfile;
use crate::base::id::id;
use crate::base::statistics::{lower_median, position_of_most};
use crate::base::table::NA_INT;
use crate::model::mpi;
use crate::model::schema::Rows;
use crate::model::{Category, Id, StateId, Traffic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// One rank does what another does if it has the code in which the other spends this share.
const COVERED_SHARE: f64 = 0.85;
/// Groups on separate communicators are one role if their work differs by less than this share.
const ALIKE_SHARE: f64 = 0.1;
/// A rank is compared with this many roles at most, which bounds the time for very many ranks.
const MOST_ROLES: usize = 64;
/// A rank with at most this share of the usual work, or of the usual bytes sent, only serves
/// others.
const SERVING_SHARE: f64 = 0.25;
/// A master is one end of this share of all messages, and exchanges at least so many with each
/// rank.
const MASTER_SHARE: f64 = 0.9;
const MASTER_MESSAGES: f64 = 4.0;

id! {
    /// A position in [`Roles::list`].
    RoleId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    Computes,
    /// Its ranks get their tasks from a master, in numbers that depend on their speed.
    TakesTasks,
    Master,
    /// A few ranks that take the others' output, or have little to do.
    Server,
}

#[derive(Debug, Clone)]
pub struct Role {
    pub ranks: Vec<RankId>,
    pub duty: Duty,
}

impl Role {
    /// Whether its ranks are meant to have time to spare, so that their waiting is no loss.
    pub fn is_helper(&self) -> bool {
        matches!(self.duty, Duty::Master | Duty::Server)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Roles {
    /// In the order of their first ranks.
    pub list: Vec<Role>,
    pub of_rank: Vec<RoleId>,
    /// The world rank of each `RankId`.
    numbers: Vec<i32>,
}

/// What is known of the ranks' messages.
#[derive(Clone, Copy)]
pub enum Messages<'a> {
    Pairs(&'a Traffic<'a>),
    /// Only each rank's calls and bytes are known.
    Calls(CallPathProfile<'a>),
}

/// A rank's seconds in each call path, or in each MPI routine if no functions are recorded.
#[derive(Default)]
struct Code {
    all: BTreeMap<u32, f64>,
    work: BTreeMap<u32, f64>,
}

impl Roles {
    pub fn of(workload: &Workload, account: &Account, trace: &Trace, messages: Messages) -> Self {
        let main_part = workload.phases.main_part();
        let work: Vec<f64> =
            workload.rank_ids().map(|rank| workload.work(rank, main_part.clone())).collect();
        let codes = codes(workload, account);
        let mut groups = by_code(&codes);
        if codes.iter().all(|code| code.work.is_empty()) {
            let islands = islands(workload, trace);
            groups = groups.iter().flat_map(|ranks| by_island(workload, ranks, &islands)).collect();
        }
        let load = Load::of(workload, messages);
        let master = load.master(&work, &groups);
        if let Some(master) = master {
            groups.iter_mut().for_each(|ranks| ranks.retain(|&rank| rank != master));
            groups.push(vec![master]);
        }
        groups.retain(|ranks| !ranks.is_empty());
        groups.sort();

        let largest = groups.iter().max_by_key(|ranks| ranks.len()).cloned().unwrap_or_default();
        let usual =
            |ranks: &[RankId], values: &[f64]| lower_median(ranks.iter().map(|&r| values[r]));
        let has_little = |ranks: &[RankId], values: &[f64]| {
            usual(ranks, values) < SERVING_SHARE * usual(&largest, values)
        };
        let duty = |ranks: &[RankId]| match master {
            Some(master) if ranks == [master] => Duty::Master,
            Some(_) if load.is_dealt_unevenly(ranks) => Duty::TakesTasks,
            _ if 2 * ranks.len() > largest.len() => Duty::Computes,
            _ if has_little(ranks, &work) || load.only_receives(ranks, &largest) => Duty::Server,
            _ => Duty::Computes,
        };
        let mut of_rank = vec![RoleId::new(0); work.len()];
        for (role, ranks) in RoleId::all(groups.len()).zip(&groups) {
            ranks.iter().for_each(|&rank| of_rank[rank] = role);
        }
        let list = groups.into_iter().map(|ranks| Role { duty: duty(&ranks), ranks }).collect();
        Self { list, of_rank, numbers: workload.ranks.iter().map(|rank| rank.number).collect() }
    }

    /// The number from 1 of a world rank's role.
    pub fn number_of(&self, rank: i32) -> i32 {
        Id::link_or_na(
            self.numbers.binary_search(&rank).ok().map(|position| self.of_rank[position]),
        )
    }

    pub fn role(&self, rank: RankId) -> &Role {
        &self.list[self.of_rank[rank]]
    }

    /// The ranks that are meant to compute.
    pub fn working_ranks(&self) -> Vec<RankId> {
        RankId::all(self.of_rank.len()).filter(|&rank| !self.role(rank).is_helper()).collect()
    }
}

fn codes(workload: &Workload, account: &Account) -> Vec<Code> {
    let places = workload.places;
    let mut is_in_main_part = vec![false; places.len()];
    for track in workload.tracks.iter().filter(|track| track.is_main) {
        let own = &track.places[track.segments_in(workload.phases.main_part())];
        own.iter().for_each(|&place| is_in_main_part[place] = true);
    }
    let entries = || {
        let mains = account.entries.iter().filter(|entry| entry.role == ThreadRole::Main);
        mains.filter_map(|entry| Some((entry, places.path(entry.place?)?)))
    };
    let is_work = |path| places.tree.activities[path] == Activity::Work;
    let has_functions = entries()
        .any(|(entry, path)| is_work(path) && entry.time > 0.0 && !places.tree.is_wrapper(path));
    let mut codes: Vec<Code> = workload.ranks.iter().map(|_| Code::default()).collect();
    for (entry, path) in entries().filter(|&(_, path)| is_in_main_part[PlaceId::from(path)]) {
        let Some(rank) = workload.rank_id(entry.rank) else { continue };
        let key = match has_functions {
            true => path.index() as u32,
            false if is_work(path) => continue,
            false => places.tree.paths.routine.codes[path] as u32,
        };
        *codes[rank].all.entry(key).or_default() += entry.time;
        if entry.category == Category::Computing {
            *codes[rank].work.entry(key).or_default() += entry.time;
        }
    }
    codes
}

/// Whether `other` has the code in which nearly all of these seconds are spent.
fn is_covered(seconds: &BTreeMap<u32, f64>, other: &Code) -> bool {
    let shared = seconds.iter().filter(|(key, _)| other.all.contains_key(key));
    shared.map(|(_, time)| time).sum::<f64>() >= COVERED_SHARE * seconds.values().sum::<f64>()
}

/// The largest groups of ranks with exactly the same code found the roles, and the others join
/// them.
fn by_code(codes: &[Code]) -> Vec<Vec<RankId>> {
    let mut exact: BTreeMap<Vec<u32>, Vec<RankId>> = BTreeMap::new();
    for (rank, code) in RankId::all(codes.len()).zip(codes) {
        exact.entry(code.all.keys().copied().collect()).or_default().push(rank);
    }
    let mut exact: Vec<(Vec<u32>, Vec<RankId>)> = exact.into_iter().collect();
    exact.sort_by_key(|(keys, ranks)| (std::cmp::Reverse((ranks.len(), keys.len())), ranks[0]));
    let mut roles: Vec<Vec<RankId>> = Vec::new();
    for (_, ranks) in exact {
        let own = &codes[ranks[0]];
        let fits = |role: &Vec<RankId>| {
            let founder = &codes[role[0]];
            is_covered(&own.all, founder)
                || is_covered(
                    if founder.work.is_empty() { &founder.all } else { &founder.work },
                    own,
                )
        };
        match roles.iter().position(fits).or((roles.len() == MOST_ROLES).then_some(0)) {
            Some(role) => roles[role].extend(ranks),
            None => roles.push(ranks),
        }
    }
    roles.iter_mut().for_each(|ranks| ranks.sort());
    roles
}

/// For each rank, the lowest rank that it is tied to by collectives on parts of the world.
fn islands(workload: &Workload, trace: &Trace) -> Vec<RankId> {
    let (collectives, known) = (&trace.model.collectives, &trace.model.communicators);
    let is_part = |row: &usize| (2..workload.ranks.len() as i32).contains(&known.size[*row]);
    let parts: FxHashSet<i32> = (0..known.len()).filter(is_part).map(|row| known.id[row]).collect();
    let mut lowest: Vec<RankId> = workload.rank_ids().collect();
    if parts.is_empty() {
        return vec![RankId::new(0); lowest.len()];
    }
    let root = |lowest: &mut [RankId], mut rank: RankId| {
        while lowest[rank] != rank {
            lowest[rank] = lowest[lowest[rank]];
            rank = lowest[rank];
        }
        rank
    };
    let mut first_member = FxHashMap::default();
    for (&state, &communicator) in collectives.state.iter().zip(collectives.communicator.iter()) {
        let state = StateId::from_link(state).filter(|_| parts.contains(&communicator));
        if let Some(rank) = state.and_then(|state| workload.rank_id(trace.states.rank[state])) {
            let other = *first_member.entry(communicator).or_insert(rank);
            let (a, b) = (root(&mut lowest, rank), root(&mut lowest, other));
            lowest[a.max(b)] = a.min(b);
        }
    }
    workload.rank_ids().map(|rank| root(&mut lowest, rank)).collect()
}

/// Splits ranks by their islands, unless these do like work.
fn by_island(workload: &Workload, ranks: &[RankId], islands: &[RankId]) -> Vec<Vec<RankId>> {
    let mut parts: BTreeMap<RankId, Vec<RankId>> = BTreeMap::new();
    ranks.iter().for_each(|&rank| parts.entry(islands[rank]).or_default().push(rank));
    if parts.len() == 1 || parts.len() > MOST_ROLES || parts.values().any(|part| part.len() == 1) {
        return vec![ranks.to_vec()];
    }
    let mut roles: Vec<(Vec<RankId>, BTreeMap<PlaceId, f64>)> = Vec::new();
    for part in parts.into_values() {
        let own = usual_work(workload, &part);
        let is_alike = |other: &BTreeMap<PlaceId, f64>| {
            let shared =
                own.iter().map(|(place, time)| time.min(*other.get(place).unwrap_or(&0.0)));
            let most = own.values().sum::<f64>().max(other.values().sum());
            shared.sum::<f64>() >= (1.0 - ALIKE_SHARE / 2.0) * most
        };
        match roles.iter_mut().find(|(_, other)| is_alike(other)) {
            Some((ranks, _)) => ranks.extend(part),
            None => roles.push((part, own)),
        }
    }
    roles.iter_mut().for_each(|(ranks, _)| ranks.sort());
    roles.into_iter().map(|(ranks, _)| ranks).collect()
}

/// The median over some ranks of the computing in each place of the main part.
fn usual_work(workload: &Workload, ranks: &[RankId]) -> BTreeMap<PlaceId, f64> {
    let mut times: BTreeMap<PlaceId, Vec<f64>> = BTreeMap::new();
    for (position, &rank) in ranks.iter().enumerate() {
        let track = workload.main_track(rank);
        for segment in workload.phases.main_part().flat_map(|bin| track.work_in(bin)) {
            let by_rank =
                times.entry(track.places[segment]).or_insert_with(|| vec![0.0; ranks.len()]);
            by_rank[position] += track.time(segment);
        }
    }
    times.into_iter().map(|(place, by_rank)| (place, lower_median(by_rank))).collect()
}

/// The point-to-point traffic of each rank.
struct Load {
    /// The messages that it sent or received.
    messages: Vec<f64>,
    bytes_sent: Vec<f64>,
    receives: Vec<bool>,
}

impl Load {
    fn of(workload: &Workload, messages: Messages) -> Self {
        let count = workload.ranks.len();
        let mut load = Self {
            messages: vec![0.0; count],
            bytes_sent: vec![0.0; count],
            receives: vec![false; count],
        };
        let mut add = |rank: i32, messages: f64, sent: Option<f64>| {
            if let Some(rank) = workload.rank_id(rank).filter(|_| rank != NA_INT) {
                load.messages[rank] += messages;
                load.bytes_sent[rank] += sent.unwrap_or(0.0);
                load.receives[rank] |= sent.is_none();
            }
        };
        match messages {
            Messages::Pairs(pairs) => (0..pairs.len()).map(|row| pairs.row(row)).for_each(|pair| {
                add(pair.from, pair.messages, Some(pair.bytes));
                add(pair.to, pair.messages, None);
            }),
            Messages::Calls(profile) => {
                let roles: Vec<mpi::Role> =
                    profile.names().iter().map(|n| mpi::Role::of(n)).collect();
                for cost in profile.cost_ids() {
                    let (role, costs) = (roles[profile.routine(cost) as usize], profile.costs);
                    if role.sends_to_a_peer() {
                        // Where sizes are unknown, each message counts as a byte.
                        let bytes = costs.bytes[cost].max(costs.calls[cost]);
                        add(costs.rank[cost], costs.calls[cost], Some(bytes));
                    } else if matches!(
                        role,
                        mpi::Role::BlockingReceive | mpi::Role::NonblockingReceive
                    ) {
                        add(costs.rank[cost], costs.calls[cost], None);
                    }
                }
            }
        }
        load
    }

    /// A master exchanges messages with all, who hardly talk to each other. A rank that gathers
    /// results does that too, so a master must also do other work than the rest, or deal it
    /// unevenly.
    fn master(&self, work: &[f64], groups: &[Vec<RankId>]) -> Option<RankId> {
        let hub = RankId::new(position_of_most(self.messages.iter().copied())?);
        let others: Vec<RankId> = RankId::all(work.len()).filter(|&rank| rank != hub).collect();
        let of_others = |values: &[f64]| lower_median(others.iter().map(|&rank| values[rank]));
        let is_star = others.len() >= 2
            && 2.0 * self.messages[hub] >= MASTER_SHARE * self.messages.iter().sum::<f64>()
            && of_others(&self.messages) >= MASTER_MESSAGES
            && self.bytes_sent[hub] > 0.0
            && self.receives[hub]
            && others.iter().all(|&rank| self.messages[rank] < self.messages[hub]);
        let stands_apart = groups.contains(&vec![hub])
            || work[hub] <= SERVING_SHARE * of_others(work)
            || self.is_dealt_unevenly(&others);
        (is_star && stands_apart).then_some(hub)
    }

    fn is_dealt_unevenly(&self, ranks: &[RankId]) -> bool {
        ranks.iter().any(|&rank| self.messages[rank] != self.messages[ranks[0]])
    }

    fn only_receives(&self, ranks: &[RankId], others: &[RankId]) -> bool {
        let sent = |ranks: &[RankId]| lower_median(ranks.iter().map(|&rank| self.bytes_sent[rank]));
        ranks.iter().all(|&rank| self.receives[rank]) && sent(ranks) < SERVING_SHARE * sent(others)
    }
}
