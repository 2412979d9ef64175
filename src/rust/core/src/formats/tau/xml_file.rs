//! `tauprofile.xml` and `snapshot.N.C.T`.

use super::function::Function;
use super::metadata::Metadata;
use super::profile::{Profile, ThreadId, UserEvent};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::text::{
    attribute, collapse_blanks, integer, number, refuse_decimal_commas, without_prefix, words,
    Line, Lines, Mark, Markup, Signature,
};
use quick_xml::events::BytesStart;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

const SIGNATURE: Signature = Signature { marker: "<profile_xml>", confirm: |_, _| true };
const ALL_THREADS: &str = "*";
/// TAU itself allows 25. The bound keeps a damaged list from multiplying the memory.
const MOST_METRICS: usize = 64;

pub fn locate(text: &[u8]) -> Option<usize> {
    SIGNATURE.starts(text).next()
}

/// By id.
#[derive(Default)]
struct Definitions {
    metrics: FxHashMap<i32, Arc<str>>,
    timers: FxHashMap<i32, Function>,
    events: FxHashMap<i32, Arc<str>>,
}

#[derive(Default)]
struct Parser {
    /// By thread id, or `*`.
    definitions: FxHashMap<String, Definitions>,
    threads: FxHashMap<String, ThreadId>,
    metadata: BTreeMap<ThreadId, BTreeMap<String, String>>,
    /// A snapshot file has several cumulative profiles of a thread. The last one stays.
    profiles: BTreeMap<ThreadId, Vec<Profile>>,
    /// The thread id of the element that is open; none inside a derived profile.
    owner: Option<String>,
    id: Option<i32>,
    name: String,
    group: String,
    metric_ids: Vec<i32>,
    open_roots: usize,
    skipped_rows: usize,
}

/// The profiles, and whether the file is one for the whole run.
pub fn parse(
    text: &[u8],
    control: &Control,
    problems: &mut Problems,
) -> Result<(Vec<Profile>, bool)> {
    let start = locate(text).unwrap_or(0);
    let body = without_prefix(&text[start..], SIGNATURE.offset(&text[start..]));
    let mut markup = Markup::new(&body);
    let mut parser = Parser::default();
    let mut innermost = Vec::new();
    for mark in markup.by_ref() {
        control.check()?;
        match mark {
            Mark::Open(tag) => {
                innermost = tag.name().as_ref().to_vec();
                parser.open(&tag);
            }
            Mark::Close(tag, text) => {
                innermost.clear();
                parser.close(&tag, text)?;
            }
        }
    }

    let lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
    let (read, unread) = body.split_at(markup.position().min(body.len()));
    let end = FilePosition::Line(1 + lines(&text[..start]) + lines(read));
    let is_merged = parser.definitions.contains_key(ALL_THREADS);
    let is_broken = parser.open_roots > 0 || locate(unread).is_some() || ends_inside_tag(&body);
    if is_broken && innermost == b"interval_data" {
        parser.read_functions(markup.unclosed_text(), true)?;
    }
    let has_statistics = memchr::memmem::rfind(&body, b"derivedprofile>").is_some();
    if parser.skipped_rows > 0 {
        let message = format!(
            "{} rows with too few numbers or an undefined id were skipped.",
            parser.skipped_rows
        );
        problems.add(Problem::Corrupt, FilePosition::Whole, message);
    }
    let mut profiles = Vec::new();
    for (thread, mut own) in parser.profiles {
        let metadata: Arc<Metadata> =
            Arc::new(parser.metadata.remove(&thread).into_iter().flatten().collect());
        own.iter_mut().for_each(|profile| {
            (profile.metadata, profile.is_merged) = (metadata.clone(), is_merged)
        });
        profiles.extend(own);
    }
    if profiles.is_empty() {
        return Err(Error::parse(end, "a <profile> element with the timers of a thread"));
    }
    // Between two ranks, a merged file is well formed.
    let lacks_ending = is_merged && !has_statistics && !profiles.iter().any(Profile::ends_merge);
    if is_broken || lacks_ending {
        let message = "The XML stops early, or is broken, here. Whole rows before it were read.";
        problems.add(Problem::CutShort, end, message);
    }
    Ok((profiles, is_merged))
}

fn ends_inside_tag(text: &[u8]) -> bool {
    memchr::memrchr(b'<', text).is_some_and(|start| b"<profile_xml".starts_with(&text[start..]))
}

impl Parser {
    fn open(&mut self, tag: &BytesStart) {
        let number = |name| attribute(tag, name).and_then(|text| integer(text.as_bytes()));
        match tag.name().as_ref() {
            b"profile_xml" => self.open_roots += 1,
            b"definitions" | b"profile" => self.owner = attribute(tag, "thread"),
            b"thread" => {
                self.owner = attribute(tag, "id");
                if let (Some(id), Some(rank), Some(thread)) =
                    (self.owner.clone(), number("node"), number("thread"))
                {
                    self.threads.insert(id, ThreadId { rank, thread });
                }
            }
            b"metric" | b"event" | b"userevent" => {
                (self.id, self.name, self.group) = (number("id"), String::new(), String::new())
            }
            b"interval_data" => {
                let listed = attribute(tag, "metrics").unwrap_or_default();
                self.metric_ids =
                    words(listed.as_bytes()).filter_map(integer).take(MOST_METRICS).collect();
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: &str, text: String) -> Result<()> {
        match tag {
            "profile_xml" => self.open_roots = self.open_roots.saturating_sub(1),
            "definitions" | "profile" | "thread" => self.owner = None,
            "name" => self.name = text,
            "group" => self.group = text,
            "value" => {
                if let Some(thread) = self.thread() {
                    self.metadata
                        .entry(thread)
                        .or_default()
                        .insert(std::mem::take(&mut self.name), text);
                }
            }
            "metric" | "event" | "userevent" => self.define(tag),
            "interval_data" => self.read_functions(&text, false)?,
            "atomic_data" => self.read_events(&text)?,
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, tag: &str) {
        let (Some(owner), Some(id)) = (self.owner.clone(), self.id.take()) else { return };
        let definitions = self.definitions.entry(owner).or_default();
        let name = collapse_blanks(&self.name);
        match tag {
            "metric" => drop(definitions.metrics.insert(id, name.into())),
            "event" => drop(definitions.timers.insert(id, Function::named(&name, &self.group))),
            _ => drop(definitions.events.insert(id, name.into())),
        }
    }

    fn thread(&self) -> Option<ThreadId> {
        self.threads.get(self.owner.as_ref()?).copied()
    }

    /// The run's definitions come first: in a merged file the rows use their ids.
    fn defined<'a, T>(&'a self, find: impl Fn(&'a Definitions) -> Option<&'a T>) -> Option<&'a T> {
        [ALL_THREADS, self.owner.as_ref()?]
            .into_iter()
            .filter_map(|owner| self.definitions.get(owner))
            .find_map(find)
    }

    fn read_functions(&mut self, text: &str, is_cut: bool) -> Result<()> {
        let Some(thread) = self.thread() else {
            self.skipped_rows += usize::from(self.owner.is_some());
            return Ok(());
        };
        let metric = |id: &i32| {
            self.defined(|d| d.metrics.get(id))
                .cloned()
                .unwrap_or_else(|| format!("metric {id}").into())
        };
        let mut profiles: Vec<Profile> =
            self.metric_ids.iter().map(|id| Profile::new(thread, metric(id))).collect();
        let mut skipped = 0;
        for line in
            Lines::new(text.as_bytes(), 1).filled().filter(|line| line.terminated || !is_cut)
        {
            let row = row(&line, 2 + 2 * profiles.len())?;
            let Some((timer, values)) =
                row.and_then(|(id, values)| Some((self.defined(|d| d.timers.get(&id))?, values)))
            else {
                skipped += 1;
                continue;
            };
            for (profile, pair) in profiles.iter_mut().zip(values[2..].chunks_exact(2)) {
                profile
                    .functions
                    .push(timer.clone().with([values[0], values[1], pair[0], pair[1]]));
            }
        }
        // The user events follow, and count as lost until they are read.
        profiles.iter_mut().for_each(|profile| {
            (profile.lost_functions, profile.lost_events) = (is_cut || skipped > 0, true)
        });
        self.skipped_rows += skipped;
        self.profiles.insert(thread, profiles);
        Ok(())
    }

    fn read_events(&mut self, text: &str) -> Result<()> {
        let Some(thread) = self.thread() else { return Ok(()) };
        let (mut events, mut skipped) = (Vec::new(), 0);
        for line in Lines::new(text.as_bytes(), 1).filled() {
            let event = |(id, values): (i32, Vec<f64>)| {
                Some(UserEvent::new(
                    self.defined(|d| d.events.get(&id))?.clone(),
                    values.try_into().ok()?,
                ))
            };
            match row(&line, 5)?.and_then(event) {
                Some(event) => events.extend(Some(event).filter(|event| event.count > 0.0)),
                None => skipped += 1,
            }
        }
        self.skipped_rows += skipped;
        for profile in self.profiles.get_mut(&thread).into_iter().flatten() {
            (profile.events, profile.lost_events) = (events.clone(), skipped > 0);
        }
        Ok(())
    }
}

/// An id and `count` numbers.
fn row(line: &Line, count: usize) -> Result<Option<(i32, Vec<f64>)>> {
    let mut words = words(line.raw);
    let id = words.next().and_then(integer);
    let values = words.map(number).collect::<Option<Vec<f64>>>();
    if values.is_none() {
        refuse_decimal_commas(line).map_err(|error| error.at(FilePosition::Whole))?;
    }
    Ok(id.zip(values.filter(|values| values.len() == count)))
}
