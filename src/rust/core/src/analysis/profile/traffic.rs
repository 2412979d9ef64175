//! Sent messages by pair and by size. Unmatched sends count too.

use crate::analysis::index::trace::Trace;
use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::mpi::Role;
use crate::model::schema::Rows;
use crate::model::{Model, Pair, SizeBin, Sizes, Traffic};
use rustc_hash::FxHashMap;

/// A message that crosses into the window was sent outside it, and counts in another.
fn sends<'a>(trace: &'a Trace) -> impl Iterator<Item = usize> + 'a {
    let (sent, (from, to)) = (&*trace.model.messages.sent, trace.window);
    (0..sent.len()).filter(move |&i| (from..=to).contains(&sent[i]))
}

/// `None` if the file cannot tell.
pub fn matrix<'a>(trace: &Trace<'a>, control: &Control) -> Result<Option<Traffic<'a>>> {
    let Model { messages, traffic, .. } = trace.model;
    if traffic.is_some() || !trace.model.is_trace() {
        return Ok(traffic.clone());
    }
    let (from, to, bytes) = (&*messages.from, &*messages.to, &*messages.bytes);
    let mut pairs: FxHashMap<(i32, i32), (f64, f64)> = FxHashMap::default();
    for i in sends(trace) {
        control.check()?;
        let pair = pairs.entry((from[i], to[i])).or_default();
        *pair = (pair.0 + 1.0, pair.1 + bytes[i]);
    }
    let mut rows: Vec<_> = pairs.into_iter().collect();
    rows.sort_unstable_by_key(|(pair, _)| *pair);
    let pair = |((from, to), (messages, bytes))| Pair { from, to, messages, bytes };
    Ok(Some(rows.into_iter().map(pair).collect()))
}

/// Bins end at 0 and at each power of two.
struct Bins([(f64, f64); 66]);

impl Bins {
    #[inline]
    fn add(&mut self, size: f64, messages: f64, bytes: f64) {
        let below = (size as u64).checked_sub(1);
        let bin = &mut self.0[below.map_or(0, |below| 65 - below.leading_zeros() as usize)];
        *bin = (bin.0 + messages, bin.1 + bytes);
    }

    fn table<'a>(self) -> Sizes<'a> {
        let row = |(bin, (messages, bytes)): (i32, (f64, f64))| {
            let upper = if bin == 0 { 0.0 } else { 2f64.powi(bin - 1) };
            let lower = if upper <= 1.0 { upper } else { upper / 2.0 + 1.0 };
            SizeBin { lower, upper, messages, bytes, most_messages: messages, rank: NA_INT }
        };
        (0..).zip(self.0).filter(|(_, sums)| sums.0 > 0.0).map(row).collect()
    }
}

/// `None` if the file cannot tell. A message of unknown size is in no bin.
pub fn sizes<'a>(trace: &Trace<'a>) -> Option<Sizes<'a>> {
    let model = trace.model;
    if let Some(single) = model.sizes.as_ref().filter(|sizes| !sizes.rank.contains(&NA_INT)) {
        let mut bins = Bins([(0.0, 0.0); 66]);
        (0..single.len())
            .for_each(|i| bins.add(single.upper[i], single.messages[i], single.bytes[i]));
        return Some(bins.table());
    }
    if model.sizes.is_some() || !model.is_trace() {
        return model.sizes.clone().or_else(|| mean_sizes(model));
    }
    let (from, bytes) = (&*model.messages.from, &*model.messages.bytes);
    let mut bins = Bins([(0.0, 0.0); 66]);
    let is_own = |&i: &usize| from[i] != NA_INT && trace.main_of(from[i]).is_some();
    for bytes in sends(trace).filter(is_own).map(|i| bytes[i]).filter(|&bytes| bytes >= 0.0) {
        bins.add(bytes, 1.0, bytes);
    }
    (bytes.is_empty() || bytes.iter().any(|bytes| !bytes.is_nan())).then(|| bins.table())
}

fn mean_sizes<'a>(model: &Model) -> Option<Sizes<'a>> {
    let Model { paths, costs, traits, .. } = model;
    traits.has_mean_sizes.contains(&true).then_some(())?;
    let is_send = |path| {
        paths.group[path] == Group::Mpi && Role::of(paths.routine.text(path)).sends_to_a_peer()
    };
    let is_send: Vec<bool> = (0..paths.len()).map(is_send).collect();
    let (mut bins, mut sends, mut known) = (Bins([(0.0, 0.0); 66]), 0, 0);
    for cost in (0..costs.len()).filter(|&cost| is_send[costs.path[cost] as usize - 1]) {
        let (calls, bytes) = (costs.calls[cost], costs.bytes[cost]);
        sends += 1;
        if calls > 0.0 && !bytes.is_nan() {
            known += 1;
            // Totals have as few as three digits, which must not push 1024 into the next bin.
            bins.add((bytes / calls / 1.005).ceil(), calls, bytes);
        }
    }
    (known > 0 || sends == 0).then(|| bins.table())
}
