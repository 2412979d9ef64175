//! Rows whose words end in the same columns as those of an earlier row. Knowing where a cell ends
//! spares the search for it, and lets its digits be taken as the bytes of one integer.

use super::words::{words, EACH_BYTE};

#[derive(Default)]
pub struct Alignment {
    ends: Vec<usize>,
}

impl Alignment {
    pub fn learn(&mut self, row: &[u8]) {
        self.ends.clear();
        let ends_word = |&end: &usize| row[end - 1] != b' ' && row[end] == b' ';
        self.ends.extend((1..row.trim_ascii_end().len()).filter(ends_word).chain([row.len()]));
    }

    /// `None` unless the row has the learnt length and `count` cells. A cell is `None` if it does
    /// not start between two words.
    #[inline(always)]
    pub fn cells<'a>(
        &'a self,
        row: &'a [u8],
        count: usize,
    ) -> Option<impl Iterator<Item = Option<Cell<'a>>> + 'a> {
        let mut next = 0;
        let cell = move |&end: &usize| {
            let start = std::mem::replace(&mut next, end);
            (start == 0 || row[start] == b' ').then(|| Cell { row: &row[..end], start })
        };
        (self.ends.len() == count && self.ends.last() == Some(&row.len()))
            .then(|| self.ends.iter().map(cell))
    }
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// Up to the cell's end.
    row: &'a [u8],
    start: usize,
}

impl<'a> Cell<'a> {
    /// `None` unless it holds exactly one.
    pub fn word(self) -> Option<&'a [u8]> {
        let mut words = words(&self.row[self.start..]);
        words.next().filter(|_| words.next().is_none())
    }

    /// The usual integer: blanks, then up to eight digits.
    #[inline(always)]
    pub fn short_integer(self) -> Option<i32> {
        let digits = self.last_digits()?;
        (above_nine(digits) == 0).then(|| value_of(digits) as i32)
    }

    /// The usual number: a short integer, with a point in place of one digit or not.
    #[inline(always)]
    pub fn short_number(self) -> Option<f64> {
        const POINT: u8 = b'.' ^ b'0';
        const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
        let digits = self.last_digits()?;
        let others = above_nine(digits);
        if others == 0 {
            return Some(value_of(digits).into());
        }
        let point = others.trailing_zeros() - 7;
        (point < 56 && others >> point == 0x80 && (digits >> point) as u8 == POINT).then_some(())?;
        let before = (1 << point) - 1;
        let closed_up = (digits & (!before << 8)) | ((digits & before) << 8);
        // Both are exact, so the quotient is rounded correctly.
        Some(f64::from(value_of(closed_up)) / POWERS[7 - point as usize / 8])
    }

    /// The last eight bytes, each as a digit's value, and with zeros for the leading blanks.
    #[inline(always)]
    fn last_digits(self) -> Option<u64> {
        let (earlier, last) = self.row.split_last_chunk()?;
        let bytes = u64::from_le_bytes(*last);
        let mut filled = bytes ^ (EACH_BYTE * u64::from(b' '));
        match earlier.get(self.start..) {
            Some(padding) => padding.iter().all(|&byte| byte == b' ').then_some(())?,
            None => filled &= u64::MAX << (8 * (self.start - earlier.len())),
        }
        let word = u64::MAX.checked_shl(filled.trailing_zeros() & !7)?;
        Some((bytes ^ (EACH_BYTE * u64::from(b'0'))) & word)
    }
}

/// Sets the top bit of the first byte that is over nine, and of none before it.
#[inline(always)]
fn above_nine(digits: u64) -> u64 {
    (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE << 7)
}

/// The first digit is in the lowest byte.
#[inline(always)]
fn value_of(digits: u64) -> u32 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    fours as u32 * 10_000 + (fours >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::text::{integer, number};

    #[test]
    fn cells_read_as_the_words_of_their_row() {
        let mut alignment = Alignment::default();
        alignment.learn(b"Send       12  3.5     0.125 ");
        assert_eq!(alignment.ends, [4, 13, 18, 29]);
        let alphabet = b"0011223344556677889999.... \t-e/:\x1e\xff";
        let mut random = fastrand::Rng::with_seed(1);
        let (mut integers, mut numbers) = (0, 0);
        for _ in 0..100_000 {
            let mut cell = |width: usize| {
                let mut bytes = vec![b' '; random.usize(0..=width)];
                bytes.resize_with(width, || alphabet[random.usize(..alphabet.len())]);
                bytes
            };
            let row = [cell(4), cell(9), cell(5), cell(11)].concat();
            let cells = alignment.cells(&row, 4).unwrap().collect::<Option<Vec<_>>>();
            let Some(cells) = cells else { continue };
            if let Some(found) = cells.iter().map(|cell| cell.word()).collect::<Option<Vec<_>>>() {
                assert!(words(&row).eq(found), "{row:?}");
            }
            for cell in cells {
                if let Some(value) = cell.short_integer() {
                    assert_eq!(Some(value), cell.word().and_then(integer), "{row:?}");
                    integers += 1;
                }
                if let Some(value) = cell.short_number() {
                    assert_eq!(Some(value), cell.word().and_then(number), "{row:?}");
                    numbers += 1;
                }
            }
        }
        assert!(integers > 10_000 && numbers > integers + 5_000, "{integers} {numbers}");
    }
}
