//! The banner's lines, in both of its layouts.

use super::is_gap;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::{Control, Result};
use crate::io::text::{decode, number, Report};
use once_cell::sync::Lazy;
use regex::Regex;
use rustc_hash::FxHashMap;

/// The keys of the head. A line has one or two.
static KEY: Lazy<Regex> = Lazy::new(|| {
    let keys = r"command|start|stop|host|wallclock|mpi_tasks|%comm|gbytes|mem \[GB\]|gflop/sec";
    Regex::new(&format!(r"(?:^|\s)({keys})\s*:")).expect("a valid pattern")
});

/// A name and its numbers, which the columns' headings explain.
pub struct Row {
    /// `None` for the whole run.
    pub region: Option<String>,
    pub name: String,
    pub numbers: [f64; 4],
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Part {
    #[default]
    Head,
    Statistics,
    Calls,
    Regions,
    /// After a rule, where only a region's block goes on with the banner.
    Between,
}

#[derive(Default)]
pub struct Blocks {
    pub version: String,
    pub head: FxHashMap<String, String>,
    /// Total, mean, least and greatest over the ranks.
    pub statistics: Vec<Row>,
    /// Seconds, calls, and percent of MPI time and of wall-clock time.
    pub calls: Vec<Row>,
    /// Ranks, their mean wall-clock and MPI seconds, and gflop/sec.
    pub regions: Vec<Row>,
    part: Part,
    region: Option<String>,
    /// The statistic that indented rows are parts of.
    heading: String,
}

impl Blocks {
    pub fn parse(report: &Report, control: &Control, problems: &mut Problems) -> Result<Self> {
        let mut blocks = Self::default();
        for line in report.lines() {
            control.advance(line.raw.len() as u64 + 1)?;
            // What follows a gap may be a region's rows, which would pass for the whole run's.
            if is_gap(line) {
                break;
            }
            let text = decode(line.trimmed());
            let Some(text) = text.strip_prefix('#') else { continue };
            if let Some(version) = text.strip_prefix("#IPMv") {
                blocks.version = version.trim_end_matches('#').to_owned();
            } else if text.starts_with("####") {
                blocks.part = Part::Between;
            } else if line.may_end_inside_a_word() || text.trim().is_empty() {
                continue;
            } else if !blocks.take(text) {
                if blocks.part == Part::Between {
                    break;
                }
                problems.add(
                    Problem::Skipped,
                    line.place(),
                    format!("{} is damaged.", line.excerpt()),
                );
            }
        }
        if blocks.part != Part::Between {
            let message =
                "The banner stops before its closing rule. Whole rows up to here were read.";
            problems.add(Problem::CutShort, report.last_line(), message);
        }
        Ok(blocks)
    }

    /// The layout of version 0.98, and of `ipm_parse` for any log.
    pub fn is_old(&self) -> bool {
        self.head.contains_key("gbytes")
    }

    /// Whether the line is sound. Within a block, modules add lines that need not be understood.
    fn take(&mut self, line: &str) -> bool {
        let text = line.trim();
        let label =
            text.strip_prefix("region").and_then(|rest| rest.trim_start().strip_prefix(':'));
        match (self.part, label) {
            (_, Some(label)) => self.begin_region(label.trim()),
            (Part::Between, _) => return false,
            _ if text.contains("[total]") => self.part = Part::Statistics,
            _ if text.contains("[time]") => self.part = Part::Calls,
            (Part::Head, _) => self.take_pairs(text),
            (Part::Statistics, _) => self.take_statistic(line),
            (Part::Calls, _) => return self.take_call(text) || !text.starts_with("MPI_"),
            (Part::Regions, _) => {
                let row = split_numbers(text, 4).map(|(name, numbers)| self.row(name, numbers));
                self.regions.extend(row);
            }
        }
        true
    }

    fn row(&self, name: &str, numbers: [f64; 4]) -> Row {
        Row { region: self.region.clone(), name: name.to_owned(), numbers }
    }

    fn begin_region(&mut self, label: &str) {
        if label.starts_with("[ntasks]") {
            self.part = Part::Regions;
            return;
        }
        let quoted = label.strip_prefix('\'').and_then(|label| label.strip_suffix('\''));
        let name = quoted.unwrap_or_else(|| label.split("[ntasks]").next().unwrap_or(label).trim());
        (self.region, self.part) = ((name != "*").then(|| name.to_owned()), Part::Statistics);
    }

    fn take_pairs(&mut self, mut text: &str) {
        let mut found = KEY.captures(text);
        while let Some(captures) = found {
            let key = &captures[1];
            text = &text[captures.get(0).map_or(0, |whole| whole.end())..];
            found = KEY.captures(text).filter(|_| key != "command");
            let end =
                found.as_ref().and_then(|next| next.get(0)).map_or(text.len(), |next| next.start());
            self.head.insert(key.to_owned(), text[..end].trim().to_owned());
        }
    }

    fn take_statistic(&mut self, line: &str) {
        let is_indented = line.starts_with("  ");
        // A share has no total.
        let share = || split_numbers(line, 3).map(|(name, [a, b, c, _])| (name, [NA, a, b, c]));
        let found = split_numbers(line, 4).or_else(share);
        let name = found.map_or(line, |(name, _)| name).trim().trim_end_matches(':').trim_end();
        if !is_indented {
            self.heading = name.to_owned();
        }
        if let Some((_, numbers)) = found {
            let name =
                if is_indented { format!("{} {name}", self.heading) } else { name.to_owned() };
            self.statistics.push(self.row(&name, numbers));
        }
    }

    fn take_call(&mut self, text: &str) -> bool {
        let new = || split_numbers(text, 3).map(|(name, [a, b, wall, _])| (name, [a, b, NA, wall]));
        let found = if self.is_old() { split_numbers(text, 4) } else { new() };
        let Some((name, numbers)) = found.filter(|(name, numbers)| {
            !name.contains(' ') && numbers[0] >= 0.0 && numbers[1] >= 0.0
        }) else {
            return false;
        };
        self.calls.push(self.row(name, numbers));
        true
    }
}

/// A name, and the numbers after it.
fn split_numbers(text: &str, count: usize) -> Option<(&str, [f64; 4])> {
    let (mut rest, mut numbers) = (text.trim(), [NA; 4]);
    for slot in numbers[..count].iter_mut().rev() {
        let (before, word) = rest.rsplit_once([' ', '\t', ':'])?;
        (rest, *slot) = (before.trim_end(), number(word.as_bytes())?);
    }
    (!rest.is_empty()).then_some((rest, numbers))
}
