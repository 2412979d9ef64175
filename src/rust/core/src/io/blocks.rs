//! A segment of a file that is made of equally sized blocks.

use super::Blob;
use crate::base::{Control, Result};
use std::ops::{ControlFlow, Range};

/// Small enough to stay in the processor's cache between reading and decoding.
const LEAST_BATCH_BYTES: u64 = 1 << 18;
/// More parts than threads even out their speeds.
const PARTS_PER_THREAD: u64 = 8;

pub struct Blocks<'a> {
    blob: &'a Blob<'a>,
    range: Range<u64>,
    /// The last block may be shorter.
    pub block_size: u64,
}

impl<'a> Blocks<'a> {
    pub fn new(blob: &'a Blob<'a>, range: Range<u64>, block_size: u64) -> Self {
        Self { blob, range: range.start..range.end.min(blob.size()), block_size }
    }

    pub fn bytes(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    /// Visits runs of whole blocks, of about `wanted` bytes, with their positions. Tells whether
    /// `visit` broke off.
    pub fn for_each_batch(
        &self,
        wanted: u64,
        control: &Control,
        mut visit: impl FnMut(u64, &[u8]) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let blocks = (wanted.max(LEAST_BATCH_BYTES) / self.block_size).max(1);
        let (step, mut buffer) = (blocks * self.block_size, Vec::new());
        for position in self.range.clone().step_by(step as usize) {
            self.blob.read_into(position, step.min(self.range.end - position), &mut buffer)?;
            control.advance(buffer.len() as u64)?;
            if visit(position, &buffer)?.is_break() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Like `for_each_batch`, one block at a time.
    pub fn for_each(
        &self,
        control: &Control,
        mut visit: impl FnMut(u64, &[u8]) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let size = self.block_size as usize;
        self.for_each_batch(0, control, |start, batch| {
            for (position, block) in (start..).step_by(size).zip(batch.chunks(size)) {
                if visit(position, block)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Folds runs of blocks side by side. Gives a value for each run up to the first in which
    /// `visit` broke off, and tells whether it did.
    pub fn fold_in_parts<T: Default + Send>(
        &self,
        control: &Control,
        visit: impl Fn(&mut T, u64, &[u8]) -> ControlFlow<()> + Sync,
    ) -> Result<(Vec<T>, bool)> {
        control.begin_stage(self.bytes());
        let share = self.bytes().div_ceil(control.threads() as u64 * PARTS_PER_THREAD);
        let share = share.max(1).next_multiple_of(self.block_size);
        let starts = self.range.clone().step_by(share as usize).collect();
        let mut parts = control.map(starts, |start| {
            let own = Self { range: start..self.range.end.min(start + share), ..*self };
            let mut part = T::default();
            let broke = own.for_each(control, |at, block| Ok(visit(&mut part, at, block)))?;
            Ok((part, broke))
        })?;
        let last = parts.iter().position(|(_, broke)| *broke);
        parts.truncate(last.map_or(parts.len(), |last| last + 1));
        Ok((parts.into_iter().map(|(part, _)| part).collect(), last.is_some()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Limits;

    #[test]
    fn folding_ends_with_the_first_block_that_breaks_for_any_number_of_threads() {
        let blob = Blob::of_bytes((0..=200).collect::<Vec<u8>>());
        for (threads, last, ends) in [(1, 20, true), (3, 20, true), (64, 2, true), (3, 200, false)]
        {
            let note = |seen: &mut Vec<u64>, position, block: &[u8]| {
                assert_eq!(u64::from(block[0]), position);
                seen.push(position);
                if ends && position >= last {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            let control = Control::new(threads, Limits::default());
            let (parts, broke) =
                Blocks::new(&blob, 2..999, 3).fold_in_parts(&control, note).unwrap();
            assert_eq!((parts.concat(), broke), ((2..=last).step_by(3).collect(), ends));
        }
    }
}
