//! The timers that have been met. Threads have much the same ones, so each name is examined and
//! kept only once.

use super::function::Function;
use crate::io::text::decode;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Vocabulary {
    /// By name and groups, as written.
    timers: FxHashMap<Box<[u8]>, Function>,
    key: Vec<u8>,
}

impl Vocabulary {
    /// A timer that has no values yet.
    pub fn timer(&mut self, name: &[u8], groups: &[u8]) -> Function {
        self.key.clear();
        [name, b"\n", groups].iter().for_each(|part| self.key.extend_from_slice(part));
        if let Some(known) = self.timers.get(&self.key[..]) {
            return known.clone();
        }
        let timer = Function::named(&decode(name), &decode(groups));
        self.timers.insert(self.key[..].into(), timer.clone());
        timer
    }
}
