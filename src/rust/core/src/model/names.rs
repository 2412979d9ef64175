//! What the name of a routine tells, whichever profiler wrote it.

use super::routine::Nature;

pub fn nature_of(_name: &str) -> Nature {
    Nature::Unstated
}
