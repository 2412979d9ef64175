//! A thread's metadata. There are some eighty pairs in each of thousands of files, so they are
//! packed into one string.

use crate::io::text::{Mark, Markup};

#[derive(Debug, Default)]
pub struct Metadata {
    text: String,
    /// Where each key and each value ends.
    ends: Vec<(usize, usize)>,
}

impl Metadata {
    /// The names and values of a `<metadata>` element.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut name = String::new();
        let pair = |mark| match mark {
            Mark::Close(tag, text) if tag == "value" => Some((std::mem::take(&mut name), text)),
            Mark::Close(tag, text) if tag == "name" => {
                name = text;
                None
            }
            _ => None,
        };
        Markup::new(bytes).filter_map(pair).collect()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.ends.iter().scan(0, |start, &(key_end, value_end)| {
            let key_start = std::mem::replace(start, value_end);
            Some((&self.text[key_start..key_end], &self.text[key_end..value_end]))
        })
    }

    /// The first value that is not empty. Only keys of the right length are looked at.
    pub fn get(&self, key: &str) -> Option<&str> {
        let mut next = 0;
        self.ends.iter().find_map(|&(key_end, value_end)| {
            let start = std::mem::replace(&mut next, value_end);
            let fits = key_end - start == key.len() && value_end > key_end;
            (fits && self.text[start..key_end] == *key).then(|| &self.text[key_end..value_end])
        })
    }
}

impl FromIterator<(String, String)> for Metadata {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        let mut packed = Self::default();
        for (key, value) in pairs {
            let key_end = packed.text.len() + key.len();
            packed.text.extend([key, value]);
            packed.ends.push((key_end, packed.text.len()));
        }
        packed.text.shrink_to_fit();
        packed.ends.shrink_to_fit();
        packed
    }
}
