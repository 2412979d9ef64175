//! The log's tasks, one for each rank.

use super::element::Element;
use super::is_gap;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Names, NA, NA_INT};
use crate::base::{Control, Error, ErrorKind, Result};
use crate::io::text::{decode, integer, number, words, Line, Report};

/// In version 2 the last digits of a key are the peer. These and above stand for none or any.
const FIRST_SPECIAL_PEER: u32 = 0x3fff_fff0;

/// Wall-clock, user, system and MPI seconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub wall: f64,
    pub user: f64,
    pub system: f64,
    pub mpi: f64,
}

impl Times {
    fn of(element: &Element) -> Self {
        let [wall, user, system, mpi] =
            ["wtime", "utime", "stime", "mtime"].map(|key| element.real(key));
        Self { wall, user, system, mpi }
    }
}

pub struct Region {
    pub label: String,
    /// How hash entries name it: in version 0.98, its position.
    pub id: i32,
    /// The outer region, whose numbers include this one's.
    pub parent: Option<usize>,
    pub exits: f64,
    pub times: Times,
    pub functions: Vec<Function>,
    pub counters: Vec<(String, f64)>,
}

pub struct Function {
    pub routine: i32,
    pub calls: f64,
    pub time: f64,
    pub bytes: f64,
}

/// The calls of one routine with one size, peer and region.
pub struct Entry {
    pub routine: i32,
    pub region: i32,
    pub bytes: f64,
    pub peer: i32,
    pub calls: f64,
    /// Total, least and greatest.
    pub seconds: [f64; 3],
}

#[derive(Default)]
pub struct Task {
    pub rank: i32,
    pub version: String,
    pub started: f64,
    pub host: Option<String>,
    pub command: Option<String>,
    pub job: Option<String>,
    pub times: Option<Times>,
    pub gigabytes: f64,
    pub regions: Vec<Region>,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Log {
    /// Those that were closed, in the file's order.
    pub tasks: Vec<Task>,
    pub routines: Names,
    pub ranks: Option<i32>,
    pub is_closed: bool,
    /// Whether someone left out lines.
    pub has_gap: bool,
}

#[derive(Default)]
struct Parser {
    log: Log,
    task: Option<Task>,
    /// Innermost last.
    open_regions: Vec<usize>,
}

pub fn parse(report: &Report, control: &Control, problems: &mut Problems) -> Result<Log> {
    let mut parser = Parser::default();
    for line in report.lines() {
        control.advance(line.raw.len() as u64 + 1)?;
        let is_read = match Element::of(line.trimmed()) {
            // What follows a gap may be another task's.
            _ if is_gap(line) => {
                parser.log.has_gap = true;
                parser.task.take().is_none()
            }
            // A crash of a file system leaves zeros in place of some lines.
            _ if parser.task.is_some() && memchr::memchr(0, line.raw).is_some() => false,
            Some(element) if element.name == b"taskcopy" => return Err(clustered(&line)),
            Some(element) => parser.take(&element).is_some(),
            None => !is_needed(line.trimmed()),
        };
        if !is_read && line.terminated {
            problems.add(Problem::Skipped, line.place(), format!("{} is damaged.", line.excerpt()));
        }
        if parser.log.is_closed {
            break;
        }
    }
    Ok(parser.log)
}

fn is_needed(line: &[u8]) -> bool {
    ["<task ", "<perf ", "<region ", "<func ", "<hent "]
        .iter()
        .any(|tag| line.starts_with(tag.as_bytes()))
}

fn clustered(line: &Line) -> Error {
    let message =
        "IPM merged similar ranks into clusters, which is not supported. Use a build of IPM \
                   without clustering, or read the banner in the job's output.";
    Error::new(ErrorKind::Unsupported, message).at(line.place())
}

impl Parser {
    /// `None` if the element is damaged.
    fn take(&mut self, element: &Element) -> Option<()> {
        match element.name {
            b"/ipm_job_profile" => self.log.is_closed = true,
            b"/task" => {
                self.log.tasks.extend(self.task.take());
                std::mem::take(&mut self.open_regions).is_empty().then_some(())?;
            }
            b"task" => {
                (self.task, self.open_regions) = (None, Vec::new());
                let (rank, ranks) = (element.integer("mpi_rank")?, element.integer("mpi_size")?);
                (rank < ranks && *self.log.ranks.get_or_insert(ranks) == ranks).then_some(())?;
                let version = element.string("ipm_version").unwrap_or_default();
                self.task = Some(Task {
                    rank,
                    version,
                    started: element.real("stamp_init"),
                    ..Task::default()
                });
            }
            _ if self.task.is_some() => self.add_to_task(element)?,
            _ => {}
        }
        Some(())
    }

    fn add_to_task(&mut self, element: &Element) -> Option<()> {
        let (task, routines) = (self.task.as_mut()?, &mut self.log.routines);
        let region = self.open_regions.last().copied();
        let mut routine = |key| Some(routines.code(&decode(element.raw(key)?)));
        match element.name {
            b"job" => task.job = element.content().filter(|job| job != "unknown"),
            b"host" => task.host = element.content(),
            b"cmdline" => task.command = element.content(),
            b"perf" => {
                element.amount("wtime").and(element.amount("mtime"))?;
                (task.times, task.gigabytes) = (Some(Times::of(element)), element.real("gbyte"));
            }
            b"region" => {
                self.open_regions.extend((!element.is_closed).then_some(task.regions.len()));
                task.regions.push(Region {
                    label: element.string("label").unwrap_or_default(),
                    id: element.integer("id").unwrap_or(task.regions.len() as i32),
                    parent: region,
                    exits: element.real("nexits"),
                    times: Times::of(element),
                    functions: Vec::new(),
                    counters: Vec::new(),
                });
            }
            b"/region" => drop(self.open_regions.pop()),
            b"func" if element.is_closed => task.regions[region?].functions.push(Function {
                calls: element.amount("count")?,
                time: number(element.text).filter(|&time| time >= 0.0)?,
                bytes: element.amount("bytes").unwrap_or(NA),
                routine: routine("name")?,
            }),
            b"hent" if element.is_closed => {
                let seconds: Vec<f64> = words(element.text).map(number).collect::<Option<_>>()?;
                task.entries.push(Entry {
                    region: element.integer("region").unwrap_or(NA_INT),
                    bytes: element.amount("bytes").unwrap_or(NA),
                    peer: peer(element).unwrap_or(NA_INT),
                    calls: element.amount("count")?,
                    seconds: *seconds.first_chunk()?,
                    routine: routine("call")?,
                });
            }
            b"func" | b"hent" => return None,
            b"counter" => {
                let name = element.string("name").filter(|name| name != "(null)" && name != "NULL");
                if let Some((name, region)) = name.zip(region) {
                    task.regions[region].counters.push((name, number(element.text).unwrap_or(NA)));
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// Version 2 prints 0 for no peer, which only the key tells from rank 0.
fn peer(element: &Element) -> Option<i32> {
    let key = element.raw("key").filter(|key| key.len() == 32);
    let in_key = key.and_then(|key| u32::from_str_radix(&decode(&key[24..]), 16).ok());
    let rank = integer(element.raw("orank")?.trim_ascii())?;
    (rank != 0 || in_key.is_none_or(|peer| peer < FIRST_SPECIAL_PEER)).then_some(rank)
}
