//! What each event number means.

use crate::base::id_map::IdMap;
use crate::base::table::{Table, NA_INT};
use crate::formats::mpe::call_starting_with;
use crate::ingest::{KindId, Kinds};
use crate::io::binary::Fields;
use crate::model::mpi::{is_spelt_like_a_call, Group, Role};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub const COMM_INIT: i32 = -10;
pub const COMM_FINALIZE: i32 = -9;
const FIRST_USER_EVENT: i32 = 600;
const FIRST_SOLO_EVENT: i32 = 5000;
const FLUSH: &str = "CLOG_Buffer_write2disk";
/// MPE's own states, by start event.
const PROFILER_STATES: [(i32, &str); 4] = [
    (500, "MPE_Isend_waited"),
    (502, "MPE_Irecv_waited"),
    (504, "MPE_Imrecv_waited"),
    (560, FLUSH),
];

#[derive(Clone)]
struct Definition {
    start_event: i32,
    /// `NA_INT` for a solo event.
    end_event: i32,
    name: String,
    colour: String,
    format: String,
}

pub struct Definitions {
    /// The last definition of each event number.
    states: BTreeMap<i32, Definition>,
    solos: BTreeMap<i32, Definition>,
    /// For each event number that can open or close a state without a definition, whether it
    /// occurs.
    occurs: Vec<bool>,
    logs_mpi: bool,
}

impl Default for Definitions {
    fn default() -> Self {
        let (states, solos) = Default::default();
        Self { states, solos, occurs: vec![false; FIRST_SOLO_EVENT as usize], logs_mpi: false }
    }
}

/// What the builder must be told about a state, beside its start and end.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Nothing,
    /// The state is a collective on the communicator in its record's header.
    Collective,
    Flush,
}

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub kind: KindId,
    pub opens: bool,
    pub purpose: Purpose,
}

#[derive(Default)]
pub struct Meanings {
    pub kinds: Kinds,
    by_event: IdMap<Meaning>,
}

impl Meanings {
    /// `None` for a solo event.
    #[inline]
    pub fn of(&self, event: i32) -> Option<Meaning> {
        self.by_event.get(event as u32)
    }
}

impl Definitions {
    #[inline]
    pub fn note_event(&mut self, event: i32) {
        match self.occurs.get_mut(event as usize) {
            Some(occurs) => *occurs = true,
            None => self.logs_mpi |= event == COMM_INIT,
        }
    }

    pub fn note_state(&mut self, body: Fields) -> Option<()> {
        let (start_event, end_event) = (body.i32(4)?, body.i32(8)?);
        let (colour, name, format) = (body.text(16, 24)?, body.text(40, 32)?, body.text(72, 40)?);
        let definition = Definition { start_event, end_event, name, colour, format };
        self.states.insert(end_event, definition.clone());
        self.states.insert(start_event, definition);
        Some(())
    }

    pub fn note_solo(&mut self, body: Fields) -> Option<()> {
        let (start_event, colour, name, format) =
            (body.i32(0)?, body.text(8, 24)?, body.text(32, 32)?, body.text(64, 40)?);
        self.solos.insert(
            start_event,
            Definition { start_event, end_event: NA_INT, name, colour, format },
        );
        Some(())
    }

    pub fn append(&mut self, later: Self) {
        self.states.extend(later.states);
        self.solos.extend(later.solos);
        self.occurs.iter_mut().zip(later.occurs).for_each(|(occurs, later)| *occurs |= later);
        self.logs_mpi |= later.logs_mpi;
    }

    pub fn meanings(&self) -> Meanings {
        let mut meanings = Meanings::default();
        let mut kinds: FxHashMap<i32, KindId> = FxHashMap::default();
        let defined = self
            .states
            .iter()
            .map(|(&event, state)| (event, state.start_event, state.name.clone()));
        // Without a definition, an even number opens a state and the next one closes it.
        let undefined = (0..FIRST_SOLO_EVENT)
            .filter(|event| self.occurs[*event as usize])
            .filter(|event| !self.states.contains_key(event) && !self.solos.contains_key(event))
            .map(|event| (event, event & !1, self.undefined_name(event & !1)));
        for (event, start, name) in defined.chain(undefined) {
            let kind = *kinds
                .entry(start)
                .or_insert_with(|| meanings.kinds.add_named(&name, group_of(start, &name)));
            let purpose = purpose_of(start, meanings.kinds.name(kind));
            meanings
                .by_event
                .insert(event as u32, Meaning { kind, opens: event == start, purpose });
        }
        meanings.kinds.set_unmeasured(|name| name == "MPI_Ibsend");
        meanings.kinds.watch_calls();
        meanings
    }

    fn undefined_name(&self, start: i32) -> String {
        let of_profiler =
            || PROFILER_STATES.iter().find(|(event, _)| *event == start).map(|(_, name)| *name);
        let reserved = call_starting_with(start).or_else(of_profiler).filter(|_| self.logs_mpi);
        reserved.map_or_else(|| format!("state_{start}"), str::to_owned)
    }

    pub fn format(&self, event: i32) -> &str {
        self.states
            .get(&event)
            .or(self.solos.get(&event))
            .map_or("", |definition| &definition.format)
    }

    pub fn event_name(&self, event: i32) -> Option<String> {
        match (self.solos.get(&event), event) {
            (Some(solo), _) => Some(solo.name.clone()),
            (None, COMM_INIT) => Some("MPE_Comm_init".into()),
            (None, COMM_FINALIZE) => Some("MPE_Comm_finalize".into()),
            (None, _) => None,
        }
    }

    pub fn table(&self) -> Table {
        let states = self.states.iter().filter(|(&event, state)| event == state.start_event);
        let rows: Vec<&Definition> =
            states.map(|(_, state)| state).chain(self.solos.values()).collect();
        Table::of(&rows)
            .text("Type", |d| if d.end_event == NA_INT { "event" } else { "state" })
            .text("Name", |d| &d.name)
            .int("Start.Event", |d| d.start_event)
            .int("End.Event", |d| d.end_event)
            .text("Colour", |d| &d.colour)
            .text("Format", |d| &d.format)
            .done()
    }
}

fn group_of(start: i32, name: &str) -> Group {
    if PROFILER_STATES.iter().any(|(_, known)| *known == name) {
        Group::Profiler
    } else if start < FIRST_USER_EVENT && is_spelt_like_a_call(name) {
        Group::Mpi
    } else {
        Group::User
    }
}

fn purpose_of(start: i32, name: &str) -> Purpose {
    /// Each of these calls is collective over the communicator that it is given. Calls on files and
    /// windows are left out, since MPE logs them all with the world's communicator.
    const ON_COMMUNICATORS: &str = "Cart_create Cart_sub Comm_create Comm_dup Comm_dup_with_info \
        Comm_free Comm_split Comm_split_type Dist_graph_create Dist_graph_create_adjacent Graph_create";
    let call = name.strip_prefix("MPI_").filter(|_| start < FIRST_USER_EVENT);
    match call {
        _ if name == FLUSH => Purpose::Flush,
        _ if Role::of(name).is_collective() => Purpose::Collective,
        Some(call) if ON_COMMUNICATORS.split(' ').any(|known| known == call) => Purpose::Collective,
        _ => Purpose::Nothing,
    }
}
