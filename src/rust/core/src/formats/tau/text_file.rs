//! `profile.N.C.T`. Names are not escaped, so rows are read from the right.

use super::function::Function;
use super::metadata::Metadata;
use super::profile::{Profile, ThreadId, UserEvent};
use super::vocabulary::Vocabulary;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::text::{
    collapse_blanks, decode, integer, number, refuse_decimal_commas, split_last_word, words, Line,
    Report, Signature,
};
use memchr::memmem;

const MARKER: &str = "templated_functions";
pub const SIGNATURE: Signature = Signature {
    marker: MARKER,
    confirm: |before, after| {
        before.last().is_some_and(u8::is_ascii_digit) && after.first().is_none_or(|&b| b == b'_')
    },
};

pub fn parse(
    text: &[u8],
    thread: ThreadId,
    vocabulary: &mut Vocabulary,
    control: &Control,
    problems: &mut Problems,
) -> Result<Profile> {
    let expected = || {
        Error::parse(
            FilePosition::Line(1),
            "a first line such as \"12 templated_functions_MULTI_TIME\"",
        )
    };
    let mut starts = SIGNATURE.starts(text);
    let (start, next) = (starts.next().ok_or_else(expected)?, starts.next());
    // The count of functions comes before the marker.
    let counted = text[start..][..SIGNATURE.offset(&text[start..])].trim_ascii_end();
    let prefix = counted.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    let report = Report::new(text, start..next.unwrap_or(text.len()), prefix);
    if next.is_some() {
        let message =
            "The file holds several profiles, and the first was read. Only file names tell \
                       TAU's ranks apart: read the folder that TAU wrote.";
        problems.add(Problem::SeveralReports, report.last_line(), message);
    }
    let mut lines = report.lines().filled();
    let (promised, metric) =
        lines.next().filter(|line| line.terminated).and_then(first_line).ok_or_else(expected)?;
    let mut profile = Profile::new(thread, metric.into());

    let mut promised_events = None;
    let (mut functions_ended, mut is_cut) = (false, false);
    for line in lines {
        control.check()?;
        let (before, last) = split_last_word(line.raw);
        let count = integer(before.trim_ascii());
        if line.trimmed().starts_with(b"# Name") {
            let start = memmem::find(line.raw, b"<metadata>").unwrap_or(line.raw.len());
            profile.metadata = Metadata::parse(&line.raw[start..]).into();
        } else if count.is_some() && last == b"aggregates" {
            functions_ended = true;
        } else if count.is_some() && last == b"userevents" {
            (functions_ended, promised_events) = (true, count.map(|count| count as usize));
        } else if !functions_ended {
            let function = function_row(&line, vocabulary);
            keep(function, &mut profile.functions, &line, problems)?;
        } else if promised_events.is_some_and(|count| profile.events.len() < count)
            && !line.trimmed().starts_with(b"#")
        {
            let event = event_row(&line);
            is_cut = !line.terminated && event.as_ref().is_none_or(|e| e.sum_of_squares.is_nan());
            keep(event, &mut profile.events, &line, problems)?;
        } else if event_row(&line).is_some() {
            profile.lost_events = true;
            let message = "There are more user events than the file announces.";
            problems.add(Problem::Corrupt, line.place(), message);
        } else if promised_events.is_none() && !line.terminated {
            // The count of user events may be half written; other text is the job's.
            is_cut = words(line.raw).next().and_then(integer).is_some();
        }
    }

    profile.lost_functions = profile.functions.len() != promised;
    let lacks_events =
        !functions_ended || promised_events.map_or(is_cut, |count| profile.events.len() < count);
    profile.lost_events |= lacks_events;
    let (functions, events) = (profile.functions.len(), profile.events.len());
    if is_cut || lacks_events {
        let message = format!(
            "The file ends early, or inside a number: {functions} of {promised} functions and {events} user events were read."
        );
        problems.add(Problem::CutShort, report.last_line(), message);
    } else if profile.lost_functions {
        let message =
            format!("The first line promises {promised} functions, but {functions} were read.");
        problems.add(Problem::Corrupt, FilePosition::Line(report.first_line), message);
    }
    Ok(profile)
}

fn keep<T>(row: Option<T>, rows: &mut Vec<T>, line: &Line, problems: &mut Problems) -> Result<()> {
    if row.is_none() && line.terminated {
        let quote = memchr::memchr(b'"', line.raw).unwrap_or(line.raw.len());
        refuse_decimal_commas(&Line { raw: &line.raw[quote..], ..*line })?;
        problems.add(
            Problem::Skipped,
            line.place(),
            format!("{} is no row of a TAU profile.", line.excerpt()),
        );
    }
    rows.extend(row);
    Ok(())
}

fn first_line(line: Line) -> Option<(usize, String)> {
    let marker = memmem::find(line.raw, MARKER.as_bytes())?;
    let count = integer(split_last_word(&line.raw[..marker]).1)?;
    let metric = match decode(line.raw[marker + MARKER.len()..].trim_ascii()).as_ref() {
        "" => "TIME".to_owned(),
        suffix => suffix.trim_start_matches('_').trim_start_matches("MULTI_").to_owned(),
    };
    Some((count as usize, metric))
}

/// A quoted name and `N` numbers.
fn named_numbers<const N: usize>(mut row: &[u8]) -> Option<(&[u8], [f64; N])> {
    let mut values = [0.0; N];
    for value in values.iter_mut().rev() {
        let (rest, word) = split_last_word(row);
        (row, *value) = (rest, number(word)?);
    }
    Some((row.trim_ascii().strip_prefix(b"\"")?.strip_suffix(b"\"")?, values))
}

fn function_row(line: &Line, vocabulary: &mut Vocabulary) -> Option<Function> {
    let row = line.trimmed();
    let (row, groups) = match memmem::rfind(row, b"GROUP=\"").filter(|_| row.ends_with(b"\"")) {
        Some(at) => (&row[..at], row[at + "GROUP=\"".len()..].strip_suffix(b"\"")?),
        None if line.terminated => (row, &b""[..]),
        None => return None,
    };
    let (name, [calls, subroutines, exclusive, inclusive, _profile_calls]) = named_numbers(row)?;
    Some(vocabulary.timer(name, groups).with([calls, subroutines, exclusive, inclusive]))
}

fn event_row(line: &Line) -> Option<UserEvent> {
    let (name, values) = named_numbers(line.raw)?;
    let mut event = UserEvent::new(collapse_blanks(&decode(name)).into(), values);
    if line.may_end_inside_a_word() && !event.confirms_sum_of_squares() {
        event.sum_of_squares = NA;
    }
    Some(event)
}
