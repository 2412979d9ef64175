//! Bytes to text.

use crate::base::{Control, Result};
use encoding_rs::mem::{convert_utf16_to_utf8, decode_latin1};
use once_cell::sync::Lazy;
use regex::bytes::Regex;
use std::borrow::Cow;

static COLOUR_CODE: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));

/// UTF-8 if it is valid, or else Latin-1, in which every byte is a character.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| decode_latin1(bytes), Cow::from)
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

/// Undoes what other systems do to a text file: UTF-16, a byte-order mark, CRLF or CR, the
/// no-break spaces of a web page or an e-mail, and a terminal's colour codes.
pub fn normalise(mut text: Vec<u8>, control: &Control) -> Result<Vec<u8>> {
    if let Some(unit) = utf16_order(&text) {
        // The crate's general decoder would bring the tables of all its other encodings.
        let units: Vec<u16> = text.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        text = vec![0; 3 * units.len()];
        let length = convert_utf16_to_utf8(&units, &mut text);
        text.truncate(length);
        text.shrink_to_fit();
    }
    if text.starts_with("\u{feff}".as_bytes()) {
        text.drain(..3);
    }
    // One search shows that most files need nothing. 0xc2 starts a no-break space.
    if memchr::memchr3(b'\r', 0xc2, 0x1b, &text).is_some() {
        if text.contains(&0x1b) {
            text = COLOUR_CODE.replace_all(&text, &b""[..]).into_owned();
        }
        replace(&mut text, "\r\n", b'\n', control)?;
        replace(&mut text, "\r", b'\n', control)?;
        replace(&mut text, "\u{a0}", b' ', control)?;
    }
    control.check().map(|()| text)
}

/// In place, since the text may take much of the memory.
fn replace(text: &mut Vec<u8>, pattern: &str, byte: u8, control: &Control) -> Result<()> {
    let finder = memchr::memmem::Finder::new(pattern);
    let (mut read, mut written) = (0, 0);
    while let Some(kept) = finder.find(&text[read..]) {
        control.check()?;
        text.copy_within(read..read + kept, written);
        text[written + kept] = byte;
        (read, written) = (read + kept + pattern.len(), written + kept + 1);
    }
    text.drain(written..read);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalise(text: Vec<u8>) -> Vec<u8> {
        super::normalise(text, &Control::default()).unwrap()
    }

    #[test]
    fn every_line_end_becomes_one_line_feed() {
        assert_eq!(normalise(b"\xef\xbb\xbfa\r\nb\rc\n\r\n".to_vec()), b"a\nb\nc\n\n");
    }

    #[test]
    fn utf16_and_latin1_are_decoded() {
        assert_eq!(normalise(b"\xff\xfe\xe9\0\r\0\n\0".to_vec()), "é\n".as_bytes());
        assert_eq!(
            normalise(b"\xfe\xff\xd8\x3d\xde\0\xd8\x3d\0".to_vec()),
            "\u{1f600}\u{fffd}".as_bytes()
        );
        assert_eq!(decode(b"caf\xe9"), "café");
    }
}
