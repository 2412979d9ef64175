//! Finds where the items of a short sequence can lie, in order, in a longer one.
//!
//! For example, receives of 4 and 8 bytes fit into sends of 4, 4 and 8 bytes at positions (0, 2) or
//! (1, 2). The second receive certainly belongs to send 2, and the first is uncertain.
//!
//! Listing all solutions is not needed. Each condition only pushes a position one way, so there is
//! an earliest and a latest solution. An item that has the same position in both has it in all.

/// Each round takes linear time. The bounds are valid after any number of rounds, only less tight.
const MOST_ROUNDS: usize = 64;

pub struct Conditions<'a> {
    pub short: usize,
    pub long: usize,
    /// Whether an item can be at a position.
    pub fits: &'a dyn Fn(usize, usize) -> bool,
    /// How many positions can be skipped before an item. The index `short` means after the last
    /// item.
    pub most_skipped: &'a dyn Fn(usize) -> u64,
}

impl Conditions<'_> {
    /// The position of each item for which it is certain. `None` if there is no solution.
    pub fn certain_positions(&self) -> Option<Vec<Option<usize>>> {
        let Self { short, long, fits, most_skipped } = *self;
        let earliest = self.earliest()?;
        let mirrored = Conditions {
            short,
            long,
            fits: &|item, position| fits(short - 1 - item, long - 1 - position),
            most_skipped: &|interval| most_skipped(short - interval),
        };
        let latest = mirrored.earliest()?.into_iter().rev().map(|position| long - 1 - position);
        let agreed = |(first, last): (usize, usize)| {
            (first <= last).then(|| (first == last).then_some(first))
        };
        earliest.into_iter().zip(latest).map(agreed).collect()
    }

    fn earliest(&self) -> Option<Vec<usize>> {
        let mut positions = vec![0; self.short];
        for _ in 0..MOST_ROUNDS {
            let mut free = 0;
            for (item, position) in positions.iter_mut().enumerate() {
                *position = (free.max(*position)..self.long)
                    .find(|&position| (self.fits)(item, position))?;
                free = *position + 1;
            }
            let (mut next, mut has_moved) = (self.long, false);
            for (item, position) in positions.iter_mut().enumerate().rev() {
                let least =
                    (next as u64).saturating_sub((self.most_skipped)(item + 1).saturating_add(1));
                has_moved |= least as usize > *position;
                *position = (*position).max(least as usize);
                next = *position;
            }
            (next as u64 <= (self.most_skipped)(0)).then_some(())?;
            if !has_moved {
                break;
            }
        }
        Some(positions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Finds every solution, by trying all subsets of the positions.
    fn all_solutions(conditions: &Conditions) -> Vec<Vec<usize>> {
        let subsets = (0..1u32 << conditions.long)
            .filter(|subset| subset.count_ones() as usize == conditions.short)
            .map(|subset| {
                (0..conditions.long).filter(|i| (subset >> i) & 1 == 1).collect::<Vec<_>>()
            });
        let holds = |positions: &Vec<usize>| {
            let free = [0].into_iter().chain(positions.iter().map(|position| position + 1));
            let taken = positions.iter().copied().chain([conditions.long]);
            positions.iter().enumerate().all(|(item, &position)| (conditions.fits)(item, position))
                && free
                    .zip(taken)
                    .enumerate()
                    .all(|(g, (a, b))| (b - a) as u64 <= (conditions.most_skipped)(g))
        };
        subsets.filter(holds).collect()
    }

    #[test]
    fn a_place_is_certain_exactly_if_all_solutions_agree_on_it() {
        let mut seed = 1u64;
        let mut draw = |below: u64, count: usize| -> Vec<u64> {
            let next = |_| {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                (seed >> 33) % below
            };
            (0..count).map(next).collect()
        };
        let mut certain = 0;
        for case in 0..3000 {
            let (short, long) = (case % 5, case % 5 + case % 4);
            let (items, positions, most_skipped) =
                (draw(2, short), draw(2, long), draw(4, short + 1));
            let fits = |item: usize, position: usize| items[item] == positions[position];
            let conditions = Conditions {
                short,
                long,
                fits: &fits,
                most_skipped: &|interval| most_skipped[interval],
            };
            let solutions = all_solutions(&conditions);
            let expected = solutions.first().map(|first| {
                let agreed =
                    |i: usize| solutions.iter().all(|s| s[i] == first[i]).then(|| first[i]);
                (0..short).map(agreed).collect::<Vec<_>>()
            });
            certain += expected.iter().flatten().flatten().count();
            assert_eq!(
                conditions.certain_positions(),
                expected,
                "{items:?} {positions:?} {most_skipped:?}"
            );
        }
        assert!(certain > 500);
    }
}
