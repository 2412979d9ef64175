//! The values of one column of a table.

use crate::base::id_map::IdMap;
use crate::base::table::{Column, Names, NA_INT};
use crate::io::text::{decode, integer, number, Cell};

/// The rank of a `*` row, which stands for all ranks.
pub const ALL_RANKS: i32 = -1;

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
    pub fn for_column(name: &str) -> Self {
        match name {
            "Call" | "Name" => Self::Words(Words::default()),
            "Task" | "Rank" => Self::Ranks(Vec::new()),
            "Site" | "Tasks" | "MaxRnk" | "MinRnk" | "Source" | "Target" => Self::Ints(Vec::new()),
            "-" => Self::Dash,
            _ => Self::Reals(Vec::new()),
        }
    }

    pub fn push(&mut self, word: &[u8]) -> Option<()> {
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

    #[inline(always)]
    pub fn push_aligned(&mut self, cell: Cell) -> Option<()> {
        let pushed = match self {
            Self::Reals(values) => cell.short_number().map(|value| values.push(value)),
            Self::Ranks(values) | Self::Ints(values) => {
                cell.short_integer().map(|value| values.push(value))
            }
            _ => None,
        };
        pushed.or_else(|| self.push(cell.word()?))
    }

    /// Reserves memory if there is enough. Otherwise the column grows as it fills.
    pub fn reserve(&mut self, rows: usize) {
        let _ = match self {
            Self::Words(Words { codes: values, .. }) | Self::Ranks(values) | Self::Ints(values) => {
                values.try_reserve_exact(rows)
            }
            Self::Reals(values) => values.try_reserve_exact(rows),
            Self::Dash => Ok(()),
        };
    }

    /// Appends the lower part of the same column.
    pub fn append(&mut self, lower: Self) {
        match (self, lower) {
            (Self::Words(upper), Self::Words(lower)) => {
                let codes = Vec::from_iter(
                    lower.names.as_slice().iter().map(|name| upper.names.code(name)),
                );
                upper.codes.extend(lower.codes.iter().map(|&code| codes[code as usize]));
            }
            (Self::Ranks(upper), Self::Ranks(lower)) | (Self::Ints(upper), Self::Ints(lower)) => {
                upper.extend(lower)
            }
            (Self::Reals(upper), Self::Reals(lower)) => upper.extend(lower),
            _ => {}
        }
    }

    pub fn truncate(&mut self, rows: usize) {
        match self {
            Self::Words(Words { codes: values, .. }) | Self::Ranks(values) | Self::Ints(values) => {
                values.truncate(rows);
            }
            Self::Reals(values) => values.truncate(rows),
            Self::Dash => {}
        }
    }

    pub fn into_column(self) -> Option<Column> {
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
