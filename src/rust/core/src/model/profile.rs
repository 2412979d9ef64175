//! The tables of a profile: costs over a call tree, and what a file states in total.
//!
//! A trace has the same costs. They follow from its states, so they are derived and not stored.

use super::column::{labelled, Col, Flags, Ints, Reals, Texts};
use super::mpi::Group;
use super::routine::RegionRole;
use super::schema::table;
use super::wait::WaitKind;

table! {
    /// What a file says about routines beyond their names. It need not list them all.
    Routines of Routine = "routines" {
        name: Texts<'a> = "Name",
        /// Left out where the name and the group tell it.
        region_role: Col<'a, RegionRole> = "Nature",
        /// Where the routine is defined or, if the file does not say, a line in it.
        file: Texts<'a> = "File",
        line: Ints<'a> = "Line",
    }
}

table! {
    /// The call tree, parents first. A flat profile has only roots.
    Paths of CallPath = "paths" {
        routine: Texts<'a> = "Routine",
        group: Col<'a, Group> = "Group",
        parent: Ints<'a> = "Parent" as Link(Path),
    }
}

table! {
    /// What a call path cost on a thread, in total and without its callees. Nothing is in two rows.
    Costs of Cost = "costs" {
        path: Ints<'a> = "Path" as Link(Path),
        /// Missing where the file has only the total of several ranks.
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        site: Ints<'a> = "Site" as Link(Site),
        calls: Reals<'a> = "Calls",
        time: Reals<'a> = "Time",
        bytes: Reals<'a> = "Data.Sent",
        /// The part of `time` that is known to lie outside the measured span, or in which a thread
        /// other than the main one merely existed. Missing counts as 0.
        outside: Reals<'a> = "Outside.Time",
    }
}

table! {
    /// A routine's slowest rank, from a file that states it and has no costs by rank.
    Extremes of Extreme = "extremes" {
        routine: Texts<'a> = "Routine",
        time: Reals<'a> = "Max",
        rank: Ints<'a> = "Max.Rank",
    }
}

table! {
    /// The part of a cost's time that the profiler measured as waiting, inside the measured span.
    CostWaits of CostWait = "cost_waits" {
        cost: Ints<'a> = "Cost" as Owner(Cost),
        kind: Col<'a, WaitKind> = "Kind",
        time: Reals<'a> = "Time",
    }
}

table! {
    /// What a profiler's own analysis found for a cost, in seconds.
    CostDelays of CostDelay = "cost_delays" {
        cost: Ints<'a> = "Cost" as Owner(Cost),
        /// The waiting that it caused, directly and through the waits that followed from that.
        short_term: Reals<'a> = "Short.Term",
        long_term: Reals<'a> = "Long.Term",
        /// Its time on the critical path.
        critical: Reals<'a> = "Critical.Time",
    }
}

table! {
    /// In a trace's totals, the time outside any recorded state, with the waiting that it caused.
    BurstDelays of BurstDelay = "gap_delays" {
        name: Texts<'a> = "Name",
        is_work: Flags<'a> = "Is.Work",
        rank: Ints<'a> = "Rank" as Rank,
        short_term: Reals<'a> = "Short.Term",
        long_term: Reals<'a> = "Long.Term",
    }
}

table! {
    /// In a trace's totals, how the computing of all ranks lies over bins of equal length.
    WorkSeries of WorkBin = "work_series" {
        /// Either the path is given, or the name of a computation outside any state.
        path: Ints<'a> = "Path" as Link(Path),
        burst: Texts<'a> = "Burst",
        /// The bin's number, and its start in seconds.
        bin: Ints<'a> = "Bin",
        instant: Reals<'a> = "Instant",
        visits: Reals<'a> = "Visits",
        time: Reals<'a> = "Time",
    }
}

table! {
    /// A hardware counter's count within a cost. Counters have PAPI's names where it has one.
    Counts of Count = "counts" {
        cost: Ints<'a> = "Cost" as Owner(Cost),
        counter: Texts<'a> = "Counter",
        value: Reals<'a> = "Value",
    }
}

table! {
    /// The places in the source from which MPI was called.
    Sites of Site = "sites" {
        /// The file's own number for it.
        id: Ints<'a> = "Site",
        /// Shared by the IDs of one place.
        position: Ints<'a> = "Place",
        /// Or an address.
        file: Texts<'a> = "File",
        line: Ints<'a> = "Line",
        function: Texts<'a> = "Function",
        /// The outer frames, in words.
        callers: Texts<'a> = "Callers",
        /// With the line, the same in every run of the program.
        key: Texts<'a> = "Match",
        /// How many ranks used it, where its costs have no rank.
        tasks: Ints<'a> = "Tasks",
        only_rank: Ints<'a> = "Only.Rank",
    }
}

table! {
    /// Seconds from the end of `MPI_Init` to the start of `MPI_Finalize`, on each rank's lowest
    /// thread that calls MPI. A file that has only means gives one row without a rank.
    RankTimes of RankTime = "ranks" {
        rank: Ints<'a> = "Rank" as Rank,
        time: Reals<'a> = "Time",
        mpi_time: Reals<'a> = "MPI.Time",
        /// The profiler's own states outside MPI calls.
        profiler_time: Reals<'a> = "Profiler.Time",
        /// In a row of means, the time of the longest rank.
        longest: Reals<'a> = "Longest",
        /// In a row of means, the time outside MPI of the rank that has most.
        busiest: Reals<'a> = "Busiest",
    }
}

table! {
    /// Point-to-point messages between two ranks.
    Traffic of Pair = "traffic" {
        from: Ints<'a> = "From",
        to: Ints<'a> = "To",
        messages: Reals<'a> = "Messages",
        bytes: Reals<'a> = "Bytes",
    }
}

table! {
    /// Point-to-point messages by size. Both limits are inclusive.
    Sizes of SizeBin = "sizes" {
        lower: Reals<'a> = "Lower",
        upper: Reals<'a> = "Upper",
        messages: Reals<'a> = "Messages",
        bytes: Reals<'a> = "Bytes",
        /// Above `messages` where the file only bounds the count.
        most_messages: Reals<'a> = "Messages.Max",
        /// The sender, where the file has single sizes by rank. Both limits are then that size.
        rank: Ints<'a> = "Rank",
    }
}

labelled! {
    /// The analyses that a reader's note qualifies.
    pub enum Topic {
        /// Everything measured from the end of `MPI_Init` to the start of `MPI_Finalize`.
        Span = "span",
        Routines = "routines",
        /// Call paths, and the call sites that follow from them.
        Tree = "tree",
        Peers = "peers",
        Sizes = "sizes",
        Waits = "waits",
    }
}

labelled! {
    /// What a serious note about the span does to the efficiencies.
    pub enum Bias {
        Unknown = "unknown",
        /// Some time counts as useful that is not, so the efficiencies are upper bounds.
        TooHigh = "too high",
        /// The times are not wall-clock seconds, so there are no efficiencies.
        Unusable = "unusable",
    }
}

table! {
    Notes of Note = "notes" {
        topic: Col<'a, Topic> = "Topic",
        /// Whether a result may be well off. Otherwise the note only says how it was measured.
        is_serious: Flags<'a> = "Serious",
        message: Texts<'a> = "Message",
        bias: Col<'a, Bias> = "Bias",
    }
}

table! {
    /// At most one row.
    Traits of Trait = "traits" {
        /// Whether each cost's bytes per call may stand in for the sizes of its messages.
        has_mean_sizes: Flags<'a> = "Mean.Sizes",
        /// Whether the profiler looked for every common kind of wait, so that none found means
        /// none.
        has_waits: Flags<'a> = "Waits",
        /// If the program's functions were sampled, the seconds of computing for each sample.
        sample_seconds: Reals<'a> = "Sample.Seconds",
        /// Whether the tracer logs every message and request, so that a call without one needs
        /// none.
        is_complete: Flags<'a> = "Complete",
        /// The largest share of its time for which a rank was ready to run and had no core.
        queued_share: Reals<'a> = "Queued.Share",
    }
}
