//! One record: a piece of a state, or an arrow.

use super::header::Header;
use super::tables::{part_of, Tables};
use crate::ingest::{Argument, Arrow, Interval, Part, Point};
use crate::io::binary::{is_plausible_time, Fields};

const COMMON_BYTES: usize = 30;

pub enum Record {
    State { track: usize, part: Part, interval: Interval, arguments: Vec<Argument> },
    Arrow(Arrow),
}

#[inline(always)]
pub fn decode(record: Fields, header: &Header, tables: &Tables) -> Option<Record> {
    let (layout, type_number, piece) = (record.u16(2)?, record.u16(4)?, record.u8(6)?);
    let (start, duration) = (record.f64(7)?, record.f64(15)?);
    let end = start + duration;
    (is_plausible_time(start) && is_plausible_time(end) && duration >= 0.0 && layout < 256)
        .then_some(())?;
    let track_at = |at: usize| tables.track(record.u16(at)?, record.u32(at + 3)?);
    let (track, interval_type) = (track_at(23)?, tables.types.get(type_number.into())?);

    if layout >= 128 {
        let (origin, other) =
            (Point { track, time: start }, Point { track: track_at(COMMON_BYTES)?, time: end });
        let (sender, receiver) =
            if interval_type.is_backward { (other, origin) } else { (origin, other) };
        return Some(Record::Arrow(Arrow { sender, receiver }));
    }

    let (kind, part) = (interval_type.kind, part_of(piece)?);
    let (address, links_start) = if header.is_old() {
        (0, COMMON_BYTES)
    } else {
        (record.u32(COMMON_BYTES)?, COMMON_BYTES + 4)
    };
    let mut arguments = Vec::new();
    if address != 0 {
        arguments.push(Argument { label: Argument::ADDRESS.into(), value: address.into() });
    }
    if record.bytes.len() > links_start {
        let links = tables.link_counts.get(&(type_number, piece)).copied().unwrap_or(0);
        let values = values(record.bytes.get(links_start + 4 * links..)?, layout < 64)?;
        let mut labels = tables.argument_labels(kind, part).iter().cloned();
        let label = |(number, value): (usize, f64)| Argument {
            label: labels.next().unwrap_or_else(|| format!("argument {}", number + 1)),
            value,
        };
        arguments.extend(values.into_iter().enumerate().map(label));
    }
    Some(Record::State { track, part, interval: Interval { kind, start, end }, arguments })
}

/// A fixed record ends in plain values, a variable one in counted lists of them.
fn values(mut bytes: &[u8], is_variable: bool) -> Option<Vec<f64>> {
    let mut values = Vec::new();
    while !bytes.is_empty() {
        let (skip, length) = if is_variable {
            (2, 4 * usize::from(Fields::big(bytes).u16(0)?))
        } else {
            (0, bytes.len())
        };
        let (list, rest) = bytes[skip..].split_at_checked(length)?;
        values.extend(
            list.chunks_exact(4).filter_map(|value| Fields::big(value).i32(0)).map(f64::from),
        );
        bytes = rest;
    }
    Some(values)
}
