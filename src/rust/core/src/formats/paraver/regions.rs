//! Gives a name and a kind of state to each function and call that the trace enters.

use super::calls::name_of_call;
use super::labels::Labels;
use super::listener::Pair;
use super::survey::Survey;
use super::vocabulary::{Region, Vocabulary, FLUSH, TO_LINE};
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA_INT;
use crate::base::FilePosition;
use crate::ingest::{Description, KindId, Kinds};
use crate::model::mpi::{is_spelt_like_a_call, Group};
use crate::model::names::region_role_of;
use crate::model::routine::RegionRole;
use rustc_hash::FxHashMap;

/// The value as an address, if it is one. A merger that lacked the executable leaves addresses in
/// place of small numbers.
pub fn as_address(value: i64) -> Option<String> {
    (value as u64 > 0xffff).then(|| format!("{value:#x}"))
}

pub struct Regions {
    pub kinds: Kinds,
    pub by_entry: FxHashMap<Pair, KindId>,
}

impl Regions {
    pub fn of(
        survey: &Survey,
        vocabulary: &Vocabulary,
        labels: &Labels,
        problems: &mut Problems,
    ) -> Self {
        let mut entries: Vec<_> =
            survey.entries.iter().map(|(&entry, &line)| (entry, line)).collect();
        entries.sort_unstable();
        let (mut kinds, mut by_entry) = (Kinds::default(), FxHashMap::default());
        for (entry, line) in entries {
            let kind = match vocabulary.region(entry.event) {
                None => kinds.add(&call_name(entry, labels, problems), Group::Mpi),
                Some(flush) if entry.event == FLUSH => kinds.add(flush.title, Group::Profiler),
                Some(region) => {
                    let name = region_name(region, entry, labels);
                    let is_unlabelled =
                        region.has_names && labels.value(entry.event, entry.value).is_none();
                    if is_unlabelled && as_address(entry.value).is_none() && !labels.is_empty() {
                        let message = format!("The .pcf file has no name for {name}. It may be cut short, or belong to another trace.");
                        problems.add(
                            Problem::Doubtful,
                            FilePosition::Named(format!("event type {}", entry.event)),
                            message,
                        );
                    }
                    let kind = kinds.add(&name, Group::User);
                    let waits = region.region_role == RegionRole::Device
                        && (region_role_of(&name) == RegionRole::DeviceWait
                            || name.ends_with("wait"));
                    let source = line
                        .and_then(|line| labels.source(entry.event.wrapping_add(TO_LINE), line));
                    let description = Description {
                        region_role: if waits {
                            RegionRole::DeviceWait
                        } else {
                            region.region_role
                        },
                        file: source.map(|(file, _)| file.to_owned()),
                        line: source.and_then(|(_, line)| line).unwrap_or(NA_INT),
                    };
                    kinds.describe(kind, description);
                    kind
                }
            };
            by_entry.insert(entry, kind);
        }
        kinds.set_unmeasured(|_| survey.messages == 0);
        Self { kinds, by_entry }
    }
}

fn call_name(Pair { event, value }: Pair, labels: &Labels, problems: &mut Problems) -> String {
    let labelled = || labels.value(event, value).filter(|label| is_spelt_like_a_call(label));
    name_of_call(value).or_else(|| labelled().map(str::to_owned)).unwrap_or_else(|| {
        let name = format!("MPI_Unknown_{value}");
        let message = format!("No .pcf file names MPI call {value}, so it is called {name}.");
        problems.add(
            Problem::Doubtful,
            FilePosition::Named(format!("event type {event}")),
            message,
        );
        name
    })
}

fn region_name(
    Region { title, has_names, .. }: Region,
    Pair { event, value }: Pair,
    labels: &Labels,
) -> String {
    match (labels.function(event, value), labels.value(event, value)) {
        _ if !has_names => title.to_owned(),
        (Some(name), _) => name,
        (None, Some(_)) => format!("unresolved {title}"),
        (None, None) => format!("{title} {}", as_address(value).unwrap_or(value.to_string())),
    }
}
