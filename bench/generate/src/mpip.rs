//! A verbose mpiP 3.5 report in which every rank sends from every call site.

use crate::Contents;
use std::io::{BufWriter, Result, Write};
use std::{fs::File, path::Path};

const CALLS: u32 = 3;
const LONGEST_CALL_MS: f64 = 9.99;
const TOP_SITES: usize = 20;

pub fn write(path: &Path, ranks: i32, sites: i32) -> Result<Contents> {
    let mut report = Report::new(BufWriter::new(File::create(path)?), ranks, sites);
    report.header()?;
    report.task_times()?;
    report.callsites()?;
    report.top_times()?;
    report.site_times()?;
    report.site_bytes()?;
    report.heading("End of Report")?;
    report.out.flush()?;
    Ok(Contents { rows: ranks as u64 * sites as u64, seconds: report.app_ms / 1e3 })
}

/// How long each call takes, in three significant digits.
fn call_ms(site: i32, rank: i32) -> f64 {
    f64::from(100 + (site * 37 + rank * 101) % 900) / 100.0
}

fn total_ms(site: i32, rank: i32) -> f64 {
    call_ms(site, rank) * f64::from(CALLS)
}

struct Report<W> {
    out: W,
    ranks: i32,
    sites: i32,
    app_ms: f64,
    mpi_ms: Vec<f64>,
    all_app_ms: f64,
    all_mpi_ms: f64,
}

impl<W: Write> Report<W> {
    fn new(out: W, ranks: i32, sites: i32) -> Self {
        let app_ms = f64::from(sites) * f64::from(CALLS) * LONGEST_CALL_MS;
        let mpi_ms: Vec<f64> =
            (0..ranks).map(|rank| (1..=sites).map(|site| total_ms(site, rank)).sum()).collect();
        let (all_app_ms, all_mpi_ms) = (app_ms * f64::from(ranks), mpi_ms.iter().sum());
        Self { out, ranks, sites, app_ms, mpi_ms, all_app_ms, all_mpi_ms }
    }

    fn heading(&mut self, title: &str) -> Result<()> {
        writeln!(self.out, "{0:-<75}\n{1:-<75}\n{0:-<75}", "", format!("@--- {title} "))
    }

    fn section(&mut self, title: &str, columns: &str) -> Result<()> {
        self.heading(title)?;
        writeln!(self.out, "{columns}")
    }

    fn header(&mut self) -> Result<()> {
        writeln!(self.out, "@ mpiP\n@ Command : ./generated")?;
        writeln!(self.out, "@ Version                  : 3.5.0")?;
        writeln!(self.out, "@ Start time               : 2020 01 01 00:00:00")?;
        writeln!(self.out, "@ MPIP env var             : -e")?;
        for rank in 0..self.ranks {
            writeln!(self.out, "@ MPI Task Assignment      : {rank} node{}", rank / 64)?;
        }
        writeln!(self.out)
    }

    fn task_times(&mut self) -> Result<()> {
        self.section("MPI Time (seconds)", "Task    AppTime    MPITime     MPI%")?;
        let mut row = |task: &str, app_ms: f64, mpi_ms: f64| {
            let (app, mpi, share) = (app_ms / 1e3, mpi_ms / 1e3, 100.0 * mpi_ms / app_ms);
            writeln!(self.out, "{task:>4} {app:10.3} {mpi:10.3} {share:8.2}")
        };
        for (rank, &mpi_ms) in self.mpi_ms.iter().enumerate() {
            row(&rank.to_string(), self.app_ms, mpi_ms)?;
        }
        row("*", self.all_app_ms, self.all_mpi_ms)
    }

    fn callsites(&mut self) -> Result<()> {
        let columns = " ID Lev File/Address        Line Parent_Funct             MPI_Call";
        self.section(&format!("Callsites: {}", self.sites), columns)?;
        (1..=self.sites).try_for_each(|site| {
            writeln!(self.out, "{site:3}   0 {:18} {site:5} {:24} Send", "generated.c", "main")
        })
    }

    fn site_ms(&self, site: i32) -> f64 {
        (0..self.ranks).map(|rank| total_ms(site, rank)).sum()
    }

    fn all_calls(&self) -> u32 {
        CALLS * self.ranks as u32
    }

    fn shares_of_run(&self, ms: f64) -> (f64, f64) {
        (100.0 * ms / self.all_app_ms, 100.0 * ms / self.all_mpi_ms)
    }

    fn top_times(&mut self) -> Result<()> {
        let columns = "Call                 Site       Time    App%    MPI%      Count";
        self.section("Aggregate Time (top twenty, descending, milliseconds)", columns)?;
        let mut times: Vec<_> = (1..=self.sites).map(|site| (site, self.site_ms(site))).collect();
        times.sort_by(|a, b| b.1.total_cmp(&a.1));
        times.into_iter().take(TOP_SITES).try_for_each(|(site, ms)| {
            let ((app, mpi), calls) = (self.shares_of_run(ms), self.all_calls());
            writeln!(self.out, "{:20} {site:4} {ms:10.3} {app:7.2} {mpi:7.2} {calls:10}", "Send")
        })
    }

    fn site_times(&mut self) -> Result<()> {
        let title = "Callsite Time statistics (all, milliseconds)";
        let columns = "Name              Site Rank  Count      Max     Mean      Min   App%   MPI%";
        self.section(&format!("{title}: {}", self.ranks * self.sites), columns)?;
        for site in 1..=self.sites {
            let (mut max, mut min) = (0.0_f64, LONGEST_CALL_MS);
            for rank in 0..self.ranks {
                let (ms, percent) = (call_ms(site, rank), 100.0 * total_ms(site, rank));
                (max, min) = (max.max(ms), min.min(ms));
                let shares = (percent / self.app_ms, percent / self.mpi_ms[rank as usize]);
                self.time_row(site, &rank.to_string(), CALLS, [ms; 3], shares)?;
            }
            let (ms, calls) = (self.site_ms(site), self.all_calls());
            let mean = ms / f64::from(calls);
            self.time_row(site, "*", calls, [max, mean, min], self.shares_of_run(ms))?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn time_row(
        &mut self,
        site: i32,
        rank: &str,
        calls: u32,
        [max, mean, min]: [f64; 3],
        (app, mpi): (f64, f64),
    ) -> Result<()> {
        write!(self.out, "{:17} {site:4} {rank:>4} {calls:6}", "Send")?;
        writeln!(self.out, " {max:8.3} {mean:8.3} {min:8.3} {app:6.2} {mpi:6.2}")
    }

    fn site_bytes(&mut self) -> Result<()> {
        let columns = "Name              Site Rank   Count       Max      Mean       Min       Sum";
        self.section("Callsite Message Sent statistics (all, sent bytes)", columns)?;
        for site in 1..=self.sites {
            for rank in 0..self.ranks {
                self.bytes_row(site, &rank.to_string(), CALLS)?;
            }
            self.bytes_row(site, "*", self.all_calls())?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn bytes_row(&mut self, site: i32, rank: &str, calls: u32) -> Result<()> {
        let size = 8 * site as u64;
        write!(self.out, "{:17} {site:4} {rank:>4} {calls:7}", "Send")?;
        writeln!(self.out, " {size:9} {size:9} {size:9} {:9}", size * u64::from(calls))
    }
}
