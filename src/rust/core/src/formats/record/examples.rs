//! Says what ran in a burst that got no sample. A burst is the computing between two MPI calls.
//!
//! With a sample every 4 ms, only one in 40 bursts of 0.1 ms gets one. Those are a random choice,
//! so they stand for the others between the same two calls and of about the same length. For
//! example, if three such samples fell in `solve` and one in `mix`, then of every four bursts
//! without a sample, three count as `solve` and one as `mix`.

use rustc_hash::FxHashMap;

/// Of more samples than this, an even selection is kept.
const MOST_KEPT: usize = 1024;
/// Taking a sample makes a burst longer, so all bursts up to these nanoseconds are alike.
const SHORT: u64 = 50_000;
/// An example may be up to four times as long, or as short, as the burst.
const FURTHEST_CLASS: u32 = 4;

/// The call paths of the MPI calls before and after a burst.
pub type Between = (u32, u32);

#[derive(Default, Clone)]
struct LikeBursts {
    class: u32,
    samples: Vec<u32>,
    seen: u64,
    thinning: u32,
    next: usize,
}

#[derive(Default, Clone)]
pub struct Examples(FxHashMap<Between, Vec<LikeBursts>>);

/// There are two classes to each doubling of the length.
fn class_of(nanoseconds: u64) -> u32 {
    u128::from(nanoseconds.max(SHORT)).pow(2).ilog2()
}

impl Examples {
    pub fn add(&mut self, between: Between, nanoseconds: u64, sample: u32) {
        let (classes, class) = (self.0.entry(between).or_default(), class_of(nanoseconds));
        let position = classes.iter().position(|own| own.class == class).unwrap_or_else(|| {
            classes.push(LikeBursts { class, ..LikeBursts::default() });
            classes.len() - 1
        });
        let own = &mut classes[position];
        if own.seen.trailing_zeros() >= own.thinning {
            if own.samples.len() == MOST_KEPT {
                own.samples = own.samples.iter().copied().step_by(2).collect();
                own.thinning += 1;
            }
            own.samples.push(sample);
        }
        own.seen += 1;
    }

    /// The call path of the next example for such a burst.
    #[inline]
    pub fn next(&mut self, between: Between, nanoseconds: u64) -> Option<u32> {
        let (classes, class) = (self.0.get_mut(&between)?, class_of(nanoseconds));
        let nearest = classes.iter_mut().min_by_key(|own| own.class.abs_diff(class))?;
        nearest.next = (nearest.next + 1) % nearest.samples.len();
        (nearest.class.abs_diff(class) <= FURTHEST_CLASS).then(|| nearest.samples[nearest.next])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bursts_are_filled_in_proportion_to_the_samples_of_their_like() {
        let mut examples = Examples::default();
        [7, 7, 8, 7].into_iter().for_each(|sample| examples.add((1, 2), 100_000, sample));
        examples.add((1, 2), 50_000_000, 9);
        let filled: Vec<_> = (0..40).filter_map(|_| examples.next((1, 2), 110_000)).collect();
        let count = |sample| filled.iter().filter(|&&own| own == sample).count();
        assert_eq!([7, 8, 9].map(count), [30, 10, 0]);
        assert_eq!(examples.next((1, 2), 2_000_000), None);
        assert_eq!(examples.next((2, 1), 100_000), None);
    }
}
