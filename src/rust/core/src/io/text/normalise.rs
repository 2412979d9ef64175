//! From text as it was saved or copied to text as it was written.

use super::encoding::narrow;
use crate::base::{Control, Result};
use once_cell::sync::Lazy;
use regex::bytes::Regex;

static COLOUR_CODE: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));

/// Undoes what other systems do to a text file: UTF-16, a byte-order mark, CRLF or CR, the
/// no-break spaces of a web page or an e-mail, and a terminal's colour codes.
pub fn normalise(text: Vec<u8>, control: &Control) -> Result<Vec<u8>> {
    let mut text = narrow(text);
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

    #[test]
    fn every_line_end_becomes_one_line_feed() {
        let normal = |text: &[u8]| normalise(text.to_vec(), &Control::default()).unwrap();
        assert_eq!(normal(b"\xef\xbb\xbfa\r\nb\rc\n\r\n"), b"a\nb\nc\n\n");
        assert_eq!(normal(b"\xff\xfe\xe9\0\r\0\n\0"), "é\n".as_bytes());
    }
}
