//! Tells the user what a trace lacks, and what that does to its numbers.

use super::feeder::TraceFacts;
use super::survey::ThreadSurvey;
use super::vocabulary::{FAILED_POLLS, MPI_SUMS, NOT_CREATED, RUNNING, TRACING_DISABLED};
use crate::base::problems::Problem;
use crate::base::FilePosition;
use crate::model::{Bias, Run, Topic};

/// Unrecorded time is not mentioned if it is less than this share of the computing time.
const NEGLIGIBLE: f64 = 0.01;

impl TraceFacts<'_> {
    fn ranks_threads(&self) -> impl Iterator<Item = (i32, &ThreadSurvey)> {
        self.survey
            .threads
            .iter()
            .filter_map(|thread| Some((self.world.rank(thread.id.task)?, thread)))
    }

    fn seconds_in(&self, state: i64) -> f64 {
        let totals = self.ranks_threads().filter_map(|(_, thread)| thread.totals.get(&state));
        totals.map(|total| total.ticks).sum::<f64>() * self.header.seconds(1)
    }

    /// Sums the seconds that the events of some types report. `is_wanted` gets each type's number
    /// and label.
    fn reported_seconds(&self, is_wanted: impl Fn(i64, Option<&str>) -> bool) -> Option<f64> {
        let label = |event| self.side_files.labels.event(event);
        let sums = self.survey.sums.iter().filter(|(&event, _)| is_wanted(event, label(event)));
        sums.map(|(_, nanoseconds)| nanoseconds / 1e9).reduce(|a, b| a + b)
    }

    /// Call this before assembling, since the builder's messages depend on whether records were
    /// lost.
    pub fn report_damage(&self, run: &mut Run) {
        let threadless = self.header.tasks.iter().filter(|task| task.threads == 0).count();
        if threadless > 0 {
            let message = format!(
                "{threadless} of its {} tasks have no threads, so the merge failed. Run mpi2prv \
                 again on all of the run's .mpit files.",
                self.header.tasks.len()
            );
            run.problems.add(Problem::Corrupt, FilePosition::Line(1), message);
        }
        if self.survey.threads.is_empty() {
            run.problems.add(
                Problem::CutShort,
                FilePosition::Whole,
                "It has a header and no records.",
            );
        }
        if self.survey.is_cut {
            return;
        }
        let unended =
            self.ranks_threads().filter(|(_, thread)| thread.id.thread == 0 && thread.is_running);
        if let count @ 1.. = unended.count() {
            let message =
                format!("The trace stops before the program's end on {count} of its ranks.");
            run.problems.add(
                Problem::CutShort,
                FilePosition::Named("end of the file".into()),
                message,
            );
        }
        // An end without a start is no damage if tracing was switched on inside the function.
        let lost_starts = |thread: &ThreadSurvey| {
            thread.stray_ends > 0 && !thread.totals.contains_key(&TRACING_DISABLED)
        };
        for (rank, thread) in self.ranks_threads().filter(|(_, thread)| lost_starts(thread)) {
            let position = FilePosition::Named(format!("rank {rank}, thread {}", thread.id.thread));
            let message = format!(
                "Calls that end without a start: {}. Their names are lost, so they were left out.",
                thread.stray_ends
            );
            run.problems.add(Problem::OpenStates, position, message);
        }
    }

    /// `most_clipped` is the furthest that an end which the cutter invented was moved back, in
    /// ticks.
    pub fn report_limits(&self, most_clipped: i64, run: &mut Run) {
        self.about_applications(run);
        self.about_messages(run);
        self.about_unlogged_time(run);
        if !self.survey.is_cut {
            return;
        }
        if self.edges.is_shared() {
            let message =
                "The trace was cut from a longer one. It is measured over the stretch of \
                           which every rank has records.";
            run.note(Topic::Span, message);
        } else if !(self.survey.has_init && self.survey.has_finalize) {
            let message = "The trace was cut from a longer one, and its ranks share little of it. \
                           One that seems to start late or finish early was inside a call at the cut.";
            run.caveat(Topic::Span, message);
        }
        if most_clipped as f64 > 0.5 * self.survey.last_time as f64 {
            let message = format!(
                "The records of some threads stop up to {:.3} s before the end of the cut. The ends \
                 that the cutter invented for their last calls were moved back to there.",
                self.header.seconds(most_clipped)
            );
            run.problems.add(
                Problem::Doubtful,
                FilePosition::Named("end of the file".into()),
                message,
            );
        }
    }

    fn about_applications(&self, run: &mut Run) {
        let (read, all) = (self.world.applications, self.header.applications.len());
        if read > 1 {
            let message = format!(
                "{read} applications call MPI. Their ranks are numbered one after the other."
            );
            run.problems.add(Problem::Doubtful, FilePosition::Line(1), message);
        }
        if read < all {
            let message =
                format!("Applications without MPI calls were left out: {} of {all}.", all - read);
            run.note(Topic::Routines, message);
        }
    }

    fn about_messages(&self, run: &mut Run) {
        let (survey, kinds) = (self.survey, &self.regions.kinds);
        let position = || FilePosition::Named("messages".into());
        if survey.overflowed_sizes > 0 {
            let message = format!(
                "Messages with a negative size: {}. Extrae keeps 32 bits of a size, so 4 GiB were \
                 added to each, which may still be too little.",
                survey.overflowed_sizes
            );
            run.problems.add(Problem::Overflow, position(), message);
        }
        let sends =
            self.regions.by_entry.values().any(|&kind| kinds.get(kind).role.sends_to_a_peer());
        let shows_calls = survey.has_state(|state| !matches!(state, RUNNING | NOT_CREATED));
        let message = if sends && survey.messages == 0 {
            let message = "It has sending calls and no messages. The merger could not match them, \
                           or a filter removed them, or all went to MPI_PROC_NULL.";
            run.problems.add(Problem::UnmatchedMessages, position(), message);
            message
        } else if sends && !shows_calls {
            "The trace was filtered, so messages may be missing."
        } else {
            return;
        };
        run.caveat(Topic::Peers, message);
        run.caveat(Topic::Sizes, message);
    }

    fn about_unlogged_time(&self, run: &mut Run) {
        let least = NEGLIGIBLE * self.seconds_in(RUNNING);
        let disabled = self.seconds_in(TRACING_DISABLED);
        if disabled > least {
            let message = format!(
                "Tracing was switched off for {disabled:.3} s, summed over the threads. Nothing is \
                 known of that time."
            );
            run.problems.add(Problem::Doubtful, FilePosition::Whole, &message);
            run.caveat(Topic::Span, message);
        }
        // Before 2019, Extrae used these types for the time between the polls. The label tells
        // which it is.
        let is_poll = |event, label: Option<&str>| {
            FAILED_POLLS.contains(&event) && label.is_none_or(|l| l.starts_with("Elapsed time in"))
        };
        if let Some(seconds) = self.reported_seconds(is_poll).filter(|&seconds| seconds > least) {
            let message = format!(
                "Extrae logs no MPI_Test or MPI_Iprobe that fails. The {seconds:.3} s that these \
                 took count as computing."
            );
            run.bias(Bias::TooHigh, message);
        }
        if self.survey.has_bursts {
            self.about_bursts(run);
        }
    }

    fn about_bursts(&self, run: &mut Run) {
        let is_total = |event, label: Option<&str>| {
            MPI_SUMS.contains(&event) && label == Some("Elapsed time in MPI")
        };
        let total = self.reported_seconds(is_total).map_or(String::new(), |seconds| {
            format!(" They took {seconds:.3} s over all ranks: see prof_tables(x)$events.")
        });
        let message = format!(
            "It was recorded in burst mode, which leaves out the MPI calls.{total} For efficiency \
             and waits, record with initial-mode=\"detail\"."
        );
        run.problems.add(Problem::Doubtful, FilePosition::Whole, &message);
        run.caveat(Topic::Routines, &message);
        run.caveat(Topic::Span, message);
        // MPI_Init and MPI_Finalize are logged, but the time between them is not all computing. So
        // no rank counts as having its MPI calls logged.
        if let Some(spans) = &mut run.model.spans {
            spans.calls_mpi = spans.calls_mpi.iter().map(|_| false).collect();
        }
    }
}
