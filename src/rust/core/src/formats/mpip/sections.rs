//! Gives each section of a report to the parser for its title.

use super::callsites::{self, Frame};
use super::cells::ALL_RANKS;
use super::grid::{is_content, Grid};
use super::outline::{split, table_name, Unparsed};
use super::{halves, task_statistics};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, Table};
use crate::base::{Control, FilePosition, Result};
use crate::io::text::{decode, integer, snake_case, words, Lines, Report};
use crate::model::Run;
use rustc_hash::FxHashMap;

/// The columns of the sections whose own names cannot be used. Those hold blanks, or are replaced
/// by a remark when the table is empty.
const FIXED_COLUMNS: [(&str, &str); 3] = [
    (
        "top_collective",
        "Call MPI.Time.. Comm.Size.Min - Comm.Size.Max Data.Size.Min - Data.Size.Max",
    ),
    ("top_p2p", "Call MPI.Sent.. Comm.Size.Min - Comm.Size.Max Data.Size.Min - Data.Size.Max"),
    ("communication_matrix", "Source Target Total.Amount Total.Count"),
];

/// The columns that the main frame is made from. Every version has them.
const NEEDED_COLUMNS: [(&str, &str); 7] = [
    ("mpi_time", "Task AppTime MPITime"),
    ("top_time", "Call Site Time"),
    ("top_sent", "Call Site Count Total"),
    ("site_time", "Name Site Rank Count Mean"),
    ("site_sent", "Name Site Rank Sum"),
    ("concise_time", "Name Site Tasks Mean"),
    ("concise_sent", "Name Site Tasks Mean"),
];

enum Body {
    Grid(Grid),
    Frames(Vec<Frame>),
    Other(Table),
}

struct Section {
    name: String,
    place: FilePosition,
    body: Body,
    /// The line that mpiP's option `-m` appends.
    threshold_line: Option<String>,
    /// Whether dots stand for some of the section's lines, and perhaps for whole sections after it.
    is_shortened: bool,
}

pub struct Sections<'a> {
    pub header: Lines<'a>,
    /// Whether "End of Report" was reached.
    pub has_end: bool,
    /// Whether nothing was left out, so that what is not listed did not happen.
    pub is_whole: bool,
    sections: Vec<Section>,
}

impl<'a> Sections<'a> {
    pub fn parse(
        report: &'a Report,
        has_start: bool,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let (header, unparsed, has_end) = split(report, control)?;
        let parsed = control.map(unparsed, |section| {
            let mut problems = Problems::default();
            Ok((parse_section(section, control, &mut problems)?, problems))
        })?;
        let mut sections = Vec::new();
        let mut seen: FxHashMap<String, usize> = FxHashMap::default();
        for (section, found) in parsed {
            problems.absorb(found);
            let Some(mut section) = section else { continue };
            let count = seen.entry(section.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                section.name = format!("{}_{count}", section.name);
                let message = format!(
                    "A section is repeated. It is kept as \"{}\" and not counted.",
                    section.name
                );
                problems.add(Problem::Corrupt, section.place.clone(), message);
            }
            sections.push(section);
        }
        let is_whole = has_start && has_end && !sections.iter().any(|section| section.is_shortened);
        Ok(Self { header, has_end, is_whole, sections })
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    fn find(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub fn place(&self, name: &str) -> FilePosition {
        self.find(name).map_or(FilePosition::Whole, |section| section.place.clone())
    }

    /// Whether the report stops inside this section.
    pub fn is_cut(&self, name: &str) -> bool {
        !self.has_end && self.sections.last().is_some_and(|last| last.name == name)
    }

    pub fn grid(&self, name: &str) -> Option<&Grid> {
        match &self.find(name)?.body {
            Body::Grid(grid) => Some(grid),
            _ => None,
        }
    }

    pub fn frames(&self) -> Option<&[Frame]> {
        match &self.find("callsites")?.body {
            Body::Frames(frames) => Some(frames),
            _ => None,
        }
    }

    pub fn store(self, run: &mut Run) {
        for section in self.sections {
            if let Some(line) = section.threshold_line {
                run.detail("message_threshold", line);
            }
            let table = match section.body {
                Body::Grid(grid) => grid.into_table(),
                Body::Frames(frames) => callsites::table(&frames),
                Body::Other(table) => table,
            };
            run.table(&section.name, table);
        }
    }
}

fn parse_section(
    section: Unparsed,
    control: &Control,
    problems: &mut Problems,
) -> Result<Option<Section>> {
    let Unparsed { title, place, body } = section;
    let known = table_name(&title);
    let mut is_shortened = false;
    let mut threshold_line = None;
    let text = body.rest();
    // A last line without a line feed may be cut short, so it is no row.
    let lines = body.filter(
        #[inline(always)]
        |line| {
            if !line.terminated {
                return false;
            }
            let text = line.trimmed();
            if text.starts_with(b"Total send/collective") {
                threshold_line = Some(decode(text).into_owned());
                return false;
            }
            if !is_content(text) {
                return false;
            }
            is_shortened |= !text[0].is_ascii_alphanumeric() && line.is_ellipsis();
            true
        },
    );
    let (name, body) = match known {
        Some("") => return Ok(None),
        Some(name @ "callsites") => {
            let frames = callsites::parse(lines, control, problems)?;
            check_site_count(&title, &frames, &place, problems);
            (name.to_owned(), Body::Frames(frames))
        }
        Some(name @ "task_time") => {
            (name.to_owned(), Body::Grid(task_statistics::parse(lines, problems)?))
        }
        Some(name) => {
            let fixed =
                FIXED_COLUMNS.iter().find(|(fixed, _)| *fixed == name).map(|(_, columns)| *columns);
            let shared = if fixed.is_none() { halves::parse(text, control)? } else { None };
            let mut grid = match shared {
                Some(grid) => grid,
                None => Grid::parse(lines, text.len(), fixed, control, problems)?,
            };
            check_columns(name, &mut grid, &place, problems);
            if name == "site_sent" {
                check_byte_sums(&mut grid, &place, problems);
            }
            (name.to_owned(), Body::Grid(grid))
        }
        None => {
            let name =
                format!("unknown_{}", snake_case(title.split(['(', ':']).next().unwrap_or("")));
            let message = format!(
                "The section \"{title}\" is not known. Its lines are in prof_tables(x)${name}."
            );
            problems.add(Problem::UnknownSection, place.clone(), message);
            let text = Column::texts(lines.map(|line| Some(decode(line.raw.trim_ascii_end()))));
            (name, Body::Other(Table::default().with("Text", text)))
        }
    };
    Ok(Some(Section { name, place, body, threshold_line, is_shortened }))
}

fn check_columns(section: &str, grid: &mut Grid, place: &FilePosition, problems: &mut Problems) {
    let needed = NEEDED_COLUMNS.iter().filter(|(name, _)| *name == section && grid.rows > 0);
    let mut columns = needed.flat_map(|(_, columns)| columns.split(' '));
    if let Some(column) = columns.find(|column| grid.cells(column).is_none()) {
        let message = format!("The table has no column \"{column}\", so its values were not used.");
        problems.add(Problem::Corrupt, place.clone(), message);
        grid.lost_rows = true;
    }
}

/// Checks each site's bytes against its `*` row. A rank without a row is taken to have sent
/// nothing, so a lost row must not go unnoticed.
fn check_byte_sums(grid: &mut Grid, place: &FilePosition, problems: &mut Problems) -> Option<()> {
    /// Sums have four digits.
    const ROUNDING: f64 = 2e-3;
    let (sites, ranks, sums) = (grid.ints("Site")?, grid.ints("Rank")?, grid.reals("Sum")?);
    let mut start = 0;
    let site = sites.chunk_by(|a, b| a == b).find(|site| {
        let rows = start..start + site.len();
        start = rows.end;
        let sum = |in_total: bool| -> f64 {
            rows.clone().filter(|&i| (ranks[i] == ALL_RANKS) == in_total).map(|i| sums[i]).sum()
        };
        sum(true) > 0.0 && sum(true) - sum(false) > ROUNDING * sum(true)
    })?[0];
    let message = format!("The ranks of call site {site} do not add up to its total of bytes.");
    problems.add(Problem::Corrupt, place.clone(), message);
    grid.lost_rows = true;
    Some(())
}

fn check_site_count(title: &str, frames: &[Frame], place: &FilePosition, problems: &mut Problems) {
    let found = frames.iter().filter(|frame| frame.level == 0).count();
    let promised = words(title.as_bytes()).last().and_then(integer);
    if let Some(promised) = promised.filter(|&promised| promised as usize > found) {
        let message = format!("The heading promises {promised} call sites, but {found} were read.");
        problems.add(Problem::Skipped, place.clone(), message);
    }
}
