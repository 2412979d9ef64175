//! Rank 0 sends a message each second, and the tracer logs only some of rank 1's receives.

use super::*;
use crate::base::Control;
use crate::ingest::{Envelope, Kinds};
use crate::model::mpi::Group;
use crate::model::schema::Rows;
use crate::model::Selection;
use std::sync::Mutex;

const CALLS: [&str; 5] = ["Send", "Recv", "Irecv", "Mrecv", "Sendrecv"];
const STEPS: i32 = 2000;

/// The receiving call and the tag of each step. Only `MPI_Recv` logs its message.
type Script<'s> = &'s dyn Fn(i32) -> (&'static str, i32);

#[derive(Default)]
struct Collected {
    /// The step of each message's send and of its receive, or -1.
    messages: Vec<(i32, i32)>,
    most_states: usize,
    ending: Option<(Ownership, Plan)>,
}

impl Collected {
    fn add(&mut self, chunk: &Chunk) {
        let step = |time: f64| if time.is_nan() { -1 } else { time as i32 };
        let messages = &chunk.model.messages;
        let owned = (0..messages.len()).filter(|&row| chunk.owns_message[row]);
        self.messages
            .extend(owned.map(|row| (step(messages.sent[row]), step(messages.received[row]))));
        self.messages.sort_unstable();
        self.most_states = self.most_states.max(chunk.model.states.len());
    }
}

struct Collector(Plan, Mutex<Collected>);

impl Sink for Collector {
    fn plan(&self) -> &Plan {
        &self.0
    }

    fn chunk_size(&self) -> usize {
        1
    }

    fn contexts(&self, model: &Model, names: &[String]) -> Vec<ChunkContext> {
        crate::analysis::chunk_contexts(model, names)
    }

    fn take(&self, chunk: Chunk<'static>) -> Result<()> {
        self.1.lock().unwrap().add(&chunk);
        Ok(())
    }

    fn end(&self, last: Ownership, next_plan: Plan) {
        self.1.lock().unwrap().ending = Some((last, next_plan));
    }
}

fn play(script: Script, sink: Option<&dyn Sink>) -> Run {
    let mut kinds = Kinds::default();
    CALLS.iter().for_each(|call| _ = kinds.add(&format!("MPI_{call}"), Group::Mpi));
    kinds.watch_calls();
    let (selection, control, info) =
        (Selection::default(), Control::default(), TraceInfo::default());
    let setup = Setup { kinds: &kinds, selection: &selection, control: &control };
    let mut run = Run::new(Problems::default());
    let mut assembler = Assembler::new(setup, &info, &run, sink);
    let mut processes = vec![Process::new(0, setup), Process::new(1, setup)];
    for step in 0..STEPS {
        let ((receiving, tag), start) = (script(step), f64::from(step));
        for (process, name) in processes.iter_mut().zip(["Send", receiving]) {
            let kind = CALLS.iter().position(|&call| call == name).unwrap() as i32;
            let envelope =
                Envelope { peer: 1 - process.rank, tag, bytes: 8.0, ..Envelope::UNKNOWN };
            let lane = process.lane(0);
            process.enter(lane, kind, start).unwrap();
            if ["Send", "Recv", "Irecv"].contains(&name) {
                let at = process.here(lane, start + 0.25);
                match name {
                    "Send" => process.send(at, envelope, None),
                    "Recv" => process.receive(at, envelope, None),
                    _ => process.post_receive(at, 1),
                }
            }
            process.leave(lane, kind, start + 0.5).unwrap();
        }
        assembler.offer(&mut processes).unwrap();
    }
    processes.iter_mut().for_each(|process| process.finish(|_| false));
    assembler.finish(processes, &mut run).unwrap();
    run
}

/// Checks that a stream has the messages and problems of the whole. Returns the number of passes,
/// and the states of the largest chunk.
fn stream(script: Script) -> (usize, usize) {
    let (whole, mut expected) = (play(script, None), Collected::default());
    expected.add(&Chunk::whole(whole.model));
    let (mut plan, mut passes) = (Plan::default(), 1);
    loop {
        let collector = Collector(plan, Mutex::default());
        let run = play(script, Some(&collector));
        let mut found = collector.1.into_inner().unwrap();
        let (last, next_plan) = found.ending.take().unwrap();
        if next_plan == collector.0 {
            found.add(&last.attach(run.model, None));
            assert_eq!(found.messages, expected.messages);
            assert_eq!(format!("{:?}", run.problems), format!("{:?}", whole.problems));
            return (passes, found.most_states);
        }
        (plan, passes) = (next_plan, passes + 1);
    }
}

#[test]
fn sends_whose_receives_are_never_logged_are_not_held() {
    for calls in [["Irecv", "Irecv"], ["Irecv", "Recv"], ["Irecv", "Sendrecv"], ["Mrecv", "Mrecv"]]
    {
        let (passes, most_states) = stream(&|step| (calls[step as usize % 2], step % 2));
        assert_eq!(passes, 1);
        assert!(most_states < STEPS as usize / 4, "{most_states}");
    }
}

#[test]
fn a_receive_that_is_logged_after_all_gets_its_own_send() {
    for late in [STEPS / 2, STEPS - 1] {
        for unlogged in ["Irecv", "Mrecv", "Sendrecv"] {
            let (passes, _) = stream(&|step| (if step == late { "Recv" } else { unlogged }, 0));
            assert!(passes > 1);
        }
    }
}

#[test]
fn blocking_calls_without_records_still_get_the_only_messages_that_they_can_have_had() {
    let script: Script = &|_| ("Mrecv", 0);
    assert!(play(script, None).model.messages.received.iter().all(|time| !time.is_nan()));
    assert_eq!(stream(script).0, 2);
}
