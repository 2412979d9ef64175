//! The XML: Cube 4's anchor, or a whole Cube 3 file.

use super::definitions::{Definitions, Hardware, Location, LocationGroup, Node, Region};
use super::metrics::Metric;
use super::severity::Severity;
use crate::base::memory::need_room;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::text::{attribute, integer, without_byte_order_mark, Mark, Markup, Signature};
use quick_xml::events::BytesStart;
use rustc_hash::FxHashMap;

/// The elements that hold others. Any other is a field of one of these, or unknown.
const HOLDERS: [&str; 18] = [
    "cube",
    "metrics",
    "metric",
    "program",
    "region",
    "cnode",
    "system",
    "systemtreenode",
    "machine",
    "node",
    "locationgroup",
    "process",
    "location",
    "thread",
    "topologies",
    "severity",
    "matrix",
    "row",
];

pub const PASTED: Signature =
    Signature { marker: "<cube version=", confirm: |_, after| after.ends_with(b">") };

pub fn starts_report(head: &[u8]) -> bool {
    let text = without_byte_order_mark(head).trim_ascii_start();
    text.starts_with(b"<")
        && matches!(Markup::new(text).next(), Some(Mark::Open(root))
            if root.name().as_ref() == b"cube" && attribute(&root, "version").is_some())
}

pub fn check_size(bytes: u64, control: &Control) -> Result<()> {
    let limit = control.limits.text_bytes;
    if bytes > limit {
        return Err(Error::limit("the text's size in bytes", limit, "max_text_bytes"));
    }
    // The text, and what is made of it.
    need_room(bytes.saturating_mul(3))
}

/// The element that fields and children belong to.
#[derive(Clone, Copy)]
enum Scope {
    Report,
    Metric(usize),
    Region(usize),
    Node(usize),
    Hardware(usize),
    Group(usize),
    Location(usize),
    Matrix(i32),
    Row { metric: i32, node: Option<usize> },
    Other,
}

#[derive(Default)]
struct Parser {
    found: Definitions,
    open: Vec<(&'static str, Scope)>,
    region_of_id: FxHashMap<Option<i32>, usize>,
    node_of_id: FxHashMap<Option<i32>, usize>,
    has_all_threads: bool,
    severity: Option<Severity>,
    problems: Problems,
}

pub fn parse(
    text: &[u8],
    control: &Control,
    problems: &mut Problems,
) -> Result<(Definitions, Option<Severity>)> {
    let (mut parser, mut marks) = (Parser::default(), Markup::new(text));
    let (mut done, mut is_whole, limit) = (0, false, control.limits.depth);
    control.begin_stage(text.len() as u64);
    while let Some(mark) = marks.next().filter(|_| !is_whole) {
        control
            .advance((marks.position() - std::mem::replace(&mut done, marks.position())) as u64)?;
        match mark {
            Mark::Open(tag) => parser.open(&tag),
            Mark::Close(name, text) if !HOLDERS.contains(&&*name) => parser.set_field(&name, text),
            Mark::Close(name, text) => {
                let Some(&(name, scope)) = parser.open.last().filter(|(open, _)| *open == name)
                else {
                    break;
                };
                parser.open.pop();
                parser.close(name, scope, &text);
                is_whole = parser.open.is_empty();
            }
        }
        // Call paths lie in <cube> and <program>.
        if matches!(parser.scope(), Scope::Node(_))
            && parser.open.len() as u64 > limit.saturating_add(2)
        {
            return Err(Error::limit("the depth of the call tree", limit, "max_depth"));
        }
    }
    if !is_whole {
        let line = memchr::memchr_iter(b'\n', &text[..done.min(text.len())]).count() + 1;
        let expected = parser.open.last().map_or("<cube>".into(), |(name, _)| format!("</{name}>"));
        if !parser.has_all_threads {
            return Err(Error::parse(FilePosition::Line(line), &expected));
        }
        let message = format!("{expected} is missing. What came before this was read.");
        problems.add(Problem::CutShort, FilePosition::Line(line), message);
        parser.severity.get_or_insert_default();
    }
    problems.absorb(parser.problems);
    Ok((parser.found, parser.severity))
}

fn added<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

impl Parser {
    fn scope(&self) -> Scope {
        self.open.last().map_or(Scope::Other, |&(_, scope)| scope)
    }

    fn open(&mut self, tag: &BytesStart) {
        match HOLDERS.iter().find(|name| name.as_bytes() == tag.name().as_ref()) {
            Some(name) => {
                let scope = self.enter(name, tag);
                self.open.push((name, scope));
            }
            None => self.annotate(tag),
        }
    }

    fn enter(&mut self, name: &str, tag: &BytesStart) -> Scope {
        let text = |name| attribute(tag, name).unwrap_or_default();
        let whole = |name| integer(text(name).trim().as_bytes());
        let (outer, found) = (self.scope(), &mut self.found);
        let host = if let Scope::Hardware(outer) = outer { found.host_of(outer) } else { None };
        match (name, outer) {
            ("cube", _) => Scope::Report,
            ("metric", _) => {
                let parent = if let Scope::Metric(parent) = outer { Some(parent) } else { None };
                let id = whole("id").unwrap_or(-1);
                let metric = Metric { id, parent, kind: text("type"), ..Metric::default() };
                Scope::Metric(added(&mut found.metrics, metric))
            }
            ("region", _) => {
                let region =
                    Region { module: text("mod"), line: whole("begin"), ..Region::default() };
                self.region_of_id.insert(whole("id"), found.regions.len());
                Scope::Region(added(&mut found.regions, region))
            }
            ("cnode", _) => {
                let parent = if let Scope::Node(parent) = outer { Some(parent) } else { None };
                let (id, region) = (whole("id"), self.region(whole("calleeId")));
                self.node_of_id.insert(id, self.found.nodes.len());
                Scope::Node(added(
                    &mut self.found.nodes,
                    Node { id, region, parent, parameters: Vec::new() },
                ))
            }
            ("systemtreenode" | "machine" | "node", _) => {
                let part =
                    Hardware { is_host: name == "node", outer_host: host, ..Hardware::default() };
                Scope::Hardware(added(&mut found.hardware, part))
            }
            ("locationgroup" | "process", _) => {
                Scope::Group(added(&mut found.groups, LocationGroup { host, ..Default::default() }))
            }
            ("location" | "thread", Scope::Group(group)) => {
                let location = Location { id: whole("Id"), group, ..Location::default() };
                Scope::Location(added(&mut found.locations, location))
            }
            ("matrix", _) => {
                let metric = whole("metricId").unwrap_or(-1);
                self.values().begin_matrix(metric);
                Scope::Matrix(metric)
            }
            ("row", Scope::Matrix(metric)) => {
                Scope::Row { metric, node: self.node_of_id.get(&whole("cnodeId")).copied() }
            }
            _ => {
                self.has_all_threads |= name == "topologies";
                Scope::Other
            }
        }
    }

    /// A call path keeps its values even if its region is lost.
    fn region(&mut self, id: Option<i32>) -> usize {
        *self.region_of_id.entry(id).or_insert_with(|| {
            let name = id.map_or("region".into(), |id| format!("region_{id}"));
            let message = "It is called but not defined, and counts as the user's.";
            self.problems.add(Problem::Corrupt, FilePosition::Named(name.clone()), message);
            added(&mut self.found.regions, Region { name, ..Region::default() })
        })
    }

    fn annotate(&mut self, tag: &BytesStart) {
        let text = |name| attribute(tag, name).unwrap_or_default();
        match (tag.name().as_ref(), self.scope()) {
            (b"attr", Scope::Report) => self.found.attributes.push((text("key"), text("value"))),
            (b"attr", Scope::Group(group)) if text("key") == "Creating location group" => {
                self.found.groups[group].creator = Some(text("value"));
            }
            (b"parameter", Scope::Node(node)) => {
                let parameter = format!("{}={}", text("parkey"), text("parvalue"));
                self.found.nodes[node].parameters.push(parameter);
            }
            _ => {}
        }
    }

    fn set_field(&mut self, name: &str, text: String) {
        let (scope, found, text) = (self.scope(), &mut self.found, text.trim().to_owned());
        match (scope, name) {
            (Scope::Metric(i), "uniq_name") => found.metrics[i].name = text,
            (Scope::Metric(i), "disp_name") => found.metrics[i].display_name = text,
            (Scope::Metric(i), "dtype") => found.metrics[i].data_type = text,
            (Scope::Metric(i), "uom") => found.metrics[i].unit = text,
            (Scope::Metric(i), "descr") => found.metrics[i].description = text,
            (Scope::Metric(i), "val") => found.metrics[i].is_void = text == "VOID",
            (Scope::Region(i), "name") => found.regions[i].name = text,
            (Scope::Region(i), "paradigm") => found.regions[i].paradigm = text,
            (Scope::Region(i), "role") => found.regions[i].role = text,
            (Scope::Region(i), "descr") => found.regions[i].description = text,
            (Scope::Hardware(i), "name") => found.hardware[i].name = text,
            (Scope::Hardware(i), "class") => found.hardware[i].is_host = text == "node",
            (Scope::Group(i), "name") => found.groups[i].name = text,
            (Scope::Group(i), "type") => found.groups[i].kind = text,
            (Scope::Group(i), "rank") => found.groups[i].rank = integer(text.as_bytes()),
            (Scope::Location(i), "name") => found.locations[i].name = text,
            (Scope::Location(i), "type") => found.locations[i].kind = text,
            _ => {}
        }
    }

    fn close(&mut self, name: &str, scope: Scope, text: &str) {
        self.has_all_threads |= name == "system";
        match scope {
            Scope::Row { metric, node } => self.values().add_row(metric, node, text),
            Scope::Matrix(metric) => self.values().end_matrix(metric),
            _ if name == "severity" => self.values().is_whole = true,
            _ => {}
        }
    }

    fn values(&mut self) -> &mut Severity {
        self.severity.get_or_insert_default()
    }
}
