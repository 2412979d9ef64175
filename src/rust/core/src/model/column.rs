//! The typed columns of the model's tables. They own their values or borrow them from R.

use crate::base::table::{Column, Group, Names, Piece, Values, NA, NA_INT};
use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

/// A column as the caller holds it. Logicals and factors count as integers.
pub enum Stored<'a> {
    Reals(&'a [f64]),
    Ints(&'a [i32]),
    /// Indices into distinct names, or `NA_INT`.
    Texts(Vec<i32>, Vec<String>),
}

/// What a table needs of each of its columns.
pub trait Field<'a>: Sized {
    type Value;

    fn missing() -> Self::Value;
    fn all_missing(rows: usize) -> Self;
    fn rows(&self) -> usize;
    fn push(&mut self, value: Self::Value);
    fn value(&self, row: usize) -> Self::Value;
    fn take(&self, rows: &[u32]) -> Self;
    fn append(&mut self, lower: Self);
    fn into_column(self) -> Column;
    fn load(stored: Stored<'a>) -> Option<Self>;
}

/// One value of a [`Col`].
pub trait Cell: Copy + 'static {
    const MISSING: Self;

    fn into_column(values: Values<Self>) -> Column;
    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>>;
}

/// Reads as a slice. A large column can stay in the pieces in which it was built, so that it is
/// copied only once, into R; the pieces are joined if it is read before that.
#[derive(Debug, Clone)]
pub enum Col<'a, T: Cell> {
    Whole(Cow<'a, [T]>),
    Pieces(Values<T>, OnceLock<Vec<T>>),
}

pub type Ints<'a> = Col<'a, i32>;
pub type Reals<'a> = Col<'a, f64>;
pub type Flags<'a> = Col<'a, bool>;

impl<T: Cell> Col<'_, T> {
    pub fn of_pieces(pieces: Vec<Piece<T>>) -> Self {
        Self::Pieces(Values(pieces), OnceLock::new())
    }

    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Self::Pieces(values, _) = self {
            *self = values.to_vec().into();
        }
        let Self::Whole(values) = self else { unreachable!("the pieces were just joined") };
        values.to_mut()
    }

    fn into_values(self) -> Values<T> {
        match self {
            Self::Whole(values) => values.into_owned().into(),
            Self::Pieces(values, _) => values,
        }
    }
}

impl<T: Cell> Default for Col<'_, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Cell> From<Vec<T>> for Col<'_, T> {
    fn from(values: Vec<T>) -> Self {
        Self::Whole(values.into())
    }
}

impl<T: Cell> FromIterator<T> for Col<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Cell> Deref for Col<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        #[cold]
        fn joined<'v, T: Copy>(values: &Values<T>, whole: &'v OnceLock<Vec<T>>) -> &'v [T] {
            whole.get_or_init(|| values.to_vec())
        }
        match self {
            Self::Whole(values) => values,
            Self::Pieces(values, whole) => joined(values, whole),
        }
    }
}

impl<'a, T: Cell> Field<'a> for Col<'a, T> {
    type Value = T;

    fn missing() -> T {
        T::MISSING
    }

    fn all_missing(rows: usize) -> Self {
        Self::of_pieces(vec![Piece::Repeat(T::MISSING, rows)])
    }

    fn rows(&self) -> usize {
        match self {
            Self::Whole(values) => values.len(),
            Self::Pieces(values, _) => values.len(),
        }
    }

    #[inline(always)]
    fn push(&mut self, value: T) {
        match self {
            Self::Whole(Cow::Owned(values)) => values.push(value),
            _ => self.to_mut().push(value),
        }
    }

    #[inline]
    fn value(&self, row: usize) -> T {
        self[row]
    }

    fn take(&self, rows: &[u32]) -> Self {
        let values: &[T] = self;
        rows.iter().map(|&row| values[row as usize]).collect()
    }

    fn append(&mut self, lower: Self) {
        let mut pieces = std::mem::take(self).into_values().0;
        pieces.extend(lower.into_values().0);
        *self = Self::of_pieces(pieces);
    }

    fn into_column(self) -> Column {
        T::into_column(self.into_values())
    }

    fn load(stored: Stored<'a>) -> Option<Self> {
        T::load(stored).map(Self::Whole)
    }
}

impl Cell for i32 {
    const MISSING: Self = NA_INT;

    fn into_column(values: Values<Self>) -> Column {
        Column::Int(values)
    }

    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>> {
        let Stored::Ints(values) = stored else { return None };
        Some(values.into())
    }
}

impl Cell for f64 {
    const MISSING: Self = NA;

    fn into_column(values: Values<Self>) -> Column {
        Column::Real(values)
    }

    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>> {
        let Stored::Reals(values) = stored else { return None };
        Some(values.into())
    }
}

impl Cell for bool {
    const MISSING: Self = false;

    fn into_column(values: Values<Self>) -> Column {
        Column::Flag(values.to_vec())
    }

    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>> {
        Some(i32::load(stored)?.iter().map(|&flag| flag == 1).collect())
    }
}

impl Cell for Group {
    const MISSING: Self = Self::User;

    fn into_column(values: Values<Self>) -> Column {
        Column::Group(values)
    }

    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>> {
        let group = |&code: &i32| match code {
            1 => Self::Mpi,
            3 => Self::Profiler,
            _ => Self::User,
        };
        Some(i32::load(stored)?.iter().map(group).collect())
    }
}

/// Declares an enum that a column stores by its labels. The first variant stands for "not given".
macro_rules! labelled {
    ($(#[$about:meta])* pub enum $name:ident {
        $($(#[$meaning:meta])* $variant:ident = $label:literal),+ $(,)?
    }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$meaning])* $variant),+ }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),+ }
            }

            pub fn labelled(label: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.label() == label)
            }
        }

        impl $crate::model::column::Cell for $name {
            const MISSING: Self = Self::ALL[0];

            fn into_column(values: $crate::base::table::Values<Self>) -> $crate::base::table::Column {
                let codes: Vec<i32> = values.iter().map(|value| value as i32).collect();
                $crate::base::table::Column::Text(codes.into(), vec![$($label.to_owned()),+])
            }

            fn load(stored: $crate::model::column::Stored<'_>) -> Option<std::borrow::Cow<'_, [Self]>> {
                let $crate::model::column::Stored::Texts(codes, labels) = stored else { return None };
                let known: Vec<_> = labels.iter().map(|label| Self::labelled(label)).collect();
                let variant = |code| known.get(code as usize).copied().unwrap_or(Some(Self::MISSING));
                codes.into_iter().map(variant).collect()
            }
        }
    };
}
pub(crate) use labelled;

/// Interned strings, any of which may be missing.
#[derive(Debug, Clone, Default)]
pub struct Texts<'a> {
    /// Indices into the names, or `NA_INT`.
    pub codes: Ints<'a>,
    pub names: Names,
}

impl Texts<'_> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.as_slice().get(self.codes[row] as usize).map(String::as_str)
    }

    /// For a column in which nothing is missing.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        self.get(row).unwrap_or("")
    }

    pub fn push_text(&mut self, text: Option<&str>) {
        self.codes.push(text.map_or(NA_INT, |text| self.names.code(text)));
    }
}

impl<'a> Field<'a> for Texts<'a> {
    type Value = Option<String>;

    fn missing() -> Self::Value {
        None
    }

    fn all_missing(rows: usize) -> Self {
        Self { codes: Ints::all_missing(rows), names: Names::default() }
    }

    fn rows(&self) -> usize {
        self.codes.rows()
    }

    fn push(&mut self, value: Self::Value) {
        self.push_text(value.as_deref());
    }

    fn value(&self, row: usize) -> Self::Value {
        self.get(row).map(str::to_owned)
    }

    fn take(&self, rows: &[u32]) -> Self {
        Self { codes: self.codes.take(rows), names: self.names.clone() }
    }

    fn append(&mut self, lower: Self) {
        let own: Vec<i32> = lower.names.as_slice().iter().map(|n| self.names.code(n)).collect();
        let recoded = |&code: &i32| own.get(code as usize).copied().unwrap_or(NA_INT);
        self.codes.append(lower.codes.iter().map(recoded).collect());
    }

    fn into_column(self) -> Column {
        Column::Text(self.codes.into_values(), self.names.into_vec())
    }

    fn load(stored: Stored<'a>) -> Option<Self> {
        let Stored::Texts(codes, distinct) = stored else { return None };
        let mut names = Names::default();
        let is_distinct = distinct.iter().zip(0..).all(|(name, code)| names.code(name) == code);
        is_distinct.then(|| Self { codes: codes.into(), names })
    }
}
