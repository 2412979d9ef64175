//! Named columns, the shape in which every result leaves this crate.

use rustc_hash::FxHashMap;

/// A missing integer, as R writes it.
pub const NA_INT: i32 = i32::MIN;
/// A missing real. Any NaN counts as missing.
pub const NA: f64 = f64::NAN;

/// The numbers are the codes of the R factor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Group {
    Mpi = 1,
    User = 2,
    Profiler = 3,
}

impl Group {
    pub const LABELS: [&'static str; 3] = ["MPI", "user", "profiler"];
    pub const ALL: [Self; 3] = [Self::Mpi, Self::User, Self::Profiler];
}

/// A segment of a column. Large columns stay in the pieces in which they were built, so that
/// they are copied only once, into R.
#[derive(Debug, Clone)]
pub enum Piece<T> {
    Values(Vec<T>),
    Repeat(T, usize),
}

impl<T> Piece<T> {
    #[allow(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Repeat(_, count) => *count,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Values<T>(pub Vec<Piece<T>>);

impl<T: Copy> Values<T> {
    pub fn len(&self) -> usize {
        self.0.iter().map(Piece::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn to_vec(&self) -> Vec<T> {
        self.iter().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        self.0.iter().flat_map(|piece| {
            let (values, repeated) = match piece {
                Piece::Values(values) => (&values[..], None),
                Piece::Repeat(value, count) => (&[][..], Some(std::iter::repeat_n(*value, *count))),
            };
            values.iter().copied().chain(repeated.into_iter().flatten())
        })
    }
}

impl<T> From<Vec<T>> for Values<T> {
    fn from(values: Vec<T>) -> Self {
        Self(vec![Piece::Values(values)])
    }
}

#[derive(Debug, Clone)]
pub enum Column {
    Real(Values<f64>),
    Int(Values<i32>),
    Flag(Vec<bool>),
    /// Indices into the names, or `NA_INT`.
    Text(Values<i32>, Vec<String>),
    Group(Values<Group>),
}

impl Column {
    pub fn reals(values: Vec<f64>) -> Self {
        Self::Real(values.into())
    }

    pub fn ints(values: Vec<i32>) -> Self {
        Self::Int(values.into())
    }

    pub fn texts<S: AsRef<str>>(values: impl IntoIterator<Item = Option<S>>) -> Self {
        let mut names = Names::default();
        let codes: Vec<i32> = values
            .into_iter()
            .map(|text| text.map_or(NA_INT, |t| names.code(t.as_ref())))
            .collect();
        Self::Text(codes.into(), names.into_vec())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Real(values) => values.len(),
            Self::Int(values) | Self::Text(values, _) => values.len(),
            Self::Flag(values) => values.len(),
            Self::Group(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Interned strings.
#[derive(Debug, Default, Clone)]
pub struct Names {
    names: Vec<String>,
    codes: FxHashMap<String, i32>,
}

impl Names {
    pub fn code(&mut self, name: &str) -> i32 {
        if let Some(&code) = self.codes.get(name) {
            return code;
        }
        let code = self.names.len() as i32;
        self.names.push(name.to_owned());
        self.codes.insert(name.to_owned(), code);
        code
    }

    pub fn as_slice(&self) -> &[String] {
        &self.names
    }

    pub fn into_vec(self) -> Vec<String> {
        self.names
    }
}

#[derive(Debug, Default, Clone)]
pub struct Table {
    pub columns: Vec<(String, Column)>,
}

/// Tables with their names.
pub type Tables = Vec<(&'static str, Table)>;

impl Table {
    /// Starts a table with one row per element of `rows`.
    pub fn of<R>(rows: &[R]) -> FromRows<'_, R> {
        FromRows { rows, table: Self::default() }
    }

    pub fn with(mut self, name: &str, column: Column) -> Self {
        self.columns.push((name.to_owned(), column));
        self
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(found, _)| found == name).map(|(_, column)| column)
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }
}

pub struct FromRows<'a, R> {
    rows: &'a [R],
    table: Table,
}

impl<'a, R> FromRows<'a, R> {
    pub fn with(self, name: &str, column: Column) -> Self {
        Self { table: self.table.with(name, column), ..self }
    }

    pub fn real(self, name: &str, get: impl Fn(&'a R) -> f64) -> Self {
        let column = Column::reals(self.rows.iter().map(get).collect());
        self.with(name, column)
    }

    pub fn int(self, name: &str, get: impl Fn(&'a R) -> i32) -> Self {
        let column = Column::ints(self.rows.iter().map(get).collect());
        self.with(name, column)
    }

    pub fn flag(self, name: &str, get: impl Fn(&'a R) -> bool) -> Self {
        let column = Column::Flag(self.rows.iter().map(get).collect());
        self.with(name, column)
    }

    pub fn group(self, get: impl Fn(&'a R) -> Group) -> Self {
        let column = Column::Group(self.rows.iter().map(get).collect::<Vec<_>>().into());
        self.with("Group", column)
    }

    /// A text column of indices into `names`.
    pub fn coded(self, name: &str, names: Vec<String>, get: impl Fn(&'a R) -> i32) -> Self {
        let column = Column::Text(self.rows.iter().map(get).collect::<Vec<_>>().into(), names);
        self.with(name, column)
    }

    pub fn text<S: AsRef<str>>(self, name: &str, get: impl Fn(&'a R) -> S) -> Self {
        self.optional_text(name, |row| Some(get(row)))
    }

    pub fn optional_text<S: AsRef<str>>(
        self,
        name: &str,
        get: impl Fn(&'a R) -> Option<S>,
    ) -> Self {
        let column = Column::texts(self.rows.iter().map(get));
        self.with(name, column)
    }

    pub fn done(self) -> Table {
        self.table
    }
}
