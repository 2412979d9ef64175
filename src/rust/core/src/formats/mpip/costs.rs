//! The report's rows, as the model's costs.

use super::rows::{Row, Rows};
use crate::base::table::{Group, NA_INT};
use crate::model::schema::link;
use crate::model::{Cost, Model, Site, Trait, TreeBuilder};
use rustc_hash::FxHashMap;

pub fn store(rows: &Rows, model: &mut Model) {
    let mut tree = TreeBuilder::default();
    let routines = rows.routines.as_slice().iter();
    let paths: Vec<i32> = routines.map(|name| tree.path(NA_INT, name, Group::Mpi)).collect();
    let ids = model.sites.iter().flat_map(|sites| sites.id.iter().copied());
    let mut site_links: FxHashMap<i32, i32> = ids.zip(1..).collect();
    let mut site_of = |id: i32| {
        let sites = model.sites.as_mut().filter(|_| id != NA_INT)?;
        // A cut or damaged report can use a site that it does not describe.
        Some(*site_links.entry(id).or_insert_with(|| {
            sites.push(Site { id, ..Site::default() });
            link(sites.id.len() - 1)
        }))
    };
    let cost = |row: &Row| Cost {
        path: paths[row.key.routine as usize],
        rank: row.key.rank,
        site: site_of(row.key.site).unwrap_or(NA_INT),
        calls: row.calls,
        time: row.time,
        bytes: row.bytes,
        ..Cost::default()
    };
    model.costs = rows.rows.iter().map(cost).collect();
    model.paths = tree.finish();
    model.traits.push(Trait { has_mean_sizes: true });
}
