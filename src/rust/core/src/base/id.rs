//! Typed positions, so that a signature says whether a number is a state, a call path or a thread.

use crate::base::table::NA_INT;
use std::hash::Hash;
use std::ops::Range;

/// The position of an item in a list. An id indexes a slice directly: `states.start[state]`.
///
/// A stored table refers to a row by a *link*, which counts from 1 as R does, and is `NA_INT` where
/// there is no row.
pub trait Id: Copy + Ord + Hash + 'static {
    /// The id of the item at this position, which counts from 0.
    fn new(index: usize) -> Self;

    /// The item's position, from 0.
    fn index(self) -> usize;

    #[inline(always)]
    fn from_link(link: i32) -> Option<Self> {
        (link > 0).then(|| Self::new(link as usize - 1))
    }

    #[inline(always)]
    fn link(self) -> i32 {
        self.index() as i32 + 1
    }

    /// The link to an item that may be missing.
    #[inline(always)]
    fn link_or_na(id: Option<Self>) -> i32 {
        id.map_or(NA_INT, Self::link)
    }

    #[inline(always)]
    fn range(positions: Range<usize>) -> impl DoubleEndedIterator<Item = Self> + Clone {
        positions.map(Self::new)
    }

    /// The ids of a list with `count` items.
    #[inline(always)]
    fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        Self::range(0..count)
    }
}

/// A plain number serves where a key never leaves its function.
impl Id for u32 {
    #[inline(always)]
    fn new(index: usize) -> Self {
        index as u32
    }

    #[inline(always)]
    fn index(self) -> usize {
        self as usize
    }
}

/// Declares a type of id. It holds its position plus 1, so an `Option` of it takes 4 bytes too.
macro_rules! id {
    ($(#[$about:meta])* $name:ident) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $crate::base::id::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        $crate::base::id::id!(@indexes $name, [T]);
        $crate::base::id::id!(@indexes $name, Vec<T>);
    };
    (@indexes $name:ident, $list:ty) => {
        impl<T> std::ops::Index<$name> for $list {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[$crate::base::id::Id::index(id)]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $list {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[$crate::base::id::Id::index(id)]
            }
        }
    };
}
pub(crate) use id;
