//! A coarse series of a run's losses over time. Its bins widen as the run goes on.

const BINS: usize = 1024;
/// A closer look has at most this many states, and at most this share of them all.
const MOST_STATES: f64 = 2e6;
const MOST_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Default)]
struct Bin {
    states: f64,
    loss: f64,
}

#[derive(Default)]
pub struct Series {
    bins: Vec<Bin>,
    origin: f64,
    per_second: f64,
}

impl Series {
    /// The position of an instant among the bins, which are made to reach it.
    #[inline]
    fn reach(&mut self, time: f64) -> Option<f64> {
        let position = (time - self.origin) * self.per_second;
        if position >= 0.0 && position < self.bins.len() as f64 {
            return Some(position);
        }
        (time.abs() < 1e15).then(|| self.widen(time))
    }

    #[cold]
    fn widen(&mut self, time: f64) -> f64 {
        if self.bins.is_empty() {
            *self = Self { bins: vec![Bin::default(); BINS], origin: time, per_second: 1e6 };
        }
        while !(0.0..BINS as f64).contains(&((time - self.origin) * self.per_second)) {
            let merge = |pair: &[Bin]| Bin {
                states: pair[0].states + pair[1].states,
                loss: pair[0].loss + pair[1].loss,
            };
            self.bins = self.bins.chunks(2).map(merge).collect();
            self.bins.resize(BINS, Bin::default());
            if time < self.origin {
                self.bins.rotate_right(BINS / 2);
                self.origin -= BINS as f64 / self.per_second;
            }
            self.per_second /= 2.0;
        }
        (time - self.origin) * self.per_second
    }

    #[inline]
    pub fn add_state(&mut self, start: f64) {
        if let Some(position) = self.reach(start) {
            self.bins[position as usize].states += 1.0;
        }
    }

    #[inline]
    pub fn add_loss(&mut self, start: f64, end: f64) {
        // The second may widen the bins, so the first is placed again.
        let (Some(_), Some(to), Some(from)) =
            (self.reach(start), self.reach(end), self.reach(start))
        else {
            return;
        };
        for bin in from as usize..=to as usize {
            self.bins[bin].loss +=
                (to.min(bin as f64 + 1.0) - from.max(bin as f64)) / self.per_second;
        }
    }

    /// The window of a bearable size with the largest loss.
    pub fn worst(&self) -> Option<(f64, f64)> {
        let most =
            MOST_STATES.min(MOST_SHARE * self.bins.iter().map(|bin| bin.states).sum::<f64>());
        let window = |first: usize| {
            let mut sum = Bin::default();
            let fitting = self.bins[first..].iter().enumerate().take_while(|(count, bin)| {
                sum.states += bin.states;
                let fits = *count == 0 || sum.states <= most;
                sum.loss += if fits { bin.loss } else { 0.0 };
                fits
            });
            let last = fitting.filter(|(_, bin)| bin.loss > 0.0).last()?.0;
            Some((sum.loss, first, first + last + 1))
        };
        let starts = (0..self.bins.len()).filter(|&bin| self.bins[bin].loss > 0.0);
        let (_, first, after) = starts.filter_map(window).max_by(|a, b| a.0.total_cmp(&b.0))?;
        // Outwards to round numbers, which are easier to type.
        let [from, to] = [first, after].map(|bin| self.origin + bin as f64 / self.per_second);
        let scale = 10_f64.powi(2 - (to - from).log10().floor() as i32);
        Some(((from * scale).floor() / scale, (to * scale).ceil() / scale))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_where_the_loss_is_whichever_way_the_bins_grew() {
        let mut series = Series::default();
        for step in (500..1000).chain(0..500) {
            let start = f64::from(step);
            series.add_state(start);
            series.add_loss(start, start + if (700..900).contains(&step) { 0.9 } else { 0.01 });
        }
        let (from, to) = series.worst().unwrap();
        assert!((640.0..=700.0).contains(&from) && (899.0..=960.0).contains(&to), "{from} to {to}");
        assert_eq!(Series::default().worst(), None);
    }
}
