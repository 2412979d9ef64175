//! A table's files: a folder for each block of ranks, and in it files whose rows run in time order.

use super::call_paths::CallPaths;
use super::file;
use super::rows::Row;
use crate::base::{Control, Result};
use crate::model::{RankBlock, RankShare};
use std::io::ErrorKind::AlreadyExists;
use std::path::{Path, PathBuf};

const BLOCK_PREFIX: &str = "rank_block=";

struct Partition<R> {
    rows: Vec<R>,
    files: usize,
}

pub struct Partitions<R> {
    folder: PathBuf,
    blocks: Vec<Partition<R>>,
    held: usize,
    most_held: usize,
}

impl<R: Row> Partitions<R> {
    pub fn new(export: &Path, most_held: usize) -> Result<Self> {
        let folder = export.join(R::TABLE);
        ensure_folder(&folder)?;
        Ok(Self { folder, blocks: Vec::new(), held: 0, most_held })
    }

    /// Removes the folders of a share's blocks.
    pub fn discard(&self, share: RankShare) -> Result<()> {
        for entry in self.folder.read_dir()? {
            let entry = entry?;
            let name = entry.file_name();
            let first_rank =
                name.to_str().and_then(|name| name.strip_prefix(BLOCK_PREFIX)?.parse().ok());
            if first_rank.is_some_and(|rank| share.has(rank)) {
                std::fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }

    pub fn push(&mut self, row: R, paths: &CallPaths, control: &Control) -> Result<()> {
        let block = RankBlock::of(row.rank()).number;
        if block >= self.blocks.len() {
            self.blocks.resize_with(block + 1, || Partition { rows: Vec::new(), files: 0 });
        }
        self.blocks[block].rows.push(row);
        self.held += 1;
        if self.held < self.most_held {
            return Ok(());
        }
        let fullest = (0..self.blocks.len()).max_by_key(|&block| self.blocks[block].rows.len());
        self.flush(fullest.unwrap_or(block), paths, control)
    }

    pub fn finish(mut self, paths: &CallPaths, control: &Control) -> Result<()> {
        (0..self.blocks.len()).try_for_each(|block| self.flush(block, paths, control))
    }

    pub fn ensure_file(&self, paths: &CallPaths, control: &Control) -> Result<()> {
        if self.folder.read_dir()?.next().is_some() {
            return Ok(());
        }
        self.write(0, 0, &[], paths, control)
    }

    fn flush(&mut self, block: usize, paths: &CallPaths, control: &Control) -> Result<()> {
        let mut rows = std::mem::take(&mut self.blocks[block].rows);
        let Some(first) = rows.first() else { return Ok(()) };
        let (first_rank, number) =
            (RankBlock::of(first.rank()).first_rank, self.blocks[block].files);
        self.blocks[block].files += 1;
        self.held -= rows.len();
        rows.sort_by(R::order);
        self.write(first_rank, number, &rows, paths, control)
    }

    fn write(
        &self,
        first_rank: i32,
        number: usize,
        rows: &[R],
        paths: &CallPaths,
        control: &Control,
    ) -> Result<()> {
        let folder = self.folder.join(format!("{BLOCK_PREFIX}{first_rank}"));
        ensure_folder(&folder)?;
        let path = folder.join(format!("part-{number:05}.parquet"));
        file::write(&path, rows, |rows| R::columns(rows, paths), control)
    }
}

/// Makes no parents, unlike `create_dir_all()`.
pub fn ensure_folder(folder: &Path) -> Result<()> {
    match std::fs::create_dir(folder) {
        Err(error) if error.kind() != AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}
