//! Turns OTF2's regions into the builder's kinds of state.

use super::anchor::Anchor;
use super::definitions::{Definitions, Region, PARADIGM_MPI};
use super::region_roles::region_role;
use crate::base::id_map::IdMap;
use crate::base::table::{Table, NA_INT};
use crate::ingest::{Description, KindId, Kinds};
use crate::model::mpi::{is_spelt_like_a_call, Group};
use crate::model::routine::RegionRole;

const PARADIGM_MEASUREMENT: u8 = 6;
const ARTIFICIAL: u8 = 31;
const DEVICE_BUFFER_FLUSH: &str = "BUFFER FLUSH";
const EZTRACE_FINALIZE: &str = "EZTrace finalize";

pub struct Regions {
    pub kinds: Kinds,
    pub by_id: IdMap<KindId>,
}

impl Regions {
    pub fn of(definitions: &Definitions, anchor: &Anchor) -> Self {
        let names =
            || definitions.regions.values().filter_map(|region| definitions.string(region.name));
        let is_eztrace = anchor.is_eztrace() || names().any(|name| name == EZTRACE_FINALIZE);
        let mut regions = Self { kinds: Kinds::default(), by_id: IdMap::default() };
        for (&id, region) in &definitions.regions {
            let name = definitions
                .string(region.name)
                .map_or_else(|| format!("region_{id}"), str::to_owned);
            // EZTrace calls everything a user region.
            let may_be_mpi = is_eztrace || matches!(region.paradigm, None | Some(PARADIGM_MPI));
            let is_tracers = region.paradigm == Some(PARADIGM_MEASUREMENT)
                || name == EZTRACE_FINALIZE
                || (region.role == Some(ARTIFICIAL) && name == DEVICE_BUFFER_FLUSH);
            let group = match is_tracers {
                _ if may_be_mpi && is_spelt_like_a_call(&name) => Group::Mpi,
                true => Group::Profiler,
                false => Group::User,
            };
            let kind = regions.kinds.add_named(&name, group);
            if regions.kinds.get(kind).group == Group::User {
                let stated = region.role.zip(region.paradigm);
                let region_role = stated.map_or(RegionRole::Unstated, |(role, paradigm)| {
                    region_role(&name, role, paradigm)
                });
                let file = definitions.string(region.file).map(str::to_owned);
                regions
                    .kinds
                    .describe(kind, Description { region_role, file, line: line_of(region) });
            }
            if name == EZTRACE_FINALIZE {
                regions.kinds.set_finalizes(kind);
            }
            regions.by_id.insert(id, kind);
        }
        regions.kinds.set_unmeasured(|name| {
            name.starts_with("MPI_Isendrecv") || (is_eztrace && name.starts_with("MPI_Sendrecv"))
        });
        regions.kinds.watch_calls();
        regions
    }
}

fn line_of(region: &Region) -> i32 {
    i32::try_from(region.line).ok().filter(|&line| line > 0).unwrap_or(NA_INT)
}

pub fn table(definitions: &Definitions) -> Table {
    const PARADIGMS: [&str; 7] =
        ["unknown", "user", "compiler", "OpenMP", "MPI", "CUDA", "measurement"];
    let paradigm = |code: u8| {
        PARADIGMS.get(usize::from(code)).map_or(format!("paradigm {code}"), |name| name.to_string())
    };
    let regions: Vec<_> = definitions.regions.iter().collect();
    Table::of(&regions)
        .real("Region", |(&id, _)| id.into())
        .optional_text("Name", |(_, r)| definitions.string(r.name))
        .optional_text("Paradigm", |(_, r)| r.paradigm.map(paradigm))
        .optional_text("File", |(_, r)| definitions.string(r.file))
        .int("Line", |(_, r)| line_of(r))
        .done()
}
