//! A folder of TAU text profiles, one for each rank.

use crate::Contents;
use std::io::{BufWriter, Result, Write};
use std::{fs::File, path::Path};

const MPI_CALLS: [&str; 5] = ["Init", "Isend", "Wait", "Allreduce", "Finalize"];
const CALLS: i64 = 10;
const LONGEST_MICROSECONDS: i64 = 10_000;
/// Real profiles carry about this many attributes, which are most of their bytes.
const ATTRIBUTES: usize = 60;

/// `functions` counts the user's; each rank also has the root and the MPI calls.
pub fn write(folder: &Path, ranks: i32, functions: i32) -> Result<Contents> {
    std::fs::create_dir_all(folder)?;
    let mpi = MPI_CALLS.iter().map(|call| (format!("MPI_{call}()  "), "MPI"));
    let user = (0..functions).map(|n| (format!("step_{n} [{{main.c}} {{{n},1}}]"), "TAU_USER"));
    let timers: Vec<_> = mpi.chain(user).collect();
    let elapsed = LONGEST_MICROSECONDS * timers.len() as i64;
    for rank in 0..ranks {
        let mut out = BufWriter::new(File::create(folder.join(format!("profile.{rank}.0.0")))?);
        write_header(&mut out, rank, timers.len() + 1)?;
        write_timers(&mut out, rank, &timers, elapsed)?;
        write_events(&mut out, (rank + 1) % ranks)?;
        out.flush()?;
    }
    Ok(Contents { rows: ranks as u64 * (timers.len() as u64 + 1), seconds: elapsed as f64 / 1e6 })
}

fn write_header(out: &mut impl Write, rank: i32, rows: usize) -> Result<()> {
    writeln!(out, "{rows} templated_functions_MULTI_TIME")?;
    write!(out, "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>")?;
    let mut attribute = |name: &str, value: &str| {
        write!(out, "<attribute><name>{name}</name><value>{value}</value></attribute>")
    };
    attribute("Metric Name", "TIME")?;
    attribute("Hostname", &format!("node{}", rank / 64))?;
    attribute("Starting Timestamp", "1577836800000000")?;
    attribute("TAU_COMM_MATRIX", "on")?;
    (0..ATTRIBUTES).try_for_each(|n| attribute(&format!("TAU_SETTING_{n}"), "off"))?;
    writeln!(out, "</metadata>")
}

fn write_timers(
    out: &mut impl Write,
    rank: i32,
    timers: &[(String, &str)],
    elapsed: i64,
) -> Result<()> {
    let times = (0..timers.len() as i64)
        .map(|timer| 1 + (timer * 371 + i64::from(rank) * 101) % LONGEST_MICROSECONDS);
    let (own, called) = (elapsed - times.clone().sum::<i64>(), CALLS * timers.len() as i64);
    writeln!(out, r#"".TAU application" 1 {called} {own} {elapsed} 0 GROUP="TAU_DEFAULT" "#)?;
    for ((name, group), time) in timers.iter().zip(times) {
        writeln!(out, r#""{name}" {CALLS} 0 {time} {time} 0 GROUP="{group}" "#)?;
    }
    Ok(())
}

fn write_events(out: &mut impl Write, peer: i32) -> Result<()> {
    writeln!(out, "0 aggregates\n2 userevents\n# eventname numevents max min mean sumsqr")?;
    ["all nodes".to_owned(), format!("node {peer}")].iter().try_for_each(|receiver| {
        writeln!(out, r#""Message size sent to {receiver}" {CALLS} 8 8 8 {}"#, CALLS * 64)
    })
}
