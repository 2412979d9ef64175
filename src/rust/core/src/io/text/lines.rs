//! Numbered lines.

use super::decode;
use crate::base::FilePosition;

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub raw: &'a [u8],
    pub number: usize,
    /// False for a last line without a line end, which may have been cut anywhere.
    pub terminated: bool,
}

impl<'a> Line<'a> {
    #[inline]
    pub fn trimmed(&self) -> &'a [u8] {
        self.raw.trim_ascii()
    }

    pub fn is_blank(&self) -> bool {
        self.trimmed().is_empty()
    }

    /// Whether someone put this line in place of others: `...`, `[...]`, `<snip>` and the like.
    pub fn is_ellipsis(&self) -> bool {
        let text = decode(self.trimmed()).to_lowercase().replace(['\u{2026}', '\u{22ee}'], "...");
        let marks = text.trim_matches(|c| " \t@[]()<>".contains(c));
        let is_dots = !marks.is_empty() && marks.chars().all(|c| " \t.:".contains(c));
        let is_dotted = marks.starts_with("...") || marks.ends_with("...");
        is_dots || is_dotted || ["snip", "omitted", "truncated"].iter().any(|w| text.contains(w))
    }

    pub fn place(&self) -> FilePosition {
        FilePosition::Line(self.number)
    }

    /// Whether the file ends in this line's last word, so that the word may lack its end.
    pub fn may_end_inside_a_word(&self) -> bool {
        !self.terminated && self.raw.last().is_some_and(|last| !last.is_ascii_whitespace())
    }

    /// The line's start, quoted for a message.
    pub fn excerpt(&self) -> String {
        const SHOWN: usize = 80;
        let text = decode(self.trimmed());
        let shown = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c });
        let more = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
        format!("\"{}{more}\"", shown.collect::<String>())
    }
}

#[derive(Debug, Clone)]
pub struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], first_number: usize) -> Self {
        Self { rest: text, number: first_number }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn filled(self) -> impl Iterator<Item = Line<'a>> + Clone {
        self.filter(|line| !line.is_blank())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr(b'\n', self.rest);
        let raw = &self.rest[..end.unwrap_or(self.rest.len())];
        self.rest = &self.rest[end.map_or(self.rest.len(), |end| end + 1)..];
        self.number += 1;
        Some(Line { raw, number: self.number - 1, terminated: end.is_some() })
    }
}
