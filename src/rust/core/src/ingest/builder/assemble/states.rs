//! Writes the table of states, which is the user's data frame: a row for each state, ordered by
//! rank, thread and start.

use crate::base::table::{Names, Piece, NA_INT};
use crate::base::{Error, ErrorKind, Result};
use crate::ingest::builder::lane::{index_among, States};
use crate::ingest::builder::process::StateRef;
use crate::ingest::{Process, Setup};
use crate::model::column::{Col, Texts};
use crate::model::exclusive::exclusive_times;
use crate::model::{self, Run};

/// The rows that the states of one lane have got.
#[derive(Default)]
struct LaneRows {
    first_row: usize,
    serials: Option<Vec<u32>>,
    /// Each state's new position, if the lane had to be sorted.
    moved_to: Option<Vec<u32>>,
}

impl LaneRows {
    #[inline]
    fn row(&self, serial: u32) -> i32 {
        index_among(self.serials.as_deref(), serial).map_or(NA_INT, |index| {
            (self.first_row + self.moved_to.as_ref().map_or(index, |moved| moved[index] as usize))
                as i32
        })
    }
}

/// Finds the row, from 1, of any state.
pub struct Rows(Vec<Vec<LaneRows>>);

impl Rows {
    #[inline]
    pub fn of(&self, process: usize, state: StateRef) -> i32 {
        self.0[process].get(state.lane as usize).map_or(NA_INT, |lane| lane.row(state.serial))
    }
}

pub fn store(processes: &mut [Process], setup: Setup, run: &mut Run) -> Result<Rows> {
    let mut rows = Rows(
        processes.iter().map(|p| p.lanes.iter().map(|_| LaneRows::default()).collect()).collect(),
    );
    let mut lanes = Vec::new();
    let mut count = 0;
    for (process, process_rows) in processes.iter_mut().zip(&mut rows.0) {
        let mut sorted: Vec<_> = process.lanes.iter_mut().zip(process_rows).collect();
        sorted.sort_by_key(|(lane, _)| lane.thread);
        for (lane, lane_rows) in sorted {
            (lane_rows.first_row, lane_rows.serials) = (count + 1, lane.serials.take());
            count += lane.states.len();
            lanes.push((process.rank, lane.thread, std::mem::take(&mut lane.states), lane_rows));
        }
    }
    if count >= i32::MAX as usize {
        let message = "it has more states than a data frame has room for. Read a part, with `ranks`, `from` and `to`.";
        return Err(Error::new(ErrorKind::Limit, message));
    }

    // Two kinds can share a name.
    let mut names = Names::default();
    let codes: Vec<i32> = setup.kinds.names().iter().map(|name| names.code(name)).collect();
    let finished = setup.control.map(lanes, |(rank, thread, mut states, lane_rows)| {
        lane_rows.moved_to = sort_by_start(&mut states);
        let times = exclusive_times(&states.start, &states.end);
        let groups: Vec<_> = states.kind.iter().map(|&kind| setup.kinds.get(kind).group).collect();
        if names.as_slice().len() < codes.len() {
            states.kind.iter_mut().for_each(|kind| *kind = codes[*kind as usize]);
        }
        let parents: Vec<i32> =
            std::mem::take(&mut states.parent).into_iter().map(|p| lane_rows.row(p)).collect();
        Ok((rank, thread, states, times, groups, parents))
    })?;

    let [mut kind, mut rank, mut thread, mut depth, mut parent] = [(); 5].map(|()| Vec::new());
    let [mut time, mut bytes, mut start, mut end] = [(); 4].map(|()| Vec::new());
    let mut group = Vec::new();
    for (lane_rank, lane_thread, states, times, groups, parents) in finished {
        rank.push(Piece::Repeat(lane_rank, states.len()));
        thread.push(Piece::Repeat(lane_thread, states.len()));
        kind.push(Piece::Values(states.kind));
        depth.push(Piece::Values(states.depth));
        parent.push(Piece::Values(parents));
        time.push(Piece::Values(times));
        bytes.push(Piece::Values(states.bytes));
        start.push(Piece::Values(states.start));
        end.push(Piece::Values(states.end));
        group.push(Piece::Values(groups));
    }
    run.model.states = model::States {
        routine: Texts { codes: Col::of_pieces(kind), names },
        calls: Col::of_pieces(vec![Piece::Repeat(1.0, count)]),
        time: Col::of_pieces(time),
        bytes: Col::of_pieces(bytes),
        rank: Col::of_pieces(rank),
        group: Col::of_pieces(group),
        thread: Col::of_pieces(thread),
        start: Col::of_pieces(start),
        end: Col::of_pieces(end),
        depth: Col::of_pieces(depth),
        parent: Col::of_pieces(parent),
    };
    Ok(rows)
}

/// Sorts a lane by start and returns each state's new index, or `None` if it was sorted. It is
/// unsorted only if a clock stepped back or a start is unknown, which sorts first.
fn sort_by_start(states: &mut States) -> Option<Vec<u32>> {
    // Adding zero makes the two zeros equal.
    let key = |start: &f64| if start.is_nan() { f64::NEG_INFINITY } else { start + 0.0 };
    if states.start.iter().map(key).is_sorted() {
        return None;
    }
    let mut order: Vec<u32> = (0..states.len() as u32).collect();
    order.sort_by(|&a, &b| {
        key(&states.start[a as usize]).total_cmp(&key(&states.start[b as usize]))
    });
    fn reorder<T: Copy>(values: &mut Vec<T>, order: &[u32]) {
        *values = order.iter().map(|&i| values[i as usize]).collect();
    }
    reorder(&mut states.kind, &order);
    reorder(&mut states.start, &order);
    reorder(&mut states.end, &order);
    reorder(&mut states.bytes, &order);
    reorder(&mut states.depth, &order);
    reorder(&mut states.parent, &order);
    let mut moved_to = vec![0; order.len()];
    (0..).zip(order).for_each(|(new, old)| moved_to[old as usize] = new);
    Some(moved_to)
}
