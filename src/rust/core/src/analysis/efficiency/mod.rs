//! The efficiencies of the POP Centre of Excellence, for a run or for parts of it.
//!
//! With each rank's useful time `U` and the time `T` of the longest rank:
//!
//! | factor | formula |
//! |---|---|
//! | load balance | mean(U) / max(U) |
//! | communication | max(U) / T |
//! | parallel | their product, mean(U) / T |
//!
//! For example, two ranks compute for 4 and 8 s in a run of 10 s. Load balance is 0.75,
//! communication 0.8, and parallel efficiency 0.6. Useful time is that of the account: see
//! `Entry::is_useful`.
//!
//! Two replays split communication. If the run takes 9 s on an ideal network, transfer is 0.9. If
//! it then takes 8.5 s without file I/O, the I/O factor is 8.5 / 9. Serialisation is the rest, 8 /
//! 8.5.
//!
//! The formulas are those of PyPOP (`pypop/metrics/mpi.py` and `hybrid.py`). The factors of the
//! threads, and the balance between and within hosts, are TALP's (bsc-pm/dlb,
//! `src/talp/perf_metrics.c`).

pub mod of_iterations;
mod parts;
mod sums;

pub use parts::Grouping;
pub use sums::RankSums;

use super::breakdown::Account;
use super::index::trace::ThreadRole;
use crate::base::table::{FromRows, Table, NA};
use crate::model::Category;
use rustc_hash::FxHashMap;

/// A replay is not trusted if calls with unknown dependencies take this share of the run and that
/// share of its MPI time, or if recording was off for the first share.
const UNKNOWN_SHARE: f64 = 0.02;
const UNKNOWN_SHARE_OF_MPI: f64 = 0.1;

/// How much of a run is hidden from a replay, as shares of the main threads' time.
#[derive(Debug, Clone, Copy)]
pub struct Unknown {
    /// The time in MPI calls whose dependencies are not recorded, if it is enough to mislead.
    pub in_mpi: Option<f64>,
    pub unrecorded: Option<f64>,
}

impl Unknown {
    pub fn of(account: &Account) -> Self {
        use Category::{OtherWaiting, Polling, Transfer, Unfinished, Unrecorded, Unsplit, Waiting};
        let time_in = |categories: &[Category]| -> f64 {
            let mains = account.entries.iter().filter(|entry| entry.role == ThreadRole::Main);
            mains.filter(|entry| categories.contains(&entry.category)).map(|entry| entry.time).sum()
        };
        let (all, unknown) = (time_in(Category::ALL), time_in(&[Unsplit, Polling, Unfinished]));
        let in_mpi = unknown + time_in(&[Waiting, OtherWaiting, Transfer]);
        let notable = |time: f64| Some(time / all).filter(|&share| share > UNKNOWN_SHARE);
        Self {
            in_mpi: notable(unknown).filter(|_| unknown > UNKNOWN_SHARE_OF_MPI * in_mpi),
            unrecorded: notable(time_in(&[Unrecorded])),
        }
    }

    pub fn spoils_replays(self) -> bool {
        self.in_mpi.or(self.unrecorded).is_some()
    }
}

/// What the factors of a run, or of a part of it, are made of.
#[derive(Debug, Clone)]
pub struct Efficiency {
    pub ranks: f64,
    /// The sums over all ranks.
    pub total: RankSums,
    /// The longest time of a rank, and the most useful time.
    pub time: f64,
    pub busiest: f64,
    /// The mean useful time on the busiest host.
    pub busiest_host: f64,
    /// The threads of the ranks' teams.
    pub cores: f64,
    /// The time on an ideal network, and that without file I/O too.
    pub ideal: f64,
    pub ideal_without_io: f64,
}

/// What does not differ between the parts of a run.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// The host of each world rank, as far as it is known.
    pub hosts: &'a [Option<String>],
    /// The number of threads in each rank's team.
    pub team_sizes: &'a FxHashMap<i32, f64>,
}

impl Machine<'_> {
    pub fn host(&self, rank: i32) -> Option<&str> {
        self.hosts.get(rank as usize)?.as_deref()
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 {
        part / whole
    } else {
        NA
    }
}

impl Efficiency {
    /// `own` has the ranks that spent any time in the part. `ranks` are all that it is shared by.
    pub fn of(own: &[(i32, RankSums)], ranks: &Sharers, machine: Machine) -> Self {
        let (mut total, mut on_hosts) = (RankSums::default(), FxHashMap::<&str, f64>::default());
        for (rank, sums) in own {
            total.add(sums);
            machine
                .host(*rank)
                .into_iter()
                .for_each(|host| *on_hosts.entry(host).or_default() += sums.useful);
        }
        let most = |value: fn(&RankSums) -> f64| {
            own.iter().map(|(_, sums)| value(sums)).fold(0.0, f64::max)
        };
        let host_means =
            on_hosts.iter().filter_map(|(host, sum)| Some(sum / ranks.on_hosts.get(host)?));
        Self {
            ranks: ranks.count,
            total,
            time: most(RankSums::recorded),
            busiest: most(|sums| sums.useful),
            busiest_host: host_means.fold(NA, f64::max),
            cores: ranks.cores,
            ideal: NA,
            ideal_without_io: NA,
        }
    }

    pub fn mean_useful(&self) -> f64 {
        self.total.useful / self.ranks
    }

    pub fn parallel(&self) -> f64 {
        ratio(self.mean_useful(), self.time).clamp(0.0, 1.0)
    }

    /// What the teams could compute while their main threads are outside MPI.
    fn capacity(&self) -> f64 {
        if self.cores > self.ranks {
            self.mean_useful() * self.cores
        } else {
            NA
        }
    }

    pub fn threads(&self) -> f64 {
        ratio(self.total.computing, self.capacity())
    }

    /// Adds a column for each factor.
    pub fn describe<'r, R>(rows: FromRows<'r, R>, of: impl Fn(&R) -> &Self + Copy) -> Table {
        let factor = |part: f64, whole: f64| ratio(part, whole).clamp(0.0, 1.0);
        // Noise in the clocks can put a replay outside its bounds.
        let ideal = |own: &Self| {
            own.ideal.clamp(own.busiest.max(0.0).min(own.time.max(0.0)), own.time.max(0.0))
        };
        let bare = |own: &Self| match own.ideal_without_io {
            time if time.is_nan() => NA,
            time => time.max(own.busiest).min(ideal(own)),
        };
        let without_overhead = |own: &Self| own.capacity() - own.total.thread_overhead;
        let without_barriers = |own: &Self| without_overhead(own) - own.total.at_thread_barriers;
        let counted = |count: f64| if count > 0.0 { count } else { NA };
        rows.real("Load.Balance", |row| factor(of(row).mean_useful(), of(row).busiest))
            .real("Communication", |row| factor(of(row).busiest, of(row).time))
            .real("Parallel", |row| of(row).parallel())
            .real("Time", |row| of(row).time)
            .real("Serialisation", |row| factor(of(row).busiest, bare(of(row))))
            .real("Transfer", |row| factor(ideal(of(row)), of(row).time))
            .real("Threads", |row| of(row).threads())
            .real("Hybrid", |row| of(row).parallel() * of(row).threads())
            .real("IO", |row| factor(bare(of(row)), ideal(of(row))))
            .real("Threads.Serial", |row| ratio(of(row).total.computing, without_barriers(of(row))))
            .real("Threads.Balance", |row| {
                ratio(without_barriers(of(row)), without_overhead(of(row)))
            })
            .real("Threads.Scheduling", |row| ratio(without_overhead(of(row)), of(row).capacity()))
            .real("Between.Hosts", |row| factor(of(row).mean_useful(), of(row).busiest_host))
            .real("Within.Hosts", |row| factor(of(row).busiest_host, of(row).busiest))
            .real("Cores", |row| of(row).cores)
            .real("Instructions", |row| counted(of(row).total.instructions))
            .real("IPC", |row| ratio(counted(of(row).total.instructions), of(row).total.cycles))
            .real("GHz", |row| ratio(counted(of(row).total.cycles), of(row).total.computing) / 1e9)
            .done()
    }
}

/// The ranks over which a mean is taken.
pub struct Sharers<'a> {
    count: f64,
    cores: f64,
    /// How many of them each host has. It is empty unless all hosts are known.
    on_hosts: FxHashMap<&'a str, f64>,
}

impl<'a> Sharers<'a> {
    pub fn of(ranks: impl Iterator<Item = i32>, machine: &'a Machine) -> Self {
        let mut sharers = Self { count: 0.0, cores: 0.0, on_hosts: FxHashMap::default() };
        for rank in ranks {
            sharers.count += 1.0;
            sharers.cores += machine.team_sizes.get(&rank).unwrap_or(&1.0);
            machine
                .host(rank)
                .into_iter()
                .for_each(|host| *sharers.on_hosts.entry(host).or_default() += 1.0);
        }
        if sharers.on_hosts.values().sum::<f64>() < sharers.count {
            sharers.on_hosts.clear();
        }
        sharers
    }
}
