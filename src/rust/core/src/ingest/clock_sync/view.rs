//! Reads a column in the pieces in which it was built. Joining them would copy the whole trace.

use crate::base::table::Piece;
use crate::model::column::{Cell, Col};

#[derive(Clone, Copy)]
enum Segment<'a, T> {
    Values(&'a [T]),
    Repeat(T, usize),
}

impl<T: Copy> Segment<'_, T> {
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
    segments: Vec<(usize, Segment<'a, T>)>,
    latest: (usize, Segment<'a, T>),
}

impl<'a, T: Cell> View<'a, T> {
    pub fn of(column: &'a Col<T>) -> Self {
        let mut rows = 0;
        let place = |piece: &'a Piece<T>| {
            let segment = match piece {
                Piece::Values(values) => Segment::Values(values),
                Piece::Repeat(value, count) => Segment::Repeat(*value, *count),
            };
            rows += piece.len();
            (rows - piece.len(), segment)
        };
        let segments = match column {
            Col::Pieces(values, _) => values.0.iter().map(place).collect(),
            Col::Whole(values) => vec![(0, Segment::Values(values))],
        };
        Self { segments, latest: (0, Segment::Values(&[])) }
    }

    /// The value in a row. It is fastest if the row is in the same piece as the last one.
    #[inline(always)]
    pub fn at(&mut self, row: usize) -> T {
        self.latest.1.get(row.wrapping_sub(self.latest.0)).unwrap_or_else(|| self.search(row))
    }

    #[cold]
    fn search(&mut self, row: usize) -> T {
        let after = self.segments.partition_point(|&(first, _)| first <= row);
        self.latest = self.segments[after - 1];
        self.latest.1.get(row - self.latest.0).unwrap_or(T::MISSING)
    }
}
