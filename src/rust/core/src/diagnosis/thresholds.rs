//! Every number that decides a finding. `?summary.prof` shows this table.

use crate::base::table::Table;

macro_rules! thresholds {
    ($($name:ident = $value:literal $unit:literal: $reason:literal;)+) => {
        $(#[doc = $reason] pub const $name: f64 = $value;)+

        pub fn table() -> Table {
            let rows = [$((stringify!($name), $value, $unit, $reason)),+];
            Table::of(&rows)
                .text("Name", |(name, ..)| name.to_ascii_lowercase())
                .real("Value", |&(_, value, ..)| value)
                .text("Unit", |&(_, _, unit, _)| unit)
                .text("Reason", |&(.., reason)| reason)
                .done()
        }
    };
}

thresholds! {
    GAIN = 0.05 "of the run": "A fix that gains less is not worth a finding.";
    DIFFUSE_GAIN = 0.1 "of the run":
        "Every run has some jitter, start-up and transfer, so these must cost more.";
    HEALTHY = 0.8 "efficiency": "POP takes an efficiency from here on as acceptable.";
    SHORTEST_RUN = 0.02 "seconds": "In a shorter run, chance weighs more than the program.";
    NEARLY_ALL = 0.9 "of a whole": "A simpler finding is preferred if it keeps this much of the gain.";
    MOST = 0.75 "of a whole": "A rank, a phase or a pattern that holds this much stands for it.";
    NOTABLE = 0.25 "of the largest": "A rank or a function with less is not named.";
    NOISE = 3.0 "standard deviations": "A smaller difference between ranks may be chance.";
    STEP_NOISE = 5.0 "standard errors":
        "A rise must be clearer, since every iteration is tried as its start.";
    SLOWDOWN = 1.12 "times as long":
        "A core's speed drifts by less, and differs by less from that of the next core.";
    SENSITIVE = 0.4 "of a core's change in speed":
        "If a program's pace follows less of it, slow cores do not explain its delays.";
    SPEED_READINGS = 4.0 "readings": "So many of a core's speed are averaged, since one is noisy.";
    PASSING_DELAY = 0.2 "seconds": "A busy machine can hold up a rank of a recording for so long.";
    UNSEEN_SWING = 0.5 "of the swing in the cores' speeds":
        "A busy machine also delays a rank by this much in ways that the speed test does not see.";
    STANDS_OUT = 2.0 "standard deviations":
        "If a function's share of the samples differs by more, a small delay is not the machine's.";
    LARGER_PROBLEM = 50.0 "times as long": "A loop whose rounds grow more than this tries larger sizes.";
    FEWEST_ITERATIONS = 3.0 "iterations": "Fewer show neither a level nor a period.";
    CHAIN = 1.5 "times as long":
        "If the run takes so much longer than the busiest rank of each step, the ranks take turns.";
    STALL = 20.0 "times as long": "A call so far above its like is held up by more than its data.";
    SHORTEST_STALL = 0.001 "seconds": "The operating system causes shorter delays everywhere.";
    FREQUENT_STALLS = 100.0 "calls": "So many stalls, and one in each iteration, spoil a replay.";
    SMALL_MESSAGE = 1024.0 "bytes": "Up to this size a message costs its latency and little else.";
    LATENCY = 0.0001 "seconds": "No network in use for MPI takes longer for a small message.";
    BANDWIDTH = 1e8 "bytes a second": "No network in use for MPI is slower.";
    SLOW_START = 5.0 "seconds": "A sound MPI library starts in less.";
    STANDSTILL = 1.0 "seconds": "When a run is stopped, a shorter call may be just under way.";
    VISIT_COST = 5e-8 "seconds": "A profiler takes at least this long to time one call.";
    CANDIDATES = 6.0 "functions": "So many of the longest, and of the most uneven, are tried.";
    MOST_FINDINGS = 6.0 "findings": "After so many fixes, a replay no longer resembles the program.";
}
