//! The trace's own tables and details.

use super::collectives::CommunicatorCalls;
use super::feeder::TraceFacts;
use super::world::World;
use crate::base::table::{Column, Table, NA_INT};
use crate::ingest::Communicator;
use crate::model::Run;

impl TraceFacts<'_> {
    pub fn communicators(&self) -> Vec<Communicator> {
        let row = |(&id, calls): (&i32, &CommunicatorCalls)| Communicator {
            id,
            name: None,
            size: calls.size().map_or(NA_INT, |size| size as i32),
        };
        self.survey.communicators.iter().map(row).collect()
    }

    pub fn describe(&self, run: &mut Run) {
        let Self { header, side_files, world, survey, .. } = self;
        run.date = Some(header.date.clone());
        if !survey.threads.is_empty() {
            run.time = header.seconds(survey.last_time);
        }
        let hosts = world.tasks.iter().map(|&task| side_files.host(header.tasks[task].node));
        if let Some(hosts) = hosts.collect::<Option<Vec<_>>>() {
            run.detail_column("hosts", Column::texts(hosts.into_iter().map(Some)));
        }
        run.detail_column("applications", Column::ints(vec![header.applications.len() as i32]));
        run.detail_column("cut", Column::Flag(vec![survey.is_cut]));
        run.table("definitions", side_files.labels.table());
        run.table("state_totals", self.state_totals());
        run.table("members", self.members());
    }

    /// Sums Paraver's own states, such as "Running". They only classify time and outnumber the
    /// calls, so they get no rows of their own.
    fn state_totals(&self) -> Table {
        let mut rows = Vec::new();
        for thread in &self.survey.threads {
            let Some(rank) = self.world.rank(thread.id.task) else { continue };
            rows.extend(
                thread
                    .totals
                    .iter()
                    .map(|(&state, total)| ((rank, thread.id.thread, state), total)),
            );
        }
        rows.sort_unstable_by_key(|(key, _)| *key);
        Table::of(&rows)
            .int("Rank", |((rank, ..), _)| *rank)
            .int("Thread", |((_, thread, _), _)| *thread)
            .real("State", |((.., state), _)| *state as f64)
            .optional_text("Name", |((.., state), _)| self.side_files.labels.state(*state))
            .real("Count", |(_, total)| total.count as f64)
            .real("Time", |(_, total)| total.ticks * self.header.seconds(1))
            .done()
    }

    /// The members of each communicator, in its order of ranks. If several applications call MPI,
    /// the file does not say whose tasks they are.
    fn members(&self) -> Table {
        let World { tasks, applications, .. } = self.world;
        let rank = |task: i64| match applications {
            1 if task as usize <= tasks.len() => task as i32 - 1,
            _ => NA_INT,
        };
        let communicators = self.survey.communicators.iter();
        let rows: Vec<_> = communicators
            .flat_map(|(&id, calls)| calls.tasks.iter().map(move |&task| (id, task)))
            .collect();
        Table::of(&rows)
            .int("Communicator", |&(id, _)| id)
            .int("Rank", |&(_, task)| rank(task))
            .done()
    }
}
