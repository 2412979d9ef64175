//! Splits a report at its headings, and gives each section to the parser for its title.

use super::callsites::{self, Frame};
use super::cells::ALL_RANKS;
use super::grid::Grid;
use super::task_times;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, Table};
use crate::base::{Control, Place, Result};
use crate::io::text::{decode, integer, snake_case, words, Lines, Report};
use crate::model::Run;
use memchr::{memchr, memchr_iter, memmem, memrchr};
use rustc_hash::FxHashMap;

/// How titles start, in lower case, with the table's name. The first match counts.
const TITLES: [(&str, &str); 21] = [
    ("mpi time", "mpi_time"),
    ("task time statistics", "task_time"),
    ("callsites", "callsites"),
    ("aggregate time", "top_time"),
    ("aggregate sent message size", "top_sent"),
    ("aggregate collective time", "top_collective"),
    ("aggregate point-to-point sent", "top_p2p"),
    ("aggregate i/o size", "top_io"),
    ("aggregate rma", "top_rma"),
    ("callsite time statistics (all callsites", "concise_time"),
    ("callsite message sent statistics (all callsites", "concise_sent"),
    ("callsite i/o statistics (all callsites", "concise_io"),
    ("callsite rma target statistics (all callsites", "concise_rma"),
    ("callsite time statistics", "site_time"),
    ("callsite statistics (all, milliseconds", "site_time"),
    ("callsite message sent statistics", "site_sent"),
    ("callsite statistics (all, sent bytes", "site_sent"),
    ("callsite i/o statistics", "site_io"),
    ("callsite rma", "site_rma"),
    ("start communication matrix", "communication_matrix"),
    ("end communication matrix", ""),
];

/// Sections whose column names are unusable: they hold blanks, or give way to prose when empty.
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

struct Unparsed<'a> {
    title: String,
    place: Place,
    body: Lines<'a>,
}

enum Body {
    Grid(Grid),
    Frames(Vec<Frame>),
    Other(Table),
}

struct Section {
    name: String,
    place: Place,
    body: Body,
    /// The line that `-m` appends.
    threshold_line: Option<String>,
}

pub struct Sections<'a> {
    pub header: Lines<'a>,
    /// Whether "End of Report" was reached.
    pub complete: bool,
    sections: Vec<Section>,
}

impl<'a> Sections<'a> {
    pub fn parse(report: &'a Report, control: &Control, problems: &mut Problems) -> Result<Self> {
        let (header, unparsed, complete) = split(report, control)?;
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
        Ok(Self { header, complete, sections })
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    fn find(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub fn place(&self, name: &str) -> Place {
        self.find(name).map_or(Place::Whole, |section| section.place.clone())
    }

    /// Whether the report stops inside this section.
    pub fn is_cut(&self, name: &str) -> bool {
        !self.complete && self.sections.last().is_some_and(|last| last.name == name)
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

/// The title, if the line is a heading. A modified mpiP marks its matrix with dashes alone.
fn title_of(line: &[u8]) -> Option<String> {
    let line = line.trim_ascii();
    let marked = line.strip_prefix(b"@---");
    let is_matrix =
        || line.starts_with(b"---") && memmem::find(line, b"Communication Matrix").is_some();
    let title = marked.or_else(|| is_matrix().then_some(line))?;
    Some(decode(title).trim_matches([' ', '\t', '-']).to_owned())
}

fn split<'a>(
    report: &'a Report,
    control: &Control,
) -> Result<(Lines<'a>, Vec<Unparsed<'a>>, bool)> {
    let text: &[u8] = &report.text;
    let dashes = memmem::Finder::new("--- ");
    let mut parts: Vec<Unparsed> = Vec::new();
    let mut open = (String::new(), Place::Whole);
    let (mut body_start, mut body_line, mut from) = (0, report.first_line, 0);
    let mut complete = false;
    while let Some(found) = dashes.find(&text[from..]).map(|offset| from + offset) {
        control.check()?;
        let start = memrchr(b'\n', &text[..found]).map_or(0, |end| end + 1);
        let line_end = memchr(b'\n', &text[found..]).map(|end| found + end + 1);
        from = line_end.unwrap_or(text.len());
        let Some(title) = title_of(&text[start..from]) else { continue };
        complete = title == "End of Report";
        if !complete && line_end.is_none() {
            break;
        }
        let body = &text[body_start..start];
        // Nothing after the end needs a line number.
        let heading_line = body_line + if complete { 0 } else { memchr_iter(b'\n', body).count() };
        let (title, place) = std::mem::replace(&mut open, (title, Place::Line(heading_line)));
        parts.push(Unparsed { title, place, body: Lines::new(body, body_line) });
        (body_start, body_line) = (from, heading_line + 1);
        if complete {
            break;
        }
    }
    if !complete {
        parts.push(Unparsed {
            title: open.0,
            place: open.1,
            body: Lines::new(&text[body_start..], body_line),
        });
    }
    let header = parts.remove(0).body;
    Ok((header, parts, complete))
}

/// Rules, mpiP's own log lines and prose say nothing.
#[inline(always)]
fn is_content(text: &[u8]) -> bool {
    const PROSE: [&[u8]; 4] =
        [b"mpiP:", b"No collective op", b"No point to point op", b"Statistics of rank"];
    !text.iter().all(|&byte| byte == b'-') && !PROSE.iter().any(|prose| text.starts_with(prose))
}

fn parse_section(
    section: Unparsed,
    control: &Control,
    problems: &mut Problems,
) -> Result<Option<Section>> {
    let Unparsed { title, place, body } = section;
    let lower = crate::io::text::collapse_blanks(&title).to_lowercase();
    let known = TITLES.iter().find(|(start, _)| lower.starts_with(start)).map(|(_, name)| *name);
    let mut threshold_line = None;
    let bytes = body.bytes_left();
    // A last line without its end is no row.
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
            is_content(text)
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
            (name.to_owned(), Body::Grid(task_times::parse_concise(lines, problems)?))
        }
        Some(name) => {
            let fixed =
                FIXED_COLUMNS.iter().find(|(fixed, _)| *fixed == name).map(|(_, columns)| *columns);
            let mut grid = Grid::parse(lines, bytes, fixed, control, problems)?;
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
    Ok(Some(Section { name, place, body, threshold_line }))
}

fn check_columns(section: &str, grid: &mut Grid, place: &Place, problems: &mut Problems) {
    let needed = NEEDED_COLUMNS.iter().filter(|(name, _)| *name == section && grid.rows > 0);
    let mut columns = needed.flat_map(|(_, columns)| columns.split(' '));
    if let Some(column) = columns.find(|column| grid.cells(column).is_none()) {
        let message = format!("The table has no column \"{column}\", so its values were not used.");
        problems.add(Problem::Corrupt, place.clone(), message);
        grid.lost_rows = true;
    }
}

/// A rank without a row sent nothing, so a lost row has to be noticed. It shows against the `*` row.
fn check_byte_sums(grid: &mut Grid, place: &Place, problems: &mut Problems) -> Option<()> {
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

fn check_site_count(title: &str, frames: &[Frame], place: &Place, problems: &mut Problems) {
    let found = frames.iter().filter(|frame| frame.level == 0).count();
    let promised = words(title.as_bytes()).last().and_then(integer);
    if let Some(promised) = promised.filter(|&promised| promised as usize > found) {
        let message = format!("The heading promises {promised} call sites, but {found} were read.");
        problems.add(Problem::Skipped, place.clone(), message);
    }
}
