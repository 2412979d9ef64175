//! Numbers as C's `printf` writes them, whatever the locale of this process.

use super::{words, Line};
use crate::table::NA;
use crate::{Error, ErrorKind, Result};

/// `nan` and `inf`, which profilers print after dividing by zero, are missing values.
#[inline(always)]
pub fn number(word: &[u8]) -> Option<f64> {
    short_decimal(word).or_else(|| any_number(word))
}

#[inline(never)]
fn any_number(word: &[u8]) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).ok()?;
    Some(if value.is_finite() { value } else { NA })
}

/// Up to eight digits, or seven and a point, as nearly all cells of a report are. A loop over
/// them would mispredict its end, so they are taken as the bytes of one integer.
#[inline(always)]
fn short_decimal(word: &[u8]) -> Option<f64> {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    const POINT: u8 = b'.' ^ b'0';
    const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let length = word.len();
    let byte = |at: usize| u64::from(word[at]) << (8 * at);
    let four = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
    let bytes = match length {
        1..=3 if word != b"." => byte(0) | byte(length / 2) | byte(length - 1),
        4..=8 => four(word.first_chunk()?) | four(word.last_chunk()?) << (8 * (length - 4)),
        _ => return None,
    };
    // A digit's value in each byte, with the last digit highest and zeros before the first.
    let mut digits = (bytes ^ (EACH_BYTE * u64::from(b'0'))) << (64 - 8 * length);
    let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE << 7);
    let mut decimals = 0;
    if above_nine != 0 {
        let point = above_nine.trailing_zeros() - 7;
        (above_nine >> point == 0x80 && (digits >> point) as u8 == POINT).then_some(())?;
        let before = (1 << point) - 1;
        digits = (digits & !before << 8) | (digits & before) << 8;
        decimals = 7 - point as usize / 8;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let value = (fours as u32) * 10_000 + (fours >> 32) as u32;
    // Both are exact, so the quotient is rounded correctly.
    Some(f64::from(value) / POWERS[decimals])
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
    fn short_words_read_as_the_library_reads_them() {
        let alphabet = b"00112345567899...-e/:\x1e\xff";
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..500_000 {
            let word: Vec<u8> = (0..random.usize(0..10))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            if let Some(value) = short_decimal(&word) {
                assert_eq!(Some(value), any_number(&word), "{word:?}");
                taken += 1;
            }
        }
        assert!(taken > 50_000);
        assert_eq!(short_decimal(b"99999999"), Some(99_999_999.0));
    }

    #[test]
    fn numbers_are_whole_words() {
        assert_eq!(number(b"7.35e+04"), Some(73500.0));
        assert!(number(b"-nan").unwrap().is_nan());
        assert_eq!(number(b"1.5x"), None);
        assert_eq!(integer(b"2147483647"), Some(i32::MAX));
        assert_eq!(integer(b"2147483648"), None);
    }
}
