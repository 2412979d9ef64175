//! A bound on a run's time, for where no replay can tell it.
//!
//! Each bin is taken to last as long as its busiest rank. For example, if the ranks compute for 4, 4
//! and 9 s, cutting the third to 4 s gains 5 s at most.

use super::evidence::Evidence;
use crate::analysis::wait_states::replay::{Change, Edit};
use crate::analysis::workload::{FunctionId, Track, Workload};
use crate::base::statistics::Tally;
use crate::model::{Category, Id};

/// The sum over the bins of the time that the busiest rank is busy, after a change. A team is busy
/// with a function for as long as its slowest thread.
pub fn bound(evidence: &Evidence, change: &Change) -> f64 {
    let workload = &evidence.workload;
    let mut longest = vec![0_f64; workload.phases.bins()];
    let mut team = Team::new(workload);
    let edits_of = |track: usize| change.edits.get(track).map_or(&[][..], Vec::as_slice);
    for rank in &workload.ranks {
        if let [track] = rank.tracks[..] {
            let busy = busy_by_bin(&workload.tracks[track], edits_of(track));
            longest.iter_mut().zip(busy).for_each(|(longest, busy)| *longest = longest.max(busy));
            continue;
        }
        let mut edits: Vec<&[Edit]> = rank.tracks.iter().map(|&track| edits_of(track)).collect();
        for (bin, longest) in longest.iter_mut().enumerate() {
            for (&track, edits) in rank.tracks.iter().zip(&mut edits) {
                team.add_thread(&workload.tracks[track], bin, edits);
            }
            *longest = longest.max(team.take_busy());
        }
    }
    longest.iter().sum::<f64>() / evidence.ranks_per_track()
}

/// Takes the edits of the segments before `end` off the list.
#[inline]
fn take_edits<'e>(edits: &mut &'e [Edit], end: usize) -> &'e [Edit] {
    let count = edits.iter().take_while(|edit| (edit.segment as usize) < end).count();
    let taken;
    (taken, *edits) = edits.split_at(count);
    taken
}

/// The seconds that a rank of one thread is busy in each bin.
fn busy_by_bin<'t>(track: &'t Track, mut edits: &'t [Edit]) -> impl Iterator<Item = f64> + 't {
    let (categories, seconds) = (&*track.categories, &*track.seconds);
    track.bins().map(move |segments| {
        let own = take_edits(&mut edits, segments.end).iter();
        let edited = own.filter(|edit| is_busy(categories[edit.segment as usize]));
        let recorded = categories[segments.clone()].iter().zip(&seconds[segments]);
        let recorded = recorded.map(|(&own, &time)| if is_busy(own) { time } else { 0.0 });
        recorded.map(f64::from).chain(edited.map(|edit| edit.seconds)).sum()
    })
}

/// Sums one bin of a team: for each function, the time of its slowest thread.
struct Team<'w> {
    workload: &'w Workload<'w>,
    of_thread: Tally<FunctionId>,
    slowest: Vec<f64>,
    touched: Vec<FunctionId>,
}

impl<'w> Team<'w> {
    fn new(workload: &'w Workload) -> Self {
        let count = workload.functions.len();
        Self { workload, of_thread: Tally::new(count), slowest: vec![0.0; count], touched: vec![] }
    }

    fn add_thread(&mut self, track: &Track, bin: usize, edits: &mut &[Edit]) {
        let segments = track.segments_in(bin..bin + 1);
        let edited = take_edits(edits, segments.end).iter();
        let edited = edited.map(|edit| (edit.segment as usize, edit.seconds));
        let all = segments.map(|segment| (segment, track.time(segment))).chain(edited);
        for (segment, seconds) in all.filter(|&(segment, _)| is_busy(track.categories[segment])) {
            self.of_thread.add(self.workload.function(track, segment), seconds);
        }
        self.of_thread.drain(|function, seconds| {
            self.touched.push(function);
            self.slowest[function] = self.slowest[function].max(seconds);
        });
    }

    fn take_busy(&mut self) -> f64 {
        self.touched.drain(..).map(|own| std::mem::take(&mut self.slowest[own.index()])).sum()
    }
}

#[inline(always)]
fn is_busy(category: Category) -> bool {
    use Category::{Computing, Device, Io, NoCore, Profiler, ThreadOverhead, Transfer};
    matches!(category, Computing | Io | NoCore | Profiler | Device | ThreadOverhead | Transfer)
}
