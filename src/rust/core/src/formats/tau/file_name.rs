//! What the name of a file says: `[PREFIX-]STEM.NODE.CONTEXT.THREAD` or `[PREFIX-]tauprofile.xml`.

use super::profile::ThreadId;
use crate::base::table::NA_INT;
use crate::io::text::integer;

pub const MERGED: &str = "tauprofile.xml";

#[derive(Debug, PartialEq)]
pub struct FileName<'a> {
    /// From `TAU_PROFILE_PREFIX`. Runs that share a folder differ in it.
    pub prefix: &'a str,
    /// `None` unless it is one that TAU writes.
    pub stem: Option<&'static str>,
    /// Node -1 is a process that never learnt its rank.
    pub thread: Option<ThreadId>,
}

impl<'a> FileName<'a> {
    pub fn parse(name: &'a str) -> Self {
        let packed = [".gz", ".bz2", ".xz"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let name = packed.unwrap_or(name);
        if let Some(prefix) = name.strip_suffix(MERGED).filter(|prefix| !prefix.starts_with('.')) {
            return Self { prefix, stem: Some(MERGED), thread: None };
        }
        let Some((start, thread)) = split_thread(name) else {
            return Self { prefix: "", stem: None, thread: None };
        };
        let (prefix, stem) = start.split_at(start.rfind('-').map_or(0, |dash| dash + 1));
        let is_own = |known: &&str| *known == stem && !prefix.starts_with('.');
        let stem = ["profile", "snapshot", "dump"].into_iter().find(is_own);
        Self { prefix, stem, thread: Some(thread) }
    }
}

fn split_thread(name: &str) -> Option<(&str, ThreadId)> {
    let [thread, context, node, start] = name.rsplitn(4, '.').collect::<Vec<_>>()[..] else {
        return None;
    };
    integer(context.as_bytes())?;
    let rank = if node == "-1" { NA_INT } else { integer(node.as_bytes())? };
    Some((start, ThreadId { rank, thread: integer(thread.as_bytes())? }))
}
