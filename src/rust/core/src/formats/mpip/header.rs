//! The `@ key : value` lines at the top.

use crate::base::problems::Problem;
use crate::base::table::Column;
use crate::base::{Control, Result};
use crate::io::text::{decode, integer, number, snake_case, words, Lines};
use crate::model::Run;

#[derive(Default)]
pub struct Header {
    /// How many ranks are listed with their hosts. Concise reports list none, and a list that ends
    /// in dots counts as none.
    pub tasks: i32,
    /// The whole seconds from the start time to the stop time.
    pub elapsed: Option<f64>,
}

/// Stores the header's values in the run. Unless it `is_whole`, the list of hosts may be cut short
/// and is left out.
pub fn read(lines: Lines, is_whole: bool, run: &mut Run, control: &Control) -> Result<Header> {
    let mut hosts: Vec<(i32, Option<String>)> = Vec::new();
    let (mut start, mut stop, mut may_lack_last) = (None, None, false);
    for line in lines.filled().filter(|line| line.terminated) {
        control.check()?;
        may_lack_last |= line.is_ellipsis();
        let text = decode(line.trimmed());
        let Some((key, value)) = text.strip_prefix("@ ").and_then(|rest| rest.split_once(':'))
        else {
            continue;
        };
        let value = value.trim();
        match snake_case(key).as_str() {
            "start_time" => (run.date, start) = (Some(value.to_owned()), timestamp(value)),
            "stop_time" => {
                stop = timestamp(value);
                run.detail("stop_date", value);
            }
            "mpi_task_assignment" => {
                let (rank, host) = value.split_once([' ', '\t']).unwrap_or((value, ""));
                let host = Some(host.trim().to_owned()).filter(|host| !host.is_empty());
                match integer(rank.as_bytes()) {
                    Some(rank) => {
                        hosts.push((rank, host));
                        may_lack_last = line.trimmed().ends_with(b"...");
                    }
                    None => run.problems.add(
                        Problem::Skipped,
                        line.place(),
                        "Expected a rank and its host.",
                    ),
                }
            }
            "mpip_env_var" => run.detail("options", if value == "[null]" { "" } else { value }),
            "mpip_build_date" => run.detail("build_date", value),
            key @ ("collector_rank" | "collector_pid") if integer(value.as_bytes()).is_some() => {
                run.detail_column(
                    key,
                    Column::ints(integer(value.as_bytes()).into_iter().collect()),
                );
            }
            key => run.detail(key, value),
        }
    }
    hosts.retain(|_| !may_lack_last);
    hosts.sort();
    let tasks = control.checked_processes(hosts.last().map_or(0, |(rank, _)| *rank as u64 + 1))?;
    if is_whole && tasks > 0 && tasks as usize == hosts.len() {
        run.detail_column("hosts", Column::texts(hosts.into_iter().map(|(_, host)| host)));
    }
    Ok(Header {
        tasks,
        elapsed: start.zip(stop).and_then(|(start, stop)| seconds_between(start, stop)),
    })
}

/// Year, month, day, hour, minute and second.
type Timestamp = [f64; 6];

fn timestamp(text: &str) -> Option<Timestamp> {
    words(text.replace(':', " ").as_bytes())
        .map(number)
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

/// `None` unless both times are in one month, which spares a calendar.
fn seconds_between(start: Timestamp, stop: Timestamp) -> Option<f64> {
    let seconds = |t: Timestamp| ((t[2] * 24.0 + t[3]) * 60.0 + t[4]) * 60.0 + t[5];
    (start[..2] == stop[..2]).then(|| seconds(stop) - seconds(start))
}
