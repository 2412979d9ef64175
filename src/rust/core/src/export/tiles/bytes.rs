//! The numbers in a tile: seven bits to a byte, lowest first, with times as whole ticks.

/// JavaScript's numbers are exact to 2^53, which must also hold a difference and its sign.
const MOST_TICKS: f64 = (1u64 << 50) as f64;

#[derive(Debug, Clone, Copy)]
pub struct Clock {
    pub origin: f64,
    /// A nanosecond, unless the trace is too long for that.
    pub tick: f64,
    ticks_per_second: f64,
}

impl Clock {
    pub fn covering(from: f64, to: f64) -> Self {
        let tick = ((to - from) / MOST_TICKS).max(1e-9);
        Self { origin: from, tick, ticks_per_second: 1.0 / tick }
    }

    #[inline]
    fn ticks(self, time: f64) -> i64 {
        ((time - self.origin) * self.ticks_per_second + 0.5).clamp(-MOST_TICKS, MOST_TICKS) as i64
    }
}

pub struct Writer {
    pub bytes: Vec<u8>,
    clock: Clock,
    previous_start: i64,
}

impl Writer {
    pub fn new(clock: Clock) -> Self {
        Self { bytes: Vec::new(), clock, previous_start: 0 }
    }

    #[inline]
    pub fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// 0 for nothing, and otherwise one more than the value.
    #[inline]
    pub fn optional(&mut self, value: Option<u64>) {
        self.number(value.map_or(0, |value| value.saturating_add(1)));
    }

    /// The start as a difference from the previous one, with its sign in the lowest bit; then the
    /// length.
    #[inline]
    pub fn interval(&mut self, start: f64, end: f64) {
        let (start, end) = (self.clock.ticks(start), self.clock.ticks(end));
        let step = start - self.previous_start;
        self.number((step.unsigned_abs() << 1) | u64::from(step < 0));
        self.number((end - start).max(0) as u64);
        self.previous_start = start;
    }
}
