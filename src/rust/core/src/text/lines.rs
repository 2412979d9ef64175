//! Numbered lines and their words.

use super::decode;
use crate::Place;

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub raw: &'a [u8],
    pub number: usize,
    /// False for a last line without a line end, which may have been cut anywhere.
    pub terminated: bool,
}

impl<'a> Line<'a> {
    #[inline]
    pub fn trimmed(&self) -> &'a [u8] {
        self.raw.trim_ascii()
    }

    pub fn is_blank(&self) -> bool {
        self.trimmed().is_empty()
    }

    pub fn place(&self) -> Place {
        Place::Line(self.number)
    }

    /// Whether the file ends in this line's last word, so that the word may lack its end.
    pub fn may_end_inside_a_word(&self) -> bool {
        !self.terminated && self.raw.last().is_some_and(|last| !last.is_ascii_whitespace())
    }

    /// The line's start, quoted for a message.
    pub fn excerpt(&self) -> String {
        const SHOWN: usize = 80;
        let text = decode(self.trimmed());
        let shown = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c });
        let more = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
        format!("\"{}{more}\"", shown.collect::<String>())
    }
}

#[derive(Debug, Clone)]
pub struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], first_number: usize) -> Self {
        Self { rest: text, number: first_number }
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    pub fn filled(self) -> impl Iterator<Item = Line<'a>> + Clone {
        self.filter(|line| !line.is_blank())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr(b'\n', self.rest);
        let raw = &self.rest[..end.unwrap_or(self.rest.len())];
        self.rest = &self.rest[end.map_or(self.rest.len(), |end| end + 1)..];
        self.number += 1;
        Some(Line { raw, number: self.number - 1, terminated: end.is_some() })
    }
}

#[inline]
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[leading_blanks(rest)..];
        let mut length = leading_printable(rest);
        // Most words are found at once, with a blank after them.
        if length == 0 || rest.get(length) != Some(&b' ') {
            rest = rest.trim_ascii_start();
            length = leading_printable(rest);
            length += rest[length..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        }
        let (word, after) = rest.split_at(length);
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

// Padded columns make a loop over bytes mispredict twice a word, which showed in reading an
// mpiP report. These two look at eight bytes at once, and may count too few.
const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

#[inline]
fn leading_blanks(text: &[u8]) -> usize {
    let others = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes) ^ (EACH_BYTE * u64::from(b' '));
    text.first_chunk().map_or(0, |bytes| others(bytes).trailing_zeros() as usize / 8)
}

#[inline]
fn leading_printable(text: &[u8]) -> usize {
    // Subtracting sets the top bit of the first byte that is a blank or below.
    let low = |bytes: &[u8; 8]| {
        u64::from_le_bytes(*bytes).wrapping_sub(EACH_BYTE * u64::from(b'!')) & (EACH_BYTE << 7)
    };
    text.first_chunk().map_or(0, |bytes| low(bytes).trailing_zeros() as usize / 8)
}

/// What comes before the last word, and that word.
pub fn split_last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    let start = text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |blank| blank + 1);
    (text[..start].trim_ascii_end(), &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_what_lies_between_white_space() {
        let alphabet = [b' ', b' ', b'\t', 0, b'!', b'7', 0xe9];
        for code in (0..7usize.pow(11)).step_by(99_991) {
            let text: Vec<u8> =
                (0..11).map(|digit| alphabet[code / 7usize.pow(digit) % 7]).collect();
            let plain = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            assert!(words(&text).eq(plain), "{text:?}");
        }
    }
}
