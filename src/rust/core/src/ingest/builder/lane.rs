//! The states of one thread, which the builder calls a lane.
//!
//! A lane numbers its states in the order of their starts, from 0. This serial number never
//! changes. A state's index is its position among the states that the lane still holds. The two are
//! equal until a selection or a chunk drops states: if states 0 to 4 were logged and only 0 and 4
//! are kept, serial 4 has index 1.

use super::open_states::{Open, OpenStates};
use super::watch::{Watch, Watched};
use crate::base::table::NA;
use crate::base::{Error, ErrorKind, Result};
use crate::ingest::{Kind, KindId, Pause, Setup};
use crate::model::mpi::{Group, Role};

/// The serial number of no state.
pub const NO_STATE: u32 = u32::MAX;

#[derive(Debug, Clone, Default)]
pub struct States {
    pub kind: Vec<KindId>,
    pub start: Vec<f64>,
    pub end: Vec<f64>,
    pub bytes: Vec<f64>,
    pub depth: Vec<i32>,
    /// The serial number of the enclosing state, or `NO_STATE`.
    pub parent: Vec<u32>,
}

impl States {
    pub fn len(&self) -> usize {
        self.kind.len()
    }

    /// Reserves memory if there is enough. Otherwise the columns grow as they fill.
    pub fn reserve(&mut self, count: usize) {
        let _ = self.kind.try_reserve_exact(count);
        let _ = self.start.try_reserve_exact(count);
        let _ = self.end.try_reserve_exact(count);
        let _ = self.bytes.try_reserve_exact(count);
        let _ = self.depth.try_reserve_exact(count);
        let _ = self.parent.try_reserve_exact(count);
    }

    fn truncate(&mut self, length: usize) {
        self.kind.truncate(length);
        self.start.truncate(length);
        self.end.truncate(length);
        self.bytes.truncate(length);
        self.depth.truncate(length);
        self.parent.truncate(length);
    }
}

/// A summary of all that the thread did, including the states that the selection drops.
#[derive(Debug, Clone, Copy)]
pub struct Activity {
    pub first: f64,
    pub last: f64,
    pub init_end: f64,
    pub finalize_start: f64,
    pub calls_mpi: bool,
    pub open_calls: usize,
    pub unstarted: usize,
    pub unended: usize,
    pub backwards: usize,
}

#[derive(Debug, Clone)]
pub struct Lane {
    pub thread: i32,
    pub states: States,
    pub activity: Activity,
    /// The serial number of each held state. `None` while no state can have been dropped.
    pub serials: Option<Vec<u32>>,
    pub open: OpenStates,
    pub watched: Watched,
    /// The state in which the last message or collective was logged.
    pub last_logged_in: u32,
    pub open_pause: Option<Pause>,
    pub is_device: bool,
    is_selected: bool,
    next_serial: u32,
}

impl Lane {
    pub fn new(rank: i32, thread: i32, setup: Setup) -> Self {
        let activity = Activity {
            first: f64::INFINITY,
            last: f64::NEG_INFINITY,
            init_end: NA,
            finalize_start: NA,
            calls_mpi: false,
            open_calls: 0,
            unstarted: 0,
            unended: 0,
            backwards: 0,
        };
        Self {
            thread,
            states: States::default(),
            activity,
            serials: setup.selection.is_partial().then(Vec::new),
            open: OpenStates::default(),
            watched: Watched { serial: NO_STATE, start: NA, kind: 0, watch: Watch::Nothing },
            last_logged_in: NO_STATE,
            open_pause: None,
            is_device: false,
            is_selected: setup.selection.has_rank(rank),
            next_serial: 0,
        }
    }

    #[inline]
    pub fn touch(&mut self, time: f64) {
        if time < self.activity.first {
            self.activity.first = time;
        }
        if time > self.activity.last {
            self.activity.last = time;
        }
    }

    /// Adds a state to the thread's `activity`, whether it is kept or not. Either of its times may
    /// be unknown.
    #[inline(always)]
    pub fn observe(&mut self, kind: Kind, start: f64, end: f64) {
        self.touch(start);
        self.touch(end);
        self.activity.calls_mpi |= kind.group == Group::Mpi;
        match kind.role {
            Role::Init if !end.is_nan() => self.activity.init_end = end,
            Role::Finalize => {
                self.activity.finalize_start = self.activity.finalize_start.min(start)
            }
            _ => {}
        }
    }

    /// Appends a state and returns its serial number.
    #[inline(always)]
    pub fn push(
        &mut self,
        kind: Kind,
        (start, end): (f64, f64),
        depth: usize,
        parent: u32,
        setup: Setup,
    ) -> Result<u32> {
        let limit = setup.control.limits.depth;
        if depth as u64 >= limit {
            return Err(Error::limit("the nesting of states", limit, "max_depth"));
        }
        if self.next_serial == NO_STATE {
            return Err(Error::new(
                ErrorKind::Limit,
                "a thread has over 2^32 states, which is not supported.",
            ));
        }
        let states = &mut self.states;
        states.kind.push(kind.id);
        states.start.push(start);
        states.end.push(end);
        states.bytes.push(kind.default_bytes);
        states.depth.push(depth as i32);
        states.parent.push(parent);
        if let Some(serials) = &mut self.serials {
            serials.push(self.next_serial);
        }
        self.next_serial += 1;
        Ok(self.next_serial - 1)
    }

    pub fn last_serial(&self) -> u32 {
        self.next_serial.wrapping_sub(1)
    }

    #[inline(always)]
    pub fn enter(&mut self, kind: Kind, time: f64, setup: Setup) -> Result<u32> {
        self.observe(kind, time, NA);
        let (parent, outer_call) =
            self.open.innermost().map_or((NO_STATE, None), |open| (open.serial, open.call));
        let index = self.states.len() as u32;
        let serial = self.push(kind, (time, NA), self.open.depth(), parent, setup)?;
        let call = if kind.group == Group::Mpi { Some((serial, kind.role)) } else { outer_call };
        self.open.push(Open { kind: kind.id, serial, index, call, is_closed: false });
        Ok(serial)
    }

    /// Ends the latest open state of this kind. If there is none, it adds a state without a start.
    #[inline(always)]
    pub fn leave(&mut self, kind: Kind, time: f64, setup: Setup) -> Result<u32> {
        self.observe(kind, NA, time);
        let serial = match self.open.close(kind.id) {
            Some(open) => {
                self.states.end[open.index as usize] = time;
                self.activity.backwards +=
                    usize::from(time < self.states.start[open.index as usize]);
                open.serial
            }
            None => self.push_unstarted(kind, time, setup)?,
        };
        if self.serials.is_some() && setup.selection.is_partial() {
            self.drop_unwanted(setup);
        }
        Ok(serial)
    }

    #[cold]
    fn push_unstarted(&mut self, kind: Kind, end: f64, setup: Setup) -> Result<u32> {
        self.activity.unstarted += 1;
        self.push(kind, (NA, end), self.open.depth(), NO_STATE, setup)
    }

    /// Drops the last states as far as the selection does not want them. Earlier ones stay, so the
    /// indexes of the open states remain valid.
    fn drop_unwanted(&mut self, setup: Setup) {
        let States { start, end, .. } = &self.states;
        let is_wanted = |&i: &usize| {
            end[i].is_nan() || (self.is_selected && setup.selection.touches(start[i], end[i]))
        };
        let kept = (0..start.len()).rfind(is_wanted).map_or(0, |last| last + 1);
        self.states.truncate(kept);
        self.serials.iter_mut().for_each(|serials| serials.truncate(kept));
    }

    /// Drops all states but those at these indexes, which ascend and include the open ones.
    pub fn keep_only(&mut self, kept: &[usize]) {
        fn thin<T: Copy>(values: &mut Vec<T>, kept: &[usize]) {
            kept.iter().enumerate().for_each(|(new, &old)| values[new] = values[old]);
            values.truncate(kept.len());
        }
        let States { kind, start, end, bytes, depth, parent } = &mut self.states;
        thin(self.serials.get_or_insert_with(|| (0..kind.len() as u32).collect()), kept);
        [kind, depth].into_iter().for_each(|values| thin(values, kept));
        [start, end, bytes].into_iter().for_each(|values| thin(values, kept));
        thin(parent, kept);
        self.open.move_states(|index| kept.partition_point(|&old| old < index as usize) as u32);
    }

    #[inline]
    pub fn serial_at(&self, index: usize) -> u32 {
        self.serials.as_ref().map_or(index as u32, |serials| serials[index])
    }

    /// The index of a state, unless it was dropped.
    #[inline]
    pub fn index_of(&self, serial: u32) -> Option<usize> {
        index_among(self.serials.as_deref(), serial)
    }

    #[inline]
    pub fn add_bytes(&mut self, serial: u32, bytes: f64) {
        if let Some(index) = self.index_of(serial) {
            let sent = &mut self.states.bytes[index];
            *sent = if sent.is_nan() { bytes } else { *sent + bytes };
        }
    }
}

#[inline]
pub fn index_among(serials: Option<&[u32]>, serial: u32) -> Option<usize> {
    match serials {
        Some(serials) => {
            // The latest states are usually all held, so the index follows from the distance to the
            // last.
            let behind = serials.last()?.checked_sub(serial)? as usize;
            let usual =
                (serials.len() - 1).checked_sub(behind).filter(|&index| serials[index] == serial);
            usual.or_else(|| serials.binary_search(&serial).ok())
        }
        None => (serial != NO_STATE).then_some(serial as usize),
    }
}
