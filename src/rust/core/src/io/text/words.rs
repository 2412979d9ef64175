//! What lies between white space.

#[inline]
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest[leading_blanks(rest)..].trim_ascii_start();
        let printable = leading_printable(rest);
        let more = rest[printable..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        let (word, after) = rest.split_at(printable + more);
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

// Padded columns make a loop over bytes mispredict twice a word, which showed in reading an
// mpiP report. These two look at eight bytes at once, and may count too few.
pub(super) const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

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
