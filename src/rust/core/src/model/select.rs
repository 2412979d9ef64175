//! Cuts a model down to a selection, for `read.prof()` and `prof_filter()` alike.

use super::exclusive::exclusive_times;
use super::run::{Model, Visitor};
use super::schema::{index, link, Key, Rows, Target};
use super::selection::Selection;
use super::timeline::lanes_of;
use super::trace::Window;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};

pub struct Part<'a> {
    pub model: Model<'a>,
    /// The positions that the kept states had.
    pub states: Vec<u32>,
}

pub fn select<'a>(
    mut model: Model<'a>,
    selection: &Selection,
    control: &Control,
) -> Result<Part<'a>> {
    let (states, costs, messages) = (&model.states, &model.costs, &model.messages);
    let kept_states = positions(states.len(), |i| {
        selection.has_rank(states.rank[i]) && selection.keeps_state(states.start[i], states.end[i])
    });
    let kept_costs = positions(costs.len(), |i| selection.has_rank(costs.rank[i]));
    model.messages = messages.keep(|i| {
        let (sent, received) = (messages.sent[i], messages.received[i]);
        selection.has_either(messages.from[i], messages.to[i])
            && selection.touches(sent.min(received), sent.max(received))
    });
    control.check()?;
    let pauses = &model.pauses;
    model.pauses = pauses.keep(|i| selection.keeps_state(pauses.start[i], pauses.end[i]));
    if let Some(pairs) = &mut model.traffic {
        *pairs = pairs.keep(|i| selection.has_either(pairs.from[i], pairs.to[i]));
    }
    if let Some(sizes) = &mut model.sizes {
        *sizes = sizes.keep(|i| sizes.rank[i] == NA_INT || selection.has_rank(sizes.rank[i]));
    }
    let mut model = narrow(model, selection, &kept_states, &kept_costs);
    clip(&mut model, selection, control)?;
    Ok(Part { model, states: kept_states })
}

/// Keeps these states and costs, and of the other tables what belongs to them and to the selection.
pub(super) fn narrow<'a>(
    mut model: Model<'a>,
    selection: &Selection,
    states: &[u32],
    costs: &[u32],
) -> Model<'a> {
    let (new_states, new_costs) =
        (new_links(states, model.states.len()), new_links(costs, model.costs.len()));
    (model.states, model.costs) = (model.states.take(states), model.costs.take(costs));
    model.visit(&mut Narrow { selection, new_states, new_costs });
    model
}

pub(super) fn positions(rows: usize, is_kept: impl Fn(usize) -> bool) -> Vec<u32> {
    (0..rows as u32).filter(|&row| is_kept(row as usize)).collect()
}

/// For each old row, the link to it among the kept ones.
fn new_links(kept: &[u32], rows: usize) -> Vec<i32> {
    let mut links = vec![NA_INT; rows];
    kept.iter().enumerate().for_each(|(new, &old)| links[old as usize] = link(new));
    links
}

/// Drops rows and renumbers links, as each table's keys say.
struct Narrow<'s> {
    selection: &'s Selection,
    new_states: Vec<i32>,
    new_costs: Vec<i32>,
}

impl Narrow<'_> {
    fn renumbered(&self, old: i32, target: Target) -> i32 {
        let links = match target {
            Target::State => &self.new_states,
            Target::Cost => &self.new_costs,
            Target::Path | Target::Site => return old,
        };
        index(old).map_or(NA_INT, |old| links[old])
    }
}

impl<'a> Visitor<'a> for Narrow<'_> {
    fn visit<T: Rows<'a>>(&mut self, table: Option<T>) -> Option<T> {
        let (mut table, selection) = (table?, self.selection);
        let mut is_kept = vec![true; table.len()];
        let mut require = |holds: &dyn Fn(usize) -> bool| {
            is_kept.iter_mut().enumerate().for_each(|(row, kept)| *kept &= holds(row));
        };
        for key in table.keys() {
            let is_owner = matches!(key, Key::Owner(..));
            match key {
                Key::Rank(ranks) => require(&|row| selection.has_rank(ranks[row])),
                Key::Instant(times) => require(&|row| selection.touches(times[row], times[row])),
                Key::Owner(links, target) | Key::Link(links, target) => {
                    links.to_mut().iter_mut().for_each(|old| *old = self.renumbered(*old, target));
                    require(&|row| !is_owner || links[row] != NA_INT);
                }
            }
        }
        Some(if is_kept.contains(&false) { table.keep(|row| is_kept[row]) } else { table })
    }
}

fn clip(model: &mut Model, selection: &Selection, control: &Control) -> Result<()> {
    let Selection { from, to, .. } = *selection;
    let Some(spans) = model.spans.as_mut().filter(|_| selection.has_window()) else {
        return Ok(());
    };
    let (states, pauses) = (&mut model.states, &mut model.pauses);
    let starts = [&mut states.start, &mut spans.begin, &mut spans.first, &mut pauses.start];
    let ends = [&mut states.end, &mut spans.end, &mut spans.last, &mut pauses.end];
    for times in starts.into_iter().chain(ends) {
        times.to_mut().iter_mut().for_each(|time| *time = time.clamp(from, to));
    }
    let of_lane = |rows: std::ops::Range<usize>| {
        Ok(exclusive_times(&states.start[rows.clone()], &states.end[rows]))
    };
    let lanes = lanes_of(states).into_iter().map(|lane| lane.rows).collect();
    states.time = control.map(lanes, of_lane)?.concat().into();
    model.window = [Window { from, to }].into_iter().collect();
    Ok(())
}
