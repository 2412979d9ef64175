//! The records of hardware counters and other metrics that count.

use super::Reader;
use crate::formats::otf2::chunks::Cursor;

const SIGNED: u8 = 8;
const DOUBLE: u8 = 10;

impl Reader<'_, '_> {
    #[inline(never)]
    pub(super) fn note_metric(&mut self, mut body: Cursor) -> Option<()> {
        let metrics = &self.archive.definitions.metrics;
        let members = metrics.members_of(self.local.metrics.global(body.c32()?));
        for &member in members.iter().take(body.u8()?.into()) {
            let (value_type, bits) = (body.u8()?, body.c64()?);
            let Some(counter) = metrics.counter(member) else { continue };
            let value = match value_type {
                SIGNED => bits as i64 as f64,
                DOUBLE => f64::from_bits(bits),
                _ => bits as f64,
            };
            let earlier =
                if counter.accumulates { self.counts.insert(member, value) } else { Some(0.0) };
            // The first value of an accumulating counter is only its base. A counter that falls was
            // reset, so its step is unknown.
            let increment = earlier.map(|earlier| (value - earlier) * counter.scale);
            if let Some(increment) = increment.filter(|count| (0.0..f64::INFINITY).contains(count))
            {
                self.process.reading(self.lane, self.time?, member as i32, increment);
            }
        }
        Some(())
    }
}
