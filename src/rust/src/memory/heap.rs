//! Prepares R's heap for a result. R grows it in steps, with a full collection for each. Asking for
//! all the room at once, in a vector that is never touched, makes that one step.

use super::limit::is_address_space_free;
use super::pages::release_freed;
use crate::shield::allocate_garbage;
use mpiprof_core::base::table::{Column, Table};
use std::cell::Cell;

/// R's heap has room for this much more often than not.
const SMALL_BYTES: u64 = 1 << 24;
/// From this size of a result on, a lower peak is worth mapping the freed memory anew next time.
const LARGE_BYTES: u64 = 1 << 27;
/// Beside reading more than this, one collection does not matter.
const HUGE_BYTES: u64 = 1 << 30;

/// The bytes that were asked for so far. Use it on R's thread only.
#[derive(Default)]
pub struct Room(Cell<u64>);

impl Room {
    fn lacks(&self, bytes: u64) -> bool {
        bytes > SMALL_BYTES.max(self.0.get())
    }

    fn grow_to(&self, bytes: u64) {
        if let (true, Ok(length)) = (self.lacks(bytes), bytes.try_into()) {
            self.0.set(bytes);
            allocate_garbage(length);
        }
    }

    /// For a guess, while other threads still work: a collection takes as long as reading 100 MB.
    /// The vector must not take address space that they need.
    pub fn make_early(&self, bytes: u64) {
        if self.lacks(bytes) && bytes < HUGE_BYTES && is_address_space_free() {
            self.grow_to(bytes);
        }
    }

    pub fn make_for<'a>(&self, tables: impl IntoIterator<Item = &'a Table>) {
        let width = |column: &Column| match column {
            Column::Real(_) | Column::Text(..) => 8,
            _ => 4,
        };
        let columns = tables.into_iter().flat_map(|table| &table.columns);
        let bytes = columns.map(|(_, column)| width(column) * column.len() as u64).sum();
        if bytes > LARGE_BYTES {
            release_freed();
        }
        self.grow_to(bytes);
    }
}
