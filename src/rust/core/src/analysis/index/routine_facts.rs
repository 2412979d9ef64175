//! What is known of a routine beyond its name.

use crate::base::table::NA_INT;
use crate::model::names::region_role_of;
use crate::model::routine::RegionRole;
use crate::model::schema::Rows;
use crate::model::{Model, Routines};
use rustc_hash::FxHashMap;

pub struct RoutineFacts<'a> {
    routines: &'a Routines<'a>,
    rows: FxHashMap<&'a str, usize>,
}

impl<'a> RoutineFacts<'a> {
    pub fn of(model: &'a Model<'a>) -> Self {
        let routines = &model.routines;
        Self {
            routines,
            rows: (0..routines.len()).rev().map(|row| (routines.name.text(row), row)).collect(),
        }
    }

    pub fn region_role(&self, name: &str) -> RegionRole {
        let stated = self.rows.get(name).map(|&row| self.routines.region_role[row]);
        stated
            .filter(|&region_role| region_role != RegionRole::Unstated)
            .unwrap_or_else(|| region_role_of(name))
    }

    pub fn file(&self, name: &str) -> Option<&'a str> {
        self.routines.file.get(*self.rows.get(name)?)
    }

    pub fn line(&self, name: &str) -> i32 {
        self.rows.get(name).map_or(NA_INT, |&row| self.routines.line[row])
    }
}
