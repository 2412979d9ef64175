//! Reduces a timeline to the resolution of a picture.
//!
//! The window is cut into columns, and each column gets the exclusive seconds of each class of
//! state. A call from 0.5 to 1.25 s, in columns of 1 s, gives 0.5 s to the first and 0.25 s to the
//! second.

use crate::base::table::Table;
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_segment;
use crate::model::Timeline;
use std::ops::Range;

/// The states to draw. Those of one lane are adjacent, and ordered by start.
#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub start: &'a [f64],
    pub end: &'a [f64],
    /// The class of each state, from 1. States of one class get one colour.
    pub class: &'a [i32],
}

/// A row per thread: where its states are, when they are, and how many touch the window.
pub fn survey(states: &Timeline, window: Window) -> Table {
    let (start, end) = (&states.start, &states.end);
    let instants =
        |rows: &Range<usize>| start[rows.clone()].iter().chain(&end[rows.clone()]).copied();
    let in_view = |&row: &usize| start[row] <= window.to && end[row] >= window.from;
    Table::of(&states.lanes)
        .int("Rank", |lane| lane.rank)
        .int("Thread", |lane| lane.thread)
        .int("First", |lane| lane.rows.start as i32 + 1)
        .int("Count", |lane| lane.rows.len() as i32)
        .int("In.View", |lane| lane.rows.clone().filter(in_view).count() as i32)
        .real("Earliest", |lane| instants(&lane.rows).fold(f64::INFINITY, f64::min))
        .real("Latest", |lane| instants(&lane.rows).fold(f64::NEG_INFINITY, f64::max))
        .done()
}

/// A window of time, cut into equal columns.
#[derive(Clone, Copy)]
pub struct Window {
    pub from: f64,
    pub to: f64,
    pub columns: usize,
}

impl Window {
    fn edge(self, column: usize) -> f64 {
        if column >= self.columns {
            return self.to;
        }
        self.from + (self.to - self.from) * column as f64 / self.columns as f64
    }
}

/// A lane, and the horizontal band of the picture that it is added to.
pub struct Lane {
    pub rows: Range<usize>,
    pub band: i32,
}

struct Cell {
    band: i32,
    class: i32,
    start: f64,
    end: f64,
    time: f64,
}

/// The exclusive time of each class in each column of each band. Lanes of one band
/// are adjacent. Neighbouring cells that are filled alike become one.
pub fn cells(spans: Spans, lanes: &[Lane], window: Window, control: &Control) -> Result<Table> {
    let classes = spans.class.iter().max().map_or(1, |&most| most as usize);
    let edges: Vec<f64> = (0..=window.columns).map(|column| window.edge(column)).collect();
    let mut cells = Vec::new();
    for band in lanes.chunk_by(|a, b| a.band == b.band) {
        let mut grid = Grid { edges: &edges, classes, times: vec![0.0; window.columns * classes] };
        for lane in band {
            control.check()?;
            let rows = || lane.rows.clone();
            grid.add_lane(&spans.start[rows()], &spans.end[rows()], &spans.class[rows()]);
        }
        grid.collect(band[0].band, &mut cells);
    }
    Ok(Table::of(&cells)
        .int("Band", |cell| cell.band)
        .int("Class", |cell| cell.class)
        .real("Start", |cell| cell.start)
        .real("End", |cell| cell.end)
        .real("Time", |cell| cell.time)
        .done())
}

/// The seconds of one band, by column and then class.
struct Grid<'a> {
    edges: &'a [f64],
    classes: usize,
    times: Vec<f64>,
}

impl Grid<'_> {
    fn add_lane(&mut self, start: &[f64], end: &[f64], class: &[i32]) {
        // Segments come in order of time, so the column only moves forward.
        let mut column = 0;
        for_each_segment(start, end, |state, from, to| {
            while let Some(&[left, right]) = self.edges.get(column..column + 2) {
                let overlap = to.min(right) - from.max(left);
                if overlap > 0.0 {
                    self.times[column * self.classes + class[state] as usize - 1] += overlap;
                }
                if to < right {
                    break;
                }
                column += 1;
            }
        });
    }

    fn collect(&self, band: i32, cells: &mut Vec<Cell>) {
        let columns: Vec<&[f64]> = self.times.chunks(self.classes).collect();
        let tolerance = (self.edges[1] - self.edges[0]) * 1e-6;
        let alike =
            |a: &&[f64], b: &&[f64]| a.iter().zip(*b).all(|(a, b)| (a - b).abs() <= tolerance);
        let mut first = 0;
        for run in columns.chunk_by(alike) {
            let (start, end) = (self.edges[first], self.edges[first + run.len()]);
            for class in 0..self.classes {
                let time: f64 = run.iter().map(|column| column[class]).sum();
                if time > 0.0 {
                    cells.push(Cell { band, class: class as i32 + 1, start, end, time });
                }
            }
            first += run.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::table::{Column, NA};

    fn reals(table: &Table, name: &str) -> Vec<f64> {
        match table.column(name) {
            Some(Column::Real(values)) => values.to_vec(),
            _ => panic!("no reals in {name}"),
        }
    }

    #[test]
    fn a_child_takes_its_share_of_a_cell_and_equal_cells_merge() {
        let spans = Spans { start: &[-5.0, 3.5, 4.5], end: &[20.0, 4.0, NA], class: &[1, 2, 2] };
        let window = Window { from: 0.0, to: 6.0, columns: 6 };
        let lanes = [Lane { rows: 0..3, band: 0 }];
        let table = cells(spans, &lanes, window, &Control::default()).unwrap();
        assert_eq!(reals(&table, "Start"), [0.0, 3.0, 3.0, 4.0]);
        assert_eq!(reals(&table, "End"), [3.0, 4.0, 4.0, 6.0]);
        assert_eq!(reals(&table, "Time"), [3.0, 0.5, 0.5, 2.0]);
    }

    #[test]
    fn lanes_of_a_band_add_up() {
        let spans = Spans { start: &[0.0, 0.5, 0.0], end: &[1.0, 1.0, 0.25], class: &[1; 3] };
        let lanes = [(0, 0), (1, 0), (2, 1)].map(|(row, band)| Lane { rows: row..row + 1, band });
        let window = Window { from: 0.0, to: 1.0, columns: 1 };
        let table = cells(spans, &lanes, window, &Control::default()).unwrap();
        assert_eq!(reals(&table, "Time"), [1.5, 0.25]);
    }
}
