//! Bytes to text.

use encoding_rs::{mem::decode_latin1, Encoding, UTF_16BE, UTF_16LE};
use std::borrow::Cow;

/// UTF-8 if it is valid, or else Latin-1. Profilers copy names and commands byte for byte, so one
/// file can hold both.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| decode_latin1(bytes), Cow::from)
}

/// The encoding that a byte-order mark states. Without one, UTF-16 shows by the zeros in the ASCII
/// that every report starts with.
fn encoding_of(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    encoding_of(bytes).is_some_and(|encoding| !encoding.is_ascii_compatible())
}

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The text in the bytes that `decode` takes.
pub fn narrow(mut text: Vec<u8>) -> Vec<u8> {
    if let Some(utf16) = encoding_of(&text).filter(|_| is_utf16(&text)) {
        return utf16.decode(&text).0.into_owned().into_bytes();
    }
    text.drain(..text.len() - without_byte_order_mark(&text).len());
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_and_latin1_are_decoded() {
        assert_eq!(narrow(b"\xff\xfe\xe9\0\n\0".to_vec()), "é\n".as_bytes());
        assert_eq!(narrow(b"a\0b\0\xe9\0".to_vec()), "abé".as_bytes());
        assert_eq!(
            narrow(b"\xfe\xff\xd8\x3d\xde\0\xd8\x3d\0".to_vec()),
            "\u{1f600}\u{fffd}".as_bytes()
        );
        assert_eq!(decode(&narrow(b"\xef\xbb\xbfcaf\xe9".to_vec())), "café");
    }
}
