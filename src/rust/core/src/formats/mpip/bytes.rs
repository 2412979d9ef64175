//! Fills in the bytes that each row of the data frame sent.

use super::caveats::bytes_overflowed;
use super::cells::ALL_RANKS;
use super::rows::{Key, Row, Rows, TOP_ROWS};
use super::sections::Sections;
use crate::base::table::{NA, NA_INT};
use crate::base::{Control, Result};
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

/// The collectives whose bytes mpiP always counts. If it prints no row for one, that sent nothing.
const MEASURED_COLLECTIVES: [&str; 10] = [
    "Bcast",
    "Scatter",
    "Alltoall",
    "Reduce",
    "Allreduce",
    "Scan",
    "Gather",
    "Gatherv",
    "Allgather",
    "Allgatherv",
];

impl Rows {
    pub fn fill_bytes(&mut self, sections: &Sections, control: &Control) -> Result<()> {
        let by_rank = sections.grid("site_sent");
        let top = sections.grid("top_sent");
        let has_rank_rows = sections.grid("site_time").is_some();
        let mut bytes: FxHashMap<Key, f64> = FxHashMap::default();
        if !has_rank_rows {
            bytes.extend(self.lookup(top, "Total"));
            bytes.extend(self.concise_totals(sections.grid("concise_sent")));
        }
        let mut printed = self.lookup(by_rank, "Sum");
        printed.retain(|(key, _)| key.rank != ALL_RANKS);
        // The two tables are in one order, so a walk finds nearly all rows without hashing.
        let mut walked = 0;
        for row in &mut self.rows {
            if let Some(&(_, sum)) = printed.get(walked).filter(|(key, _)| *key == row.key) {
                (row.bytes, walked) = (sum, walked + 1);
            }
        }
        printed.drain(..walked);
        bytes.reserve(printed.len());
        for &(key, sum) in &printed {
            control.check()?;
            bytes.insert(key, sum);
        }
        for row in self.rows.iter_mut().filter(|row| row.bytes.is_nan()) {
            control.check()?;
            row.bytes = bytes.remove(&row.key).unwrap_or(NA);
        }

        let lists_all = match by_rank.or(sections.grid("concise_sent")) {
            Some(grid) => !grid.lost_rows && (grid.rows > 0 || top.is_none_or(|top| top.rows == 0)),
            None => top.is_none_or(|top| {
                !top.lost_rows && (top.rows == 0 || (!has_rank_rows && top.rows < TOP_ROWS))
            }),
        };
        if sections.is_whole && lists_all && !bytes.is_empty() {
            self.add_hidden_bytes(printed.into_iter().filter(|(key, _)| bytes.contains_key(key)));
        }
        self.fill_rows_without_bytes(sections.is_whole && lists_all && !bytes_overflowed(sections));
        Ok(())
    }

    /// Adds the bytes of rows that mpiP's option `-t` hid from the time table. They go to the
    /// site's row without a rank.
    fn add_hidden_bytes(&mut self, hidden: impl Iterator<Item = (Key, f64)>) {
        let totals = || self.rows.iter().enumerate().filter(|(_, row)| row.key.rank == NA_INT);
        let by_key: FxHashMap<Key, usize> = totals().map(|(i, row)| (row.key, i)).collect();
        let by_site: FxHashMap<i32, usize> = totals().map(|(i, row)| (row.key.site, i)).collect();
        for (key, bytes) in hidden {
            match by_key.get(&key.in_total()).or(by_site.get(&key.site)) {
                Some(&i) if self.rows[i].bytes.is_nan() => self.rows[i].bytes = bytes,
                Some(&i) => self.rows[i].bytes += bytes,
                None => self.rows.push(Row { key, calls: NA, time: NA, bytes }),
            }
        }
    }

    /// A row without bytes sent none, unless mpiP does not measure its call or may have left it
    /// out.
    fn fill_rows_without_bytes(&mut self, all_senders_are_listed: bool) {
        let default_bytes = |name: &String| {
            let role = Role::of(name);
            let Some(call) = name.strip_prefix("MPI_") else { return NA };
            let measured = (role.sends_to_a_peer() && role != Role::Start)
                || MEASURED_COLLECTIVES.contains(&call);
            if !role.sends_data() || (measured && all_senders_are_listed) {
                0.0
            } else {
                NA
            }
        };
        let defaults: Vec<f64> = self.routines.as_slice().iter().map(default_bytes).collect();
        for row in &mut self.rows {
            if row.bytes.is_nan() {
                row.bytes = defaults[row.key.routine as usize];
            } else if row.bytes < 0.0 {
                row.bytes = NA;
            }
        }
    }
}
