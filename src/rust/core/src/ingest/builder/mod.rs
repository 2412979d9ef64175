//! The builder: pairs each rank's records into states, and assembles the tables of a trace.
//!
//! A format makes a [`Process`](process::Process) for each rank and calls it once for each record:
//!
//! ```text
//! process.enter(lane, main, 0.0)
//! process.enter(lane, send, 1.0)
//! process.send(process.here(lane, 1.1), envelope, None)
//! process.leave(lane, send, 2.0)
//! process.leave(lane, main, 5.0)
//! ```
//!
//! This gives two states. `main` has depth 0 and 4 s of exclusive time. `send` has depth 1, `main`
//! as its parent, 1 s, and the envelope's bytes. When all ranks are built, `assemble` matches the
//! send with a receive of another process and writes the model's tables.
//!
//! Three kinds of format need more: `merged` for all ranks in one stream of records, `intervals`
//! for finished states, and `paired` for messages that the file has matched already.

pub mod assemble;
pub mod collectives;
pub mod ends;
pub mod epochs;
pub mod intervals;
pub mod kinds;
pub mod lane;
pub mod merged;
pub mod open_states;
pub mod other_records;
pub mod paired;
pub mod process;
pub mod size_estimate;
pub mod watch;
