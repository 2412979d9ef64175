//! A format whose records are a rank, a peer and a time. A complemented peer marks a receive.

use super::*;
use crate::base::{Control, Limits};
use crate::ingest::{Envelope, Kinds};
use crate::io::Blob;
use crate::model::Selection;

const RECORD_BYTES: usize = 12;
/// Too high to be found without hashing.
const HIGH_RANK: i32 = (1 << 16) + 1;

struct Toy;

fn fields(record: &[u8]) -> [i32; 3] {
    [0, 4, 8].map(|at| i32::from_le_bytes(*record[at..].first_chunk().unwrap()))
}

impl Feeder for Toy {
    fn locate(&mut self, block: &[u8], mut visit: impl FnMut(i32, usize)) -> ControlFlow<()> {
        (0..block.len()).step_by(RECORD_BYTES).for_each(|at| visit(fields(&block[at..])[0], at));
        ControlFlow::Continue(())
    }

    fn feed(&mut self, record: &[u8], process: &mut Process) -> Result<()> {
        let ([_, peer, time], lane) = (fields(record), process.lane(0));
        let at = process.here(lane, time.into());
        match peer {
            0.. => process.send(at, Envelope { peer, ..Envelope::UNKNOWN }, None),
            _ => process.receive(at, Envelope { peer: !peer, ..Envelope::UNKNOWN }, None),
        }
        Ok(())
    }
}

/// At each time, the next of three ranks sends to `HIGH_RANK`. Gives each rank with its ends'
/// times.
fn build(messages: i32, ranks: i32, threads: usize, selection: Selection) -> Vec<(i32, Vec<f64>)> {
    let records = (0..messages).flat_map(|t| [t % 3, HIGH_RANK, t, HIGH_RANK, !(t % 3), t]);
    let blob = Blob::of_bytes(records.flat_map(i32::to_le_bytes).collect::<Vec<u8>>());
    let blocks = Blocks::new(&blob, 0..blob.size(), 100 * RECORD_BYTES as u64);
    let (kinds, control) = (Kinds::default(), Control::new(threads, Limits::default()));
    let setup = Setup { kinds: &kinds, selection: &selection, control: &control };
    let mut processes = build_merged(&blocks, ranks as usize, setup, || Toy).unwrap().processes;
    processes.sort_by_key(|process| process.rank);
    let times = |p: &Process| p.sends.iter().chain(&p.receives).map(|end| end.time).collect();
    processes.iter().map(|process| (process.rank, times(process))).collect()
}

#[test]
fn each_rank_gets_its_records_in_order_across_batches_and_threads() {
    let times = |first, step| (first..50_000).step_by(step).map(f64::from).collect::<Vec<_>>();
    let expected = [(0, times(0, 3)), (1, times(1, 3)), (2, times(2, 3)), (HIGH_RANK, times(0, 1))];
    for (ranks, threads) in [(4, 1), (4, 3), (HIGH_RANK + 1, 2), (HIGH_RANK + 1, 64)] {
        assert!(
            build(50_000, ranks, threads, Selection::default()) == expected,
            "{threads} threads"
        );
    }
}

#[test]
fn a_window_sheds_the_messages_outside_it_as_it_goes() {
    let messages = TIDY_FROM as i32 * 6 / 10;
    let built = build(messages, 4, 2, Selection::new(None, 10.0, 12.0));
    let (_, received) = &built[3];
    assert_eq!(received[..3], [10.0, 11.0, 12.0]);
    assert!(received[3] >= (TIDY_FROM / 2) as f64);
    assert_eq!(built[..3].iter().map(|(_, sent)| sent.len()).sum::<usize>(), received.len());
}
