//! The time that a thread spent in each place over an interval, apart from waiting.

use crate::analysis::index::segments::Course;
use crate::base::statistics::Tally;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::OnceLock;

/// Longer intervals are summed from running totals, or threads that seldom meet would take
/// quadratic time.
const LONG: usize = 256;

/// The running totals of a thread's places after every `block` stretches.
struct Totals {
    block: usize,
    places: Vec<u32>,
    sums: Vec<f64>,
}

pub struct Spent<'a> {
    pub course: &'a Course,
    busy: &'a [f32],
    totals: OnceLock<Totals>,
}

impl<'a> Spent<'a> {
    pub fn new(course: &'a Course, busy: &'a [f32]) -> Self {
        Self { course, busy, totals: OnceLock::new() }
    }

    #[inline]
    pub fn add(&self, stretches: Range<usize>, sign: f64, tally: &mut Tally) {
        let mut add_each = |stretches: Range<usize>| {
            stretches.for_each(|stretch| {
                tally.add(self.course.places[stretch], sign * f64::from(self.busy[stretch]))
            });
        };
        if stretches.len() < LONG {
            return add_each(stretches);
        }
        let Totals { block, places, sums } = self.totals.get_or_init(|| self.running_totals());
        let (first, last) = (stretches.start.div_ceil(*block), stretches.end / block);
        if first >= last {
            return add_each(stretches);
        }
        add_each(stretches.start..first * block);
        add_each(last * block..stretches.end);
        for (slot, &place) in places.iter().enumerate() {
            tally.add(
                place,
                sign * (sums[last * places.len() + slot] - sums[first * places.len() + slot]),
            );
        }
    }

    fn running_totals(&self) -> Totals {
        let (mut slots, mut places) = (FxHashMap::default(), Vec::new());
        for &place in &self.course.places {
            slots.entry(place).or_insert_with(|| {
                places.push(place);
                places.len() - 1
            });
        }
        let (block, mut running) = ((2 * places.len()).max(LONG / 4), vec![0.0; places.len()]);
        let mut sums = running.clone();
        for (places, busy) in
            self.course.places.chunks_exact(block).zip(self.busy.chunks_exact(block))
        {
            places
                .iter()
                .zip(busy)
                .for_each(|(place, &time)| running[slots[place]] += f64::from(time));
            sums.extend(&running);
        }
        Totals { block, places, sums }
    }
}
