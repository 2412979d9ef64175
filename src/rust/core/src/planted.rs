//! Builds small traces for the tests, and reads the tables that analyses give for them.

use crate::analysis::Study;
use crate::base::problems::Problems;
use crate::base::table::{Column, Table, NA};
use crate::base::Control;
use crate::ingest::{
    assemble, Collective, Communicator, Envelope, Kinds, Process, Setup, TraceInfo,
};
use crate::model::mpi::Group;
use crate::model::{Run, Selection};
use crate::results::{Analysis, Options};

pub const CALLS: [&str; 10] = [
    "work",
    "radiation",
    "clouds",
    "MPI_Send",
    "MPI_Recv",
    "MPI_Allreduce",
    "MPI_Bcast",
    "MPI_Reduce",
    "MPI_Waitall",
    "MPI_Irecv",
];

pub const COMM_SELF: i32 = 1;

/// Lets `log` fill one process for each rank.
pub fn run_of(ranks: i32, log: impl FnOnce(&mut [Process])) -> Run {
    let mut kinds = Kinds::default();
    for name in CALLS {
        kinds.add(name, if name.starts_with("MPI_") { Group::Mpi } else { Group::User });
    }
    let (selection, control) = (Selection::default(), Control::default());
    let setup = Setup { kinds: &kinds, selection: &selection, control: &control };
    let mut processes: Vec<_> = (0..ranks).map(|rank| Process::new(rank, setup)).collect();
    for process in &mut processes {
        process.lane(0);
    }
    log(&mut processes);
    let mut run = Run::new(Problems::default());
    let communicators = vec![
        Communicator { id: 0, name: None, size: ranks },
        Communicator { id: COMM_SELF, name: None, size: 1 },
    ];
    let outline = TraceInfo { communicators, ..TraceInfo::default() };
    assemble(processes, setup, &outline, &mut run).unwrap();
    run
}

pub fn call(
    process: &mut Process,
    name: &str,
    start: f64,
    end: f64,
    inside: impl FnOnce(&mut Process),
) {
    let kind = CALLS.iter().position(|known| *known == name).unwrap() as i32;
    process.enter(0, kind, start).unwrap();
    inside(process);
    process.leave(0, kind, end).unwrap();
}

pub fn envelope(peer: i32) -> Envelope {
    Envelope { peer, tag: 0, bytes: 8.0, communicator: (0, 0) }
}

pub fn send(process: &mut Process, to: i32, start: f64, end: f64) {
    call(process, "MPI_Send", start, end, |process| {
        let at = process.here(0, start);
        process.send(at, envelope(to), None);
    });
}

pub fn receive(process: &mut Process, name: &str, from: &[i32], start: f64, end: f64) {
    call(process, name, start, end, |process| {
        let at = process.here(0, end);
        from.iter().for_each(|&peer| process.receive(at, envelope(peer), None));
    });
}

pub fn collective(process: &mut Process, name: &str, root: i32, start: f64, end: f64) {
    call(process, name, start, end, |process| {
        let at = process.here(0, end);
        process.collective(
            at,
            Collective { communicator: 0, root, bytes_sent: NA, bytes_received: NA },
        );
    });
}

/// Tables, readable by name.
pub struct Results(Vec<(String, Table)>);

impl Results {
    pub fn column(&self, table: &str, name: &str) -> Option<&Column> {
        self.0.iter().rfind(|(found, _)| found == table)?.1.column(name)
    }

    pub fn ints(&self, table: &str, name: &str) -> Option<Vec<i32>> {
        let Column::Int(values) = self.column(table, name)? else { return None };
        Some(values.to_vec())
    }

    pub fn reals(&self, table: &str, name: &str) -> Option<Vec<f64>> {
        let Column::Real(values) = self.column(table, name)? else { return None };
        Some(values.to_vec())
    }

    /// The text of each row of a column.
    pub fn words(&self, table: &str, name: &str) -> Vec<String> {
        let (codes, names) = self.texts(table, name).unwrap();
        codes.iter().map(|&code| names[code as usize].clone()).collect()
    }

    pub fn texts(&self, table: &str, name: &str) -> Option<(Vec<i32>, Vec<String>)> {
        let Column::Text(codes, names) = self.column(table, name)? else { return None };
        Some((codes.to_vec(), names.clone()))
    }
}

pub fn results(run: &Run, analysis: Analysis, bins: usize) -> Results {
    let options = Options { bins, ..Options::default() };
    let tables = Study::new(&run.model, &Control::default()).tables(analysis, &options).unwrap();
    let (states, mut all) = run.model.clone().into_tables();
    all.extend(
        tables.into_iter().chain([("frame", states)]).map(|(name, table)| (name.to_owned(), table)),
    );
    Results(all)
}
