//! The first line: the unit of time, and the applications with their tasks and threads.

use super::lines::LineBlocks;
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::io::text::{decode, without_byte_order_mark, Signature};
use crate::io::Blob;
use std::ops::Range;

const SIGNATURE: &[u8] = PASTED.marker.as_bytes();
const OTHER_LAYOUT: &[u8] = b"new format";

pub const PASTED: Signature = Signature {
    marker: "#Paraver (",
    confirm: |_, after| after.last().is_some_and(|&last| last == b')' || last.is_ascii_digit()),
};

pub fn recognise(head: &[u8]) -> bool {
    let head = without_byte_order_mark(head);
    let head = head.strip_prefix(OTHER_LAYOUT).map_or(head, <[u8]>::trim_ascii_start);
    // A copy whose lines end in carriage returns alone is read as pasted text instead.
    let has_other_line_ends = || head.contains(&b'\r') && !head.contains(&b'\n');
    head.get(..SIGNATURE.len()).is_some_and(|start| start.eq_ignore_ascii_case(SIGNATURE))
        && !has_other_line_ends()
}

pub struct Task {
    pub threads: u32,
    /// The node that the task ran on, from 1.
    pub node: usize,
}

pub struct Header {
    pub date: String,
    ticks_per_second: f64,
    /// The tasks of all applications, one application after the other.
    pub tasks: Vec<Task>,
    /// The positions of each application's tasks.
    pub applications: Vec<Range<usize>>,
    pub bytes: u64,
}

impl Header {
    pub fn read(blob: &Blob, control: &Control) -> Result<Self> {
        let mut blocks = LineBlocks::new(blob, 0);
        let block = blocks.next(control).map_err(|error| error.at(FilePosition::Line(1)))?;
        let lines = block.filter(|block| block.is_terminated).map_or(&[][..], |block| block.padded);
        let line = lines.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        if without_byte_order_mark(line).starts_with(OTHER_LAYOUT) {
            let message = "it is a Paraver trace in the \"new format\", which is not supported. \
                           Merge the run again with mpi2prv.";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let expected = "a Paraver header, as in \"#Paraver (date):length:nodes:1:2(1:1,1:1)\"";
        let header = Self::parse(&decode(line), line.len() as u64)
            .ok_or_else(|| Error::parse(FilePosition::Line(1), expected))?;
        control.checked_processes(header.tasks.len() as u64)?;
        Ok(header)
    }

    fn parse(line: &str, bytes: u64) -> Option<Self> {
        let (date, rest) = line.split_once('(')?.1.split_once("):")?;
        let [length, _nodes, _applications, lists] = rest.splitn(4, ':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let ticks_per_second = match length.trim_start_matches(|c: char| c.is_ascii_digit()) {
            "_ns" => 1e9,
            "_us" | "" => 1e6,
            "_ms" => 1e3,
            _ => return None,
        };
        let (mut tasks, mut applications) = (Vec::new(), Vec::new());
        for list in lists.split('(').skip(1) {
            let first = tasks.len();
            for pair in list.split_once(')')?.0.split(',') {
                let (threads, node) = pair.split_once(':')?;
                tasks.push(Task { threads: threads.parse().ok()?, node: node.parse().ok()? });
            }
            applications.push(first..tasks.len());
        }
        let date = date.to_owned();
        (!tasks.is_empty()).then_some(Self { date, ticks_per_second, tasks, applications, bytes })
    }

    #[inline(always)]
    pub fn seconds(&self, ticks: i64) -> f64 {
        ticks as f64 / self.ticks_per_second
    }

    /// The thread that a record names, if the header has it.
    #[inline(always)]
    pub fn thread(&self, application: i64, task: i64, thread: i64) -> Option<ThreadId> {
        let from_one = |number: i64| usize::try_from(number).ok()?.checked_sub(1);
        let task = self.applications.get(from_one(application)?)?.clone().nth(from_one(task)?)?;
        let thread = i32::try_from(from_one(thread)?).ok()?;
        ((thread as u32) < self.tasks[task].threads).then_some(ThreadId { task, thread })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    /// A position among the header's tasks.
    pub task: usize,
    /// The thread's number in its task, from 0.
    pub thread: i32,
}
