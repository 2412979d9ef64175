//! The rank that everybody talks to.

use crate::base::statistics::{median, position_of_most};
use crate::base::table::{Table, NA_INT};
use crate::model::schema::Rows;
use crate::model::{RankTimes, Traffic};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const FEWEST_RANKS: f64 = 3.0;
/// A hub talks to this share of the others, and has this many times their median traffic.
const PARTNER_SHARE: f64 = 0.75;
const TRAFFIC_RATIO: f64 = 2.5;
/// A master computes at most this share of what the others do, and hands each several tasks.
const MASTER_WORK: f64 = 0.25;
const MASTER_MESSAGES: f64 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Hub {
    pub rank: i32,
    partners: usize,
    /// Of all traffic.
    share: f64,
    /// Whether it only hands out work, so that its waiting is no loss.
    pub is_master: bool,
}

impl Hub {
    pub fn of(pairs: &Traffic, times: Option<&RankTimes>, ranks: f64) -> Option<Self> {
        let is_counted = !pairs.messages.iter().any(|count| count.is_nan());
        let weight = |row: usize| if is_counted { pairs.messages[row] } else { pairs.bytes[row] };
        let rows = || {
            (0..pairs.len()).filter(|&row| {
                pairs.from[row] != pairs.to[row] && pairs.from[row].min(pairs.to[row]) != NA_INT
            })
        };
        let mut traffic: BTreeMap<i32, f64> = BTreeMap::new();
        rows().for_each(|row| {
            [pairs.from[row], pairs.to[row]]
                .into_iter()
                .for_each(|rank| *traffic.entry(rank).or_default() += weight(row))
        });
        let rank = *traffic.keys().nth(position_of_most(traffic.values().copied())?)?;
        let own = traffic.remove(&rank)?;
        let partner = |row: usize| {
            [(pairs.from[row], pairs.to[row]), (pairs.to[row], pairs.from[row])]
                .into_iter()
                .find(|ends| ends.0 == rank)
        };
        let partners = rows().filter_map(partner).collect::<FxHashSet<_>>().len();
        let usual = median(&mut traffic.into_values().collect::<Vec<_>>());
        let stands_out = own >= TRAFFIC_RATIO.min(0.9 * (ranks - 1.0)) * usual;
        let is_master = is_counted
            && usual >= MASTER_MESSAGES
            && times.is_some_and(|times| does_little(times, rank));
        let is_hub =
            ranks >= FEWEST_RANKS && stands_out && partners as f64 >= PARTNER_SHARE * (ranks - 1.0);
        is_hub.then(|| Self {
            rank,
            partners,
            share: own / rows().map(weight).sum::<f64>(),
            is_master,
        })
    }

    pub fn table(self) -> Table {
        Table::of(&[self])
            .int("Rank", |hub| hub.rank)
            .real("Partners", |hub| hub.partners as f64)
            .real("Share", |hub| hub.share)
            .flag("Master", |hub| hub.is_master)
            .done()
    }
}

fn does_little(times: &RankTimes, rank: i32) -> bool {
    let useful = |row: usize| times.time[row] - times.mpi_time[row];
    let usual = median(&mut (0..times.len()).map(useful).collect::<Vec<_>>());
    times
        .rank
        .iter()
        .position(|&other| other == rank)
        .is_some_and(|row| useful(row) <= MASTER_WORK * usual)
}
