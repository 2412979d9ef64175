//! How a table is declared, and what follows from that.

use super::column::{Ints, Reals, Stored};
use crate::base::table::{Table, NA_INT};

/// A table whose rows others refer to, by their number from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    State,
    Cost,
    Path,
    Site,
}

/// A column that means more than its values.
pub enum Key<'c, 'a> {
    /// The rank that the row describes.
    Rank(&'c mut Ints<'a>),
    /// The row describes that row, and is dropped with it.
    Owner(&'c mut Ints<'a>, Target),
    /// The row mentions that row, which may be missing.
    Link(&'c mut Ints<'a>, Target),
    /// A time on the trace's clock at which the row happened.
    Instant(&'c mut Reals<'a>),
}

/// The caller's copy of a model: R's, or another program's.
pub trait Source<'a> {
    fn has_table(&self, table: &str) -> bool;
    fn column(&self, table: &str, name: &str) -> Option<Stored<'a>>;
}

/// What every declared table can do.
pub trait Rows<'a>: Sized + Default {
    const NAME: &'static str;

    fn len(&self) -> usize;
    fn take(&self, rows: &[u32]) -> Self;
    /// Puts `lower` below this table without copying it.
    fn append(&mut self, lower: Self);
    fn keys(&mut self) -> Vec<Key<'_, 'a>>;
    fn into_table(self) -> Table;
    /// A column that the source lacks is all missing, so objects saved before it was added open.
    fn load(source: &dyn Source<'a>) -> Option<Self>;

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn keep(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        self.take(&(0..self.len() as u32).filter(|&row| is_kept(row as usize)).collect::<Vec<_>>())
    }
}

/// The position of the row that a link names.
#[inline(always)]
pub fn index(link: i32) -> Option<usize> {
    (link > 0).then(|| link as usize - 1)
}

/// The link to the row at a position.
#[inline(always)]
pub fn link(index: impl Into<Option<usize>>) -> i32 {
    index.into().map_or(NA_INT, |index| index as i32 + 1)
}

/// Declares a table: its columns, and a struct for one row, in which all is missing by default.
macro_rules! table {
    ($(#[$about:meta])* $table:ident of $row:ident = $name:literal {
        $($(#[$meaning:meta])* $field:ident: $kind:ty = $column:literal
            $(as $key:ident $(($target:ident))?)?),+ $(,)?
    }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Default)]
        pub struct $table<'a> { $($(#[$meaning])* pub $field: $kind),+ }

        #[derive(Debug, Clone)]
        pub struct $row<'a> { $(pub $field: <$kind as $crate::model::column::Field<'a>>::Value),+ }

        const _: () = {
            use $crate::model::column::Field;
            use $crate::model::schema::{Key, Rows, Source};

            impl<'a> Default for $row<'a> {
                fn default() -> Self {
                    Self { $($field: <$kind>::missing()),+ }
                }
            }

            impl<'a> $table<'a> {
                #[inline(always)]
                pub fn push(&mut self, row: $row<'a>) {
                    $(Field::push(&mut self.$field, row.$field);)+
                }

                #[inline(always)]
                pub fn row(&self, row: usize) -> $row<'a> {
                    $row { $($field: self.$field.value(row)),+ }
                }

                /// For struct update syntax: the columns that are not given are missing.
                pub fn all_missing(rows: usize) -> Self {
                    Self { $($field: Field::all_missing(rows)),+ }
                }
            }

            impl<'a> FromIterator<$row<'a>> for $table<'a> {
                fn from_iter<I: IntoIterator<Item = $row<'a>>>(rows: I) -> Self {
                    let mut table = Self::default();
                    rows.into_iter().for_each(|row| table.push(row));
                    table
                }
            }

            impl<'a> Rows<'a> for $table<'a> {
                const NAME: &'static str = $name;

                #[inline]
                fn len(&self) -> usize {
                    $crate::model::schema::first!($(self.$field),+).rows()
                }

                fn take(&self, rows: &[u32]) -> Self {
                    Self { $($field: Field::take(&self.$field, rows)),+ }
                }

                fn append(&mut self, lower: Self) {
                    $(Field::append(&mut self.$field, lower.$field);)+
                }

                fn keys(&mut self) -> Vec<Key<'_, 'a>> {
                    vec![$($(
                        Key::$key(&mut self.$field $(, $crate::model::schema::Target::$target)?),
                    )?)+]
                }

                fn into_table(self) -> $crate::base::table::Table {
                    let columns = vec![$(($column.to_owned(), self.$field.into_column())),+];
                    $crate::base::table::Table { columns }
                }

                fn load(source: &dyn Source<'a>) -> Option<Self> {
                    $(let $field = match source.column($name, $column) {
                        Some(stored) => Some(<$kind as Field<'a>>::load(stored)?),
                        None => None,
                    };)+
                    let lengths = [$($field.as_ref().map(Field::rows)),+];
                    let rows = lengths.into_iter().flatten().next().unwrap_or(0);
                    lengths.into_iter().flatten().all(|length| length == rows).then(|| Self {
                        $($field: $field.unwrap_or_else(|| Field::all_missing(rows))),+
                    })
                }
            }
        };
    };
}
pub(crate) use table;

macro_rules! first {
    ($first:expr $(, $rest:expr)*) => {
        $first
    };
}
pub(crate) use first;
