//! Which tasks are the run's ranks. A trace can also hold monitors and spawned programs.

use super::header::Header;
use super::survey::Survey;

pub struct World {
    /// The task of each rank.
    pub tasks: Vec<usize>,
    /// The rank of each task.
    ranks: Vec<Option<i32>>,
    /// How many applications have ranks.
    pub applications: usize,
}

impl World {
    /// Takes the tasks of the applications that call MPI, one application after the other. If none
    /// calls MPI, it takes the first.
    pub fn of(header: &Header, survey: &Survey) -> Self {
        let mut calls_mpi = vec![false; header.tasks.len()];
        survey.threads.iter().for_each(|thread| calls_mpi[thread.id.task] |= thread.calls_mpi);
        let mut chosen = header.applications.clone();
        chosen.retain(|tasks| calls_mpi[tasks.clone()].contains(&true));
        if chosen.is_empty() {
            chosen.extend(header.applications.first().cloned());
        }
        let applications = chosen.len();
        let tasks: Vec<usize> = chosen.into_iter().flatten().collect();
        let mut ranks = vec![None; header.tasks.len()];
        (0..).zip(&tasks).for_each(|(rank, &task)| ranks[task] = Some(rank));
        Self { tasks, ranks, applications }
    }

    #[inline(always)]
    pub fn rank(&self, task: usize) -> Option<i32> {
        self.ranks[task]
    }
}
