//! The call paths of an export. A path's ID is a hash of its names, whoever meets it first.

use super::file::{self, Columns};
use super::partitions::ensure_folder;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::model::column::Texts;
use crate::model::mpi::Group;
use crate::model::schema::{index, link};
use crate::model::{CallPath, Paths, NO_ID};
use parquet::data_type::ByteArray;
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The names of a deep recursion would grow with the square of its depth.
const DEEPEST_NAMED: i32 = 1000;

pub struct Node {
    pub id: i64,
    pub routine: ByteArray,
    pub group: ByteArray,
    kind: Group,
    parent: Option<usize>,
    depth: i32,
}

impl Node {
    fn name(&self) -> &str {
        self.routine.as_utf8().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct CallPaths {
    /// Parents first.
    pub nodes: Vec<Node>,
    by_id: FxHashMap<i64, u32>,
}

impl CallPaths {
    /// The node of each row of a tree whose parents come first: states, or call paths.
    pub fn add(&mut self, routine: &Texts, group: &[Group], parent: &[i32]) -> Vec<u32> {
        let mut known = FxHashMap::default();
        let mut nodes: Vec<u32> = Vec::with_capacity(parent.len());
        for (row, (&group, &parent)) in group.iter().zip(parent).enumerate() {
            let above = index(parent).and_then(|parent| nodes.get(parent).copied());
            let entry = known.entry((above, routine.codes[row], group));
            nodes.push(*entry.or_insert_with(|| self.node(above, routine.text(row), group)));
        }
        nodes
    }

    fn node(&mut self, parent: Option<u32>, routine: &str, kind: Group) -> u32 {
        let parent = parent.map(|parent| parent as usize);
        let (parent_id, depth) =
            parent.map_or((NO_ID, 0), |at| (self.nodes[at].id, self.nodes[at].depth + 1));
        let mut hasher = DefaultHasher::new();
        (parent_id, routine, kind as u8).hash(&mut hasher);
        let id = (hasher.finish() >> 1) as i64;
        *self.by_id.entry(id).or_insert_with(|| {
            let group = Group::LABELS[kind as usize - 1].into();
            self.nodes.push(Node { id, routine: routine.into(), group, kind, parent, depth });
            self.nodes.len() as u32 - 1
        })
    }

    pub fn into_table(self) -> Paths<'static> {
        let row = |node: &Node| CallPath {
            routine: Some(node.name().to_owned()),
            group: node.kind,
            parent: node.parent.map_or(NA_INT, link),
        };
        self.nodes.iter().map(row).collect()
    }

    fn full_name(&self, node: &Node) -> Option<ByteArray> {
        (node.depth < DEEPEST_NAMED).then(|| {
            let line = std::iter::successors(Some(node), |node| Some(&self.nodes[node.parent?]));
            let mut names: Vec<&str> = line.map(Node::name).collect();
            names.reverse();
            names.join(" > ").into_bytes().into()
        })
    }

    pub fn write(&self, folder: &Path, control: &Control) -> Result<()> {
        let mut rows: Vec<&Node> = self.nodes.iter().collect();
        rows.sort_unstable_by_key(|node| (node.depth, node.id));
        let columns = |rows: &[&Node]| {
            Columns::of(rows)
                .id("path", |node| node.id)
                .id("parent", |node| node.parent.map_or(NO_ID, |parent| self.nodes[parent].id))
                .int("depth", |node| node.depth)
                .text("routine", |node| Some(node.routine.clone()))
                .text("routine_group", |node| Some(node.group.clone()))
                .text("name", |node| self.full_name(node))
                .done()
        };
        ensure_folder(folder)?;
        file::write(&folder.join("part-00000.parquet"), &rows, columns, control)
    }
}
