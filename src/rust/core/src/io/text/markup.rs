//! A lenient walk over profilers' XML, which can have many roots and stray bytes.

use super::decode;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::Reader;

pub enum Mark<'a> {
    Open(BytesStart<'a>),
    /// An element's name, and the text since the last tag.
    Close(String, String),
}

pub struct Markup<'a> {
    reader: Reader<&'a [u8]>,
    text: String,
}

impl<'a> Markup<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut reader = Reader::from_reader(bytes);
        let config = reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) =
            (false, true, true);
        config.expand_empty_elements = true;
        Self { reader, text: String::new() }
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// The text since the last tag, once the walk has ended.
    pub fn unclosed_text(&self) -> &str {
        &self.text
    }
}

impl<'a> Iterator for Markup<'a> {
    type Item = Mark<'a>;

    fn next(&mut self) -> Option<Mark<'a>> {
        loop {
            match self.reader.read_event().ok()? {
                Event::Start(tag) => {
                    self.text.clear();
                    return Some(Mark::Open(tag));
                }
                Event::End(tag) => {
                    return Some(Mark::Close(
                        decode(tag.name().as_ref()).into_owned(),
                        std::mem::take(&mut self.text),
                    ));
                }
                Event::Text(text) => self.text.push_str(&decode(&text)),
                Event::CData(text) => self.text.push_str(&decode(&text)),
                Event::GeneralRef(reference) => match reference.resolve_char_ref() {
                    Ok(Some(character)) => self.text.push(character),
                    _ => {
                        let name = decode(&reference);
                        match resolve_xml_entity(&name) {
                            Some(text) => self.text.push_str(text),
                            None => self.text.extend(["&", &name, ";"]),
                        }
                    }
                },
                Event::Eof => return None,
                _ => {}
            }
        }
    }
}

pub fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    let written = decode(&attribute.value);
    Some(unescape(&written).unwrap_or(written.as_ref().into()).into_owned())
}
