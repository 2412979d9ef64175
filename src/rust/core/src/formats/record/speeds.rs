//! Keeps the readings of a core's speed in bounded memory.
//!
//! The recorder takes a reading with each sample. A short run keeps them all. Whenever the list is
//! full, each pair of neighbours is replaced by its mean.

use crate::base::table::NA;

const MOST_KEPT: usize = 1024;

/// The sums of the readings in one stretch of time.
#[derive(Debug, Clone, Copy)]
struct Stretch {
    count: f64,
    times: f64,
    speeds: f64,
}

impl Stretch {
    fn join(self, other: &Self) -> Self {
        Self {
            count: self.count + other.count,
            times: self.times + other.times,
            speeds: self.speeds + other.speeds,
        }
    }
}

#[derive(Debug, Default)]
pub struct Speeds {
    stretches: Vec<Stretch>,
    /// A stretch holds two to this power of readings.
    halvings: i32,
}

impl Speeds {
    pub fn add(&mut self, time: f64, speed: f64) {
        let reading = Stretch { count: 1.0, times: time, speeds: speed };
        match self.stretches.last_mut() {
            Some(last) if last.count < 2_f64.powi(self.halvings) => *last = last.join(&reading),
            _ => {
                if self.stretches.len() == MOST_KEPT {
                    let pairs = self.stretches.chunks_exact(2);
                    self.stretches = pairs.map(|pair| pair[0].join(&pair[1])).collect();
                    self.halvings += 1;
                }
                self.stretches.push(reading);
            }
        }
    }

    /// The mean time and speed of each stretch.
    pub fn readings(&self) -> impl Iterator<Item = (f64, f64)> + '_ {
        self.stretches.iter().map(|own| (own.times / own.count, own.speeds / own.count))
    }

    /// It is missing without a reading.
    pub fn mean(&self) -> f64 {
        let all = self.stretches.iter().copied().reduce(|sum, own| sum.join(&own));
        all.map_or(NA, |all| all.speeds / all.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_keeps_its_course_and_its_mean() {
        let mut speeds = Speeds::default();
        (0..4096).for_each(|time| speeds.add(time.into(), if time < 1024 { 20.0 } else { 10.0 }));
        let readings: Vec<_> = speeds.readings().collect();
        assert_eq!(readings.len(), MOST_KEPT);
        assert_eq!(readings[255..257], [(1021.5, 20.0), (1025.5, 10.0)]);
        assert_eq!(speeds.mean(), 12.5);
    }
}
