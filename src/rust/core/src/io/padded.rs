//! Compressed members that follow each other, with the zeros that tapes and `dd` add after them.

use std::io::{self, BufRead, Read};

pub struct Padded<R, D> {
    /// `None` at the end.
    member: Option<D>,
    open: fn(R) -> D,
    close: fn(D) -> R,
}

impl<R: BufRead, D: Read> Padded<R, D> {
    /// `open` starts to decode one member, and `close` gives back what follows it.
    pub fn new(packed: R, open: fn(R) -> D, close: fn(D) -> R) -> Self {
        Self { member: Some(open(packed)), open, close }
    }
}

/// Tells whether anything follows the zeros.
pub fn skip_zeros(packed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = packed.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => packed.consume(zeros),
        }
    }
}

impl<R: BufRead, D: Read> Read for Padded<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(mut rest) = self.member.take().map(self.close) {
                self.member = skip_zeros(&mut rest)?.then(|| (self.open)(rest));
            }
        }
        Ok(0)
    }
}
