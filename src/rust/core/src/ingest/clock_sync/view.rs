//! Reads a column in the pieces in which it was built. Joining them would copy the whole trace.

use crate::base::table::Piece;
use crate::model::column::{Cell, Col};

#[derive(Clone, Copy)]
enum Part<'a, T> {
    Values(&'a [T]),
    Repeat(T, usize),
}

impl<T: Copy> Part<'_, T> {
    #[inline(always)]
    fn get(self, position: usize) -> Option<T> {
        match self {
            Self::Values(values) => values.get(position).copied(),
            Self::Repeat(value, count) => (position < count).then_some(value),
        }
    }
}

pub struct View<'a, T> {
    /// Each piece, with its first row.
    parts: Vec<(usize, Part<'a, T>)>,
    latest: (usize, Part<'a, T>),
}

impl<'a, T: Cell> View<'a, T> {
    pub fn of(column: &'a Col<T>) -> Self {
        let mut rows = 0;
        let place = |piece: &'a Piece<T>| {
            let part = match piece {
                Piece::Values(values) => Part::Values(values),
                Piece::Repeat(value, count) => Part::Repeat(*value, *count),
            };
            rows += piece.len();
            (rows - piece.len(), part)
        };
        let parts = match column {
            Col::Pieces(values, _) => values.0.iter().map(place).collect(),
            Col::Whole(values) => vec![(0, Part::Values(values))],
        };
        Self { parts, latest: (0, Part::Values(&[])) }
    }

    /// The value in a row. It is fastest if the row is in the same piece as the last one.
    #[inline(always)]
    pub fn at(&mut self, row: usize) -> T {
        let (first, part) = self.latest;
        part.get(row.wrapping_sub(first)).unwrap_or_else(|| self.search(row))
    }

    #[cold]
    fn search(&mut self, row: usize) -> T {
        let after = self.parts.partition_point(|&(first, _)| first <= row);
        self.latest = self.parts[after - 1];
        let (first, part) = self.latest;
        part.get(row - first).unwrap_or(T::MISSING)
    }
}
