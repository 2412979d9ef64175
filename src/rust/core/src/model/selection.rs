//! The ranks and the time window that a caller wants.

/// The builder keeps everything that touches the selection, and may keep more. `select` clips.
#[derive(Debug, Clone)]
pub struct Selection {
    /// Ascending; `None` is all ranks.
    ranks: Option<Vec<i32>>,
    pub from: f64,
    pub to: f64,
}

impl Default for Selection {
    fn default() -> Self {
        Self::new(None, f64::NEG_INFINITY, f64::INFINITY)
    }
}

impl Selection {
    pub fn new(mut ranks: Option<Vec<i32>>, from: f64, to: f64) -> Self {
        ranks.iter_mut().for_each(|ranks| ranks.sort_unstable());
        Self { ranks, from, to }
    }

    #[inline]
    pub fn is_partial(&self) -> bool {
        self.ranks.is_some() || self.has_window()
    }

    #[inline]
    pub fn has_window(&self) -> bool {
        self.from.is_finite() || self.to.is_finite()
    }

    /// A state that merely touches an edge has nothing inside, unless it has no length at all.
    #[inline]
    pub fn keeps_state(&self, start: f64, end: f64) -> bool {
        let only_touches = (end == self.from || start == self.to) && (end - start).abs() > 0.0;
        !(end < self.from || start > self.to || only_touches)
    }

    #[inline]
    pub fn has_rank(&self, rank: i32) -> bool {
        self.ranks.as_ref().is_none_or(|ranks| ranks.binary_search(&rank).is_ok())
    }

    /// A message is wanted if either of its ranks is.
    #[inline]
    pub fn has_either(&self, sender: i32, receiver: i32) -> bool {
        self.has_rank(sender) || self.has_rank(receiver)
    }

    /// Whether the time between two instants, in either order, touches the window. An unknown
    /// instant may be anywhere.
    #[inline]
    pub fn touches(&self, a: f64, b: f64) -> bool {
        !((a < self.from && b < self.from) || (a > self.to && b > self.to))
    }
}
