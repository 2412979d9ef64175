//! Each function's computing over time, in bins that widen as the run goes on.

use super::sums::Holder;
use crate::base::table::NA_INT;
use crate::model::{WorkBin, WorkSeries};
use rustc_hash::FxHashMap;

/// A run of any length has at most this many bins, and at least half as many.
const BINS: f64 = 64.0;
const FIRST_WIDTH: f64 = 1e-6;

#[derive(Clone, Copy)]
struct Cell {
    bin: i64,
    calls: f64,
    seconds: f64,
}

/// Bin `k` starts at `k * width` seconds, so two bins merge into one when the width doubles.
#[derive(Default)]
pub struct WorkOverTime {
    /// The cells of each holder that are not empty, in the order of their bins.
    cells: FxHashMap<Holder, Vec<Cell>>,
    width: f64,
    /// The first and last instant so far.
    extent: Option<(f64, f64)>,
}

impl WorkOverTime {
    #[inline]
    pub fn add(&mut self, holder: Holder, instant: f64, is_call: bool, seconds: f32) {
        let (first, last) = self.extent.unwrap_or((instant, instant));
        let (first, last) = *self.extent.insert((first.min(instant), last.max(instant)));
        if last - first >= BINS * self.width && !self.widen(last - first) {
            return;
        }
        let (bin, cells) =
            ((instant / self.width).floor() as i64, self.cells.entry(holder).or_default());
        let position =
            cells.binary_search_by_key(&bin, |cell| cell.bin).unwrap_or_else(|position| {
                cells.insert(position, Cell { bin, calls: 0.0, seconds: 0.0 });
                position
            });
        cells[position].calls += f64::from(is_call);
        cells[position].seconds += f64::from(seconds);
    }

    /// Makes the bins cover a length. It fails for one that is not finite.
    #[cold]
    fn widen(&mut self, length: f64) -> bool {
        let mut doublings = 0_u32;
        self.width = self.width.max(FIRST_WIDTH);
        while length.is_finite() && length >= BINS * self.width {
            (self.width, doublings) = (2.0 * self.width, doublings + 1);
        }
        for cells in self.cells.values_mut() {
            cells.iter_mut().for_each(|cell| cell.bin >>= doublings.min(i64::BITS - 1));
            cells.dedup_by(|later, kept| {
                let is_same = later.bin == kept.bin;
                if is_same {
                    (kept.calls, kept.seconds) =
                        (kept.calls + later.calls, kept.seconds + later.seconds);
                }
                is_same
            });
        }
        length.is_finite()
    }

    pub fn table(self, bursts: &[String]) -> WorkSeries<'static> {
        let origin = self.extent.map_or(0, |(first, _)| (first / self.width).floor() as i64);
        let mut holders: Vec<(Holder, Vec<Cell>)> = self.cells.into_iter().collect();
        holders.sort_by_key(|&(holder, _)| holder);
        let mut table = WorkSeries::default();
        // A function that runs in one bin has no course.
        for (holder, cells) in holders.into_iter().filter(|(_, cells)| cells.len() > 1) {
            for Cell { bin, calls, seconds } in cells {
                let (path, burst) = holder.columns(bursts);
                let (instant, bin) = (
                    bin as f64 * self.width,
                    i32::try_from(bin.saturating_sub(origin)).unwrap_or(NA_INT),
                );
                table.push(WorkBin { path, burst, bin, instant, visits: calls, time: seconds });
            }
        }
        table
    }
}
