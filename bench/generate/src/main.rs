//! Writes one input for the benchmark, and prints how many rows and seconds a reader must find.

mod blocks;
mod clog;
mod clog2;
mod mpip;
mod otf2;
mod programs;
mod tau;
mod trace;

use std::io::{Error, Result};
use std::path::Path;
use std::process::ExitCode;
use trace::{Log, Recorder};

const USAGE: &str = "usage: mpiprof-generate FORMAT SHAPE RANKS COUNT PATH
  mpip             sites       COUNT call sites on each rank
  tau              functions   COUNT functions on each rank
  clog|clog2|otf2  ring        COUNT steps of compute, Isend, Wait and Allreduce
  clog|clog2|otf2  straggler   the same calls, with the middle rank slow in compute
  clog|clog2|otf2  unreceived  COUNT sends from each rank that nobody receives
  clog|clog2|otf2  tags        COUNT messages from each rank, each with a tag of its own
  clog|clog2|otf2  nested      states nested COUNT deep
  clog|clog2|otf2  paths       COUNT call paths, each of which is run ten times
  clog|clog2|otf2  alltoall    COUNT rounds of a message from each rank to each other";

/// What a written file holds.
pub struct Contents {
    pub rows: u64,
    pub seconds: f64,
}

fn main() -> ExitCode {
    match generate(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(Contents { rows, seconds }) => {
            println!("{rows} {seconds}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn generate(arguments: &[String]) -> Result<Contents> {
    let [format, shape, ranks, count, path] = arguments else { return Err(usage()) };
    let (ranks, count, path) = (positive(ranks)?, positive(count)?, Path::new(path));
    match (format.as_str(), shape.as_str()) {
        ("mpip", "sites") => mpip::write(path, ranks, count),
        ("tau", "functions") => tau::write(path, ranks, count),
        ("clog", _) => record(clog::Clog::create(path, ranks)?, shape, ranks, count),
        ("clog2", _) => record(clog2::Clog2::create(path, ranks)?, shape, ranks, count),
        ("otf2", _) => record(otf2::Otf2::create(path, ranks)?, shape, ranks, count),
        _ => Err(usage()),
    }
}

fn record<L: Log>(log: L, shape: &str, ranks: i32, count: i32) -> Result<Contents> {
    let program = match shape {
        "ring" => programs::ring,
        "straggler" => programs::straggler,
        "unreceived" => programs::unreceived,
        "tags" => programs::tags,
        "nested" => programs::nested,
        "paths" => programs::paths,
        "alltoall" => programs::alltoall,
        _ => return Err(usage()),
    };
    let mut recorder = Recorder::new(log);
    program(&mut recorder, ranks, count)?;
    recorder.finish()
}

fn positive(text: &str) -> Result<i32> {
    text.parse().ok().filter(|&number| number > 0).ok_or_else(usage)
}

fn usage() -> Error {
    Error::other(USAGE)
}
