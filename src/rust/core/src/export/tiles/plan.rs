//! Which tiles the budget is spent on.

use super::blocks::tile_block_length as length;
use super::bytes::Writer;
use super::subject::Subject;
use super::{exact, summary};
use crate::base::{Control, Result};

/// The tiles among which a summary's segment is divided.
const CHILDREN: usize = 8;
const MOST_COLUMNS: usize = 2048;
const FEWEST_COLUMNS: usize = 8;
/// A view may need three such tiles, which a page should decode without a noticeable pause.
const QUICK_EVENTS: usize = 25_000;
/// More than an event takes on average, even in a tile of its own.
const EVENT_BYTES: usize = 16;
/// Events of one instant cannot be told apart by dividing further.
const MOST_LEVELS: u32 = 12;
/// Exact tiles leave a tenth of the budget for summaries of what they do not reach.
const EXACT_SHARE: f64 = 0.9;
/// About so many lanes are encoded at once, of several tiles if need be, to keep the threads busy.
const LANES_AT_ONCE: usize = 64;

/// A segment of time that a finding points to, and the instant in it that matters most.
#[derive(Debug, Clone, Copy)]
pub struct Focus {
    pub from: f64,
    pub to: f64,
    pub at: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Tile {
    pub from: f64,
    pub to: f64,
    /// The position of the tile whose segment this one is a part of.
    pub parent: Option<usize>,
    /// 0 if it has every event.
    pub columns: usize,
    level: u32,
}

impl Tile {
    /// In its own widths, so that the detail falls off gradually around a focus.
    fn distance(&self, focuses: &[Focus]) -> f64 {
        let to_focus = |focus: &Focus| {
            let gap = (self.from - focus.at).max(focus.at - self.to).max(0.0);
            let widths = gap / (self.to - self.from);
            let is_inside = self.from < focus.to && focus.from < self.to;
            if is_inside {
                widths / CHILDREN as f64
            } else {
                widths
            }
        };
        focuses.iter().map(to_focus).fold(f64::INFINITY, f64::min)
    }

    fn children(&self, position: usize) -> impl Iterator<Item = Self> + '_ {
        let edge = |i| match i {
            CHILDREN => self.to,
            _ => self.from + (self.to - self.from) * i as f64 / CHILDREN as f64,
        };
        let (parent, level) = (Some(position), self.level + 1);
        (0..CHILDREN)
            .map(move |i| Self { from: edge(i), to: edge(i + 1), parent, columns: 0, level })
            .filter(|child| child.from < child.to)
    }
}

/// Hands each tile and its bytes to `keep`, parents first.
pub fn make_tiles(
    subject: &Subject,
    focuses: &[Focus],
    budget: usize,
    control: &Control,
    mut keep: impl FnMut(&Tile, &[u8]) -> Result<()>,
) -> Result<()> {
    let (from, to) = subject.window;
    let middle = from + (to - from) / 2.0;
    let fallback = [Focus { from: middle, to: middle, at: middle }];
    let focuses = if focuses.is_empty() { &fallback } else { focuses };
    let lanes = subject.lanes.len().max(1);
    let columns = budget / (CHILDREN * lanes * summary::COLUMN_BYTES);
    let columns = columns.clamp(FEWEST_COLUMNS, MOST_COLUMNS);
    // A summary is no use where it would be about as large as the events.
    let most_events = QUICK_EVENTS.min(budget / (4 * EVENT_BYTES)).max(lanes * columns);

    let mut planned = in_order(subject, focuses, most_events, columns);
    let (mut spent, mut has_room_for_events, mut batch) = (0, true, Vec::new());
    loop {
        batch.extend(planned.by_ref().take(LANES_AT_ONCE.div_ceil(lanes) - batch.len()));
        if batch.is_empty() {
            return Ok(());
        }
        if !has_room_for_events {
            batch.iter_mut().for_each(|tile: &mut Tile| tile.columns = columns);
        }
        for bytes in encode(subject, &batch, control)? {
            let total = spent + length(&bytes);
            if batch[0].columns == 0 && total as f64 > EXACT_SHARE * budget as f64 {
                has_room_for_events = false;
                break;
            }
            if total > budget && spent > 0 {
                return Ok(());
            }
            spent = total;
            keep(&batch.remove(0), &bytes)?;
        }
    }
}

/// All tiles, nearest to a focus first. Those with few enough events are exact, and not divided.
fn in_order<'a>(
    subject: &'a Subject,
    focuses: &'a [Focus],
    most_events: usize,
    columns: usize,
) -> impl Iterator<Item = Tile> + 'a {
    let (from, to) = subject.window;
    let mut candidates = vec![(0.0, Tile { from, to, parent: None, columns: 0, level: 0 })];
    (0..).map_while(move |position| {
        let (_, tile) = candidates.pop()?;
        let counts = subject.lanes.iter().map(|lane| exact::count(lane, tile.from, tile.to));
        let (events, densest) = counts.fold((0, 0), |(sum, most), n| (sum + n, n.max(most)));
        if (events <= most_events && densest <= QUICK_EVENTS) || tile.level == MOST_LEVELS {
            return Some(tile);
        }
        candidates.extend(tile.children(position).map(|child| (child.distance(focuses), child)));
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        Some(Tile { columns, ..tile })
    })
}

/// For each tile: the length of each lane's block, the blocks, and the iterations.
fn encode(subject: &Subject, tiles: &[Tile], control: &Control) -> Result<Vec<Vec<u8>>> {
    let parts = tiles.iter().flat_map(|tile| subject.lanes.iter().map(move |lane| (tile, lane)));
    let blocks = control.map(parts.collect(), |(tile, lane)| {
        Ok(match tile.columns {
            0 => exact::lane(subject, lane, (tile.from, tile.to)),
            columns => summary::lane(subject, lane, (tile.from, tile.to), columns),
        })
    })?;
    let join = |(position, tile): (usize, &Tile)| {
        let blocks = &blocks[position * subject.lanes.len()..][..subject.lanes.len()];
        let mut out = Writer::new(subject.clock);
        blocks.iter().for_each(|block| out.number(block.len() as u64));
        blocks.iter().for_each(|block| out.bytes.extend(block));
        let most_iterations = if tile.columns == 0 { usize::MAX } else { MOST_COLUMNS };
        out.bytes.extend(exact::iterations(subject, (tile.from, tile.to), most_iterations));
        out.bytes
    };
    Ok(tiles.iter().enumerate().map(join).collect())
}
