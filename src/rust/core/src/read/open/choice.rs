//! Which of the runs in a folder is the one to read.

use super::search::{unless_unreadable, Findings, Found, MOST_RUNS};
use crate::base::{Error, ErrorKind, Result};
use crate::formats::registry::wrong_type;
use crate::formats::FORMATS;
use crate::model::Run;

impl Found {
    fn title(&self) -> &'static str {
        self.format.map_or("an archive", |format| format.title)
    }

    fn is_trace(&self) -> bool {
        self.format.is_some_and(|format| format.is_trace)
    }
}

/// Gives the run and, if that is a trace, a profile of it. `what` is how messages speak of the
/// folder.
pub fn choose(
    findings: Findings,
    wanted: Option<&str>,
    what: &str,
) -> Result<(Found, Option<Found>)> {
    let Findings { runs, others, archives, refusal } = findings;
    // An archive beside a run is what that was unpacked from.
    let mut runs = if runs.is_empty() && others.is_empty() { archives } else { runs };
    if let Some(position) = obvious(&runs) {
        let has_profiles = trace_with_profiles(&runs) == Some(position);
        let chosen = runs.remove(position);
        return Ok((chosen, runs.into_iter().next().filter(|_| has_profiles)));
    }
    let message = match (wanted, others.first().and_then(|other| other.format)) {
        _ if !runs.is_empty() => {
            format!("it is {what} with several runs: {}", listing(&runs, what))
        }
        (Some(wanted), Some(format)) => return Err(wrong_type(wanted, format)),
        _ => {
            refusal.map_or(Ok(()), Err)?;
            let titles: Vec<&str> = FORMATS.iter().map(|format| format.title).collect();
            format!("it is {what} without the output of a known profiler ({}).", titles.join(", "))
        }
    };
    Err(Error::new(ErrorKind::Type, message))
}

/// If there are two reports and one only sums up the other, gives that other.
pub fn fuller_of_two(runs: &[Found], read: impl Fn(&Found) -> Result<Run>) -> Result<Option<Run>> {
    let [first, second] = runs else { return Ok(None) };
    let shared = first.format.filter(|_| first.title() == second.title());
    let Some(sums_up) = shared.and_then(|format| format.sums_up) else { return Ok(None) };
    Ok(match (unless_unreadable(read(first))?, unless_unreadable(read(second))?) {
        (Some(summary), Some(full)) | (Some(full), Some(summary)) if sums_up(&summary, &full) => {
            Some(full)
        }
        _ => None,
    })
}

fn obvious(runs: &[Found]) -> Option<usize> {
    let is_top_folder = |run: &Found| run.is_claimed && run.folder.as_os_str().is_empty();
    match runs {
        [_] => Some(0),
        _ => trace_with_profiles(runs).or_else(|| runs.iter().position(is_top_folder)),
    }
}

/// One run can leave a trace and a profile, or beside the trace one profile of each format.
fn trace_with_profiles(runs: &[Found]) -> Option<usize> {
    let position = runs.iter().position(Found::is_trace)?;
    let is_own_profile = |run: &&Found| {
        let is_unique = runs.iter().filter(|other| other.title() == run.title()).count() == 1;
        !run.is_trace() && is_unique && (runs.len() == 2 || run.folder == runs[position].folder)
    };
    (runs.iter().filter(is_own_profile).count() == runs.len() - 1).then_some(position)
}

fn listing(runs: &[Found], what: &str) -> String {
    let shown = runs.iter().take(MOST_RUNS).map(|run| format!("{} ({})", run.name, run.title()));
    let more = if runs.len() >= MOST_RUNS { ", and perhaps more" } else { "" };
    let differ = runs.iter().any(|run| run.title() != runs[0].title());
    let by_type = if differ { ", or pick it with `type`" } else { "" };
    let names = shown.collect::<Vec<_>>().join(", ");
    let read = if what == "an archive" { "Unpack it, and read" } else { "Read" };
    format!("{names}{more}. {read} one by its own path{by_type}.")
}
