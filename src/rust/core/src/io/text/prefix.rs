//! What stands before each line of a copied report: a rank's label, a mail's `> `, a line number or
//! a time stamp. Its shape is learnt from the report's first line, whose own start is known.

use super::{Line, Lines};
use once_cell::sync::Lazy;
use regex::bytes::Regex;
use std::borrow::Cow;

const LONGEST_PREFIX: usize = 200;
/// So many lines show whether a prefix is on all of them, or only stray output before the first.
const TRIAL_LINES: usize = 8;

/// The labels of `srun -l`, `mpiexec -l` (which on Crays names the host) and `mpirun --tag-output`.
static RANK_LABEL: Lazy<Regex> = Lazy::new(|| {
    Regex::new(
        r"(?-u)\[[^\] ]*,\d+\] ?<std(out|err)>:|(^|\s)(\d{1,7}:|\[\d{1,7}\])\s*$|^\s*(\d{1,7}:|\[\d{1,7}\])\s",
    )
    .expect("a valid pattern")
});

/// Any rank's label, at the start of a line.
static LABELLED: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(?-u)^\s*(([a-z][\w.-]*\d[\w.-]* )?\d+:|\[\d+\]|\[[^\] ]*,\d+\] ?<std(out|err)>:)")
        .expect("a valid pattern")
});

/// Strips from each line the like of the first `length` bytes. Lines with another rank's label are
/// the program's own output: they become blank, which keeps the line numbers.
pub fn without_prefix(text: &[u8], length: usize) -> Cow<'_, [u8]> {
    // Between a label and the report, the first line may have output that lacked its line end.
    let label_alone = || Prefix::learn(text, LABELLED.find(&text[..length])?.end());
    let Some(prefix) = Prefix::learn(text, length).or_else(label_alone) else { return text.into() };
    let mut stripped = Vec::with_capacity(text.len());
    for line in Lines::new(text, 1) {
        stripped.extend_from_slice(prefix.strip(&line));
        stripped.extend(line.terminated.then_some(b'\n'));
    }
    stripped.into()
}

struct Prefix<'a> {
    shape: Regex,
    /// That of the rank which wrote the report.
    label: Option<&'a [u8]>,
}

impl<'a> Prefix<'a> {
    fn learn(text: &'a [u8], length: usize) -> Option<Self> {
        let first = text[..length].trim_ascii_start();
        (1..=LONGEST_PREFIX).contains(&first.len()).then_some(())?;
        let shape = Regex::new(&pattern_of(first)).ok()?;
        let later = || Lines::new(text, 1).filled().skip(1).map(|line| shape.find(line.raw));
        // A line number looks like a label, but never comes again.
        let label = label_in(first).filter(|&own| {
            later().flatten().any(|prefix| label_in(prefix.as_bytes()) == Some(own))
        });
        let tried: Vec<bool> = later().take(TRIAL_LINES).map(|found| found.is_some()).collect();
        let is_common = 2 * tried.iter().filter(|&&fits| fits).count() >= tried.len();
        (label.is_some() || is_common).then_some(Self { shape, label })
    }

    fn strip<'l>(&self, line: &Line<'l>) -> &'l [u8] {
        let is_own = |prefix| self.label.is_none_or(|own| label_in(prefix) == Some(own));
        match self.shape.find(line.raw) {
            Some(prefix) if is_own(prefix.as_bytes()) => &line.raw[prefix.end()..],
            // What is left of a cut prefix is no row.
            None if line.terminated && !(self.label.is_some() && LABELLED.is_match(line.raw)) => {
                line.raw
            }
            _ => &[],
        }
    }
}

fn label_in(prefix: &[u8]) -> Option<&[u8]> {
    RANK_LABEL.find(prefix).map(|label| label.as_bytes().trim_ascii())
}

/// A pattern for the prefix with any other numbers, padding and names of days and months.
fn pattern_of(prefix: &[u8]) -> String {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let words = prefix.trim_ascii_end();
    let may_be_date = words.iter().any(u8::is_ascii_digit);
    let mut pattern = String::from(r"(?-u)^[ \t]*");
    for run in words.chunk_by(|a, b| class(a) == class(b)) {
        match class(&run[0]) {
            (true, _) => pattern.push_str(r"[ \t]*\d+"),
            (_, true) if may_be_date && run.len() <= 3 => {
                pattern.push_str(&format!("[A-Za-z]{{{}}}", run.len()))
            }
            _ => pattern.extend(run.iter().map(|byte| match byte {
                b' ' | b'\t' => r"[ \t]*".to_owned(),
                // grep marks the lines around a match with a dash.
                b':' | b'-' => "[:-]".to_owned(),
                _ => format!(r"\x{byte:02x}"),
            })),
        }
    }
    if words.len() < prefix.len() {
        let needs_blank = words.last().is_some_and(u8::is_ascii_alphanumeric);
        pattern.push_str(if needs_blank { r"([ \t]|$)" } else { r"[ \t]?" });
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(text: &str) -> String {
        let stripped = without_prefix(text.as_bytes(), text.find("head").unwrap());
        String::from_utf8(stripped.into_owned()).unwrap()
    }

    #[test]
    fn only_the_writing_ranks_lines_remain() {
        assert_eq!(stripped(" 0: head\n12: noise\n 0:\n 0: 0:1 3\n"), "head\n\n\n0:1 3\n");
        assert_eq!(stripped("10:59 0: head\n11:00 1: noise\n11:00 0: 3\n"), "head\n\n3\n");
    }

    #[test]
    fn numbers_and_times_may_change() {
        for text in [
            "9:head\n10-\n11: 1 2\n",
            "   9\thead\n  10\t\n  11\t 1 2\n",
            "> > head\n> >\n> >  1 2\n",
            "[1700000000] head\n[1700000000]\n[1700000001]  1 2\n",
            "Jan 31 23:59:59 head\nFeb  1 00:00:00\nFeb  1 00:00:01  1 2\n",
            "[ 9.9] head\n[10.0] \n[10.1]  1 2\n",
        ] {
            assert_eq!(stripped(text), "head\n\n 1 2\n", "{text}");
        }
    }

    #[test]
    fn stray_output_before_the_first_line_is_no_prefix() {
        for text in ["42 head\nname\nname\n7 1\n", "endhead\nname\n"] {
            assert_eq!(stripped(text), text);
        }
        assert_eq!(stripped("0: step head\n0: name\n"), " step head\n name\n");
    }
}
