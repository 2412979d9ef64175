//! What is known of a routine beyond its name.

use crate::base::table::NA_INT;
use crate::model::names::nature_of;
use crate::model::routine::Nature;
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

    pub fn nature(&self, name: &str) -> Nature {
        let stated = self.rows.get(name).map(|&row| self.routines.nature[row]);
        stated.filter(|&nature| nature != Nature::Unstated).unwrap_or_else(|| nature_of(name))
    }

    pub fn file(&self, name: &str) -> Option<&'a str> {
        self.routines.file.get(*self.rows.get(name)?)
    }

    pub fn line(&self, name: &str) -> i32 {
        self.rows.get(name).map_or(NA_INT, |&row| self.routines.line[row])
    }
}
