//! One line of the log. IPM escapes nothing, so a region's name can defeat any XML parser.

use crate::base::table::NA;
use crate::io::text::{decode, integer, number};
use memchr::memmem;

pub struct Element<'a> {
    /// A closing tag's starts with `/`.
    pub name: &'a [u8],
    attributes: Vec<(&'a [u8], &'a [u8])>,
    /// What follows the tag, as far as the closing tag if that is on the line.
    pub text: &'a [u8],
    /// Whether the element ends on its line.
    pub is_closed: bool,
}

impl<'a> Element<'a> {
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let line = line.strip_prefix(b"<")?;
        let (name, mut rest) = line.split_at(line.iter().position(|byte| b" \t>".contains(byte))?);
        let mut attributes = Vec::new();
        let content = loop {
            rest = rest.trim_ascii_start();
            if let Some(content) = rest.strip_prefix(b">").or(rest.strip_prefix(b"/>")) {
                break content;
            }
            let (key, after) = rest.split_at(rest.iter().position(|&byte| byte == b'=')?);
            let after = after.strip_prefix(b"=\"")?;
            let ends_value = |&quote: &usize| starts_attribute_or_ends_tag(&after[quote + 1..]);
            let end = memchr::memchr_iter(b'"', after).find(ends_value)?;
            attributes.push((key, &after[..end]));
            rest = &after[end + 1..];
        };
        let closing =
            memmem::rfind(content, b"</").filter(|&at| content[at + 2..].starts_with(name));
        let text = content[..closing.unwrap_or(content.len())].trim_ascii();
        Some(Self {
            name,
            attributes,
            text,
            is_closed: closing.is_some() || rest.starts_with(b"/"),
        })
    }

    pub fn raw(&self, key: &str) -> Option<&'a [u8]> {
        self.attributes.iter().find(|(found, _)| *found == key.as_bytes()).map(|&(_, value)| value)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.raw(key).map(|value| decode(value).into_owned())
    }

    pub fn integer(&self, key: &str) -> Option<i32> {
        integer(self.raw(key)?.trim_ascii())
    }

    pub fn real(&self, key: &str) -> f64 {
        self.raw(key).and_then(|value| number(value.trim_ascii())).unwrap_or(NA)
    }

    /// A count, a size or a duration, none of which can be negative.
    pub fn amount(&self, key: &str) -> Option<f64> {
        Some(self.real(key)).filter(|&amount| amount >= 0.0)
    }

    pub fn content(&self) -> Option<String> {
        (!self.text.is_empty()).then(|| decode(self.text).into_owned())
    }
}

/// A quote followed by anything else is a part of the value.
fn starts_attribute_or_ends_tag(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let key =
        rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    rest.starts_with(b">") || rest.starts_with(b"/>") || rest[key.count()..].starts_with(b"=\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_text_may_hold_what_xml_forbids() {
        let element =
            Element::of(br#"<cmdline label="a<b & "c" d" n=" 2" >x </y> z </cmdline>"#).unwrap();
        assert_eq!(element.string("label").unwrap(), r#"a<b & "c" d"#);
        assert_eq!((element.integer("n"), element.text), (Some(2), &b"x </y> z"[..]));
        assert!(element.is_closed && !Element::of(b"<func n=\"1\" > 1.2").unwrap().is_closed);
    }
}
