//! Where a thread can spend its time: in a call path, or in a gap that no state covers.

use super::call_tree::{Activity, CallTree};
use super::routine_facts::RoutineFacts;
use super::trace::NONE;
use crate::base::table::{FromRows, NA_INT};
use crate::model::schema::index;
use crate::model::Model;

/// An MPI call, by its path and the link to its site.
pub type BoundingCall = (u32, i32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ArtificialRegion {
    /// Computation that no function is recorded for. A path is `NONE` at an end of the run.
    Burst(BoundingCall, BoundingCall),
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
    pub artificial: &'a [ArtificialRegion],
}

impl Places<'_> {
    pub fn len(&self) -> usize {
        self.tree.len() + self.artificial.len()
    }

    pub fn unexplained(&self) -> u32 {
        self.tree.len() as u32
    }

    pub fn path(&self, place: u32) -> Option<usize> {
        Some(place as usize).filter(|&path| path < self.tree.len())
    }

    pub fn artificial_region(&self, place: u32) -> Option<ArtificialRegion> {
        self.artificial.get((place as usize).checked_sub(self.tree.len())?).copied()
    }

    #[inline]
    pub fn is_burst(&self, place: u32) -> bool {
        matches!(self.artificial_region(place), Some(ArtificialRegion::Burst(..)))
    }

    #[inline]
    pub fn activity(&self, place: u32) -> Activity {
        match self.tree.activities.get(place as usize) {
            Some(&activity) => activity,
            None => match self.artificial_region(place) {
                Some(ArtificialRegion::Burst(..)) => Activity::Work,
                Some(ArtificialRegion::Stated(row))
                    if self.model.burst_delays.is_work[row as usize] =>
                {
                    Activity::Work
                }
                Some(ArtificialRegion::Idle) => Activity::Idle,
                Some(ArtificialRegion::Flush) => Activity::Profiler,
                _ => Activity::Unrecorded,
            },
        }
    }

    pub fn routine(&self, place: u32) -> String {
        match self.artificial_region(place) {
            None => self.tree.routine(place as usize).to_owned(),
            Some(ArtificialRegion::Burst(before, after)) => {
                match (self.bounding_call(before), self.bounding_call(after)) {
                    (Some(before), Some(after)) => format!("(between {before} and {after})"),
                    (Some(before), None) => format!("(after {before})"),
                    (None, Some(after)) => format!("(before {after})"),
                    (None, None) => "(outside any call)".to_owned(),
                }
            }
            Some(ArtificialRegion::Idle) => "(idle)".to_owned(),
            Some(ArtificialRegion::Flush) => "(buffer flush)".to_owned(),
            Some(ArtificialRegion::Unrecorded) => "(not recorded)".to_owned(),
            Some(ArtificialRegion::Unexplained) => "(unexplained)".to_owned(),
            Some(ArtificialRegion::Stated(row)) => {
                self.model.burst_delays.name.text(row as usize).to_owned()
            }
        }
    }

    fn bounding_call(&self, (path, site): BoundingCall) -> Option<String> {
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
            .flag("Is.Gap", |row| {
                known(row).is_some_and(|place| self.artificial_region(place).is_some())
            })
    }
}
