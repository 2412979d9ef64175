//! Finds the call site IDs that stand for one place in the source, and stores the traffic between
//! ranks.
//!
//! mpiP tells call sites apart by their addresses, and address randomisation gives each rank other
//! addresses. So one `MPI_Send` in the source can have an ID for each rank.

use super::callsites::Frame;
use super::rows::Rows;
use super::sections::Sections;
use crate::base::table::NA_INT;
use crate::model::names::readable;
use crate::model::Run;
use crate::model::{self, Pair, Topic};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Address randomisation moves whole pages, so an address keeps these bits.
const PAGE_OFFSET: u64 = 0xfff;
/// Different call sites seldom share their low bits. This bounds the search among those that do.
const MOST_LOOKALIKES: usize = 16;

struct Site<'a> {
    id: i32,
    /// Innermost first.
    frames: Vec<&'a Frame>,
    /// The ranks that are known to have used the site.
    ranks: Vec<i32>,
    /// How many ranks used it, if a concise report says so.
    tasks: i32,
    first_id: i32,
}

impl Site<'_> {
    fn stack(&self, address_bits: u64) -> Vec<String> {
        self.frames.iter().map(|frame| describe_frame(frame, address_bits)).collect()
    }
}

fn describe_frame(frame: &Frame, address_bits: u64) -> String {
    match frame.address() {
        Some(address) => format!("{} ({:#x})", frame.function, address & address_bits),
        None if frame.line == NA_INT => format!("{} ({})", frame.function, frame.file_or_address),
        None => format!("{} ({}:{})", frame.function, frame.file_or_address, frame.line),
    }
}

pub fn describe(sections: &Sections, rows: &Rows, run: &mut Run) {
    store_traffic(sections, run);
    let Some(frames) = sections.frames() else { return };
    let mut sites = collect_sites(frames, sections, rows);
    merge_sites(&mut sites);
    let row = |site: &Site| {
        let innermost = site.frames[0];
        let key = match innermost.address() {
            Some(address) => format!("{:#x}", address & PAGE_OFFSET),
            None if innermost.line > 0 => innermost.file_or_address.clone(),
            None => describe_frame(innermost, 0),
        };
        let callers: Vec<String> =
            site.stack(u64::MAX)[1..].iter().map(|frame| readable(frame).into()).collect();
        model::Site {
            id: site.id,
            position: site.first_id,
            file: Some(innermost.file_or_address.clone()),
            line: if innermost.line == 0 { NA_INT } else { innermost.line },
            function: innermost.function_name().map(String::from),
            callers: (site.frames.len() > 1).then(|| callers.join(" < ")),
            key: Some(key),
            tasks: site.tasks,
            only_rank: if site.tasks == 1 { site.ranks[0] } else { NA_INT },
        }
    };
    run.model.sites = Some(sites.iter().map(row).collect());
}

fn collect_sites<'a>(frames: &'a [Frame], sections: &Sections, rows: &Rows) -> Vec<Site<'a>> {
    let mut sites: BTreeMap<i32, Site> = BTreeMap::new();
    for frame in frames {
        let new = || Site {
            id: frame.id,
            frames: Vec::new(),
            ranks: Vec::new(),
            tasks: NA_INT,
            first_id: 0,
        };
        sites.entry(frame.id).or_insert_with(new).frames.push(frame);
    }
    for same_site in rows.rows.chunk_by(|a, b| a.key.site == b.key.site) {
        if let Some(site) = sites.get_mut(&same_site[0].key.site) {
            site.ranks
                .extend(same_site.iter().map(|row| row.key.rank).filter(|&rank| rank != NA_INT));
        }
    }
    let concise = sections.grid("concise_time").and_then(|grid| {
        Some([grid.ints("Site")?, grid.ints("Tasks")?, grid.ints("MaxRnk")?, grid.ints("MinRnk")?])
    });
    if let Some([ids, tasks, slowest, fastest]) = concise {
        for (i, id) in ids.iter().enumerate() {
            if let Some(site) = sites.get_mut(id) {
                (site.tasks, site.ranks) = (tasks[i], vec![slowest[i], fastest[i]]);
            }
        }
    }
    sites.into_values().collect()
}

/// Gives each site the ID of the first site at the same place in the source. Sites with the same
/// stack are at one place. So are sites whose addresses differ only in the page, unless one rank
/// used both: within a process, different addresses are different places.
fn merge_sites(sites: &mut [Site]) {
    let mut first_with_stack = FxHashMap::default();
    let mut twins: BTreeMap<(Option<String>, Vec<String>), Vec<usize>> = BTreeMap::new();
    for (i, site) in sites.iter_mut().enumerate() {
        let call = &site.frames[0].call;
        if site.frames.iter().all(|frame| frame.address().is_none()) {
            let stack: Vec<_> =
                site.frames.iter().map(|f| (&f.function, &f.file_or_address, f.line)).collect();
            site.first_id = *first_with_stack.entry((call, stack)).or_insert(site.id);
        } else {
            twins.entry((call.clone(), site.stack(u64::MAX))).or_default().push(i);
        }
    }
    let mut lookalikes: FxHashMap<_, Vec<(i32, FxHashSet<i32>)>> = FxHashMap::default();
    for ((call, _), members) in twins {
        let first = &sites[members[0]];
        let ranks = || members.iter().flat_map(|&i| &sites[i].ranks);
        let candidates = lookalikes.entry((call, first.stack(PAGE_OFFSET))).or_default();
        let is_free = |(_, used): &(i32, FxHashSet<i32>)| !ranks().any(|rank| used.contains(rank));
        let index =
            candidates.iter().take(MOST_LOOKALIKES).position(is_free).unwrap_or_else(|| {
                candidates.push((first.id, FxHashSet::default()));
                candidates.len() - 1
            });
        let (id, used) = &mut candidates[index];
        used.extend(ranks());
        members.iter().for_each(|&i| sites[i].first_id = *id);
    }
}

fn store_traffic(sections: &Sections, run: &mut Run) -> Option<()> {
    let grid = sections.grid("communication_matrix")?;
    let (from, to) = (grid.ints("Source")?, grid.ints("Target")?);
    let (bytes, messages) = (grid.reals("Total.Amount")?, grid.reals("Total.Count")?);
    let pair = |i: usize| Pair { from: from[i], to: to[i], messages: messages[i], bytes: bytes[i] };
    run.model.traffic = Some((0..grid.rows).map(pair).collect());
    let message = "The matrix is as a modified mpiP printed it; what it counts is not documented.";
    run.caveat(Topic::Peers, message);
    Some(())
}
