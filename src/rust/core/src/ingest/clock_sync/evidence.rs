//! Collects what a trace says about its clocks, in memory that does not grow with its length.
//!
//! Of all the orderings between two ranks, only the tightest matter: a message that took 1 ms
//! bounds the clocks better than one that took 9 ms. The order in which orderings are added makes
//! no difference, nor does adding one twice. So chunks give the same evidence as a whole trace.

use super::collectives::{Member, Pattern};
use crate::base::table::NA_INT;
use rustc_hash::FxHashMap;

/// An ordering that is broken by less than this is a matter of rounding.
pub const ROUNDING: f64 = 1e-9;
/// The time of each pair of ranks is cut into at most this many segments. Each keeps its own
/// tightest orderings, which lets a drift show.
const SEGMENTS: f64 = 16.0;
/// A segment keeps this many orderings, since its tightest may come from a wrongly paired message.
pub const KEPT: usize = 3;
/// In an operation with more members than this, each is compared with one member instead of all.
const FEW_MEMBERS: usize = 16;

/// Two instants on different ranks' clocks, of which the second cannot really be before the first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ordering {
    pub earlier: f64,
    pub later: f64,
}

impl Ordering {
    fn slack(self) -> f64 {
        self.later - self.earlier
    }
}

/// The tightest orderings from one rank to another, by segment and then by tightness.
#[derive(Debug, Clone)]
pub struct Tightest {
    pub orderings: Vec<Ordering>,
    /// Segments per second. It is a power of two, so that segments merge in pairs as the trace
    /// grows.
    scale: f64,
    /// The first and the last `earlier` of all orderings that were added.
    from: f64,
    to: f64,
}

impl Default for Tightest {
    fn default() -> Self {
        let (from, to) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { orderings: Vec::new(), scale: f64::from(1 << 20), from, to }
    }
}

impl Tightest {
    fn add(&mut self, new: Ordering) {
        (self.from, self.to) = (self.from.min(new.earlier), self.to.max(new.earlier));
        let scale = self.scale;
        while (self.to * self.scale).floor() - (self.from * self.scale).floor() >= SEGMENTS {
            self.scale /= 2.0;
        }
        if self.scale < scale {
            std::mem::take(&mut self.orderings).into_iter().for_each(|old| self.insert(old));
        }
        self.insert(new);
    }

    fn insert(&mut self, new: Ordering) {
        let segment = |o: &Ordering| (o.earlier * self.scale).floor();
        let key = |o: &Ordering| (segment(o), o.slack(), o.earlier);
        let all = &mut self.orderings;
        let position = all.iter().rposition(|old| key(old) <= key(&new)).map_or(0, |old| old + 1);
        let is_beside = |old: &&Ordering| segment(old) == segment(&new);
        let tighter = all[..position].iter().rev().take_while(is_beside).count();
        if tighter == KEPT || all[..position].last() == Some(&new) {
            return;
        }
        if tighter + all[position..].iter().take_while(is_beside).count() == KEPT {
            all.remove(position - tighter + KEPT - 1);
        }
        all.insert(position, new);
    }
}

/// When two members left a collective that releases all members at about the same time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CommonExit {
    pub times: (f64, f64),
    /// What the operation took for the member that waited least.
    pub duration: f64,
}

#[derive(Default, Clone)]
pub struct Evidence {
    /// Whether the orderings are collected. Otherwise only `worst` is noted.
    pub is_kept: bool,
    /// The most seconds by which an ordering is broken.
    pub worst: f64,
    pub orderings: FxHashMap<(i32, i32), Tightest>,
    pub exits: FxHashMap<(i32, i32), Vec<CommonExit>>,
}

impl Evidence {
    pub fn is_broken(&self) -> bool {
        self.worst > ROUNDING
    }

    /// Notes that the instant `earlier` on rank `from` cannot be after `later` on rank `to`.
    #[inline(always)]
    pub fn order(&mut self, (from, earlier): (i32, f64), (to, later): (i32, f64)) {
        let excess = earlier - later;
        let matters = self.is_kept || excess > self.worst;
        // No real clock shows a time beyond this, and its segment's number would overflow.
        let is_time = |time: f64| time.abs() < 1e15;
        if matters && from != to && from.min(to) != NA_INT && is_time(earlier) && is_time(later) {
            self.worst = self.worst.max(excess);
            if self.is_kept {
                self.orderings.entry((from, to)).or_default().add(Ordering { earlier, later });
            }
        }
    }

    pub fn add_collective(&mut self, number: u64, members: &[Member]) {
        let pattern = members[0].pattern;
        if !members.iter().all(|member| member.pattern == pattern && member.end >= member.start) {
            return;
        }
        match (pattern, members.iter().find(|member| member.is_root)) {
            (Pattern::Barrier | Pattern::AllToAll, _) => self.synchronise(number, members),
            (Pattern::FromRoot, Some(root)) => {
                members.iter().for_each(|member| self.order_members(root, member))
            }
            (Pattern::ToRoot, Some(root)) => {
                members.iter().for_each(|member| self.order_members(member, root))
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn order_members(&mut self, awaited: &Member, waiting: &Member) {
        self.order((awaited.rank, awaited.start), (waiting.rank, waiting.end));
    }

    fn synchronise(&mut self, number: u64, members: &[Member]) {
        let least = |key: fn(&Member) -> f64| {
            members.iter().fold(
                &members[0],
                |best, member| if key(member) < key(best) { member } else { best },
            )
        };
        let (last_in, first_out) = (least(|member| -member.start), least(|member| member.end));
        if !self.is_kept || last_in.start > first_out.end {
            self.order_members(last_in, first_out);
        }
        if !self.is_kept {
            return;
        }
        // The member that waited least entered about last. That holds whatever the clocks say.
        let quickest = least(|member| member.end - member.start);
        for member in members {
            if members.len() <= FEW_MEMBERS {
                members.iter().for_each(|other| self.order_members(member, other));
            } else if is_sampled(number) {
                self.order_members(quickest, member);
                self.order_members(member, quickest);
            }
        }
        let (first, duration) = (&members[0], quickest.end - quickest.start);
        for member in members[1..].iter().filter(|_| is_sampled(number)) {
            let exit = CommonExit { times: (first.end, member.end), duration };
            let known = self.exits.entry((first.rank, member.rank)).or_default();
            if !known.contains(&exit) {
                known.push(exit);
            }
        }
    }

    pub fn joined(mut self, other: &Self) -> Self {
        for (&(from, to), tightest) in &other.orderings {
            tightest.orderings.iter().for_each(|o| self.order((from, o.earlier), (to, o.later)));
        }
        for (&pair, exits) in &other.exits {
            self.exits.entry(pair).or_default().extend(exits);
        }
        self
    }
}

/// Whether an operation is in the sample: the first 32, and then 16 for each doubling of their
/// number.
fn is_sampled(number: u64) -> bool {
    number.leading_zeros() + number.trailing_zeros() + 5 >= u64::BITS
}
