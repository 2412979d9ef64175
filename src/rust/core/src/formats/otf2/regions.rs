//! Regions, as the builder's kinds of state.

use super::anchor::Anchor;
use super::definitions::{Definitions, PARADIGM_MPI};
use crate::base::id_map::IdMap;
use crate::base::table::{Table, NA_INT};
use crate::build::{KindId, Kinds};
use crate::formats::mpe::is_known_call;
use crate::model::mpi::{c_name, is_spelt_like_a_call, Group};

const PARADIGM_MEASUREMENT: u8 = 6;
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
                .map_or_else(|| format!("region_{id}"), spelt_as_in_c);
            // EZTrace calls everything a user region.
            let may_be_mpi = is_eztrace || matches!(region.paradigm, None | Some(PARADIGM_MPI));
            let group = if is_known_call(&name) || (may_be_mpi && is_spelt_like_a_call(&name)) {
                Group::Mpi
            } else if region.paradigm == Some(PARADIGM_MEASUREMENT) || name == EZTRACE_FINALIZE {
                Group::Profiler
            } else {
                Group::User
            };
            let kind = regions.kinds.add(&name, group);
            if name == EZTRACE_FINALIZE {
                regions.kinds.set_finalizes(kind);
            }
            regions.by_id.insert(id, kind);
        }
        regions.kinds.set_unmeasured(|name| is_eztrace && name.starts_with("MPI_Sendrecv"));
        regions
    }
}

/// Some tracers name a call by its Fortran symbol, or with parentheses.
fn spelt_as_in_c(name: &str) -> String {
    let bare = name.trim_end_matches([' ', '(', ')', '_']);
    let call = bare.strip_prefix("mpi_").or(bare.strip_prefix("MPI_")).map(c_name);
    call.filter(|call| is_known_call(call)).unwrap_or_else(|| name.to_owned())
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
        .int("Line", |(_, r)| i32::try_from(r.line).ok().filter(|&line| line > 0).unwrap_or(NA_INT))
        .done()
}
