//! The .pcf file: labels for states, event types and their values.

use crate::base::table::{Table, NA};
use crate::base::{Control, Result};
use crate::io::text::{decode, Lines};
use crate::model::names::readable;
use std::collections::BTreeMap;

struct EventType {
    label: String,
    /// A position among the lists of values.
    values: usize,
}

/// The labels of an event type's values. All types of one section share a list.
struct Values {
    first_type: i64,
    labels: BTreeMap<i64, String>,
}

#[derive(Default)]
pub struct Labels {
    states: BTreeMap<i64, String>,
    types: BTreeMap<i64, EventType>,
    values: Vec<Values>,
}

#[derive(Clone, Copy)]
enum Section {
    States,
    /// The section declares types. It has a list of values once it has a type.
    Types(Option<usize>),
    Values(usize),
    Other,
}

/// Splits a line into its leading number and the rest.
fn numbered(line: &str) -> Option<(i64, &str)> {
    let (number, rest) = line.split_once([' ', '\t'])?;
    let number = number.parse().or_else(|_| number.parse::<u64>().map(|wide| wide as i64)).ok()?;
    Some((number, rest.trim_start()))
}

/// Gives the whole name of a label that the merger shortened: `x_solve_._omp_fn.0` for
/// `x_solve_..omp_fn.0 [x_solve_._omp_fn.0]`.
fn unshortened(label: &str) -> &str {
    let whole = label.split_once("..").and_then(|(_, rest)| rest.split_once(" ["));
    whole.and_then(|(_, whole)| whole.strip_suffix(']')).unwrap_or(label)
}

impl Labels {
    pub fn parse(text: &[u8], control: &Control) -> Result<Self> {
        let (mut labels, mut section) = (Self::default(), Section::Other);
        for line in Lines::new(text, 1).filled() {
            control.check()?;
            let line = decode(line.trimmed());
            section = match (&*line, section) {
                ("STATES", _) => Section::States,
                ("EVENT_TYPE", _) => Section::Types(None),
                ("VALUES", Section::Types(Some(list))) => Section::Values(list),
                _ if line.bytes().all(|b| b.is_ascii_uppercase() || b == b'_') => Section::Other,
                _ => labels.note(&line, section).unwrap_or(section),
            };
        }
        Ok(labels)
    }

    fn note(&mut self, line: &str, section: Section) -> Option<Section> {
        let (number, label) = numbered(line)?;
        match section {
            Section::States => drop(self.states.insert(number, label.to_owned())),
            Section::Values(list) => {
                self.values[list].labels.insert(number, unshortened(label).to_owned());
            }
            Section::Types(list) => {
                let (event, label) = numbered(label)?;
                // A type that is declared again keeps its values, and may get more.
                let known = self.types.get(&event).map(|known| known.values);
                let values = list.or(known).unwrap_or_else(|| {
                    self.values.push(Values { first_type: event, labels: BTreeMap::new() });
                    self.values.len() - 1
                });
                self.types.entry(event).or_insert(EventType { label: label.to_owned(), values });
                return Some(Section::Types(Some(values)));
            }
            Section::Other => {}
        }
        Some(section)
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty() && self.types.is_empty()
    }

    pub fn state(&self, state: i64) -> Option<&str> {
        self.states.get(&state).map(String::as_str)
    }

    pub fn types(&self) -> impl Iterator<Item = (i64, &str)> {
        self.types.iter().map(|(&event, known)| (event, known.label.as_str()))
    }

    pub fn event(&self, event: i64) -> Option<&str> {
        Some(&self.types.get(&event)?.label)
    }

    pub fn value(&self, event: i64, value: i64) -> Option<&str> {
        Some(self.values[self.types.get(&event)?.values].labels.get(&value)?)
    }

    /// The name of a function, unless the merger could not resolve its address.
    pub fn function(&self, event: i64, value: i64) -> Option<String> {
        let name = self.value(event, value).filter(|name| !is_unresolved(name))?;
        Some(readable(name).into_owned())
    }

    /// The file and the line of `71 (balance.F90, epoch2d)` or `129 (broadcast.f90) [cgpop]`.
    pub fn source(&self, event: i64, value: i64) -> Option<(&str, Option<i32>)> {
        let (line, rest) = self.value(event, value)?.split_once(" (")?;
        let file = rest.split([',', ')']).next().filter(|file| !is_unresolved(file))?;
        Some((file, line.parse().ok().filter(|&line| line > 0)))
    }

    /// PAPI's name, which comes first in `PAPI_L2_DCM [misses]` and `(PAPI_L2_DCM) misses`.
    pub fn counter(&self, event: i64) -> String {
        let first_word = |label: &str| {
            let word = label.split_whitespace().next()?.trim_matches(['(', ')']);
            word.contains(['_', ':']).then(|| word.to_owned())
        };
        match (event, self.event(event)) {
            (42_000_050, _) => "PAPI_TOT_INS".into(),
            (42_000_059, _) => "PAPI_TOT_CYC".into(),
            (_, Some(label)) => first_word(label).unwrap_or_else(|| label.to_owned()),
            (_, None) => format!("counter {event}"),
        }
    }

    /// A row for each type. A list of values that several types share is under the first of them.
    pub fn table(&self) -> Table {
        struct Row<'a> {
            event: i64,
            name: &'a String,
            value: f64,
            label: Option<&'a String>,
        }
        let mut rows = Vec::new();
        for (&event, EventType { label, values }) in &self.types {
            rows.push(Row { event, name: label, value: NA, label: None });
            let Values { first_type, labels } = &self.values[*values];
            if *first_type == event {
                rows.extend(labels.iter().map(|(&value, text)| Row {
                    event,
                    name: label,
                    value: value as f64,
                    label: Some(text),
                }));
            }
        }
        Table::of(&rows)
            .real("Event", |row| row.event as f64)
            .text("Name", |row| row.name)
            .real("Value", |row| row.value)
            .optional_text("Label", |row| row.label)
            .done()
    }
}

fn is_unresolved(label: &str) -> bool {
    matches!(label, "Unresolved" | "_NOT_Found" | "??")
}
