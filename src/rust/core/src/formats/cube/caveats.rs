//! Why a sound report's times may mislead.

use super::metrics::TIME;
use super::system::Thread;
use super::values::Measurements;
use crate::base::problems::Problem;
use crate::base::FilePosition;
use crate::model::{Bias, Run, Topic};

/// A call path's own time may be this share of the run below 0 through the clocks' jitter.
const JITTER: f64 = 1e-3;
/// Below this share of the run, time in which calls were not recorded changes no conclusion.
const NOTABLE_SHARE: f64 = 0.01;

/// The regions that stand for such time.
const BLIND_REGIONS: [(&str, &str); 2] = [
    (
        "COLLAPSE",
        "Calls below the depth limit were merged into COLLAPSE, so MPI's calls and time are lower \
         bounds. Raise SCOREP_PROFILING_MAX_CALLPATH_DEPTH.",
    ),
    (
        "MEASUREMENT OFF",
        "Recording was switched off for a while (MEASUREMENT OFF), so MPI's calls and time are \
         lower bounds.",
    ),
];

fn doubt(run: &mut Run, bias: Bias, message: &str) {
    run.bias(bias, message);
    run.problems.add(Problem::Doubtful, FilePosition::Whole, message);
}

pub fn check(measured: &Measurements, run: &mut Run) {
    let Some(time) = measured.named(TIME) else {
        let message =
            "The report has no time in seconds, so times are unknown. Score-P records it unless \
                       SCOREP_PROFILING_FORMAT is thread_tuple.";
        return doubt(run, Bias::Unknown, message);
    };
    if measured.system.threads.iter().any(Thread::is_merged) {
        let message =
            "Several threads were merged into one, whose time is their sum and not elapsed \
                       time. Leave SCOREP_PROFILING_FORMAT unset to keep them apart.";
        doubt(run, Bias::Unknown, message);
    }
    if time.ranges.iter().any(|&(_, least, _)| least < -JITTER * run.time.abs()) {
        let message =
            "A call path took less time than its callees, so its own time is negative. The \
                       report may be damaged, or be the difference of two.";
        doubt(run, Bias::Unknown, message);
    }
    let definitions = measured.definitions;
    for (name, message) in BLIND_REGIONS {
        let is_blind =
            |node: usize| definitions.regions[definitions.nodes[node].region].name == name;
        let blind = time.ranges.iter().filter(|&&(node, ..)| is_blind(node));
        let seconds: f64 = blind.map(|&(.., greatest)| greatest).sum();
        if seconds > NOTABLE_SHARE * run.time.abs() {
            doubt(run, Bias::TooHigh, message);
        } else if seconds > 0.0 {
            run.note(Topic::Span, message);
        }
    }
}
