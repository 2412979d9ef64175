//! Decides in which order the ranks' files are read.

use super::anchor::Anchor;
use super::events::Archive;
use super::rank::{files_of, read_rank, RankReader};
use super::topology::Rank;
use crate::base::problems::Problems;
use crate::base::Result;
use crate::ingest::{Assembler, ChannelCounts, Process, Setup};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// About how many bytes of a file a state takes, and how much of one file is read at a time.
const STATE_BYTES: u64 = 16;
const LEAST_SLICE: u64 = 512;
const MOST_SLICE: u64 = 1 << 18;

/// The event files that are to be read.
#[derive(Clone, Copy)]
pub struct EventFiles<'a> {
    pub anchor: &'a Anchor,
    pub archive: &'a Archive<'a>,
    pub ranks: &'a [&'a Rank],
    /// Their total size.
    pub bytes: u64,
}

/// Reads each rank whole, several ranks at once.
pub fn rank_by_rank<'a>(
    EventFiles { anchor, archive, ranks, bytes }: EventFiles,
    setup: Setup<'a>,
    problems: &mut Problems,
) -> Result<Vec<Process<'a>>> {
    let control = setup.control;
    // A selective read first counts each channel's messages, so that it can drop unwanted ones rank
    // by rank. That saves nothing if all ranks are read at once.
    let has_channel_counts = setup.selection.is_partial() && ranks.len() > control.threads();
    control.begin_stage((1 + u64::from(has_channel_counts)) * bytes);
    let read = |rank| read_rank(rank, anchor, archive, setup);
    let count = || {
        control
            .map(ranks.to_vec(), |rank| Ok(ChannelCounts::of(&read(rank)?.0)))
            .map(ChannelCounts::join)
    };
    let channel_counts = has_channel_counts.then(count).transpose()?;
    let built = control.map(ranks.to_vec(), |rank| {
        let (mut process, problems) = read(rank)?;
        channel_counts.iter().for_each(|channel_counts| channel_counts.drop_unwanted(&mut process));
        Ok((process, problems))
    })?;
    let (processes, found): (Vec<_>, Vec<_>) = built.into_iter().unzip();
    found.into_iter().for_each(|found| problems.absorb(found));
    Ok(processes)
}

/// Reads all files in step, so that chunks can be handed over on the way. Each turn reads a slice
/// of the file that is furthest behind in time.
pub fn in_step<'a>(
    EventFiles { anchor, archive, ranks, bytes }: EventFiles,
    (assembler, chunk_size): (&mut Assembler<'a>, usize),
    problems: &mut Problems,
) -> Result<Vec<Process<'a>>> {
    let setup = assembler.setup();
    setup.control.begin_stage(bytes);
    let mut found: Vec<Problems> = ranks.iter().map(|_| Problems::default()).collect();
    let files = ranks
        .iter()
        .zip(&mut found)
        .map(|(rank, found)| files_of(rank, anchor, setup.control, found));
    let files = files.collect::<Result<Vec<_>>>()?;
    let new = |rank: usize| RankReader::new((ranks[rank], &files[rank]), archive, setup, false);
    let (mut readers, mut processes): (Vec<_>, Vec<_>) = (0..ranks.len()).map(new).unzip();

    let all = files
        .iter()
        .enumerate()
        .flat_map(|(rank, files_of_rank)| (0..files_of_rank.len()).map(move |file| (rank, file)));
    let mut behind: BinaryHeap<_> =
        all.map(|(rank, file)| Reverse((i64::MIN, rank, file))).collect();
    let round = behind.len().max(1);
    let slice = (chunk_size as u64 * STATE_BYTES / round as u64 / 2).clamp(LEAST_SLICE, MOST_SLICE);
    for turn in 1.. {
        let Some(Reverse((_, rank, file))) = behind.pop() else { break };
        let time = readers[rank].advance(
            (file, slice),
            &mut processes[rank],
            setup.control,
            &mut found[rank],
        )?;
        behind.extend(
            time.map(|time| Reverse((((time * 1e9) as i64).max(i64::MIN + 1), rank, file))),
        );
        if turn % round == 0 {
            readers
                .iter_mut()
                .zip(&mut processes)
                .for_each(|(reader, process)| reader.catch_up(process));
            assembler.offer(&mut processes)?;
        }
    }
    readers.into_iter().zip(&mut processes).for_each(|(reader, process)| reader.finish(process));
    found.into_iter().for_each(|found| problems.absorb(found));
    Ok(processes)
}
