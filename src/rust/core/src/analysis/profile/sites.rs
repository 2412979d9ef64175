//! Totals by call site, with the IDs of one place merged.

use super::call_paths::CallPathProfile;
use crate::analysis::index::routine_facts::RoutineFacts;
use crate::base::statistics::add_known;
use crate::base::table::Group;
use crate::base::table::{Table, NA, NA_INT};
use crate::base::{Control, Result};
use crate::model::column::Texts;
use crate::model::schema::Rows;
use crate::model::{CostId, Id, Model, PathId, Site, SiteId, Sites};
use rustc_hash::FxHashMap;

struct Merged {
    routine: i32,
    /// The first of its rows among the sites.
    site: Option<SiteId>,
    calls: f64,
    time: f64,
    bytes: f64,
    ids: Vec<i32>,
    ranks: Vec<i32>,
}

impl Merged {
    /// A concise report only counts a site's ranks, and the counts of merged IDs may overlap.
    fn rank_count(&self, sites: &Sites) -> i32 {
        match (self.ranks.contains(&NA_INT), self.site) {
            (false, _) => distinct(&self.ranks).len() as i32,
            (true, Some(site)) if self.ranks.len() == 1 => sites.tasks[site],
            _ => NA_INT,
        }
    }
}

fn distinct(values: &[i32]) -> Vec<i32> {
    let mut values = values.to_vec();
    values.sort_unstable();
    values.dedup();
    values
}

/// `None` if the file has neither call sites nor the callers of its MPI calls.
pub fn table(profile: CallPathProfile, model: &Model, control: &Control) -> Result<Option<Table>> {
    let is_call = |&cost: &CostId| profile.group(cost) == Group::Mpi;
    let calls = profile.cost_ids().filter(is_call);
    if let Some(sites) = &model.sites {
        return merged(
            profile,
            sites,
            calls.map(|cost| (cost, SiteId::from_link(profile.costs.site[cost]))),
            control,
        )
        .map(Some);
    }
    let (callers, of_path) = callers(profile, model);
    let calls = calls.map(|cost| (cost, of_path[profile.path(cost)]));
    (!callers.is_empty()).then(|| merged(profile, &callers, calls, control)).transpose()
}

/// A site for each function that calls MPI, at its definition, and the site of each path.
fn callers<'a>(profile: CallPathProfile, model: &Model) -> (Sites<'a>, Vec<Option<SiteId>>) {
    let (tree, facts) = (profile.tree, RoutineFacts::of(model));
    let (mut sites, mut known) = (Sites::default(), FxHashMap::default());
    let mut site_of = |path: PathId| {
        (tree.paths.group[path] == Group::Mpi).then_some(())?;
        let is_function =
            |&caller: &PathId| tree.paths.group[caller] == Group::User && !tree.is_wrapper(caller);
        let name = tree.routine(tree.upwards(path).find(is_function)?);
        Some(*known.entry(name).or_insert_with(|| {
            let (file, function) = (facts.file(name).map(str::to_owned), Some(name.to_owned()));
            sites.push(Site {
                file,
                line: facts.line(name),
                key: function.clone(),
                function,
                ..Site::default()
            });
            SiteId::new(sites.len() - 1)
        }))
    };
    let of_path = tree.ids().map(&mut site_of).collect();
    (sites, of_path)
}

/// `calls` are costs with their sites.
fn merged(
    profile: CallPathProfile,
    sites: &Sites,
    calls: impl Iterator<Item = (CostId, Option<SiteId>)>,
    control: &Control,
) -> Result<Table> {
    let costs = &profile.costs;
    let mut rows: Vec<Merged> = Vec::new();
    let mut positions = FxHashMap::default();
    for (cost, site) in calls {
        control.check()?;
        let routine = profile.routine(cost);
        let position = site.map(|site| match sites.position[site] {
            NA_INT => (false, site.index() as i32),
            position => (true, position),
        });
        let row = *positions.entry((routine, position)).or_insert_with(|| {
            let (ids, ranks) = Default::default();
            rows.push(Merged { routine, site, calls: 0.0, time: NA, bytes: 0.0, ids, ranks });
            rows.len() - 1
        });
        let merged = &mut rows[row];
        merged.calls += costs.calls[cost];
        merged.time = add_known(merged.time, costs.time[cost]);
        merged.bytes += costs.bytes[cost];
        merged.ids.extend(site.map(|site| sites.id[site]).filter(|&id| id != NA_INT));
        merged.ranks.push(match (costs.rank[cost], site) {
            (NA_INT, Some(site)) => sites.only_rank[site],
            (rank, _) => rank,
        });
    }
    let text = |texts: &Texts, row: &Merged| texts.get(row.site?.index()).map(str::to_owned);
    let ids =
        |row: &Merged| distinct(&row.ids).iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
    Ok(Table::of(&rows)
        .coded("Routine", profile.names().to_vec(), |row| row.routine)
        .optional_text("File", |row| text(&sites.file, row))
        .int("Line", |row| row.site.map_or(NA_INT, |site| sites.line[site]))
        .optional_text("Function", |row| text(&sites.function, row))
        .real("Calls", |row| row.calls)
        .real("Time", |row| row.time)
        .real("Data.Sent", |row| row.bytes)
        .int("Ranks", |row| row.rank_count(sites))
        .optional_text("Callers", |row| text(&sites.callers, row))
        .text("Sites", ids)
        .optional_text("Match", |row| text(&sites.key, row))
        .done())
}
