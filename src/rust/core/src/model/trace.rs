//! The tables of a trace.

use super::column::{Col, Flags, Ints, Reals, Texts};
use super::mpi::Group;
use super::schema::table;
use super::wait::WaitKind;

table! {
    /// The main frame of a trace, ordered by rank, thread and start.
    States of State = "states" {
        routine: Texts<'a> = "Routine",
        calls: Reals<'a> = "Calls",
        /// Exclusive; missing if an end is.
        time: Reals<'a> = "Time",
        bytes: Reals<'a> = "Data.Sent",
        rank: Ints<'a> = "Rank" as Rank,
        group: Col<'a, Group> = "Group",
        thread: Ints<'a> = "Thread",
        start: Reals<'a> = "Start",
        end: Reals<'a> = "End",
        depth: Ints<'a> = "Depth",
        parent: Ints<'a> = "Parent" as Link(State),
    }
}

table! {
    /// What the analyses measure: each rank's lowest thread that calls MPI, from the end of
    /// `MPI_Init` to the start of `MPI_Finalize`. Ordered by rank.
    Spans of Span = "spans" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        begin: Reals<'a> = "Begin",
        end: Reals<'a> = "End",
        calls_mpi: Flags<'a> = "Calls.MPI",
        /// The instants of the thread's first and last record.
        first: Reals<'a> = "First",
        last: Reals<'a> = "Last",
    }
}

table! {
    /// Every send, by sender, with its receive; then the receives left over.
    Messages of Message = "messages" {
        from: Ints<'a> = "From",
        to: Ints<'a> = "To",
        tag: Ints<'a> = "Tag",
        bytes: Reals<'a> = "Bytes",
        sent: Reals<'a> = "Sent",
        received: Reals<'a> = "Received",
        communicator: Ints<'a> = "Communicator",
        sent_in: Ints<'a> = "Sent.In" as Link(State),
        completed_in: Ints<'a> = "Completed.In" as Link(State),
        posted_in: Ints<'a> = "Posted.In" as Link(State),
        received_in: Ints<'a> = "Received.In" as Link(State),
    }
}

table! {
    /// One rank's part in a collective operation.
    Collectives of Participation = "collectives" {
        /// The call that starts it.
        state: Ints<'a> = "State" as Owner(State),
        communicator: Ints<'a> = "Communicator",
        /// With the communicator, the same for all members.
        sequence: Reals<'a> = "Sequence",
        /// A world rank.
        root: Ints<'a> = "Root",
        bytes_sent: Reals<'a> = "Bytes.Sent",
        bytes_received: Reals<'a> = "Bytes.Received",
        /// The call that completes it, if it is non-blocking.
        completed_in: Ints<'a> = "Completed.In" as Link(State),
        /// On an intercommunicator, the rank's group: 0 or 1.
        side: Ints<'a> = "Side",
        /// The member's rank in the communicator, where that is not in the order of world ranks.
        position: Ints<'a> = "Position",
    }
}

table! {
    /// A call that cannot end before another has begun or ended, other than by a message or a
    /// collective: the epochs and locks of one-sided communication.
    RmaSyncs of RmaSync = "handovers" {
        kind: Col<'a, WaitKind> = "Kind",
        waiting: Ints<'a> = "Waiting" as Owner(State),
        awaited: Ints<'a> = "Awaited" as Link(State),
        awaits_end: Flags<'a> = "Awaits.End",
    }
}

table! {
    /// A window of one-sided communication counts as a communicator of its own.
    Communicators of Communicator = "communicators" {
        id: Ints<'a> = "Communicator",
        name: Texts<'a> = "Name",
        /// Missing where its collectives cannot be matched up.
        size: Ints<'a> = "Size",
        /// Whether its members' sequence numbers agree.
        is_in_step: Flags<'a> = "In.Step",
    }
}

table! {
    /// Events that have an instant and no duration.
    Events of Event = "events" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        time: Reals<'a> = "Time" as Instant,
        number: Ints<'a> = "Event",
        name: Texts<'a> = "Name",
        value: Reals<'a> = "Value",
        text: Texts<'a> = "Text",
    }
}

table! {
    /// What was logged with a state.
    Arguments of Argument = "arguments" {
        state: Ints<'a> = "State" as Owner(State),
        label: Texts<'a> = "Label",
        value: Reals<'a> = "Value",
        text: Texts<'a> = "Text",
    }
}

table! {
    /// What a hardware counter counted on a thread since its previous reading.
    Readings of Reading = "readings" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        time: Reals<'a> = "Time" as Instant,
        /// The innermost state that was open meanwhile, if any.
        state: Ints<'a> = "State" as Link(State),
        counter: Texts<'a> = "Counter",
        value: Reals<'a> = "Value",
    }
}

table! {
    /// From where a call was made, in a trace that records that instead of the calling functions.
    Callers of Caller = "callers" {
        state: Ints<'a> = "State" as Owner(State),
        site: Ints<'a> = "Site" as Link(Site),
    }
}

table! {
    /// A segment in which the tracer held a thread up, or recorded nothing of it.
    Pauses of Pause = "pauses" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        start: Reals<'a> = "Start",
        end: Reals<'a> = "End",
        /// Whether it wrote out its buffer. Otherwise recording was switched off.
        is_flush: Flags<'a> = "Flush",
        /// Whether it is no pause of the tracer, but time outside the part that a filter has kept.
        is_outside: Flags<'a> = "Outside",
    }
}

table! {
    /// The "threads" that are the streams of a GPU or another device.
    Devices of Device = "devices" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
    }
}

table! {
    /// How fast each thread's core was, in the order of the threads and then of time.
    CoreSpeeds of CoreSpeed = "core_speeds" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        time: Reals<'a> = "Time" as Instant,
        /// The billions of instructions that do nothing which the core gets through in a second.
        speed: Reals<'a> = "Speed",
    }
}

table! {
    /// Where the ranks stood when a run ended before `MPI_Finalize`. A rank has a row for each rank
    /// that it was waiting for, and at least one.
    Standstills of Standstill = "standstills" {
        rank: Ints<'a> = "Rank" as Rank,
        /// The MPI call that it was in, if any, and for how many seconds.
        routine: Texts<'a> = "Routine",
        seconds: Reals<'a> = "Time",
        function: Texts<'a> = "Function",
        file: Texts<'a> = "File",
        line: Ints<'a> = "Line",
        awaits: Ints<'a> = "Awaits",
        /// Whether any one of those ranks would do.
        awaits_any: Flags<'a> = "Awaits.Any",
        has_exited: Flags<'a> = "Exited",
    }
}

table! {
    /// One row if the states were clipped to a time window.
    Windows of Window = "window" {
        from: Reals<'a> = "From",
        to: Reals<'a> = "To",
    }
}
