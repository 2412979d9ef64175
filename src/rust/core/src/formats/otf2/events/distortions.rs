//! The records that say that the tracer stopped a thread to flush its buffer, or that measurement
//! was switched off.

use super::Reader;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::FilePosition;
use crate::formats::otf2::chunks::Cursor;
use crate::ingest::Pause;

const BUFFER_FLUSH: u8 = 10;
const MEASUREMENT_OFF: u8 = 2;

pub fn solo_event_name(number: i32) -> Option<String> {
    let is_flush = number == i32::from(BUFFER_FLUSH);
    Some(if is_flush { "buffer flush" } else { "measurement switch" }.to_owned())
}

#[derive(Default)]
pub struct Distortions {
    flush_seconds: f64,
    was_switched_off: bool,
}

impl Distortions {
    pub fn report(&self, problems: &mut Problems) {
        if self.flush_seconds > 0.0 {
            let message = format!(
                "The tracer spent {:.3} s flushing its buffer, which distorts the run. See prof_tables(x)$events.",
                self.flush_seconds
            );
            problems.add(Problem::Doubtful, FilePosition::Whole, message);
        }
        if self.was_switched_off {
            let message = "Measurement was switched off for a time, of which nothing is known. See prof_tables(x)$events.";
            problems.add(Problem::Doubtful, FilePosition::Whole, message);
        }
    }
}

impl Reader<'_, '_> {
    #[cold]
    pub(super) fn note_distortion(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        let start = self.time?;
        let (value, text) = if kind == BUFFER_FLUSH {
            let end = self.times.clock.seconds(body.fixed64()?).filter(|&end| end >= start)?;
            self.distortions.flush_seconds += end - start;
            self.process.pause(self.lane, Pause { start, end, is_flush: true });
            (end - start, None)
        } else if body.u8()? == MEASUREMENT_OFF {
            self.distortions.was_switched_off = true;
            self.process.begin_pause(self.lane, start, false);
            self.process.mark_lost_records(self.lane);
            (NA, Some("off"))
        } else {
            self.process.end_pause(self.lane, start);
            (NA, Some("on"))
        };
        self.process.solo_event(self.lane, start, kind.into(), value, text.map(str::to_owned));
        Some(())
    }
}
