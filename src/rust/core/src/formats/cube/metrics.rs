//! What a metric's definition says about its values.

use crate::base::table::NA;
use crate::io::binary::Fields;

pub const TIME: &str = "time";
pub const VISITS: &str = "visits";
pub const IDLE: &str = "omp_idle_threads";

/// The oldest files are known by their display names, which stand for these.
const DISPLAY_NAMES: [(&str, &str); 9] = [
    ("Time", TIME),
    ("Visits", VISITS),
    ("Idle Threads", IDLE),
    ("Late Sender", "mpi_latesender"),
    ("Late Receiver", "mpi_latereceiver"),
    ("Wait at Barrier", "mpi_barrier_wait"),
    ("Wait at N x N", "mpi_wait_nxn"),
    ("Late Broadcast", "mpi_latebroadcast"),
    ("Early Reduce", "mpi_earlyreduce"),
];

#[derive(Default)]
pub struct Metric {
    pub id: i32,
    pub parent: Option<usize>,
    pub name: String,
    pub display_name: String,
    /// Inclusive, exclusive or derived.
    pub kind: String,
    pub data_type: String,
    pub unit: String,
    pub description: String,
    pub is_void: bool,
}

impl Metric {
    pub fn is_inclusive(&self) -> bool {
        self.kind == "INCLUSIVE"
    }

    /// A shortest or longest call, which cannot be added or subtracted.
    pub fn is_extreme(&self) -> bool {
        matches!(&*self.data_type, "MINDOUBLE" | "MAXDOUBLE")
    }

    /// Whether it is read off a clock or a counter, and not added up from events.
    pub fn is_sampled(&self) -> bool {
        !matches!(&*self.unit, "occ" | "bytes")
    }

    /// The name that today's files have for an old file's metric.
    pub fn modern_name(&self) -> Option<&'static str> {
        DISPLAY_NAMES.iter().find(|(shown, _)| *shown == self.display_name).map(|(_, name)| *name)
    }

    /// A hardware counter's name, which is PAPI's where it has one.
    pub fn counter(&self) -> Option<&str> {
        match &*self.name {
            "cycles" | "cpu-cycles" => Some("PAPI_TOT_CYC"),
            "instructions" => Some("PAPI_TOT_INS"),
            name if name.starts_with("PAPI_") => Some(name),
            name if name.starts_with("ru_") => None,
            name => (self.is_inclusive() && self.unit == "#").then_some(name),
        }
    }

    /// `None` for a metric that has no numbers to read.
    pub fn value_type(&self) -> Option<ValueType> {
        if self.is_void || self.kind.contains("DERIVED") {
            return None;
        }
        Some(match &*self.data_type {
            "DOUBLE" | "FLOAT" | "MINDOUBLE" | "MAXDOUBLE" => ValueType::Real,
            // A counter that stepped back is stored as a huge unsigned number.
            "INT64" | "INTEGER" | "SIGNED INTEGER" | "UINT64" | "UNSIGNED INTEGER" => {
                ValueType::I64
            }
            "INT32" | "INT" | "SIGNED INT" => ValueType::I32,
            "UINT32" | "UNSIGNED INT" => ValueType::U32,
            "INT16" | "SHORT INT" | "SIGNED SHORT INT" => ValueType::I16,
            "UINT16" | "UNSIGNED SHORT INT" => ValueType::U16,
            "INT8" => ValueType::I8,
            "UINT8" | "CHAR" => ValueType::U8,
            "TAU_ATOMIC" => ValueType::Statistics,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Real,
    I64,
    I32,
    U32,
    I16,
    U16,
    I8,
    U8,
    /// A count, then the least, the greatest, the sum and the sum of squares.
    Statistics,
}

impl ValueType {
    pub fn bytes(self) -> usize {
        match self {
            Self::Real | Self::I64 => 8,
            Self::I32 | Self::U32 => 4,
            Self::I16 | Self::U16 => 2,
            Self::I8 | Self::U8 => 1,
            Self::Statistics => 36,
        }
    }

    #[inline]
    pub fn read(self, field: Fields) -> f64 {
        let value = match self {
            Self::Real => field.f64(0),
            Self::I64 => field.u64(0).map(|value| value as i64 as f64),
            Self::I32 => field.i32(0).map(f64::from),
            Self::U32 => field.u32(0).map(f64::from),
            Self::I16 => field.u16(0).map(|value| f64::from(value as i16)),
            Self::U16 => field.u16(0).map(f64::from),
            Self::I8 => field.u8(0).map(|value| f64::from(value as i8)),
            Self::U8 => field.u8(0).map(f64::from),
            Self::Statistics => field.f64(20),
        };
        value.unwrap_or(NA)
    }
}
