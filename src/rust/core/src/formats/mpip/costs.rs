//! The report's rows, as the model's costs.

use super::callsites::Frame;
use super::rows::Rows;
use super::stacks::{self, Stacks};
use crate::base::table::{Group, NA_INT};
use crate::model::column::Field;
use crate::model::schema::{index, link};
use crate::model::{Costs, Model, Site, Sites, Trait, TreeBuilder};
use rustc_hash::FxHashMap;

pub fn store(rows: &Rows, frames: &[Frame], model: &mut Model) {
    let (stacks, mut tree) = (Stacks::of(frames), TreeBuilder::default());
    let routines: Vec<i32> = rows.routines.as_slice().iter().map(|name| tree.code(name)).collect();
    let ids = model.sites.iter().flat_map(|sites| sites.id.iter().copied());
    let mut links: FxHashMap<i32, i32> = ids.zip(1..).collect();
    let rows = &rows.rows;
    let (mut paths, mut sites) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
    for ranks in rows.chunk_by(|a, b| (a.key.routine, a.key.site) == (b.key.routine, b.key.site)) {
        let key = ranks[0].key;
        let described = model.sites.as_mut().filter(|_| key.site != NA_INT);
        let site = described.map_or(NA_INT, |sites| site_link(key.site, sites, &mut links));
        let located = model.sites.as_ref().zip(index(site));
        let caller = located.map_or(NA_INT, |(sites, site)| stacks.caller(sites, site, &mut tree));
        let path = tree.child(caller, routines[key.routine as usize], Group::Mpi);
        paths.resize(paths.len() + ranks.len(), path);
        sites.resize(paths.len(), site);
    }
    model.costs = Costs {
        path: paths.into(),
        rank: rows.iter().map(|row| row.key.rank).collect(),
        site: sites.into(),
        calls: rows.iter().map(|row| row.calls).collect(),
        time: rows.iter().map(|row| row.time).collect(),
        bytes: rows.iter().map(|row| row.bytes).collect(),
        ..Costs::all_missing(rows.len())
    };
    model.paths = tree.finish();
    model.routines = stacks::routines(frames);
    model.traits.push(Trait { has_mean_sizes: true, ..Trait::default() });
}

/// A cut or damaged report can use a site that it does not describe.
fn site_link(id: i32, sites: &mut Sites, links: &mut FxHashMap<i32, i32>) -> i32 {
    *links.entry(id).or_insert_with(|| {
        sites.push(Site { id, ..Site::default() });
        link(sites.id.rows() - 1)
    })
}
