//! Data as elements of an HTML page.

use crate::base::table::NA_INT;
use crate::model::column::Stored;
use base64::prelude::{Engine, BASE64_STANDARD};
use serde_json::Value;

/// Without a `<`, no text in the data can end the element.
pub fn json_block(name: &str, data: &Value) -> String {
    let text = data.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"data-{name}\">{text}</script>\n")
}

/// An object with an array for each column. What is missing is null.
pub fn table_block(name: &str, columns: Vec<(&str, Stored)>) -> String {
    let values = |column| -> Value {
        match column {
            Stored::Reals(values) => values.iter().copied().collect(),
            Stored::Ints(values) => values.iter().map(|&v| (v != NA_INT).then_some(v)).collect(),
            Stored::Texts(codes, names) => {
                codes.iter().map(|&code| names.get(code as usize).cloned()).collect()
            }
        }
    };
    json_block(name, &columns.into_iter().map(|(name, column)| (name, values(column))).collect())
}

pub fn tile_block(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(tile_block_length(bytes));
    text.push_str("<script type=\"text/plain\" class=\"tile\">");
    BASE64_STANDARD.encode_string(bytes, &mut text);
    text + "</script>\n"
}

/// With room for the tile's entry in the index, and for the index's own element.
pub fn tile_block_length(bytes: &[u8]) -> usize {
    bytes.len().div_ceil(3) * 4 + 256
}
