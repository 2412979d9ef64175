//! The places in which a thread can spend its time.
//!
//! A place is a call path or an artificial region. Artificial regions stand for the time that no
//! state covers, such as the computation between two MPI calls in a trace without functions.

use super::call_tree::{Activity, CallTree};
use super::routine_facts::RoutineFacts;
use crate::base::id::id;
use crate::base::table::{FromRows, NA_INT};
use crate::model::routine::RegionRole;
use crate::model::{Id, Model, PathId, SiteId};
use rustc_hash::FxHashMap;

id! {
    /// A place. The call paths come first, in their order, and the artificial regions follow.
    PlaceId
}

impl From<PathId> for PlaceId {
    #[inline(always)]
    fn from(path: PathId) -> Self {
        Self::new(path.index())
    }
}

/// The MPI call before or after a computation burst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct BoundingCall {
    /// This is `None` at the start and at the end of the run.
    pub path: Option<PathId>,
    pub site: Option<SiteId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ArtificialRegion {
    /// Computation between two MPI calls, for which the trace records no function.
    Burst(BoundingCall, BoundingCall),
    Idle,
    /// The tracer wrote its buffer to disk.
    Flush,
    /// Recording was switched off.
    Unrecorded,
    /// The time lies outside the part of the run that is analysed.
    Outside,
    /// The cause of a wait that nothing on the late thread accounts for.
    Unexplained,
    /// A region that a trace's totals name, in this row of `Model::burst_delays`.
    Stated(u32),
}

#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub model: &'a Model<'a>,
    pub tree: &'a CallTree<'a>,
    /// The first of these is always `ArtificialRegion::Unexplained`.
    pub artificial: &'a [ArtificialRegion],
}

impl Places<'_> {
    pub fn len(&self) -> usize {
        self.tree.len() + self.artificial.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = PlaceId> + Clone {
        PlaceId::all(self.len())
    }

    pub fn unexplained(&self) -> PlaceId {
        PlaceId::new(self.tree.len())
    }

    /// The places of the artificial regions that a trace's totals name.
    pub fn stated(&self) -> FxHashMap<&str, PlaceId> {
        let named = |place: PlaceId| match self.artificial_region(place)? {
            ArtificialRegion::Stated(row) => {
                Some((self.model.burst_delays.name.text(row as usize), place))
            }
            _ => None,
        };
        self.ids().skip(self.tree.len()).filter_map(named).collect()
    }

    /// The call path that a place is, unless it is artificial.
    #[inline]
    pub fn path(&self, place: PlaceId) -> Option<PathId> {
        (place.index() < self.tree.len()).then(|| PathId::new(place.index()))
    }

    pub fn artificial_region(&self, place: PlaceId) -> Option<ArtificialRegion> {
        self.artificial.get(place.index().checked_sub(self.tree.len())?).copied()
    }

    #[inline]
    pub fn is_burst(&self, place: PlaceId) -> bool {
        self.path(place).is_none() && self.is_work(place)
    }

    #[inline]
    pub fn is_work(&self, place: PlaceId) -> bool {
        self.activity(place) == Activity::Work
    }

    /// Whether a thread there sleeps or waits for the system. That counts as its own work.
    pub fn is_blocked(&self, place: PlaceId) -> bool {
        self.path(place).is_some_and(|path| self.tree.region_roles[path] == RegionRole::Blocked)
    }

    #[inline]
    pub fn activity(&self, place: PlaceId) -> Activity {
        match self.tree.activities.get(place.index()) {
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
                Some(ArtificialRegion::Outside) => Activity::Outside,
                _ => Activity::Unrecorded,
            },
        }
    }

    /// The last routine of a call path, or the description of an artificial region in brackets.
    pub fn routine(&self, place: PlaceId) -> String {
        match self.artificial_region(place) {
            None => self.tree.routine(PathId::new(place.index())).to_owned(),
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
            Some(ArtificialRegion::Outside) => "(outside this part)".to_owned(),
            Some(ArtificialRegion::Unexplained) => "(unexplained)".to_owned(),
            Some(ArtificialRegion::Stated(row)) => {
                self.model.burst_delays.name.text(row as usize).to_owned()
            }
        }
    }

    fn bounding_call(&self, BoundingCall { path, site }: BoundingCall) -> Option<String> {
        let call = self.tree.routine(path?);
        let located = || {
            let (sites, site) = (self.model.sites.as_ref()?, site?.index());
            match (sites.file.get(site), sites.line[site]) {
                (Some(file), line) if line != NA_INT => Some(format!("{call} at {file}:{line}")),
                _ => Some(format!("{call} in {}", sites.function.get(site)?)),
            }
        };
        located().or_else(|| Some(call.to_owned()))
    }

    /// The whole call path, or the description of an artificial region.
    pub fn name(&self, place: PlaceId) -> String {
        self.path(place).map_or_else(|| self.routine(place), |path| self.tree.name(path))
    }

    /// The function that holds a place. An OpenMP construct or a library's function is held by its
    /// caller.
    pub fn function(&self, place: PlaceId) -> PlaceId {
        let is_function = |&path: &PathId| !self.tree.region_roles[path].belongs_to_caller();
        let function = self.path(place).and_then(|path| self.tree.upwards(path).find(is_function));
        function.map_or(place, PlaceId::from)
    }

    /// Adds the columns that say where in the program each row's place is.
    pub fn describe<'r, R>(
        &self,
        rows: FromRows<'r, R>,
        place: impl Fn(&R) -> Option<PlaceId>,
    ) -> FromRows<'r, R> {
        let facts = RoutineFacts::of(self.model);
        let function = |row: &R| place(row).map(|place| self.routine(self.function(place)));
        let caller = |row: &R| {
            let parent = self.tree.parent(self.path(place(row)?)?)?;
            Some(self.routine(self.function(parent.into())))
        };
        rows.optional_text("Path", |row| place(row).map(|place| self.name(place)))
            .optional_text("Routine", function)
            .optional_text("Caller", caller)
            .optional_text("File", |row| facts.file(&function(row)?))
            .int("Line", |row| function(row).map_or(NA_INT, |name| facts.line(&name)))
            .flag("Is.Gap", |row| place(row).is_some_and(|place| self.path(place).is_none()))
    }
}
