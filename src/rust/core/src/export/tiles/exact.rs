//! Every event of a lane in a segment of time. Each list starts with its length.

use super::bytes::Writer;
use super::intervals::Intervals;
use super::subject::{Lane, Subject};
use crate::model::schema::index;

/// How many things [`lane`] would write.
pub fn count(lane: &Lane, from: f64, to: f64) -> usize {
    let lists = [&lane.states, &lane.waits, &lane.messages];
    lists.iter().map(|list| list.within(from, to).count()).sum()
}

fn list<T>(
    out: &mut Writer,
    intervals: &Intervals<T>,
    (from, to): (f64, f64),
    mut describe: impl FnMut(&mut Writer, usize),
) {
    let (part, start, end) = (intervals.within(from, to), &*intervals.start, &*intervals.end);
    out.number(part.count() as u64);
    out.bytes.reserve(8 * part.count());
    part.iter().for_each(|position| {
        out.interval(start[position], end[position]);
        describe(out, position);
    });
}

/// States, waits, legs of the critical path and messages.
pub fn lane(subject: &Subject, lane: &Lane, segment: (f64, f64)) -> Vec<u8> {
    let (start, end) = (&*subject.model.states.start, &*subject.model.states.end);
    let (messages, places) = (&subject.model.messages, &subject.places);
    let (paths, waits) = (&*subject.overlay.states.path, &subject.overlay.waits);
    let path = |row: usize| paths[row] as u64;
    let mut out = Writer::new(subject.clock);
    list(&mut out, &lane.states, segment, |out, position| {
        let row = lane.row_of_state(position);
        out.number((path(row) << 1) | u64::from(end[row].is_nan()));
    });
    list(&mut out, &lane.waits, segment, |out, position| {
        let wait = lane.waits.items[position] as usize;
        out.number(waits.kind[wait] as u64);
        out.optional(places.call(waits.awaited[wait], waits.cause_rank[wait]).map(|at| at as u64));
        let late = index(waits.awaited[wait]).filter(|&row| (end[row] - start[row]).is_finite());
        out.optional(late.map(path));
        if let Some(row) = late {
            out.interval(start[row], end[row]);
        }
    });
    list(&mut out, &lane.critical_path, segment, |_, _| ());
    list(&mut out, &lane.messages, segment, |out, position| {
        let row = lane.messages.items[position] as usize;
        let receiver = places.call(messages.received_in[row], messages.to[row]).unwrap_or(0);
        out.number(
            ((receiver as u64) << 1) | u64::from(messages.received[row] < messages.sent[row]),
        );
        out.optional(Some(messages.bytes[row]).filter(|&bytes| bytes >= 0.0).map(|b| b as u64));
    });
    out.bytes
}

/// The iterations with their numbers, or none if there are more than `most`.
pub fn iterations(subject: &Subject, segment: (f64, f64), most: usize) -> Vec<u8> {
    let (all, mut out) = (&subject.iterations, Writer::new(subject.clock));
    if all.within(segment.0, segment.1).count() > most {
        out.number(0);
    } else {
        list(&mut out, all, segment, |out, position| {
            out.number(u64::from(all.items[position]) + 1)
        });
    }
    out.bytes
}
