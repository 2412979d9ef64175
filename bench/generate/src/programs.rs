//! The imaginary MPI programs whose traces are written.

use crate::trace::Event::{Enter, Leave, Receive, Send};
use crate::trace::{Log, Recorder, State};
use std::io::Result;

/// Ranks finish computing in an order that turns with each step, so all of them wait and all
/// are waited for.
pub fn ring<L: Log>(trace: &mut Recorder<L>, ranks: i32, steps: i32) -> Result<()> {
    for step in 0..steps {
        let order = (0..ranks).map(|turn| (turn + step) % ranks);
        for rank in order.clone() {
            trace.record(rank, [Enter(State::Compute)])?;
        }
        for rank in order.clone() {
            let send = Send { peer: (rank + ranks - 1) % ranks, tag: 0 };
            trace.record(rank, [Leave(State::Compute), Enter(State::Isend), send])?;
            trace.record(rank, [Leave(State::Isend), Enter(State::Wait)])?;
        }
        for rank in order.clone() {
            let receive = Receive { peer: (rank + 1) % ranks, tag: 0 };
            trace.record(rank, [receive, Leave(State::Wait), Enter(State::Allreduce)])?;
        }
        for rank in order {
            trace.record(rank, [Leave(State::Allreduce)])?;
        }
    }
    Ok(())
}

/// The same calls, but the middle rank computes for most of each step while the others wait.
pub fn straggler<L: Log>(trace: &mut Recorder<L>, ranks: i32, steps: i32) -> Result<()> {
    let (slow, done) = (ranks / 2, || [Leave(State::Compute), Enter(State::Allreduce)]);
    for _ in 0..steps {
        for rank in 0..ranks {
            let send = Send { peer: (rank + ranks - 1) % ranks, tag: 0 };
            trace.record(
                rank,
                [Enter(State::Isend), send, Leave(State::Isend), Enter(State::Wait)],
            )?;
        }
        for rank in 0..ranks {
            let receive = Receive { peer: (rank + 1) % ranks, tag: 0 };
            trace.record(rank, [receive, Leave(State::Wait), Enter(State::Compute)])?;
        }
        (0..ranks).filter(|&rank| rank != slow).try_for_each(|rank| trace.record(rank, done()))?;
        trace.let_pass(20 * ranks as u64);
        trace.record(slow, done())?;
        (0..ranks).try_for_each(|rank| trace.record(rank, [Leave(State::Allreduce)]))?;
    }
    Ok(())
}

pub fn unreceived<L: Log>(trace: &mut Recorder<L>, ranks: i32, count: i32) -> Result<()> {
    (0..count).try_for_each(|_| send_to_next(trace, ranks, 0))
}

/// All are sent before any is received, and the last first: the worst case for a queue.
pub fn tags<L: Log>(trace: &mut Recorder<L>, ranks: i32, count: i32) -> Result<()> {
    (0..count).try_for_each(|tag| send_to_next(trace, ranks, tag))?;
    for tag in (0..count).rev() {
        for rank in 0..ranks {
            let receive = Receive { peer: (rank + ranks - 1) % ranks, tag };
            trace.record(rank, [Enter(State::Recv), receive, Leave(State::Recv)])?;
        }
    }
    Ok(())
}

/// A recursion with a collective at each level.
pub fn nested<L: Log>(trace: &mut Recorder<L>, ranks: i32, depth: i32) -> Result<()> {
    for _ in 0..depth {
        for rank in 0..ranks {
            trace.record(rank, [Enter(State::Compute), Enter(State::Allreduce)])?;
        }
        (0..ranks).try_for_each(|rank| trace.record(rank, [Leave(State::Allreduce)]))?;
    }
    for _ in 0..depth {
        (0..ranks).try_for_each(|rank| trace.record(rank, [Leave(State::Compute)]))?;
    }
    Ok(())
}

/// Two functions call each other in a binary tree.
pub fn paths<L: Log>(trace: &mut Recorder<L>, ranks: i32, count: i32) -> Result<()> {
    fn call<L: Log>(trace: &mut Recorder<L>, ranks: i32, node: i32, count: i32) -> Result<()> {
        if node > count {
            return Ok(());
        }
        let state = if node % 2 == 0 { State::Compute } else { State::Refine };
        (0..ranks).try_for_each(|rank| trace.record(rank, [Enter(state)]))?;
        call(trace, ranks, 2 * node, count)?;
        call(trace, ranks, 2 * node + 1, count)?;
        (0..ranks).try_for_each(|rank| trace.record(rank, [Leave(state)]))
    }
    for _ in 0..10 {
        call(trace, ranks, 1, count)?;
        for event in [Enter, Leave] {
            (0..ranks).try_for_each(|rank| trace.record(rank, [event(State::Allreduce)]))?;
        }
    }
    Ok(())
}

/// In each round, a rank posts all its sends and then receives from the others in turn.
pub fn alltoall<L: Log>(trace: &mut Recorder<L>, ranks: i32, rounds: i32) -> Result<()> {
    let pairs = || (1..ranks).flat_map(|distance| (0..ranks).map(move |rank| (rank, distance)));
    for _ in 0..rounds {
        for (rank, distance) in pairs() {
            let send = Send { peer: (rank + distance) % ranks, tag: 0 };
            trace.record(rank, [Enter(State::Isend), send, Leave(State::Isend)])?;
        }
        for (rank, distance) in pairs() {
            let receive = Receive { peer: (rank + ranks - distance) % ranks, tag: 0 };
            trace.record(rank, [Enter(State::Recv), receive, Leave(State::Recv)])?;
        }
    }
    Ok(())
}

fn send_to_next<L: Log>(trace: &mut Recorder<L>, ranks: i32, tag: i32) -> Result<()> {
    (0..ranks).try_for_each(|rank| {
        let send = Send { peer: (rank + 1) % ranks, tag };
        trace.record(rank, [Enter(State::Send), send, Leave(State::Send)])
    })
}
