//! Numbers as C's `printf` writes them, whatever the locale of this process.

use super::{words, Line};
use crate::base::table::NA;
use crate::base::{Error, ErrorKind, Result};

/// `nan` and `inf`, which profilers print after dividing by zero, are missing values.
#[inline]
pub fn number(word: &[u8]) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).ok()?;
    Some(if value.is_finite() { value } else { NA })
}

/// A rank, ID or line: digits only, and within 31 bits.
#[inline]
pub fn integer(word: &[u8]) -> Option<i32> {
    if word.is_empty() {
        return None;
    }
    word.iter().try_fold(0i32, |value, byte| {
        let digit = byte.wrapping_sub(b'0');
        (digit <= 9).then_some(())?;
        value.checked_mul(10)?.checked_add(i32::from(digit))
    })
}

/// Explains a row that failed for its commas. `1,024` is ambiguous, so they are not guessed at.
pub fn refuse_decimal_commas(line: &Line) -> Result<()> {
    let has_comma = |word: &[u8]| {
        let mut parts = word.splitn(2, |&byte| byte == b',');
        let (whole, fraction) = (parts.next().unwrap_or(b""), parts.next().unwrap_or(b""));
        fraction.first().is_some_and(u8::is_ascii_digit)
            && whole.last().is_some_and(u8::is_ascii_digit)
            && number(&[whole, b".", fraction].concat()).is_some()
    };
    let Some(word) = words(line.raw).find(|word| has_comma(word)) else { return Ok(()) };
    let message = format!(
        "the number {} is written with a decimal comma (or a thousands separator). Replace decimal \
         commas with points, or repeat the run with LC_NUMERIC=C.",
        super::decode(word)
    );
    Err(Error::new(ErrorKind::Unsupported, message).at(line.place()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_whole_words() {
        assert_eq!(number(b"7.35e+04"), Some(73500.0));
        assert!(number(b"-nan").unwrap().is_nan());
        assert_eq!(number(b"1.5x"), None);
        assert_eq!(integer(b"2147483647"), Some(i32::MAX));
        assert_eq!(integer(b"2147483648"), None);
    }
}
