//! Bytes to text.

use std::borrow::Cow;

/// UTF-8 if it is valid, or else Latin-1, in which every byte is a character.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect::<String>().into(),
    }
}

type UnitReader = fn([u8; 2]) -> u16;

fn utf16_order(bytes: &[u8]) -> Option<UnitReader> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    utf16_order(bytes).is_some()
}

/// Undoes what other systems do to a text file: UTF-16, a byte-order mark, CRLF or CR, and the
/// no-break spaces of a web page or an e-mail.
pub fn normalise(mut text: Vec<u8>) -> Vec<u8> {
    if let Some(unit) = utf16_order(&text) {
        let units: Vec<u16> = text.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        text = String::from_utf16_lossy(&units).into_bytes();
    }
    if text.starts_with("\u{feff}".as_bytes()) {
        text.drain(..3);
    }
    if memchr::memchr(b'\r', &text).is_some() {
        let mut after_return = false;
        text.retain_mut(|byte| {
            let repeats_line_end = after_return && *byte == b'\n';
            after_return = *byte == b'\r';
            if after_return {
                *byte = b'\n';
            }
            !repeats_line_end
        });
    }
    without_no_break_spaces(text)
}

fn without_no_break_spaces(text: Vec<u8>) -> Vec<u8> {
    const NO_BREAK_SPACE: &str = "\u{a0}";
    let mut plain = Vec::new();
    let mut copied = 0;
    for found in memchr::memmem::find_iter(&text, NO_BREAK_SPACE) {
        plain.extend_from_slice(&text[copied..found]);
        plain.push(b' ');
        copied = found + NO_BREAK_SPACE.len();
    }
    if copied == 0 {
        return text;
    }
    plain.extend_from_slice(&text[copied..]);
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_becomes_one_line_feed() {
        assert_eq!(normalise(b"\xef\xbb\xbfa\r\nb\rc\n\r\n".to_vec()), b"a\nb\nc\n\n");
    }

    #[test]
    fn utf16_and_latin1_are_decoded() {
        assert_eq!(normalise(b"\xff\xfe\xe9\0\r\0\n\0".to_vec()), "é\n".as_bytes());
        assert_eq!(decode(b"caf\xe9"), "café");
    }
}
