//! Rank 0 sends and rank 1 receives, in scripts of calls.

use crate::base::problems::Problems;
use crate::base::table::NA;
use crate::base::Control;
use crate::ingest::{assemble, Envelope, Kinds, Process, Setup, TraceInfo};
use crate::model::mpi::Group;
use crate::model::schema::Rows;
use crate::model::{Run, Selection};

/// A call, its start, and the bytes of the message that it logs, if any. It lasts half a second.
type Call = (&'static str, f64, Option<f64>);

const CALLS: [&str; 7] = ["Send", "Ibsend", "Sendrecv", "Recv", "Mrecv", "Irecv", "Barrier"];

/// The starts of the sending and the receiving call of each pair. Rank 1's clock is `ahead`.
fn pairs(sender: &[Call], receiver: &[Call], ahead: f64) -> Vec<(f64, f64)> {
    let mut kinds = Kinds::default();
    CALLS.iter().for_each(|call| _ = kinds.add(&format!("MPI_{call}"), Group::Mpi));
    kinds.watch_calls();
    let (selection, control) = (Selection::default(), Control::default());
    let setup = Setup { kinds: &kinds, selection: &selection, control: &control };
    let play = |rank: i32, calls: &[Call], shift: f64| {
        let mut process = Process::new(rank, setup);
        let lane = process.lane(0);
        for &(name, start, bytes) in calls {
            let kind = CALLS.iter().position(|&call| call == name).unwrap() as i32;
            let envelope =
                Envelope { peer: 1 - rank, bytes: bytes.unwrap_or(NA), ..Envelope::UNKNOWN };
            process.enter(lane, kind, start + shift).unwrap();
            if bytes.is_some() {
                let at = process.here(lane, start + shift + 0.5 * f64::from(rank));
                [Process::send, Process::receive][rank as usize](&mut process, at, envelope, None);
            }
            let at = process.leave(lane, kind, start + shift + 0.5).unwrap();
            process.leave_collective(at, 0);
        }
        process
    };
    let mut run = Run::new(Problems::default());
    let processes = vec![play(0, sender, 0.0), play(1, receiver, ahead)];
    assemble(processes, setup, &TraceInfo::default(), &mut run).unwrap();
    let messages = &run.model.messages;
    let times = (0..messages.len()).map(|i| (messages.sent[i], messages.received[i] - ahead - 0.5));
    times.filter(|(sent, received)| !(sent + received).is_nan()).collect()
}

fn sends(sizes: &[f64]) -> Vec<Call> {
    (1..).zip(sizes).map(|(start, &bytes)| ("Send", f64::from(start), Some(bytes))).collect()
}

#[test]
fn a_silent_receive_gets_the_message_that_is_left_for_it() {
    let receiver = [("Mrecv", 1.0, None), ("Recv", 2.0, Some(8.0)), ("Recv", 3.0, Some(8.0))];
    assert_eq!(pairs(&sends(&[8.0; 3]), &receiver, 0.0), [(1.0, 1.0), (2.0, 2.0), (3.0, 3.0)]);
}

#[test]
fn an_end_stays_alone_unless_its_size_or_its_time_tells_its_partner() {
    // One of the two `MPI_Irecv` had a message from elsewhere, or none.
    let mut receiver = vec![("Irecv", 0.5, None), ("Recv", 1.0, Some(8.0)), ("Irecv", 4.0, None)];
    assert_eq!(pairs(&sends(&[8.0, 8.0]), &receiver, 0.0), []);
    assert_eq!(pairs(&sends(&[4.0, 8.0]), &receiver, 0.0), [(2.0, 1.0)]);

    let barrier = ("Barrier", 0.0, None);
    let sender = [barrier, ("Send", 1.0, Some(8.0)), ("Send", 3.0, Some(8.0))];
    receiver.insert(0, barrier);
    for ahead in [-100.0, 0.0, 100.0] {
        assert_eq!(pairs(&sender, &receiver, ahead), [(1.0, 1.0)]);
    }
}

#[test]
fn a_silent_send_shifts_nothing() {
    let sender = [("Ibsend", 1.0, None), ("Send", 2.0, Some(8.0))];
    let receiver = [("Recv", 1.0, Some(8.0)), ("Recv", 2.0, Some(8.0))];
    assert_eq!(pairs(&sender, &receiver, 0.0), [(2.0, 2.0)]);
}

#[test]
fn omissions_on_both_sides_do_not_pass_for_none() {
    let barrier = ("Barrier", 0.0, None);
    let sender = [barrier, ("Sendrecv", 1.0, None), ("Send", 5.0, Some(8.0))];
    let receiver = [barrier, ("Recv", 1.0, Some(8.0)), ("Irecv", 5.0, None)];
    assert_eq!(pairs(&sender, &receiver, 100.0), []);
}

#[test]
fn a_call_that_logs_elsewhere_was_silent_for_want_of_a_peer() {
    let receiver = [("Recv", 0.0, None), ("Recv", 1.0, Some(8.0))];
    assert_eq!(pairs(&sends(&[8.0, 8.0]), &receiver, 0.0), [(1.0, 1.0)]);
}

#[test]
fn sizes_show_a_pause_that_left_no_trace() {
    let receiver = [("Recv", 1.0, Some(8.0)), ("Recv", 3.0, Some(4.0))];
    assert_eq!(pairs(&sends(&[8.0, 16.0, 4.0]), &receiver, 0.0), [(1.0, 1.0), (3.0, 3.0)]);
}
