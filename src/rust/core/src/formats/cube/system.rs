//! Locations, as ranks and their threads.

use super::definitions::{Definitions, Location, LocationGroup};
use crate::base::table::NA_INT;
use crate::base::{Control, Error, FilePosition, Result};
use rustc_hash::FxHashMap;

pub struct Thread<'a> {
    pub location: &'a Location,
    /// Its place in a row of values.
    pub column: usize,
    pub rank: i32,
    pub number: i32,
    pub is_device: bool,
}

impl Thread<'_> {
    /// Whether it stands for several, so that its time is no elapsed time.
    pub fn is_merged(&self) -> bool {
        let name = &self.location.name;
        name.starts_with("aggregated ") || name.starts_with("cluster ")
    }

    pub fn is_on_cpu(&self) -> bool {
        !self.is_device && self.location.kind != "metric"
    }
}

pub struct System<'a> {
    /// By rank and number.
    pub threads: Vec<Thread<'a>>,
    /// One for each rank.
    pub hosts: Vec<Option<&'a str>>,
}

fn is_process(group: &LocationGroup) -> bool {
    matches!(&*group.kind, "process" | "")
}

impl<'a> System<'a> {
    pub fn of(definitions: &'a Definitions, control: &Control) -> Result<Self> {
        let Definitions { groups, locations, hardware, .. } = definitions;
        let mut processes: Vec<usize> =
            (0..groups.len()).filter(|&i| is_process(&groups[i])).collect();
        control.checked_processes(processes.len() as u64)?;
        processes.sort_by_key(|&group| groups[group].rank);
        let mut by_id: Vec<&Location> = locations.iter().collect();
        by_id.sort_by_key(|location| location.id);
        let is_numbered = by_id.iter().zip(0..).all(|(location, id)| location.id == Some(id));
        let is_ranked = processes.iter().all(|&group| groups[group].rank.is_some());
        if processes.is_empty() || by_id.is_empty() || !is_numbered || !is_ranked {
            let expected =
                "processes with ranks, and threads that are numbered from 0 without gaps";
            return Err(Error::parse(FilePosition::Named("<system>".into()), expected));
        }

        let ranks = ranks_of_groups(groups, &processes);
        let thread = |(column, location): (usize, &'a Location)| {
            let is_stream = matches!(&*location.kind, "gpu" | "accelerator stream");
            let is_device = is_stream || groups[location.group].kind == "accelerator";
            Thread { location, column, rank: ranks[location.group], number: 0, is_device }
        };
        let mut threads: Vec<Thread> = by_id.into_iter().enumerate().map(thread).collect();
        threads.sort_by_key(|thread| (thread.rank, !is_process(&groups[thread.location.group])));
        for own in threads.chunk_by_mut(|a, b| a.rank == b.rank) {
            own.iter_mut().zip(0..).for_each(|(thread, number)| thread.number = number);
        }
        let host = |&group: &usize| {
            let name = &*hardware[groups[group].host?].name;
            Some(name.strip_prefix("node ").unwrap_or(name))
        };
        Ok(Self { threads, hosts: processes.iter().map(host).collect() })
    }
}

/// A GPU's context belongs to the rank that created it.
fn ranks_of_groups(groups: &[LocationGroup], processes: &[usize]) -> Vec<i32> {
    let named = processes.iter().zip(0..).map(|(&group, rank)| (&*groups[group].name, rank));
    let named: FxHashMap<&str, i32> = named.collect();
    let of_creator = |group: &LocationGroup| named.get(group.creator.as_deref()?).copied();
    let mut ranks: Vec<i32> =
        groups.iter().map(|group| of_creator(group).unwrap_or(NA_INT)).collect();
    processes.iter().zip(0..).for_each(|(&group, rank)| ranks[group] = rank);
    ranks
}
