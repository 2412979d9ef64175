//! Some of a trace, for those who go through it without holding it all.

use crate::model::run::Model;
use crate::model::schema::Rows;
use crate::model::timeline::lanes_of;

/// A small trace of its own, whose links are rows of this portion.
///
/// Each state and message is owned by exactly one portion, in which it is finished and all that it
/// depends on is present: its ancestors, the calls at both ends of its messages and the other
/// members of its collective. The rows that are not owned are that context. They may still be open.
/// A row of another table goes with its state; events and pauses are in one portion each.
pub struct Portion<'a> {
    pub model: Model<'a>,
    /// The size of the world.
    pub processes: Option<i32>,
    /// Each state's number on its thread, from 0, which is the same in every portion.
    pub serials: Vec<u32>,
    pub owns_state: Vec<bool>,
    pub owns_message: Vec<bool>,
}

impl<'a> Portion<'a> {
    pub fn whole(model: Model<'a>) -> Self {
        let lanes = lanes_of(&model.states);
        Self {
            processes: None,
            serials: lanes.iter().flat_map(|lane| 0..lane.rows.len() as u32).collect(),
            owns_state: vec![true; model.states.len()],
            owns_message: vec![true; model.messages.len()],
            model,
        }
    }
}
