//! What makes a report's numbers mislead: faults of mpiP itself, and rows that were left out.

use super::grid::Grid;
use super::header::Header;
use super::sections::Sections;
use crate::base::problems::Problem;
use crate::model::mpi::Role;
use crate::model::Run;
use crate::model::{Bias, Topic};

/// Shares of the top twenty are rounded, so their sum can pass 100 by this much.
const MOST_PERCENT: f64 = 101.0;

pub fn check(sections: &Sections, header: &Header, run: &mut Run) {
    if bytes_overflowed(sections) {
        let message =
            "A message of 2 GiB or more overflowed mpiP's byte counts. Sites that sent one are \
                       missing from the byte tables, and their Data.Sent is NA.";
        run.problems.add(Problem::Overflow, sections.place("top_sent"), message);
    }
    if collective_shares_are_wrong(sections) == Some(true) {
        let message =
            "The percentages of Aggregate Collective Time (top_collective) disagree with the \
                       other tables: mpiP 3.5 adds up bytes there. Ignore them.";
        run.problems.add(Problem::Doubtful, sections.place("top_collective"), message);
    }
    if ["site_time", "concise_time"]
        .iter()
        .filter_map(|name| sections.grid(name))
        .any(|grid| !grid.ellipses.is_empty())
    {
        run.caveat(Topic::Routines, "Rows of call sites were left out, so sums may be too small.");
    }
    // The timestamps have whole seconds and AppTime has three digits.
    if header.elapsed.is_some_and(|elapsed| elapsed >= 0.0 && run.time > (elapsed + 2.0) * 1.05) {
        let message =
            "AppTime is longer than the run. mpiP adds up the threads of a rank, so `time` and \
                       the ranks' times are not wall-clock seconds.";
        run.problems.add(Problem::Doubtful, sections.place("mpi_time"), message);
        run.bias(Bias::Unusable, message);
    }
}

pub fn bytes_overflowed(sections: &Sections) -> bool {
    let shares =
        sections.grid("top_sent").and_then(|grid| grid.reals("Sent.").or(grid.reals("MPI.")));
    shares.is_some_and(|shares| {
        shares.iter().sum::<f64>() > MOST_PERCENT || shares.iter().any(|&s| s < 0.0)
    })
}

/// The percentages in `column`, summed over the collectives that carry data.
fn collective_share(grid: &Grid, column: &str) -> Option<f64> {
    let (labels, shares) = (grid.labels()?, grid.reals(column)?);
    let counts = |code: i32| {
        let role = Role::of(&format!("MPI_{}", labels.names.as_slice()[code as usize]));
        matches!(role, Role::AllToAll | Role::Broadcast | Role::Reduce)
    };
    Some(
        labels
            .codes
            .iter()
            .zip(shares)
            .filter(|(&code, _)| counts(code))
            .map(|(_, share)| share)
            .sum(),
    )
}

fn collective_shares_are_wrong(sections: &Sections) -> Option<bool> {
    let by_size = sections.grid("top_collective").filter(|grid| grid.rows > 0)?;
    let claimed = collective_share(by_size, "MPI.Time..")?;
    let measured = collective_share(sections.grid("top_time")?, "MPI.")?;
    Some(claimed > MOST_PERCENT || (measured > 5.0 && claimed < measured / 10.0))
}
