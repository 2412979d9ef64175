//! Sent messages by pair and by size. Unmatched sends count too.

use super::view::Trace;
use crate::table::Table;
use crate::{Control, Result};
use rustc_hash::FxHashMap;

/// A message that crosses into the window was sent outside it, and counts in another.
fn sends<'a>(trace: &'a Trace) -> impl Iterator<Item = usize> + 'a {
    let (from, to) = (trace.window.0.max(f64::NEG_INFINITY), trace.window.1.min(f64::INFINITY));
    (0..trace.messages.len()).filter(move |&i| (from..=to).contains(&trace.messages.sent[i]))
}

pub fn matrix(trace: &Trace, control: &Control) -> Result<Table> {
    let messages = &trace.messages;
    let mut pairs: FxHashMap<(i32, i32), (f64, f64)> = FxHashMap::default();
    for i in sends(trace) {
        control.check()?;
        let pair = pairs.entry((messages.from[i], messages.to[i])).or_default();
        *pair = (pair.0 + 1.0, pair.1 + messages.bytes[i]);
    }
    let mut rows: Vec<_> = pairs.into_iter().collect();
    rows.sort_unstable_by_key(|(pair, _)| *pair);
    Ok(Table::of(&rows)
        .int("From", |(pair, _)| pair.0)
        .int("To", |(pair, _)| pair.1)
        .real("Messages", |(_, sums)| sums.0)
        .real("Bytes", |(_, sums)| sums.1)
        .done())
}

/// Bins end at 0 and at each power of two. A message of unknown size is in none.
pub fn sizes(trace: &Trace) -> Table {
    let messages = &trace.messages;
    let is_own = |&i: &usize| trace.span_of(messages.from[i]).is_some();
    let mut bins = [(0.0, 0.0); 66];
    for bytes in
        sends(trace).filter(is_own).map(|i| messages.bytes[i]).filter(|&bytes| bytes >= 0.0)
    {
        let bin =
            (bytes as u64).checked_sub(1).map_or(0, |below| 65 - below.leading_zeros() as usize);
        bins[bin] = (bins[bin].0 + 1.0, bins[bin].1 + bytes);
    }
    let rows: Vec<_> = (0..).zip(bins).filter(|(_, sums)| sums.0 > 0.0).collect();
    let upper = |bin: i32| if bin == 0 { 0.0 } else { 2f64.powi(bin - 1) };
    Table::of(&rows)
        .real("Upper", |(bin, _)| upper(*bin))
        .real("Messages", |(_, sums)| sums.0)
        .real("Bytes", |(_, sums)| sums.1)
        .done()
}
