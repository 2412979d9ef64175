//! Reads the trace in blocks of whole lines, and parses a line into numbers.

use crate::base::{Control, Error, Result};
use crate::io::Blob;

/// Small enough to stay in the processor's cache between reading and decoding.
const BLOCK_BYTES: u64 = 1 << 18;
/// Digits are taken a word at a time, so this many bytes follow a block's last line.
pub const PADDING: usize = 8;

pub struct LineBlocks<'a> {
    blob: &'a Blob<'a>,
    position: u64,
    buffer: Vec<u8>,
}

pub struct Block<'a> {
    /// Lines that each end in a line feed, and then the padding.
    pub padded: &'a [u8],
    /// False for the file's last line, if it had no line feed of its own.
    pub is_terminated: bool,
}

impl<'a> LineBlocks<'a> {
    pub fn new(blob: &'a Blob<'a>, position: u64) -> Self {
        Self { blob, position, buffer: Vec::new() }
    }

    pub fn next(&mut self, control: &Control) -> Result<Option<Block<'_>>> {
        let (limit, left) = (control.limits.line_bytes, self.blob.size() - self.position);
        if left == 0 {
            return Ok(None);
        }
        // No line that ends within this many bytes is over the limit.
        let most = limit.saturating_add(1);
        let mut wanted = BLOCK_BYTES.min(most);
        let last_end = loop {
            self.blob.read_into(self.position, wanted, &mut self.buffer)?;
            let last_end = memchr::memrchr(b'\n', &self.buffer);
            if last_end.is_some() || left <= wanted.min(limit) {
                break last_end;
            }
            if wanted == most {
                return Err(Error::limit("a line's length in bytes", limit, "max_line_bytes"));
            }
            wanted = wanted.saturating_mul(2).min(most);
        };
        let length = last_end.map_or(self.buffer.len(), |end| end + 1);
        self.position += length as u64;
        control.advance(length as u64)?;
        self.buffer.truncate(length);
        self.buffer.extend(last_end.is_none().then_some(b'\n'));
        self.buffer.extend([0; PADDING]);
        Ok(Some(Block { padded: &self.buffer, is_terminated: last_end.is_some() }))
    }
}

/// The value and the number of the leading digits, of which at most eight are taken.
#[inline(always)]
fn leading_digits(padded: &[u8], at: usize) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*padded.get(at..)?.first_chunk()?) ^ 0x3030_3030_3030_3030;
    // Digits are now the bytes below 10. Adding 118 sets the top bit of any other.
    let others = (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080;
    let count = others.trailing_zeros() / 8;
    let digits = word.checked_shl(64 - 8 * count)?;
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours * 10_000 + (fours >> 32)) & 0xffff_ffff, count as usize))
}

/// Values above `i64::MAX` wrap, as they are negative numbers that were printed unsigned.
#[inline(always)]
fn number(padded: &[u8], at: &mut usize) -> Option<i64> {
    const SCALES: [u64; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let is_negative = padded[*at] == b'-';
    *at += usize::from(is_negative);
    let (mut value, count) = leading_digits(padded, *at)?;
    *at += count;
    while padded[*at].is_ascii_digit() {
        let (more, count) = leading_digits(padded, *at)?;
        value = value.checked_mul(SCALES[count])?.checked_add(more)?;
        *at += count;
    }
    Some(if is_negative { (value as i64).wrapping_neg() } else { value as i64 })
}

/// Reads numbers between colons up to the line's end, and returns where the next line starts.
#[inline(always)]
pub fn fields(padded: &[u8], mut at: usize, fields: &mut Vec<i64>) -> Option<usize> {
    fields.clear();
    loop {
        // Most fields have one digit.
        if let Some(&[digit @ b'0'..=b'9', b':']) = padded.get(at..at + 2) {
            fields.push(i64::from(digit - b'0'));
            at += 2;
            continue;
        }
        fields.push(number(padded, &mut at)?);
        match padded[at] {
            b':' => at += 1,
            b'\n' => return Some(at + 1),
            _ => {
                at += padded[at..].iter().position(|byte| !b"\r \t".contains(byte))?;
                return (padded[at] == b'\n').then_some(at + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{ErrorKind, Limits};

    fn parse(line: &str) -> Option<Vec<i64>> {
        let (padded, mut found) = ([line.as_bytes(), b"\n", &[0; PADDING]].concat(), Vec::new());
        fields(&padded, 0, &mut found).map(|_| found)
    }

    #[test]
    fn numbers_of_every_length_are_read() {
        for length in 1..=19 {
            let digits = &"9182736450918273645"[..length];
            let value: i64 = digits.parse().unwrap();
            assert_eq!(parse(&format!("{digits}:-{digits}:0 \r")), Some(vec![value, -value, 0]));
        }
        assert_eq!(parse("99999999:18446744073709551615"), Some(vec![99_999_999, -1]));
    }

    #[test]
    fn anything_else_fails_the_line() {
        for line in ["", "1:", "1::2", "1:2x", "1:-", "1.5", "1:2 3", "18446744073709551616", "1é"]
        {
            assert_eq!(parse(line), None, "{line}");
        }
    }

    #[test]
    fn blocks_hold_whole_lines_within_the_limit() {
        let blocks = |text: &str| -> Result<Vec<(String, bool)>> {
            let control = Control::new(1, Limits { line_bytes: 4, ..Limits::default() });
            let blob = Blob::of_bytes(text.as_bytes());
            let (mut blocks, mut found) = (LineBlocks::new(&blob, 0), Vec::new());
            while let Some(Block { padded, is_terminated }) = blocks.next(&control)? {
                let lines = String::from_utf8_lossy(&padded[..padded.len() - PADDING]);
                found.push((lines.into_owned(), is_terminated));
            }
            Ok(found)
        };
        let expected = [("a\nb\n", true), ("cdef\n", true), ("ghij\n", false)];
        assert_eq!(blocks("a\nb\ncdef\nghij").unwrap(), expected.map(|(a, b)| (a.to_owned(), b)));
        assert_eq!(blocks("a\nbcdef").unwrap_err().kind, ErrorKind::Limit);
    }
}
