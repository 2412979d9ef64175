//! Parses a section that is a table of words under a line of column names.

use super::cells::{Cells, Words};
use crate::base::problems::{Problem, Problems};
use crate::base::table::Table;
use crate::base::{Control, Result};
use crate::io::text::{decode, number, refuse_decimal_commas, words, Alignment, Line};

const PROGRESS_BYTES: u64 = 1 << 16;
const FIRST_COLUMNS: [&[u8]; 4] = [b"Task", b"Call", b"Name", b"Source"];

#[derive(Default)]
pub struct Grid {
    pub columns: Vec<(String, Cells)>,
    pub rows: usize,
    /// Whether a line that may have been a row could not be read.
    pub lost_rows: bool,
    /// For each line of dots, by which someone shortened the table, how many rows come before it.
    pub ellipses: Vec<usize>,
}

impl Grid {
    /// An empty table with the column names that R's `read.table()` would give.
    fn with_columns(names: &[u8]) -> Self {
        let column = |word: &[u8]| {
            let name = decode(word).replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', ".");
            (name.clone(), Cells::for_column(&name))
        };
        Self { columns: words(names).map(column).collect(), ..Self::default() }
    }

    /// `bytes` is about the size of the lines.
    pub fn parse<'a>(
        lines: impl Iterator<Item = Line<'a>>,
        bytes: usize,
        fixed_columns: Option<&str>,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let mut grid = Self::with_columns(fixed_columns.unwrap_or("").as_bytes());
        let (mut unreported, mut alignment) = (0, Alignment::default());
        let mut last_row: &[u8] = &[];
        for line in lines {
            unreported += line.raw.len() as u64;
            if unreported > PROGRESS_BYTES {
                control.advance(std::mem::take(&mut unreported))?;
            }
            if line.raw == last_row {
                problems.add(Problem::Skipped, line.place(), "The row before is repeated here.");
                continue;
            }
            if grid.push_row(line.raw, &mut alignment).is_some() {
                if grid.rows == 1 {
                    // Rows are padded to one width.
                    let rows = bytes / line.raw.len();
                    grid.columns.iter_mut().for_each(|(_, cells)| cells.reserve(rows));
                }
                last_row = line.raw;
                continue;
            }
            let is_names =
                words(line.raw).next().is_some_and(|first| FIRST_COLUMNS.contains(&first))
                    && words(line.raw).all(|word| word[0].is_ascii_uppercase() || word == b"%");
            if is_names && grid.columns.is_empty() {
                grid = Self::with_columns(line.raw);
            } else if is_names && !grid.ellipses.is_empty() {
                let message = "The heading of this table was left out, so its rows were skipped.";
                problems.add(Problem::Skipped, line.place(), message);
                break;
            } else if line.is_ellipsis() {
                grid.ellipses.push(grid.rows);
                grid.lost_rows = true;
                problems.add(Problem::Skipped, line.place(), "Lines were left out here.");
            } else if !is_names {
                if words(line.raw).count() == grid.columns.len() {
                    refuse_decimal_commas(&line)?;
                    grid.lost_rows = true;
                }
                grid.lost_rows |= words(line.raw).filter_map(number).count() > 1;
                skip(&line, problems);
            }
        }
        Ok(grid)
    }

    fn push_row(&mut self, text: &[u8], alignment: &mut Alignment) -> Option<()> {
        if self.push_aligned(text, alignment).is_none() {
            self.drop_unfinished_row();
            if self.push_words(text).is_none() {
                self.drop_unfinished_row();
                return None;
            }
            alignment.learn(text);
        }
        self.rows += 1;
        Some(())
    }

    #[inline(never)]
    fn push_aligned(&mut self, text: &[u8], alignment: &Alignment) -> Option<()> {
        for (cell, (_, cells)) in alignment.cells(text, self.columns.len())?.zip(&mut self.columns)
        {
            cells.push_aligned(cell?)?;
        }
        Some(())
    }

    fn push_words(&mut self, text: &[u8]) -> Option<()> {
        let mut words = words(text);
        for (_, cells) in &mut self.columns {
            cells.push(words.next()?)?;
        }
        words.next().is_none().then_some(())
    }

    fn drop_unfinished_row(&mut self) {
        self.columns.iter_mut().for_each(|(_, cells)| cells.truncate(self.rows));
    }

    /// Appends the lower part of the same table. Returns `None` if the columns differ.
    pub fn append(&mut self, lower: Self) -> Option<()> {
        let names = |grid: &Self| Vec::from_iter(grid.columns.iter().map(|(name, _)| name.clone()));
        (names(self) == names(&lower)).then_some(())?;
        self.rows += lower.rows;
        self.columns
            .iter_mut()
            .zip(lower.columns)
            .for_each(|((_, upper), (_, lower))| upper.append(lower));
        Some(())
    }

    pub fn cells(&self, name: &str) -> Option<&Cells> {
        self.columns.iter().find(|(found, _)| found == name).map(|(_, cells)| cells)
    }

    pub fn reals(&self, name: &str) -> Option<&[f64]> {
        match self.cells(name)? {
            Cells::Reals(values) => Some(values),
            _ => None,
        }
    }

    pub fn ints(&self, name: &str) -> Option<&[i32]> {
        match self.cells(name)? {
            Cells::Ints(values) | Cells::Ranks(values) => Some(values),
            _ => None,
        }
    }

    /// The first column, which names the call.
    pub fn labels(&self) -> Option<&Words> {
        match &self.columns.first()?.1 {
            Cells::Words(words) => Some(words),
            _ => None,
        }
    }

    pub fn into_table(self) -> Table {
        let column = |(name, cells): (String, Cells)| Some((name, cells.into_column()?));
        Table { columns: self.columns.into_iter().filter_map(column).collect() }
    }
}

pub fn skip(line: &Line, problems: &mut Problems) {
    problems.add(
        Problem::Skipped,
        line.place(),
        format!("{} is no row of this table.", line.excerpt()),
    );
}

/// Whether a line can be part of a table. Lines of dashes, mpiP's own log lines and its remarks
/// cannot.
#[inline(always)]
pub fn is_content(text: &[u8]) -> bool {
    const PROSE: [&[u8]; 4] =
        [b"mpiP:", b"No collective op", b"No point to point op", b"Statistics of rank"];
    !text.iter().all(|&byte| byte == b'-') && !PROSE.iter().any(|prose| text.starts_with(prose))
}
