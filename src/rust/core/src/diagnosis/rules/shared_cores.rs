//! The kernel reports that ranks were ready to run, but had no core. Only our recorder logs that.
//!
//! Between MPI calls that time is known exactly. Inside them it looks like transfer, so the fix
//! takes both away.

use crate::analysis::workload::Track;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Rule};
use crate::diagnosis::thresholds::DIFFUSE_GAIN;
use crate::model::Category;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    if !evidence.shares_cores() || evidence.reported.contains(&Rule::SharedCores) {
        return Vec::new();
    }
    let factor = |track: &Track, _, segment: usize| {
        f64::from(!matches!(track.categories[segment], Category::NoCore | Category::Transfer))
    };
    let change = evidence.workload.scaled(|_| true, factor);
    vec![Hypothesis {
        least_share: DIFFUSE_GAIN,
        breadth: Breadth::Host,
        ..Hypothesis::new(Rule::SharedCores, Fix::Remove, change)
    }]
}
