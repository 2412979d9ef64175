//! Finds a report, and splits it at its headings.

use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use crate::io::text::{collapse_blanks, decode, Lines, Report, Signature};
use memchr::{memchr, memchr_iter, memmem, memrchr};

const FIRST_LINE: Signature = Signature { marker: "@ mpiP", confirm: |_, after| after.is_empty() };
const HEADING: Signature =
    Signature { marker: "@--- ", confirm: |_, title| table_name(&decode(title)).is_some() };
const HEADER_LINE: Signature = Signature {
    marker: "@ ",
    confirm: |_, key| {
        let keys = ["Command", "Version", "MPIP ", "Start time", "MPI Task Assignment"];
        key.contains(&b':') && keys.iter().any(|known| key.starts_with(known.as_bytes()))
    },
};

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

pub struct Unparsed<'a> {
    pub title: String,
    pub place: FilePosition,
    pub body: Lines<'a>,
}

pub fn locate(text: &[u8]) -> Option<usize> {
    FIRST_LINE.starts(text).next().or_else(|| HEADING.starts(text).next())
}

/// The report, and whether it has its first line. An excerpt starts wherever it was cut.
pub fn find<'a>(
    text: &'a [u8],
    wanted: Option<usize>,
    problems: &mut Problems,
) -> Result<(Report<'a>, bool)> {
    let is_excerpt =
        wanted.is_none_or(|report| report <= 1) && FIRST_LINE.starts(text).next().is_none();
    let Some(heading) = is_excerpt.then(|| HEADING.starts(text).next()).flatten() else {
        return Ok((Report::pick(text, &FIRST_LINE, wanted, problems)?, true));
    };
    let in_header = HEADER_LINE.starts(&text[..heading]).next();
    let (start, signature) = in_header.map_or((heading, &HEADING), |start| (start, &HEADER_LINE));
    let report = Report::new(text, start..text.len(), signature.offset(&text[start..]));
    let message = "This is an excerpt, without the report's first lines. Its tables were read.";
    problems.add(Problem::CutShort, FilePosition::Line(report.first_line), message);
    Ok((report, false))
}

/// The name of a section's table. It is empty for a heading that only ends a section.
pub fn table_name(title: &str) -> Option<&'static str> {
    let title = collapse_blanks(title).to_lowercase();
    TITLES.iter().find(|(start, _)| title.starts_with(start)).map(|(_, name)| *name)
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

/// The header, the sections, and whether "End of Report" was reached.
pub fn split<'a>(
    report: &'a Report,
    control: &Control,
) -> Result<(Lines<'a>, Vec<Unparsed<'a>>, bool)> {
    let text: &[u8] = &report.text;
    let dashes = memmem::Finder::new("--- ");
    let mut parts: Vec<Unparsed> = Vec::new();
    let mut open = (String::new(), FilePosition::Whole);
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
        let (title, place) =
            std::mem::replace(&mut open, (title, FilePosition::Line(heading_line)));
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
