//! What a rule proposes.

use super::course::Course;
use super::thresholds::{CHAIN, GAIN};
use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::RankId;
use crate::base::table::NA;
use crate::model::column::labelled;

labelled! {
    /// What was observed. R has one text for each.
    pub enum Rule {
        SlowRanks = "slow ranks",
        SerialWork = "serial work",
        SlowHost = "slow host",
        SlowRole = "slow role",
        MovingImbalance = "moving imbalance",
        BusiestRank = "busiest rank",
        Delays = "delays",
        Slowdown = "slowdown",
        Serialisation = "serialisation",
        UnevenThreads = "uneven threads",
        SerialRegion = "serial region",
        ThreadOverhead = "thread overhead",
        FileIo = "file I/O",
        Profiler = "profiler",
        Instrumentation = "instrumentation",
        Device = "device",
        Stalls = "stalls",
        SmallMessages = "small messages",
        MessageVolume = "message volume",
        SlowNetwork = "slow network",
        CollectiveTransfer = "collective transfer",
        Hub = "hub",
        SlowInit = "slow init",
        Unfinished = "unfinished call",
        Deadlock = "deadlock",
        Awaited = "awaited rank",
        SharedCores = "shared cores",
        SlowCores = "slow cores",
        Disturbance = "disturbance",
        ClockOffsets = "clock offsets",
        Blocked = "blocked",
        Polling = "polling",
        Waiting = "waiting",
        WaitingOutside = "waiting outside",
        ThreadLosses = "thread losses",
        Absence = "absence",
        Unsplit = "unsplit",
    }
}

impl Rule {
    /// Whether the fix takes work off some ranks, so that the others wait less.
    pub fn is_of_imbalance(self) -> bool {
        use Rule::*;
        matches!(
            self,
            SlowRanks | SerialWork | SlowHost | SlowRole | MovingImbalance | BusiestRank | Delays
        )
    }

    /// Whether the machine can explain it, so that the program is not blamed.
    pub fn is_of_machine(self) -> bool {
        matches!(self, Self::SlowCores | Self::Disturbance)
    }

    pub fn is_of_threads(self) -> bool {
        matches!(self, Self::UnevenThreads | Self::SerialRegion | Self::ThreadOverhead)
    }

    /// Ranks that take turns can never overlap wholly, so that bound counts for less.
    pub fn weight(self) -> f64 {
        if self == Self::Serialisation {
            1.0 / CHAIN
        } else {
            1.0
        }
    }
}

labelled! {
    pub enum Fix {
        Remove = "remove",
        Balance = "balance",
        Network = "network",
    }
}

/// How much a hypothesis names. A narrower one is preferred if it gains as much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    Host,
    Function,
    Functions,
    Everything,
}

/// The numbers that a rule observed. Its text in R says what they are.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    pub value: f64,
    /// What the value would normally be.
    pub usual: f64,
    pub count: f64,
}

impl Observation {
    pub const NONE: Self = Self { value: NA, usual: NA, count: NA };

    pub fn of(value: f64, usual: f64) -> Self {
        Self { value, usual, count: NA }
    }
}

#[derive(Clone)]
pub struct Hypothesis {
    pub rule: Rule,
    pub fix: Option<Fix>,
    /// What it takes away tells the functions, ranks and iterations that the finding names.
    pub change: Change,
    /// The seconds that it gains, if no experiment can tell.
    pub estimate: Option<f64>,
    /// The share of the run that it must gain.
    pub least_share: f64,
    pub breadth: Breadth,
    /// Whether it joins unrelated faults, for when each hides the other.
    pub is_compound: bool,
    /// Whether, if it is true, no replay can tell the gain of any fix. It is then settled first.
    pub spoils_replays: bool,
    /// The ranks to blame, if the change does not tell them.
    pub ranks: Option<Vec<RankId>>,
    /// The seconds of each place to name, if the change does not tell them.
    pub places: Vec<(PlaceId, f64)>,
    pub course: Option<Course>,
    pub observation: Observation,
}

impl Hypothesis {
    pub fn new(rule: Rule, fix: Fix, change: Change) -> Self {
        Self { fix: Some(fix), change, estimate: None, ..Self::estimated(rule, NA) }
    }

    pub fn estimated(rule: Rule, gain: f64) -> Self {
        Self {
            rule,
            fix: None,
            change: Change::default(),
            estimate: Some(gain),
            least_share: GAIN,
            breadth: Breadth::Function,
            is_compound: false,
            spoils_replays: false,
            ranks: None,
            places: Vec::new(),
            course: None,
            observation: Observation::NONE,
        }
    }

    /// No change gains more than all that it takes away.
    pub fn bound(&self) -> f64 {
        let removed = || self.change.each_edit().map(|(_, edit)| (-edit.seconds).max(0.0)).sum();
        self.estimate.unwrap_or_else(removed)
    }
}
