//! Words the info buffer of an event. It holds values for a format string like `printf`'s, packed
//! big-endian whatever the file's byte order.

use crate::io::binary::{until_nul, Fields};
use crate::io::text::decode;

pub fn render(format: &str, buffer: &[u8]) -> Option<String> {
    if format.is_empty() {
        // Many programs pass a plain C string.
        return Some(decode(until_nul(buffer)).into_owned()).filter(|text| !text.is_empty());
    }
    let mut parts = format.split('%');
    let mut text = parts.next().unwrap_or("").to_owned();
    let mut rest = buffer;
    for part in parts {
        match part.bytes().next().and_then(|conversion| convert(conversion, Fields::big(rest))) {
            Some((value, used)) => {
                text.extend([&value, &part[1..]]);
                rest = &rest[used..];
            }
            None => text.extend(["%", part]),
        }
    }
    Some(text)
}

/// The value as text, and the bytes that it took.
fn convert(conversion: u8, values: Fields) -> Option<(String, usize)> {
    Some(match conversion {
        b'h' => ((values.u16(0)? as i16).to_string(), 2),
        b'd' => (values.i32(0)?.to_string(), 4),
        b'l' => ((values.u64(0)? as i64).to_string(), 8),
        b'x' => (format!("{:x}", values.u32(0)?), 4),
        b'X' => (format!("{:x}", values.u64(0)?), 8),
        b'e' => (format!("{:?}", f32::from_bits(values.u32(0)?)), 4),
        b'E' => (format!("{:?}", values.f64(0)?), 8),
        b's' => {
            let length = usize::from(values.u16(0)?);
            (decode(until_nul(values.part(2, length)?.bytes)).into_owned(), 2 + length)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_fill_the_format() {
        assert_eq!(render("h=%h f=%s", b"\xff\xf9\0\x02abjunk").unwrap(), "h=-7 f=ab");
        assert_eq!(render("", b"plain\0junk").unwrap(), "plain");
    }

    #[test]
    fn a_conversion_without_a_value_stays() {
        assert_eq!(render("100% %s %é", b"\xff\xff").unwrap(), "100% %s %é");
    }
}
