//! A section whose rows are words under a line of column names.

use crate::id_map::IdMap;
use crate::problems::{Problem, Problems};
use crate::table::{Column, Names, Table, NA_INT};
use crate::text::{decode, integer, number, refuse_decimal_commas, words, Line};
use crate::{Control, Result};

/// The rank of a `*` row, which stands for all ranks.
pub const ALL_RANKS: i32 = -1;
const PROGRESS_BYTES: u64 = 1 << 16;
const FIRST_COLUMNS: [&[u8]; 4] = [b"Task", b"Call", b"Name", b"Source"];

#[derive(Default)]
pub struct Words {
    pub codes: Vec<i32>,
    pub names: Names,
}

impl Words {
    pub fn push(&mut self, word: &[u8]) {
        let last = self.codes.last().copied();
        let repeated = last.filter(|&code| self.names.as_slice()[code as usize].as_bytes() == word);
        self.codes.push(repeated.unwrap_or_else(|| self.names.code(&decode(word))));
    }
}

pub enum Cells {
    Words(Words),
    Ranks(Vec<i32>),
    Ints(Vec<i32>),
    Reals(Vec<f64>),
    /// The dash of a range.
    Dash,
}

impl Cells {
    fn for_column(name: &str) -> Self {
        match name {
            "Call" | "Name" => Self::Words(Words::default()),
            "Task" | "Rank" => Self::Ranks(Vec::new()),
            "Site" | "Tasks" | "MaxRnk" | "MinRnk" | "Source" | "Target" => Self::Ints(Vec::new()),
            "-" => Self::Dash,
            _ => Self::Reals(Vec::new()),
        }
    }

    #[inline(always)]
    fn push(&mut self, word: &[u8]) -> Option<()> {
        match self {
            Self::Words(words) if word[0].is_ascii_alphabetic() => words.push(word),
            Self::Ranks(ranks) => ranks.push(if word == b"*" { ALL_RANKS } else { integer(word)? }),
            Self::Ints(values) => values.push(integer(word)?),
            Self::Reals(values) => values.push(number(word)?),
            Self::Dash if word == b"-" => {}
            _ => return None,
        }
        Some(())
    }

    /// A refusal is no error: the column then grows as it fills.
    fn reserve(&mut self, rows: usize) {
        let _ = match self {
            Self::Words(Words { codes: values, .. }) | Self::Ranks(values) | Self::Ints(values) => {
                values.try_reserve_exact(rows)
            }
            Self::Reals(values) => values.try_reserve_exact(rows),
            Self::Dash => Ok(()),
        };
    }

    fn truncate(&mut self, rows: usize) {
        match self {
            Self::Words(Words { codes: values, .. }) | Self::Ranks(values) | Self::Ints(values) => {
                values.truncate(rows);
            }
            Self::Reals(values) => values.truncate(rows),
            Self::Dash => {}
        }
    }

    fn into_column(self) -> Option<Column> {
        Some(match self {
            Self::Words(words) => Column::Text(words.codes.into(), words.names.into_vec()),
            Self::Ranks(ranks) => ranks_as_printed(ranks),
            Self::Ints(values) => Column::ints(values),
            Self::Reals(values) => Column::reals(values),
            Self::Dash => return None,
        })
    }
}

fn ranks_as_printed(mut ranks: Vec<i32>) -> Column {
    let mut names = Vec::new();
    let mut codes = IdMap::default();
    for rank in ranks.iter_mut().filter(|rank| **rank != NA_INT) {
        *rank = codes.get(*rank as u32).unwrap_or_else(|| {
            codes.insert(*rank as u32, names.len() as i32);
            names.push(if *rank == ALL_RANKS { "*".to_owned() } else { rank.to_string() });
            names.len() as i32 - 1
        });
    }
    Column::Text(ranks.into(), names)
}

#[derive(Default)]
pub struct Grid {
    pub columns: Vec<(String, Cells)>,
    pub rows: usize,
    /// Whether a line that may have been a row could not be read.
    pub lost_rows: bool,
}

impl Grid {
    /// The names are those that R's `read.table()` would give.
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
        let mut unreported = 0;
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
            if grid.push_row(line.raw).is_some() {
                if grid.rows == 1 {
                    // Rows are padded to one width.
                    let rows = bytes / line.raw.len();
                    grid.columns.iter_mut().for_each(|(_, cells)| cells.reserve(rows));
                }
                last_row = line.raw;
                continue;
            }
            grid.columns.iter_mut().for_each(|(_, cells)| cells.truncate(grid.rows));
            let is_names =
                words(line.raw).next().is_some_and(|first| FIRST_COLUMNS.contains(&first))
                    && words(line.raw).all(|word| word[0].is_ascii_uppercase() || word == b"%");
            if is_names && grid.columns.is_empty() {
                grid = Self::with_columns(line.raw);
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

    #[inline]
    fn push_row(&mut self, text: &[u8]) -> Option<()> {
        let mut words = words(text);
        for (_, cells) in &mut self.columns {
            cells.push(words.next()?)?;
        }
        words.next().is_none().then(|| self.rows += 1)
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
