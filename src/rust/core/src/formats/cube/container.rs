//! The tar file of Cube 4.

use super::definitions::Definitions;
use super::members::{self, Layout};
use super::severity::Severity;
use super::values::{Sheet, Store};
use super::xml;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::io::binary::until_nul;
use crate::io::source::open_text;
use crate::io::tar_headers::{after_header, is_tar, Member, Members};
use crate::io::text::integer;
use crate::io::{Blob, Input};
use rustc_hash::FxHashMap;

const ANCHOR: &str = "anchor.xml";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Anchor,
    Remapping,
    Index(i32),
    Data(i32),
}

impl Part {
    fn of(header: &[u8]) -> Option<Self> {
        let name = until_nul(header.get(..100)?);
        let name = name.strip_prefix(b"./").unwrap_or(name);
        let name = name.strip_prefix(b"ghost_").unwrap_or(name);
        let metric = |ending: &[u8]| integer(name.strip_suffix(ending)?);
        match name {
            b"anchor.xml" => Some(Self::Anchor),
            b"remapping.spec" => Some(Self::Remapping),
            _ => metric(b".index").map(Self::Index).or(metric(b".data").map(Self::Data)),
        }
    }
}

/// Other archives have members named `1.data` too.
pub fn is_own_member(head: &[u8]) -> bool {
    let content = after_header(head);
    let fits = |magic: &&[u8]| magic.iter().zip(content).all(|(own, found)| own == found);
    is_tar(head)
        && Part::of(head).is_some_and(|part| match part {
            Part::Anchor | Part::Remapping => true,
            Part::Index(_) | Part::Data(_) => [&b"CUBEX."[..], b"ZCUBEX."].iter().any(fits),
        })
}

pub struct Container<'a> {
    blob: &'a Blob<'a>,
    members: FxHashMap<Part, Member>,
    /// Whether a metric without members may have had some.
    is_cut_short: bool,
}

impl<'a> Container<'a> {
    pub fn open(blob: &'a Blob<'a>, control: &'a Control, problems: &mut Problems) -> Result<Self> {
        let (mut walk, mut members) = (Members::new(blob, control), FxHashMap::default());
        while let Some(member) = walk.next_member()? {
            members.extend(Part::of(member.header.as_bytes()).map(|part| (part, member)));
        }
        let stop = FilePosition::Byte(walk.early_end().unwrap_or(blob.size()));
        if !members.contains_key(&Part::Anchor) {
            let message =
                "it starts like a Cube report, but ends before anchor.xml, which is written \
                           last and says what the values mean. Copy it again, or repeat the run.";
            return Err(Error::new(ErrorKind::Parse, message).at(stop));
        }
        let is_cut_short = walk.early_end().is_some();
        if is_cut_short {
            let message = "The archive stops early. Metrics that came after this are unknown.";
            problems.add(Problem::CutShort, stop, message);
        }
        Ok(Self { blob, members, is_cut_short })
    }

    fn content(&self, part: Part) -> Result<Option<Vec<u8>>> {
        self.members.get(&part).map(|member| self.blob.read(member.start, member.size)).transpose()
    }

    /// In seconds since 1970.
    pub fn written(&self) -> Option<u64> {
        self.members[&Part::Anchor].header.mtime().ok()
    }

    pub fn parse_anchor(
        &self,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<(Definitions, Option<Severity>)> {
        let mut own = Problems::default();
        let mut parse = || {
            xml::check_size(self.members[&Part::Anchor].size.min(self.blob.size()), control)?;
            let mut text = self.content(Part::Anchor)?.unwrap_or_default();
            if text.starts_with(&[0x1f, 0x8b]) {
                text = open_text(Input::Bytes(&text), control, &mut own)?;
            }
            xml::parse(&text, control, &mut own)
        };
        let parsed = parse().map_err(|error| error.within(ANCHOR))?;
        problems.absorb_from(ANCHOR, own);
        Ok(parsed)
    }
}

impl Store for Container<'_> {
    fn sheet(&self, layout: &Layout, control: &Control) -> Result<Option<Sheet>> {
        let id = layout.metric.id;
        Ok(match (self.content(Part::Index(id))?, self.content(Part::Data(id))?) {
            (None, None) => self.is_cut_short.then(|| Sheet::lost(None)),
            (index, data) => {
                let (index, data) = (index.unwrap_or_default(), data.unwrap_or_default());
                Some(members::decode(&index, &data, layout, control)?)
            }
        })
    }
}
