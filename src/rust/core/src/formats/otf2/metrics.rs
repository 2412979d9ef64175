//! The definitions of metrics. Only counters that are read together with a thread's events are
//! kept.

use super::chunks::Cursor;
use rustc_hash::FxHashMap;

const SINCE_START: u8 = 0;
const SINCE_LAST: u8 = 0x20;
const ASYNCHRONOUS: u8 = 2;
const BINARY_BASE: u8 = 0;

pub struct Counter {
    pub name: u32,
    /// Whether a value counts from the start, or else from the previous value.
    pub accumulates: bool,
    pub scale: f64,
}

#[derive(Default)]
pub struct Metrics {
    counters: FxHashMap<u32, Counter>,
    /// The members of each class that is read with the events of a thread.
    classes: FxHashMap<u32, Vec<u32>>,
}

impl Metrics {
    pub fn note_member(&mut self, mut body: Cursor) -> Option<()> {
        let (id, name, _description) = (body.c32()?, body.c32()?, body.c32()?);
        let (_source, mode, _value_type) = (body.u8()?, body.u8()?, body.u8()?);
        let base: f64 = if body.u8()? == BINARY_BASE { 2.0 } else { 10.0 };
        let scale = base.powf(body.c64()? as i64 as f64);
        if matches!(mode, SINCE_START | SINCE_LAST) {
            self.counters.insert(id, Counter { name, accumulates: mode == SINCE_START, scale });
        }
        Some(())
    }

    pub fn note_class(&mut self, mut body: Cursor) -> Option<()> {
        let id = body.c32()?;
        let members = (0..body.u8()?).map(|_| body.c32()).collect::<Option<_>>()?;
        if body.u8()? != ASYNCHRONOUS {
            self.classes.insert(id, members);
        }
        Some(())
    }

    pub fn members_of(&self, class: u32) -> &[u32] {
        self.classes.get(&class).map_or(&[], Vec::as_slice)
    }

    pub fn counter(&self, member: u32) -> Option<&Counter> {
        self.counters.get(&member)
    }

    pub fn name_ids(&self) -> impl Iterator<Item = u32> + '_ {
        self.counters.values().map(|counter| counter.name)
    }
}

/// PAPI's name for what Linux's perf counts.
pub fn papi_name(name: &str) -> &str {
    match name.trim_start_matches("perf::") {
        "instructions" | "INSTRUCTIONS" => "PAPI_TOT_INS",
        "cycles" | "cpu-cycles" | "CYCLES" | "CPU-CYCLES" => "PAPI_TOT_CYC",
        "ref-cycles" => "PAPI_REF_CYC",
        "branches" | "branch-instructions" => "PAPI_BR_INS",
        "branch-misses" => "PAPI_BR_MSP",
        _ => name,
    }
}
