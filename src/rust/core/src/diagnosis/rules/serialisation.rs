//! The ranks take turns: each has an even share of the work, but must wait for the one before it.
//!
//! The fix is to reorder the program, which a replay cannot do. So the finding has only a bound:
//! the time that the run takes beyond the busiest rank of each step.

use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Hypothesis, Observation, Rule};
use crate::model::Category;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    if !evidence.is_chain() {
        return Vec::new();
    }
    let busiest = evidence.busiest_path();
    let work = evidence.main_entries().filter(|entry| entry.category == Category::Computing);
    vec![Hypothesis {
        breadth: Breadth::Everything,
        ranks: Some(Vec::new()),
        places: work.filter_map(|entry| Some((entry.place?, entry.time))).collect(),
        observation: Observation::of(evidence.time_left, busiest),
        ..Hypothesis::estimated(Rule::Serialisation, evidence.time_left - busiest)
    }]
}
