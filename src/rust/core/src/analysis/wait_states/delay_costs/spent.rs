//! The time that a thread spent in each place over an interval, apart from waiting.

use crate::analysis::index::places::PlaceId;
use crate::analysis::index::segments::ThreadTimeline;
use crate::base::id_map::IdMap;
use crate::base::statistics::Tally;
use crate::model::Id;
use std::ops::Range;
use std::sync::OnceLock;

/// An interval of this many segments or more is summed from running totals. Otherwise threads that
/// seldom synchronise would take quadratic time.
const LONG: usize = 256;

/// The running totals of a thread's places after every `block` segments.
struct Totals {
    block: usize,
    places: Vec<PlaceId>,
    sums: Vec<f64>,
}

pub struct Spent<'a> {
    pub timeline: &'a ThreadTimeline,
    busy: &'a [f32],
    totals: OnceLock<Totals>,
}

impl<'a> Spent<'a> {
    pub fn new(timeline: &'a ThreadTimeline, busy: &'a [f32]) -> Self {
        Self { timeline, busy, totals: OnceLock::new() }
    }

    /// Adds the time of these segments to the tally, or takes it off if `sign` is -1.
    #[inline]
    pub fn add(&self, segments: Range<usize>, sign: f64, tally: &mut Tally<PlaceId>) {
        let mut add_each = |segments: Range<usize>| {
            segments.for_each(|segment| {
                tally.add(self.timeline.places[segment], sign * f64::from(self.busy[segment]))
            });
        };
        if segments.len() < LONG {
            return add_each(segments);
        }
        let Totals { block, places, sums } = self.totals.get_or_init(|| self.running_totals());
        let (first, last) = (segments.start.div_ceil(*block), segments.end / block);
        if first >= last {
            return add_each(segments);
        }
        add_each(segments.start..first * block);
        add_each(last * block..segments.end);
        for (slot, &place) in places.iter().enumerate() {
            tally.add(
                place,
                sign * (sums[last * places.len() + slot] - sums[first * places.len() + slot]),
            );
        }
    }

    fn running_totals(&self) -> Totals {
        let (mut slots, mut places) = (IdMap::default(), Vec::new());
        for &place in &self.timeline.places {
            if slots.get(place.index() as u32).is_none() {
                slots.insert(place.index() as u32, places.len());
                places.push(place);
            }
        }
        let slot = |place: PlaceId| slots.get(place.index() as u32).unwrap_or_default();
        let (block, mut running) = ((2 * places.len()).max(LONG / 4), vec![0.0; places.len()]);
        let mut sums = running.clone();
        for (places, busy) in
            self.timeline.places.chunks_exact(block).zip(self.busy.chunks_exact(block))
        {
            places
                .iter()
                .zip(busy)
                .for_each(|(&place, &time)| running[slot(place)] += f64::from(time));
            sums.extend(&running);
        }
        Totals { block, places, sums }
    }
}
