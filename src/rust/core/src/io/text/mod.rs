//! What the text formats share: encodings, lines, numbers and job logs.

mod aligned;
mod encoding;
mod job_log;
mod lines;
mod markup;
mod normalise;
mod numbers;
mod prefix;
mod words;

pub use aligned::{Alignment, Cell};
pub use encoding::{decode, is_utf16, without_byte_order_mark};
pub use job_log::{Report, Signature};
pub use lines::{Line, Lines};
pub use markup::{attribute, Mark, Markup};
pub use normalise::normalise;
pub use numbers::{integer, number, refuse_decimal_commas};
pub use prefix::without_prefix;
pub use words::{split_last_word, words};

/// `final_output_dir` for `Final Output Dir`.
pub fn snake_case(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Trims, and turns every run of white space into one blank.
pub fn collapse_blanks(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
