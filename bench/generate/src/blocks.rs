//! The blocks of big-endian records that both generations of CLOG consist of.

use byteorder::{BigEndian, WriteBytesExt};
use std::fs::File;
use std::io::{Result, Write};

pub const BLOCK_BYTES: usize = 65536;
/// A block is closed when no more than this is left, which is room for any record and an end.
const RESERVE_BYTES: usize = 160;

pub enum Field<'a> {
    Int(i32),
    /// A text and the width of its field.
    Text(&'a str, usize),
}

pub struct Blocks {
    file: File,
    block: Vec<u8>,
}

impl Blocks {
    pub fn new(file: File) -> Self {
        Self { file, block: Vec::with_capacity(BLOCK_BYTES) }
    }

    pub fn push(&mut self, time: f64, header: [i32; 4], body: &[Field]) -> Result<()> {
        self.block.write_f64::<BigEndian>(time)?;
        for field in header.map(Field::Int).iter().chain(body) {
            match *field {
                Field::Int(value) => self.block.write_i32::<BigEndian>(value)?,
                Field::Text(text, width) => {
                    let end = self.block.len() + width;
                    self.block.extend_from_slice(text.as_bytes());
                    self.block.resize(end, 0);
                }
            }
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        BLOCK_BYTES - self.block.len() <= RESERVE_BYTES
    }

    /// Ends the block with a record that has no body, and writes it.
    pub fn close(&mut self, time: f64, header: [i32; 4]) -> Result<()> {
        self.push(time, header, &[])?;
        self.block.resize(BLOCK_BYTES, 0);
        self.file.write_all(&self.block)?;
        self.block.clear();
        Ok(())
    }

    pub fn into_file(self) -> File {
        self.file
    }
}
