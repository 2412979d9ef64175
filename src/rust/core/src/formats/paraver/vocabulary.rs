//! What Extrae's event types and states mean.

use super::labels::Labels;
use crate::model::routine::RegionRole;

pub const RUNNING: i64 = 1;
pub const NOT_CREATED: i64 = 2;
pub const TRACING_DISABLED: i64 = 14;

pub const PROGRAM: i64 = 40_000_001;
pub const FLUSH: i64 = 40_000_003;
pub const TRACING: i64 = 40_000_012;
pub const MODE: i64 = 40_000_018;
pub const BURST_MODE: i64 = 2;
pub const COLLECTIVE: i64 = 50_000_002;
/// The nanoseconds of the `MPI_Iprobe`, `MPI_Test` and like calls that failed.
pub const FAILED_POLLS: [i64; 4] = [50_000_301, 50_000_303, 50_000_305, 50_000_307];
pub const BYTES_SENT: i64 = 50_100_001;
pub const BYTES_RECEIVED: i64 = 50_100_002;
pub const IS_ROOT: i64 = 50_100_003;
pub const COMMUNICATOR: i64 = 50_100_004;
/// What a trace of bursts reports of the calls that it leaves out.
pub const MPI_SUMS: std::ops::Range<i64> = 54_000_000..54_000_100;
/// The event type of a function's source line is the function's type plus this.
pub const TO_LINE: i64 = 100;
const PTHREAD_CALL: i64 = 61_000_000;
pub const CALLER: i64 = 70_000_000;
pub const CALLER_LINE: i64 = 80_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// A value above 0 enters an MPI call, and 0 leaves it.
    Call,
    /// A value above 0 enters a function or a construct of a runtime, and 0 leaves it.
    Region,
    /// The same for regions that do not nest: any value ends the region before.
    Activity,
    /// Some values begin a wait, which lasts until the next value.
    Step,
    /// The event says more about what is entered at this instant.
    Detail,
    Counter,
    Other,
}

/// A type whose events enter and leave something other than an MPI call.
#[derive(Debug, Clone, Copy)]
pub struct Region {
    pub title: &'static str,
    pub region_role: RegionRole,
    /// Whether each value is a routine of its own, which the .pcf names.
    pub has_names: bool,
}

const fn named(title: &'static str, region_role: RegionRole) -> Option<Region> {
    Some(Region { title, region_role, has_names: true })
}

const fn fixed(title: &'static str, region_role: RegionRole) -> Option<Region> {
    Some(Region { title, region_role, has_names: false })
}

#[inline]
fn numbered_region(event: i64) -> Option<Region> {
    match event {
        FLUSH => fixed("buffer flush", RegionRole::Unstated),
        60_000_019 => named("function", RegionRole::Unstated),
        60_000_020 => named("pthread function", RegionRole::Unstated),
        60_000_018 | 60_012 => named("OpenMP function", RegionRole::Parallel),
        60_000_023 | 60_018 => named("OpenMP task", RegionRole::Worksharing),
        // The work is in the outlined function, and most of the rest is the wait for the team.
        60_000_001 | 60_002 => fixed("OpenMP fork and join", RegionRole::ThreadBarrier),
        60_000_005 => fixed("OpenMP barrier", RegionRole::ThreadBarrier),
        60_000_016 => fixed("OpenMP join", RegionRole::ThreadBarrier),
        60_000_011 => fixed("OpenMP scheduling", RegionRole::ThreadRuntime),
        60_000_022 => fixed("OpenMP taskwait", RegionRole::ThreadRuntime),
        60_000_034 => fixed("OpenMP target", RegionRole::DeviceWait),
        PTHREAD_CALL => named("pthread call", RegionRole::ThreadRuntime),
        _ => waiting_values(event).map(|(title, _)| Region {
            title,
            region_role: waiting_role(title),
            has_names: false,
        }),
    }
}

fn waiting_role(title: &str) -> RegionRole {
    if title.ends_with("barrier") {
        RegionRole::ThreadBarrier
    } else {
        RegionRole::ThreadRuntime
    }
}

/// The types that log the steps of an OpenMP construct, with the values that begin a wait in it.
/// Any other value ends the wait. Types below 61000 are those of Extrae's newer OpenMP library.
pub fn waiting_values(event: i64) -> Option<(&'static str, &'static [i64])> {
    Some(match event {
        60_000_006 | 60_000_007 | 60_005 => ("OpenMP lock", &[3, 5, 37, 39]),
        60_004 => ("OpenMP barrier", &[26, 27, 34]),
        60_000_025 | 60_008 => ("OpenMP taskgroup wait", &[2, 45]),
        60_000_033 | 60_007 => ("OpenMP ordered wait", &[3, 40]),
        _ => return None,
    })
}

/// Recognises by its label a type whose number differs between versions of Extrae.
fn labelled_region(label: &str) -> Option<Region> {
    match label {
        "I/O calls" => named("I/O call", RegionRole::Io),
        "CUDA library call" => named("CUDA call", RegionRole::Device),
        "HIP library call" => named("HIP call", RegionRole::Device),
        "Host OpenCL call" => named("OpenCL call", RegionRole::Device),
        "OpenACC" => named("OpenACC call", RegionRole::Device),
        _ => None,
    }
}

pub struct Vocabulary {
    labelled: Vec<(i64, Region)>,
}

impl Vocabulary {
    pub fn new(labels: &Labels) -> Self {
        let known =
            labels.types().filter_map(|(event, label)| Some((event, labelled_region(label)?)));
        let mut labelled: Vec<(i64, Region)> = Vec::new();
        for (event, region) in known {
            if labelled.iter().all(|(_, earlier)| earlier.title != region.title) {
                labelled.push((event, region));
            }
        }
        Self { labelled }
    }

    pub fn region(&self, event: i64) -> Option<Region> {
        let labelled = || {
            self.labelled.iter().find_map(|&(number, region)| (number == event).then_some(region))
        };
        numbered_region(event).or_else(labelled)
    }

    #[inline(always)]
    pub fn meaning(&self, event: i64) -> Meaning {
        match event {
            50_000_001..=50_000_005 => Meaning::Call,
            70_000_001..=70_000_100 | 80_000_001..=80_000_100 => Meaning::Detail,
            BYTES_SENT..=COMMUNICATOR => Meaning::Detail,
            // Absolute counters, and what `getrusage` and `mallinfo` report, are no increments.
            43_000_000..=43_999_999 | 45_000_000..=46_000_004 => Meaning::Other,
            42_000_000..=48_999_999 => Meaning::Counter,
            _ => self.rarer_meaning(event),
        }
    }

    fn rarer_meaning(&self, event: i64) -> Meaning {
        match event {
            _ if waiting_values(event).is_some() => Meaning::Step,
            PTHREAD_CALL => Meaning::Activity,
            60_000_118..=60_000_120 | 60_000_123 => Meaning::Detail,
            _ if numbered_region(event).is_some() => Meaning::Region,
            _ if self.region(event).is_some() => Meaning::Activity,
            _ => Meaning::Other,
        }
    }
}

/// Sizes are printed as signed 32-bit numbers, so those from 2 GiB are negative.
pub fn size_in_bytes(printed: i64) -> f64 {
    match printed {
        0.. => printed as f64,
        _ => i32::try_from(printed).map_or(f64::NAN, |bits| f64::from(bits as u32)),
    }
}
