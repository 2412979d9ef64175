//! Slices on one track must nest, so a state that crosses another is moved to an extra track.

/// The tracks of one thread: for each, the ends of the slices that are still open.
#[derive(Default)]
pub struct Tracks(Vec<Vec<i64>>);

impl Tracks {
    /// The first track on which the slice nests. Slices must come in order of their start.
    pub fn place(&mut self, start: i64, end: i64) -> usize {
        for (track, open) in self.0.iter_mut().enumerate() {
            while open.last().is_some_and(|&open_end| open_end <= start) {
                open.pop();
            }
            if open.last().is_none_or(|&open_end| end <= open_end) {
                open.push(end);
                return track;
            }
        }
        self.0.push(vec![end]);
        self.0.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crossing_slice_leaves_the_first_track() {
        let mut tracks = Tracks::default();
        let slices = [(0, 10), (1, 4), (2, 6), (3, 7), (4, 10), (10, 12)];
        assert_eq!(slices.map(|(start, end)| tracks.place(start, end)), [0, 0, 1, 2, 0, 0]);
    }
}
