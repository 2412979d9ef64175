//! Where a thread can spend its time: in a call path, or in a gap that no state covers.

use super::call_tree::{Activity, CallTree};
use super::routine_facts::RoutineFacts;
use super::trace::NONE;
use crate::base::table::{FromRows, NA_INT};
use crate::model::schema::index;
use crate::model::Model;

/// An MPI call, by its path and the link to its site.
pub type Landmark = (u32, i32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gap {
    /// Computation that no function is recorded for. A path is `NONE` at an end of the run.
    Between(Landmark, Landmark),
    Idle,
    Flush,
    Unrecorded,
    /// A delay that nothing on the late thread accounts for.
    Unexplained,
    /// One that a profile names, in this row of its `gap_delays`.
    Stated(u32),
}

/// A place is a number: the call paths come first, then the gaps.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub model: &'a Model<'a>,
    pub tree: &'a CallTree<'a>,
    /// The first is `Gap::Unexplained`.
    pub gaps: &'a [Gap],
}

impl Places<'_> {
    pub fn len(&self) -> usize {
        self.tree.len() + self.gaps.len()
    }

    pub fn unexplained(&self) -> u32 {
        self.tree.len() as u32
    }

    pub fn path(&self, place: u32) -> Option<usize> {
        Some(place as usize).filter(|&path| path < self.tree.len())
    }

    pub fn gap(&self, place: u32) -> Option<Gap> {
        self.gaps.get((place as usize).checked_sub(self.tree.len())?).copied()
    }

    #[inline]
    pub fn is_between_calls(&self, place: u32) -> bool {
        matches!(self.gap(place), Some(Gap::Between(..)))
    }

    #[inline]
    pub fn activity(&self, place: u32) -> Activity {
        match self.tree.activities.get(place as usize) {
            Some(&activity) => activity,
            None => match self.gap(place) {
                Some(Gap::Between(..)) => Activity::Work,
                Some(Gap::Stated(row)) if self.model.gap_delays.is_work[row as usize] => {
                    Activity::Work
                }
                Some(Gap::Idle) => Activity::Idle,
                Some(Gap::Flush) => Activity::Profiler,
                _ => Activity::Unrecorded,
            },
        }
    }

    pub fn routine(&self, place: u32) -> String {
        match self.gap(place) {
            None => self.tree.routine(place as usize).to_owned(),
            Some(Gap::Between(before, after)) => {
                match (self.landmark(before), self.landmark(after)) {
                    (Some(before), Some(after)) => format!("(between {before} and {after})"),
                    (Some(before), None) => format!("(after {before})"),
                    (None, Some(after)) => format!("(before {after})"),
                    (None, None) => "(outside any call)".to_owned(),
                }
            }
            Some(Gap::Idle) => "(idle)".to_owned(),
            Some(Gap::Flush) => "(buffer flush)".to_owned(),
            Some(Gap::Unrecorded) => "(not recorded)".to_owned(),
            Some(Gap::Unexplained) => "(unexplained)".to_owned(),
            Some(Gap::Stated(row)) => self.model.gap_delays.name.text(row as usize).to_owned(),
        }
    }

    fn landmark(&self, (path, site): Landmark) -> Option<String> {
        let call = self.tree.routine(self.path(path)?);
        let at = |(sites, site): (&crate::model::Sites, usize)| match (
            sites.file.get(site),
            sites.line[site],
        ) {
            (Some(file), line) if line != NA_INT => Some(format!("{call} at {file}:{line}")),
            _ => Some(format!("{call} in {}", sites.function.get(site)?)),
        };
        self.model.sites.as_ref().zip(index(site)).and_then(at).or_else(|| Some(call.to_owned()))
    }

    pub fn name(&self, place: u32) -> String {
        self.path(place).map_or_else(|| self.routine(place), |path| self.tree.name(path))
    }

    /// The function that holds a place: itself, unless it is an OpenMP construct.
    pub fn function(&self, place: u32) -> u32 {
        let is_function = |&path: &usize| !self.tree.region_roles[path].is_threading();
        let function = self.path(place).and_then(|path| self.tree.upwards(path).find(is_function));
        function.map_or(place, |path| path as u32)
    }

    /// Adds the columns that say where each row's place is. `NONE` is nowhere.
    pub fn describe<'r, R>(
        &self,
        rows: FromRows<'r, R>,
        place: impl Fn(&R) -> u32,
    ) -> FromRows<'r, R> {
        let facts = RoutineFacts::of(self.model);
        let known = |row: &R| Some(place(row)).filter(|&place| place != NONE);
        let function = |row: &R| known(row).map(|place| self.routine(self.function(place)));
        let caller = |row: &R| {
            let parent = self.tree.parent(self.path(known(row)?)?)?;
            Some(self.routine(self.function(parent as u32)))
        };
        rows.optional_text("Path", |row| known(row).map(|place| self.name(place)))
            .optional_text("Routine", function)
            .optional_text("Caller", caller)
            .optional_text("File", |row| facts.file(&function(row)?))
            .int("Line", |row| function(row).map_or(NA_INT, |name| facts.line(&name)))
            .flag("Is.Gap", |row| known(row).is_some_and(|place| self.gap(place).is_some()))
    }
}
