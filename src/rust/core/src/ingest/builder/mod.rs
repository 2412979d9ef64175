//! Pairs the records of each rank into states, and assembles the tables of a trace.

pub mod assemble;
pub mod collectives;
pub mod ends;
pub mod epochs;
pub mod facts;
pub mod guess;
pub mod intervals;
pub mod kinds;
pub mod lane;
pub mod merged;
pub mod open_states;
pub mod paired;
pub mod process;
pub mod watch;
