//! The files through which workers pass things to each other. They last for one export.
//!
//! There is a file for each pair of workers. A record has a kind and eight numbers.
//! Each number is stored as its difference from the one in the last record of that kind, in as few
//! bytes as that takes. So the mail is much smaller than the trace.

use super::Exchange;
use crate::base::{Error, Result};
use crate::ingest::clock_sync::{Correction, Member, Part, Pattern};
use crate::model::{LinkedMessage, NO_ID};
use byteorder::{LittleEndian, ReadBytesExt};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

type Numbers = [i64; 8];

const SEND: u8 = 0;
const RECEIVE: u8 = 1;
const PART: u8 = 2;
const CORRECTION: u8 = 3;
const KINDS: usize = 4;
/// A record begins with its kind, and half a byte for the length of each number.
const HEAD_BYTES: usize = 5;
const BUFFER_BYTES: usize = 1 << 15;

pub enum Item {
    /// A send or a receive, as a message that lacks its other end.
    End(LinkedMessage),
    Part(Part),
}

fn bits(value: f64) -> i64 {
    value.to_bits() as i64
}

fn real(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

impl Item {
    fn encoded(&self) -> (u8, Numbers) {
        match *self {
            Self::End(end) => {
                let (kind, time, begun_in, ended_in) = match end.received.is_nan() {
                    true => (SEND, end.sent, end.sent_in, end.completed_in),
                    false => (RECEIVE, end.received, end.posted_in, end.received_in),
                };
                let [sender, receiver, tag, communicator] =
                    [end.sender, end.receiver, end.tag, end.communicator].map(i64::from);
                // A whole number's last bytes are zero, and take no room at the front.
                let bytes = bits(end.bytes).swap_bytes();
                (kind, [bits(time), sender, receiver, tag, communicator, bytes, begun_in, ended_in])
            }
            Self::Part(Part { communicator, number, size, member }) => {
                let (start, end, number) = (bits(member.start), bits(member.end), number as i64);
                let [communicator, size, rank] = [communicator, size, member.rank].map(i64::from);
                let (pattern, is_root) = (member.pattern as i64, i64::from(member.is_root));
                (PART, [start, end, communicator, number, size, rank, pattern, is_root])
            }
        }
    }

    fn decoded(kind: u8, numbers: Numbers) -> Option<Self> {
        if kind == PART {
            let [start, end, communicator, number, size, rank, pattern, is_root] = numbers;
            let (pattern, is_root) = (*Pattern::ALL.get(pattern as usize)?, is_root == 1);
            let member =
                Member { start: real(start), end: real(end), rank: rank as i32, pattern, is_root };
            let (communicator, number, size) = (communicator as i32, number as u64, size as i32);
            return Some(Self::Part(Part { communicator, number, size, member }));
        }
        let [time, sender, receiver, tag, communicator, bytes, begun_in, ended_in] = numbers;
        let (own, other) = ((real(time), begun_in, ended_in), (f64::NAN, NO_ID, NO_ID));
        let ((sent, sent_in, completed_in), (received, posted_in, received_in)) =
            if kind == SEND { (own, other) } else { (other, own) };
        Some(Self::End(LinkedMessage {
            sender: sender as i32,
            receiver: receiver as i32,
            tag: tag as i32,
            communicator: communicator as i32,
            bytes: real(bytes.swap_bytes()),
            sent,
            received,
            sent_in,
            completed_in,
            posted_in,
            received_in,
        }))
    }
}

fn failure(error: io::Error) -> Error {
    Error::from(error).in_export()
}

struct Writer {
    file: BufWriter<File>,
    last: [Numbers; KINDS],
}

impl Writer {
    fn create(path: &Path) -> Result<Self> {
        let file = BufWriter::with_capacity(BUFFER_BYTES, File::create(path).map_err(failure)?);
        Ok(Self { file, last: Default::default() })
    }

    fn write(&mut self, kind: u8, numbers: Numbers) -> Result<()> {
        let last = std::mem::replace(&mut self.last[usize::from(kind)], numbers);
        let (mut lengths, mut bytes, mut end) = (0_u32, [0; HEAD_BYTES + 64], HEAD_BYTES);
        for (position, (number, last)) in numbers.into_iter().zip(last).enumerate() {
            // The sign moves to the lowest bit, so that small differences have few bytes.
            let difference = number.wrapping_sub(last);
            let difference = (difference << 1) ^ (difference >> 63);
            let length = 8 - difference.leading_zeros() / 8;
            bytes[end..end + 8].copy_from_slice(&difference.to_le_bytes());
            (lengths, end) = (lengths | (length << (4 * position)), end + length as usize);
        }
        bytes[0] = kind;
        bytes[1..HEAD_BYTES].copy_from_slice(&lengths.to_le_bytes());
        self.file.write_all(&bytes[..end]).map_err(failure)
    }

    fn close(mut self) -> Result<()> {
        self.file.flush().map_err(failure)
    }
}

struct Reader {
    file: BufReader<File>,
    last: [Numbers; KINDS],
}

impl Reader {
    fn open(path: &Path) -> Result<Self> {
        let file = BufReader::with_capacity(BUFFER_BYTES, File::open(path).map_err(failure)?);
        Ok(Self { file, last: Default::default() })
    }

    fn read(&mut self) -> Result<Option<(u8, Numbers)>> {
        if self.file.fill_buf().map_err(failure)?.is_empty() {
            return Ok(None);
        }
        let kind = self.file.read_u8().map_err(failure)?;
        let lengths = self.file.read_u32::<LittleEndian>().map_err(failure)?;
        let numbers = self.last.get_mut(usize::from(kind)).ok_or_else(damaged)?;
        for (position, number) in numbers.iter_mut().enumerate() {
            let difference = match (lengths >> (4 * position)) as usize % 16 {
                0 => 0,
                length @ 1..=8 => self.file.read_uint::<LittleEndian>(length).map_err(failure)?,
                _ => return Err(damaged()),
            };
            *number = number.wrapping_add((difference >> 1) as i64 ^ -(difference as i64 & 1));
        }
        Ok(Some((kind, *numbers)))
    }
}

fn damaged() -> Error {
    failure(io::Error::other("a file that the workers share is damaged"))
}

fn path_between(folder: &Path, from: usize, to: usize) -> PathBuf {
    folder.join(format!("{from}-to-{to}"))
}

/// One worker's files to each of the workers, itself included.
pub struct Outbox(Vec<Writer>);

impl Outbox {
    pub fn new(Exchange { folder, share }: Exchange) -> Result<Self> {
        let create = |to| Writer::create(&path_between(folder, share.worker, to));
        (0..share.workers).map(create).collect::<Result<_>>().map(Self)
    }

    pub fn post(&mut self, worker: usize, item: &Item) -> Result<()> {
        let (kind, numbers) = item.encoded();
        self.0[worker].write(kind, numbers)
    }

    pub fn close(self) -> Result<()> {
        self.0.into_iter().try_for_each(Writer::close)
    }
}

/// The files of all workers to one. It takes from the file that is furthest behind in time, so that
/// little has to wait for its partner.
pub struct Inbox {
    readers: Vec<Reader>,
    /// The nanoseconds that each reader has reached, and its position.
    behind: BinaryHeap<Reverse<(i64, usize)>>,
}

impl Inbox {
    pub fn open(Exchange { folder, share }: Exchange) -> Result<Self> {
        let open = |from| Reader::open(&path_between(folder, from, share.worker));
        Ok(Self {
            readers: (0..share.workers).map(open).collect::<Result<_>>()?,
            behind: (0..share.workers).map(|from| Reverse((i64::MIN, from))).collect(),
        })
    }

    pub fn take(&mut self) -> Result<Option<Item>> {
        while let Some(Reverse((reached, from))) = self.behind.pop() {
            if let Some((kind, numbers)) = self.readers[from].read()? {
                self.behind.push(Reverse((reached.max((real(numbers[0]) * 1e9) as i64), from)));
                return Item::decoded(kind, numbers).ok_or_else(damaged).map(Some);
            }
        }
        Ok(None)
    }
}

const CORRECTIONS: &str = "clocks";

pub fn leave_corrections(folder: &Path, corrections: &[Correction]) -> Result<()> {
    let mut writer = Writer::create(&folder.join(CORRECTIONS))?;
    for &Correction { rank, offset, origin, drift, .. } in corrections {
        let numbers = [rank.into(), bits(offset), bits(origin), bits(drift), 0, 0, 0, 0];
        writer.write(CORRECTION, numbers)?;
    }
    writer.close()
}

/// The corrections of the clocks, if any were left.
pub fn corrections(folder: &Path) -> Result<Option<Vec<Correction>>> {
    let path = folder.join(CORRECTIONS);
    if !path.exists() {
        return Ok(None);
    }
    let (mut reader, mut all) = (Reader::open(&path)?, Vec::new());
    while let Some((_, [rank, offset, origin, drift, ..])) = reader.read()? {
        let [offset, origin, drift] = [offset, origin, drift].map(real);
        all.push(Correction { rank: rank as i32, offset, origin, drift, ..Correction::default() });
    }
    Ok(Some(all))
}
