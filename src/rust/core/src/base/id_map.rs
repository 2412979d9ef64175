//! A map for numbers that are mostly small, such as those by which records name their definitions.

use rustc_hash::FxHashMap;

/// Files number their definitions from 0 or near it, but a damaged one can hold any number.
const DIRECT_IDS: u32 = 1 << 13;

/// Finds a small id without hashing.
#[derive(Debug)]
pub struct IdMap<T> {
    small: Vec<Option<T>>,
    large: FxHashMap<u32, T>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { small: Vec::new(), large: FxHashMap::default() }
    }
}

impl<T: Copy> IdMap<T> {
    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<T> {
        match self.small.get(id as usize) {
            Some(&value) => value,
            None if self.large.is_empty() => None,
            None => self.get_large(id),
        }
    }

    #[inline(never)]
    fn get_large(&self, id: u32) -> Option<T> {
        self.large.get(&id).copied()
    }

    pub fn insert(&mut self, id: u32, value: T) {
        if id < DIRECT_IDS {
            self.small.resize(self.small.len().max(id as usize + 1), None);
            self.small[id as usize] = Some(value);
        } else {
            self.large.insert(id, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_ids_keep_their_last_value() {
        let mut map = IdMap::default();
        let ids = [5, 0, DIRECT_IDS - 1, DIRECT_IDS, u32::MAX, 5];
        ids.into_iter().zip(1..).for_each(|(id, value)| map.insert(id, value));
        assert_eq!(ids.map(|id| map.get(id)), [6, 2, 3, 4, 5, 6].map(Some));
        assert_eq!([1, DIRECT_IDS + 1].map(|id| map.get(id)), [None, None]);
    }
}
