//! The call sites: the stacks of callers from which MPI was called.

use super::labels::Labels;
use super::listener::Pair;
use super::regions::as_address;
use super::vocabulary::{CALLER, CALLER_LINE};
use crate::base::table::NA_INT;
use crate::model::{self, Sites};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const MOST_LEVELS: i64 = 100;
/// Address randomisation moves whole pages, so an address keeps these bits.
const PAGE_OFFSET: i64 = 0xfff;

/// Numbers the distinct stacks of callers.
#[derive(Default)]
pub struct Stacks {
    positions: FxHashMap<Vec<Pair>, usize>,
    stack: Vec<Pair>,
}

fn level_of(event: i64, base: i64) -> Option<i64> {
    (base + 1..=base + MOST_LEVELS).contains(&event).then(|| event - base)
}

impl Stacks {
    /// The site of a call that has these details, if they name any caller.
    #[inline(always)]
    pub fn site(&mut self, details: &[Pair]) -> Option<usize> {
        let is_frame = |&&Pair { event, value }: &&Pair| {
            value != 0 && level_of(event, CALLER).or(level_of(event, CALLER_LINE)).is_some()
        };
        self.stack.clear();
        self.stack.extend(details.iter().filter(is_frame));
        if self.stack.is_empty() {
            return None;
        }
        let count = self.positions.len();
        let known = self.positions.get(&self.stack).copied();
        known.or_else(|| Some(*self.positions.entry(self.stack.clone()).or_insert(count)))
    }

    /// `None` if the trace has no callers.
    pub fn into_table(self, labels: &Labels) -> Option<Sites<'static>> {
        let mut stacks: Vec<_> = self.positions.into_iter().collect();
        stacks.sort_unstable_by_key(|(_, position)| *position);
        // Several values can have one label, so stacks that read alike are one call site.
        let mut first_with_stack: FxHashMap<Vec<String>, i32> = FxHashMap::default();
        let row = |((stack, _), id): (&(Vec<Pair>, usize), i32)| {
            let frames = Frame::all(stack, labels);
            let words: Vec<String> = frames.iter().map(Frame::words).collect();
            let innermost = &frames[0];
            model::Site {
                id,
                file: innermost.file.clone(),
                line: innermost.line.unwrap_or(NA_INT),
                function: innermost.function.clone(),
                callers: (words.len() > 1).then(|| words[1..].join(" < ")),
                key: Some(innermost.key()),
                position: *first_with_stack.entry(words).or_insert(id),
                ..model::Site::default()
            }
        };
        (!stacks.is_empty()).then(|| stacks.iter().zip(1..).map(row).collect())
    }
}

struct Frame {
    function: Option<String>,
    /// The source file, or else the address.
    file: Option<String>,
    line: Option<i32>,
    /// The event's value, which tells frames without labels apart.
    value: i64,
}

impl Frame {
    /// The frames of a stack, innermost first.
    fn all(stack: &[Pair], labels: &Labels) -> Vec<Self> {
        let mut levels: BTreeMap<i64, [Option<i64>; 2]> = BTreeMap::new();
        for &Pair { event, value } in stack {
            for (side, base) in [CALLER, CALLER_LINE].into_iter().enumerate() {
                if let Some(level) = level_of(event, base) {
                    levels.entry(level).or_default()[side] = Some(value);
                }
            }
        }
        let frame = |(level, [function, line]): (i64, [Option<i64>; 2])| {
            let source = line.and_then(|line| labels.source(CALLER_LINE + level, line));
            let value = line.or(function).unwrap_or(0);
            Self {
                function: function.and_then(|function| labels.function(CALLER + level, function)),
                file: source.map(|(file, _)| file.to_owned()).or_else(|| as_address(value)),
                line: source.and_then(|(_, line)| line),
                value,
            }
        };
        levels.into_iter().map(frame).collect()
    }

    fn words(&self) -> String {
        let source = match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => format!("place {}", self.value),
        };
        format!("{} ({source})", self.function.as_deref().unwrap_or("[unknown]"))
    }

    /// A key that, together with the line, is the same in every run of the program.
    fn key(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(_)) => file.clone(),
            _ if as_address(self.value).is_some() => format!("{:#x}", self.value & PAGE_OFFSET),
            _ => self.function.clone().unwrap_or_else(|| self.words()),
        }
    }
}
