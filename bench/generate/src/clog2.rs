//! CLOG2 version 02.44, with the world as the only communicator.

use crate::blocks::Field::{self, Int, Text};
use crate::blocks::{Blocks, BLOCK_BYTES};
use crate::trace::{Event, Log, State, MESSAGE_BYTES, RECEIVE_EVENT, SEND_EVENT};
use std::io::{Result, Seek, Write};
use std::{fs::File, path::Path};

const PREAMBLE_BYTES: usize = 1024;
const END_OF_LOG: i32 = 0;
const END_OF_BLOCK: i32 = 1;
const STATE_DEFINITION: i32 = 2;
const BARE_EVENT: i32 = 5;
const MESSAGE: i32 = 7;
const WORLD: i32 = 0;
const INIT_ENDS: i32 = -10;
const FINALIZE_STARTS: i32 = -9;
const END_OF_LOG_TIME: f64 = 1e8;

pub struct Clog2 {
    blocks: Blocks,
    ranks: i32,
}

impl Clog2 {
    pub fn create(path: &Path, ranks: i32) -> Result<Self> {
        let mut file = File::create(path)?;
        file.write_all(&preamble(ranks, 0))?;
        let mut log = Self { blocks: Blocks::new(file), ranks };
        log.on_every_rank(0.0, INIT_ENDS)?;
        Ok(log)
    }

    fn record(&mut self, time: f64, rank: i32, kind: i32, body: &[Field]) -> Result<()> {
        if self.blocks.is_full() {
            self.blocks.close(time, header(END_OF_BLOCK, 0))?;
        }
        self.blocks.push(time, header(kind, rank), body)
    }

    fn bare_event(&mut self, time: f64, rank: i32, number: i32) -> Result<()> {
        self.record(time, rank, BARE_EVENT, &[Int(number), Int(0)])
    }

    fn on_every_rank(&mut self, time: f64, number: i32) -> Result<()> {
        (0..self.ranks).try_for_each(|rank| self.bare_event(time, rank, number))
    }
}

impl Log for Clog2 {
    fn write(&mut self, time: f64, rank: i32, event: Event) -> Result<()> {
        let (number, peer, tag) = match event {
            Event::Enter(state) => return self.bare_event(time, rank, start_event(state)),
            Event::Leave(state) => return self.bare_event(time, rank, start_event(state) + 1),
            Event::Send { peer, tag } => (SEND_EVENT, peer, tag),
            Event::Receive { peer, tag } => (RECEIVE_EVENT, peer, tag),
        };
        self.record(time, rank, MESSAGE, &[number, WORLD, peer, tag, MESSAGE_BYTES, 0].map(Int))
    }

    fn close(mut self, time: f64) -> Result<()> {
        self.on_every_rank(time, FINALIZE_STARTS)?;
        for (start, name) in State::ALL.map(|state| (start_event(state), state.name())) {
            let (id, end) = (Int(start / 2), Int(start + 1));
            let body = [id, Int(start), end, Int(0), Text("red", 24), Text(name, 32), Text("", 40)];
            self.record(time, 0, STATE_DEFINITION, &body)?;
        }
        self.blocks.close(END_OF_LOG_TIME, header(END_OF_LOG, 0))?;

        let mut file = self.blocks.into_file();
        let table_position = file.stream_position()?;
        let communicators_in_table = 0_i32;
        file.write_all(&communicators_in_table.to_be_bytes())?;
        file.rewind()?;
        file.write_all(&preamble(self.ranks, table_position))
    }
}

fn header(kind: i32, rank: i32) -> [i32; 4] {
    [WORLD, rank, 0, kind]
}

fn preamble(ranks: i32, table_position: u64) -> Vec<u8> {
    const UNIT: u64 = 1 << 30;
    let (units, rest) = (table_position / UNIT, table_position % UNIT);
    let mut bytes = format!(
        "CLOG-02.44|is_big_endian=|TRUE |is_finalzed=|TRUE |block_size=|{BLOCK_BYTES}|\
         num_buffered_blocks=|128|max_comm_world_size=|{ranks}|max_thread_count=|1|\
         known_eventID_start=|0|user_eventID_start=|600|known_solo_eventID_start=|-10|\
         user_solo_eventID_start=|5000|known_stateID_count=|300|user_stateID_count=|1|\
         known_solo_eventID_count=|2|user_solo_eventID_count=|0|\
         commtable_fptr=|{units}|{UNIT}|{rest}|"
    )
    .replace('|', "\0")
    .into_bytes();
    bytes.resize(PREAMBLE_BYTES, 0);
    bytes
}

fn start_event(state: State) -> i32 {
    match state {
        State::Compute => 600,
        State::Refine => 602,
        State::Allreduce => 4,
        State::Isend => 144,
        State::Recv => 154,
        State::Send => 160,
        State::Wait => 210,
    }
}
