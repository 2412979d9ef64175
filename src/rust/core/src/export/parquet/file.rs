//! One Parquet file of flat columns, in which the model's missing values are nulls.

use crate::base::table::NA_INT;
use crate::base::{Control, Error, ErrorKind, Result};
use parquet::basic::{Compression, LogicalType, Repetition};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

/// A query skips whole groups, by the smallest and largest value of each column.
const GROUP_ROWS: usize = 1 << 16;

enum Values {
    Int(Vec<i32>),
    Long(Vec<i64>),
    Real(Vec<f64>),
    Text(Vec<ByteArray>),
}

pub struct Column {
    name: &'static str,
    /// 1 where there is a value, and 0 for a null.
    presence: Vec<i16>,
    values: Values,
}

/// The columns of some rows, built one by one.
pub struct Columns<'a, R> {
    rows: &'a [R],
    columns: Vec<Column>,
}

impl<'a, R> Columns<'a, R> {
    pub fn of(rows: &'a [R]) -> Self {
        Self { rows, columns: Vec::new() }
    }

    fn with<T>(
        mut self,
        name: &'static str,
        kind: fn(Vec<T>) -> Values,
        value: impl Fn(&R) -> Option<T>,
    ) -> Self {
        let mut presence = Vec::with_capacity(self.rows.len());
        let values = self.rows.iter().map(value).inspect(|v| presence.push(v.is_some().into()));
        let values = kind(values.flatten().collect());
        self.columns.push(Column { name, presence, values });
        self
    }

    pub fn int(self, name: &'static str, value: impl Fn(&R) -> i32) -> Self {
        self.with(name, Values::Int, |row| Some(value(row)).filter(|&value| value != NA_INT))
    }

    /// A negative ID is missing.
    pub fn id(self, name: &'static str, value: impl Fn(&R) -> i64) -> Self {
        self.with(name, Values::Long, |row| Some(value(row)).filter(|&value| value >= 0))
    }

    pub fn real(self, name: &'static str, value: impl Fn(&R) -> f64) -> Self {
        self.with(name, Values::Real, |row| Some(value(row)).filter(|value| !value.is_nan()))
    }

    pub fn text(self, name: &'static str, value: impl Fn(&R) -> Option<ByteArray>) -> Self {
        self.with(name, Values::Text, value)
    }

    pub fn done(self) -> Vec<Column> {
        self.columns
    }
}

impl Column {
    fn field(&self) -> parquet::errors::Result<Arc<Type>> {
        let (physical, logical) = match self.values {
            Values::Int(_) => (Int32Type::get_physical_type(), None),
            Values::Long(_) => (Int64Type::get_physical_type(), None),
            Values::Real(_) => (DoubleType::get_physical_type(), None),
            Values::Text(_) => (ByteArrayType::get_physical_type(), Some(LogicalType::String)),
        };
        let field = Type::primitive_type_builder(self.name, physical).with_logical_type(logical);
        Ok(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?))
    }

    fn write(&self, mut out: SerializedColumnWriter) -> parquet::errors::Result<()> {
        let presence = Some(&self.presence[..]);
        match &self.values {
            Values::Int(all) => out.typed::<Int32Type>().write_batch(all, presence, None),
            Values::Long(all) => out.typed::<Int64Type>().write_batch(all, presence, None),
            Values::Real(all) => out.typed::<DoubleType>().write_batch(all, presence, None),
            Values::Text(all) => out.typed::<ByteArrayType>().write_batch(all, presence, None),
        }?;
        out.close()
    }
}

/// Never replaces a file.
pub fn write<R>(
    path: &Path,
    rows: &[R],
    columns: impl Fn(&[R]) -> Vec<Column>,
    control: &Control,
) -> Result<()> {
    let mut writer = begin(File::create_new(path)?, &columns(&[])).map_err(failure)?;
    for group in rows.chunks(GROUP_ROWS) {
        control.check()?;
        write_group(&mut writer, &columns(group)).map_err(failure)?;
    }
    // A network file system may report a full disk only now.
    Ok(writer.into_inner().map_err(failure)?.sync_all()?)
}

fn begin(file: File, columns: &[Column]) -> parquet::errors::Result<SerializedFileWriter<File>> {
    let fields = columns.iter().map(Column::field).collect::<parquet::errors::Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    for column in columns {
        // Instants and IDs seldom repeat, and looking for repeats is slow.
        let repeats = matches!(column.values, Values::Int(_) | Values::Text(_));
        properties = properties.set_column_dictionary_enabled(column.name.into(), repeats);
    }
    SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))
}

fn write_group(
    writer: &mut SerializedFileWriter<File>,
    columns: &[Column],
) -> parquet::errors::Result<()> {
    let mut group = writer.next_row_group()?;
    for column in columns {
        group.next_column()?.map_or(Ok(()), |out| column.write(out))?;
    }
    group.close().map(drop)
}

fn failure(error: ParquetError) -> Error {
    let cause = match error {
        ParquetError::External(cause) => cause.to_string(),
        error => error.to_string(),
    };
    Error::new(ErrorKind::Io, format!("{cause}."))
}
