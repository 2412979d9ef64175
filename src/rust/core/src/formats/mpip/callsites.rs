//! Parses the `Callsites` table. File and function names can hold blanks and can overflow their
//! columns, so neither blanks nor positions alone divide the fields.

use super::grid::skip;
use crate::base::problems::Problems;
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, Result};
use crate::io::text::{decode, integer, split_last_word, words, Line};
use crate::model::names::readable;
use once_cell::sync::Lazy;
use regex::bytes::Regex;
use std::borrow::Cow;
use std::ops::Range;

/// `mpip-insert-src` lets a long file name and a five-digit line run together.
static RUN_TOGETHER: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(?-u)\.(?:[fF](?:77|90|95|03|08)|[A-Za-z+]+)(\d{5,})(?:\s|$)")
        .expect("a valid pattern")
});

pub struct Frame {
    pub id: i32,
    pub level: i32,
    pub file_or_address: String,
    pub line: i32,
    pub function: String,
    pub call: Option<String>,
}

impl Frame {
    /// The demangled name, or `None` if mpiP could not find one.
    pub fn function_name(&self) -> Option<Cow<'_, str>> {
        (!matches!(&*self.function, "[unknown]" | "")).then(|| readable(&self.function))
    }

    pub fn address(&self) -> Option<u64> {
        parse_address(self.file_or_address.as_bytes())
    }
}

fn parse_address(word: &[u8]) -> Option<u64> {
    u64::from_str_radix(std::str::from_utf8(word.strip_prefix(b"0x")?).ok()?, 16).ok()
}

pub fn parse<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    let mut line_column_end = None;
    for line in lines {
        control.check()?;
        if words(line.raw).next() == Some(b"ID") {
            line_column_end = memchr::memmem::find(line.raw, b" Line").map(|at| at + " Line".len());
        } else if let Some(frame) = parse_frame(line.raw, line_column_end) {
            frames.push(frame);
        } else {
            skip(&line, problems);
        }
    }
    Ok(frames)
}

fn word_spans(text: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    let spans = text.split(u8::is_ascii_whitespace).map(|word| {
        start += word.len() + 1;
        start - 1 - word.len()..start - 1
    });
    spans.filter(|span| !span.is_empty()).collect()
}

fn parse_frame(row: &[u8], line_column_end: Option<usize>) -> Option<Frame> {
    let mut leading = words(row).map(integer);
    let (id, level) = (leading.next()??, leading.next()??);
    let (row, call) = if level == 0 { split_last_word(row) } else { (row, &b""[..]) };
    let spans = word_spans(row);
    let location = spans.get(2..).filter(|location| !location.is_empty())?;
    let line = match parse_address(&row[location[0].clone()]) {
        Some(_) => None,
        None => find_line_number(row, location, line_column_end),
    };
    let (file_end, function_start) =
        line.clone().map_or((location[0].end, location[0].end), |l| (l.start, l.end));
    let text = |bytes: &[u8]| decode(bytes.trim_ascii()).into_owned();
    Some(Frame {
        id,
        level,
        file_or_address: text(&row[location[0].start..file_end]),
        line: line.and_then(|span| integer(&row[span])).unwrap_or(NA_INT),
        function: text(&row[function_start..]),
        call: (level == 0).then(|| text(call)),
    })
}

/// Finds the line number in a row. File names and C++ functions can both hold free-standing
/// numbers. The line is the number under the heading `Line`, or else the one after a file
/// extension.
fn find_line_number(
    row: &[u8],
    location: &[Range<usize>],
    column_end: Option<usize>,
) -> Option<Range<usize>> {
    let candidates = || location.windows(2).filter(|pair| integer(&row[pair[1].clone()]).is_some());
    let has_extension = |span: &Range<usize>| {
        let word = &row[span.clone()];
        word.iter().rposition(|&byte| byte == b'.').is_some_and(|dot| {
            word.get(dot + 1).is_some_and(u8::is_ascii_alphabetic) && !word[dot..].contains(&b'/')
        })
    };
    let spaced = |pair: &[Range<usize>]| pair[1].clone();
    let run_together = || Some(RUN_TOGETHER.captures_at(row, location[0].start)?.get(1)?.range());
    candidates()
        .find(|pair| Some(pair[1].end) == column_end)
        .or_else(|| candidates().find(|pair| has_extension(&pair[0])))
        .map(spaced)
        .or_else(run_together)
        .or_else(|| candidates().next().map(spaced))
}

pub fn table(frames: &[Frame]) -> Table {
    Table::of(frames)
        .int("ID", |f| f.id)
        .int("Lev", |f| f.level)
        .text("File.Address", |f| &f.file_or_address)
        .int("Line", |f| f.line)
        .text("Parent_Funct", |f| &f.function)
        .optional_text("MPI_Call", |f| f.call.as_ref())
        .done()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(row: &str) -> (String, i32, String) {
        let frame = parse_frame(row.as_bytes(), None).unwrap();
        (frame.file_or_address, frame.line, frame.function)
    }

    #[test]
    fn numbers_in_names_are_not_the_line() {
        assert_eq!(
            fields("1 0 run 2 b.c 41 f<a, 3 >() Send"),
            ("run 2 b.c".into(), 41, "f<a, 3 >()".into())
        );
        assert_eq!(fields("1 1 0x00004a g<7 >"), ("0x00004a".into(), NA_INT, "g<7 >".into()));
        assert_eq!(fields("1 1 vector 12 push_back"), ("vector".into(), 12, "push_back".into()));
    }

    #[test]
    fn a_line_that_touches_its_file_is_split_off() {
        assert_eq!(
            fields("1 0 kernels.c12345 main Bcast"),
            ("kernels.c".into(), 12345, "main".into())
        );
        assert_eq!(
            fields("1 0 solver.f9012345 main Bcast"),
            ("solver.f90".into(), 12345, "main".into())
        );
    }
}
