//! A call path as text: its routines' names from the root down, such as `main > solve > MPI_Wait`.
//!
//! The texts of a deep recursion would take memory in proportion to the square of its depth. So a
//! very long path is shortened to its last routines, as in `(2000 levels) > f > f > f > g`.

use super::schema::index;
use super::Paths;

pub const SEPARATOR: &str = " > ";
const MOST_LEVELS: usize = 1024;
const MOST_BYTES: usize = 1 << 16;
const END_LEVELS: usize = 4;

pub fn is_shortened(levels: usize, bytes: usize) -> bool {
    levels > MOST_LEVELS || (bytes > MOST_BYTES && levels > END_LEVELS)
}

impl Paths<'_> {
    /// `levels` is the number of routines on the path.
    pub fn text(&self, path: usize, levels: usize) -> String {
        let upwards = std::iter::successors(Some(path), |&path| index(self.parent[path]));
        let mut names = upwards.map(|path| self.routine.text(path));
        let bytes = || names.clone().map(|name| name.len() + SEPARATOR.len()).sum::<usize>();
        let is_short = levels > MOST_LEVELS || is_shortened(levels, bytes() - SEPARATOR.len());
        let skipped = is_short.then(|| format!("({} levels)", levels - END_LEVELS));
        let mut shown: Vec<&str> =
            names.by_ref().take(if is_short { END_LEVELS } else { levels }).collect();
        shown.extend(skipped.as_deref());
        shown.reverse();
        shown.join(SEPARATOR)
    }
}
