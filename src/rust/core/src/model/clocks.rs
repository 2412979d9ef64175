//! What was done to the ranks' clocks.

use super::column::{Ints, Reals};
use super::schema::table;

table! {
    /// A row for each rank, unless the trace was sound or left as it is.
    Clocks of Clock = "clocks" {
        rank: Ints<'a> = "Rank" as Rank,
        /// The seconds added to the rank's times.
        offset: Reals<'a> = "Offset",
        /// What is added to that for each second of the run.
        drift: Reals<'a> = "Drift",
        /// By how many seconds the rank's clock may still be off.
        uncertainty: Reals<'a> = "Doubt",
    }
}
