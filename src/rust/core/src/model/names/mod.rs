//! What the name of a routine tells, whichever profiler wrote it.

mod calls;
mod region_roles;
mod symbols;

pub use calls::{mpi_call, COLLECTIVE_SYNC};
pub use region_roles::region_role_of;
pub use symbols::readable;

/// A function's bare name, without the return type, parameters and place that profilers add.
pub fn identifier(name: &str) -> &str {
    let head = name.split(['(', '[', '@']).next().unwrap_or(name).trim();
    match name[name.find(head).unwrap_or(0) + head.len()..].starts_with('(') {
        true => head.rsplit([' ', '*']).next().unwrap_or(head),
        false => head.strip_suffix(" C").unwrap_or(head),
    }
}

/// Whether `word` is in a list that blanks separate.
fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}
