//! Estimates the size of a trace before it is read.

use crate::base::memory::need_room;
use crate::base::{Control, Result};
use crate::ingest::Selection;

/// The bytes that a state and a message take in the finished tables.
const STATE_BYTES: u64 = 68;
const MESSAGE_BYTES: u64 = 56;

#[derive(Debug, Clone, Copy)]
pub struct SizeEstimate {
    pub states: usize,
    pub messages: usize,
}

impl SizeEstimate {
    /// Tells the caller how large the result will be. It refuses the read at once if even half of
    /// that would not fit in memory.
    pub fn announce(self, selection: &Selection, control: &Control) -> Result<()> {
        if selection.is_partial() {
            return Ok(());
        }
        let bytes = self.states as u64 * STATE_BYTES + self.messages as u64 * MESSAGE_BYTES;
        need_room(bytes / 2).map(|()| control.expect_result(bytes))
    }

    pub fn share(self, ranks: usize) -> Self {
        Self { states: self.states / ranks.max(1), messages: self.messages / ranks.max(1) }
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;

    #[test]
    fn a_trace_too_large_for_memory_is_refused_unless_a_part_is_wanted() {
        let announce = |part| {
            SizeEstimate { states: 1 << 55, messages: 0 }.announce(&part, &Control::default())
        };
        assert!(announce(Selection::default()).unwrap_err().message.contains("Read a part"));
        assert!(announce(Selection::new(None, 0.0, 1.0)).is_ok());
    }
}
