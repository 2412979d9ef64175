//! One run leaves both a log and a banner.

use crate::base::problems::Problem;
use crate::base::table::{Column, NA_INT};
use crate::model::Run;

/// The banner has local time and the log UTC, and time zones differ by multiples of this.
const ZONE_SECONDS: u32 = 15 * 60;

/// Their wall-clock times differ, as only the log's includes IPM's own start.
pub fn is_banner_of(banner: &Run, log: &Run) -> bool {
    let has_ranks = |run: &Run| run.model.costs.rank.iter().any(|&rank| rank != NA_INT);
    let identity = |run| Some((command(run)?, start(run)?, run.processes));
    has_ranks(log)
        && !has_ranks(banner)
        && !banner.problems.has(Problem::SeveralReports)
        && identity(banner).is_some_and(|own| Some(own) == identity(log))
}

fn command(run: &Run) -> Option<&str> {
    run.details.iter().find_map(|(name, column)| match column {
        Column::Text(_, texts) if name == "command" => texts.first().map(String::as_str),
        _ => None,
    })
}

fn start(run: &Run) -> Option<u32> {
    let mut parts = run.date.as_ref()?.split(':').skip(1);
    let mut number = || parts.next()?.get(..2)?.parse::<u32>().ok();
    Some((60 * number()? + number()?) % ZONE_SECONDS)
}
