//! The findings as tables. The column `Finding` of the others is a row of `findings`.

use super::course::Pattern;
use super::evidence::Evidence;
use super::finding::{Finding, Symptom};
use super::hypothesis::{Fix, Rule};
use super::naming::Named;
use super::thresholds::SHORTEST_RUN;
use crate::analysis::workload::phases::PhaseKind;
use crate::analysis::workload::roles::{Duty, Role};
use crate::analysis::workload::RankId;
use crate::base::table::{Names, Table, Tables, NA, NA_INT};
use crate::model::schema::link;
use crate::model::{Id, WaitKind};
use std::collections::BTreeMap;

impl Finding {
    /// The `Kind` that users see.
    pub(super) fn kind(&self) -> &'static str {
        use Rule::*;
        let is_in_start_up =
            self.phase.as_ref().is_some_and(|phase| phase.kind == PhaseKind::StartUp);
        match self.rule {
            _ if self.rule.is_of_imbalance() && is_in_start_up => "start-up",
            SlowRanks | SerialWork | SlowRole if self.absence > self.time / 2.0 => {
                "late start or early finish"
            }
            SlowRanks | SerialWork | SlowRole => self.waits_for_peers().unwrap_or("load imbalance"),
            SlowHost | BusiestRank => "load imbalance",
            MovingImbalance if self.waited(|_| true) < self.waited_in_all() / 2.0 => {
                "load imbalance"
            }
            MovingImbalance | Delays | Waiting | WaitingOutside => {
                self.waits_for_peers().unwrap_or("waiting in collectives")
            }
            Slowdown => "slowdown",
            Serialisation => "serialisation",
            UnevenThreads => "thread imbalance",
            SerialRegion => "idle threads",
            ThreadOverhead => "thread overhead",
            ThreadLosses if self.observation.value > self.time / 2.0 => "thread imbalance",
            ThreadLosses if self.observation.usual > self.time / 2.0 => "thread overhead",
            ThreadLosses => "idle threads",
            FileIo => "file I/O",
            Profiler | Instrumentation => "profiler overhead",
            Device => "waiting for a device",
            Stalls => "stalls",
            SmallMessages => "small messages",
            MessageVolume | SlowNetwork | CollectiveTransfer | Unsplit => "communication",
            Hub => "hub",
            SlowInit => "start-up",
            Unfinished | Awaited => "unfinished call",
            Deadlock => "deadlock",
            SharedCores => "shared cores",
            SlowCores | Disturbance => "slow cores",
            ClockOffsets => "clock offsets",
            Blocked => "blocked",
            Polling => "polling",
            Absence => "late start or early finish",
        }
    }

    fn waited(&self, is_chosen: impl Fn(WaitKind) -> bool) -> f64 {
        self.symptoms
            .iter()
            .filter(|own| own.kind.is_some_and(&is_chosen))
            .map(|own| own.time)
            .sum()
    }

    fn waited_in_all(&self) -> f64 {
        self.symptoms.iter().map(|symptom| symptom.time).sum()
    }

    /// The kind of wait, if most of the symptoms are waits for messages.
    fn waits_for_peers(&self) -> Option<&'static str> {
        let senders = self.waited(|kind| kind == WaitKind::LateSender);
        let receivers =
            self.waited(|kind| matches!(kind, WaitKind::LateReceiver | WaitKind::LatePartner));
        let kind = if senders >= receivers { WaitKind::LateSender } else { WaitKind::LateReceiver };
        (senders + receivers > self.waited_in_all() / 2.0).then_some(kind.label())
    }
}

/// Each item of each finding, with that finding's row.
fn listed<'f, T, I: IntoIterator<Item = T>>(
    findings: &'f [Finding],
    items: impl Fn(&'f Finding) -> I,
) -> Vec<(i32, T)> {
    let numbered = (1..).zip(findings);
    numbered.flat_map(|(row, own)| items(own).into_iter().map(move |item| (row, item))).collect()
}

pub fn of(evidence: &Evidence, findings: &[Finding]) -> Tables {
    let (workload, places) = (&evidence.workload, evidence.workload.places);
    let number = |rank: RankId| workload.ranks[rank].number;
    let ranks = listed(findings, |own| own.ranks.iter().map(|&rank| number(rank)));
    let threads = listed(findings, |own| own.threads.iter().copied());
    let named: Vec<(i32, &Named)> = listed(findings, |own| &own.places);
    let paths = listed(findings, |own| own.places.iter().flat_map(|named| &named.paths));
    let named_ranks: Vec<(i32, i32)> = (1..)
        .zip(&named)
        .flat_map(|(row, (_, own))| own.ranks.iter().map(move |&rank| (row, number(rank))))
        .collect();
    let symptoms: Vec<(i32, &Symptom)> = listed(findings, |own| &own.symptoms);
    let pairs = |rows: &[(i32, i32)], first, second| {
        Table::of(rows).int(first, |&(row, _)| row).int(second, |&(_, value)| value).done()
    };
    let named = places
        .describe(Table::of(&named), |(_, own)| Some(own.place))
        .int("Finding", |&(row, _)| row)
        .real("Share", |(_, own)| own.share)
        .flag("Under.Caller", |(_, own)| own.is_under_one_caller);
    let paths = Table::of(&paths)
        .int("Finding", |&(row, _)| row)
        .text("Path", |(_, &place)| places.name(place));
    let (mut path_names, mut path_codes) = (Names::default(), BTreeMap::new());
    for place in symptoms.iter().filter_map(|(_, own)| own.place) {
        path_codes.entry(place).or_insert_with(|| path_names.code(&places.name(place)));
    }
    let symptoms = Table::of(&symptoms)
        .int("Finding", |&(row, _)| row)
        .optional_text("Kind", |(_, own)| own.kind.map(WaitKind::label))
        .coded("Routine", places.tree.paths.routine.names.as_slice().to_vec(), |(_, own)| {
            let path = own.place.and_then(|place| places.path(place));
            let call = path.filter(|&path| !places.is_work(path.into()));
            call.map_or(NA_INT, |path| places.tree.paths.routine.codes[path])
        })
        .coded("Path", path_names.into_vec(), |(_, own)| {
            own.place.map_or(NA_INT, |place| path_codes[&place])
        })
        .int("Rank", |(_, own)| own.rank)
        .real("Time", |(_, own)| own.time);
    vec![
        ("findings", main_table(evidence, findings)),
        ("finding_ranks", pairs(&ranks, "Finding", "Rank")),
        ("finding_threads", pairs(&threads, "Finding", "Thread")),
        ("finding_places", named.done()),
        ("finding_paths", paths.done()),
        ("place_ranks", pairs(&named_ranks, "Place", "Rank")),
        ("symptoms", symptoms.done()),
        ("roles", role_table(evidence)),
        ("judgement", judgement(evidence, findings)),
    ]
}

fn main_table(evidence: &Evidence, findings: &[Finding]) -> Table {
    let number = |rank: RankId| evidence.workload.ranks[rank].number;
    let iterations = evidence.workload.phases.iteration_bins().count() as i32;
    Table::of(findings)
        .text("Rule", |own| own.rule.label())
        .text("Kind", Finding::kind)
        .optional_text("Fix", |own| own.fix.map(Fix::label))
        .real("Time", |own| own.time)
        .real("Own.Time", |own| own.own_time)
        .real("Absence", |own| own.absence)
        .real("Gain", |own| own.gain)
        .real("Gain.Low", |own| own.gain_range.0)
        .real("Gain.High", |own| own.gain_range.1)
        .flag("Hidden", |own| own.is_hidden)
        .real("Spread.Gain", |own| own.spread_gain)
        .flag("Is.Note", |own| is_note(evidence, findings, own))
        .real("Core.Speed", |own| own.core_speed)
        .real("Value", |own| own.observation.value)
        .real("Usual", |own| own.observation.usual)
        .real("Count", |own| own.observation.count)
        .optional_text("Host", |own| (!own.hosts.is_empty()).then(|| own.hosts.join(",")))
        .optional_text("Phase", |own| own.phase.as_ref()?.name.as_ref())
        .optional_text("Pattern", |own| own.course?.pattern.map(Pattern::label))
        .int("First", |own| {
            link(own.course.filter(|course| course.last > 0).map(|course| course.first))
        })
        .int("Last", |own| {
            link(own.course.filter(|course| course.last > 0).map(|course| course.last))
        })
        .int("Period", |own| {
            own.course.and_then(|course| course.period).map_or(NA_INT, |n| n as i32)
        })
        .flag("Has.Breaks", |own| own.course.is_some_and(|course| course.has_breaks))
        .flag("Partial", |own| own.course.is_some_and(|course| course.is_partial))
        .int("Iterations", |_| iterations)
        .int("First.Rank", |own| own.drift.map_or(NA_INT, |(first, _)| number(first)))
        .int("Last.Rank", |own| own.drift.map_or(NA_INT, |(_, last)| number(last)))
        .real("Start", |own| own.moment.map_or(NA, |moment| moment.start))
        .real("End", |own| own.moment.map_or(NA, |moment| moment.end))
        .int("State", |own| Id::link_or_na(own.moment.and_then(|moment| moment.state)))
        .done()
}

/// A row for each rank.
fn role_table(evidence: &Evidence) -> Table {
    let ranks: Vec<RankId> = evidence.workload.rank_ids().collect();
    let duty = |role: &Role| match role.duty {
        Duty::Computes => "computes",
        Duty::TakesTasks => "takes tasks",
        Duty::Master => "master",
        Duty::Server => "server",
    };
    Table::of(&ranks)
        .int("Rank", |&rank| evidence.workload.ranks[rank].number)
        .int("Role", |&rank| evidence.roles.of_rank[rank].link())
        .text("Duty", |&rank| duty(evidence.roles.role(rank)))
        .done()
}

/// Whether users see it as a note, and not among the findings.
fn is_note(evidence: &Evidence, findings: &[Finding], finding: &Finding) -> bool {
    let hides = || findings.iter().any(|own| own.is_hidden && !own.rule.is_of_machine());
    match finding.rule {
        Rule::ClockOffsets => true,
        // These are no fault of the program, so they count only if they spoil the run or hide one.
        rule if rule.is_of_machine() => evidence.is_efficient() && !hides(),
        _ => false,
    }
}

/// Whether the run is healthy, as far as its numbers go.
fn judgement(evidence: &Evidence, findings: &[Finding]) -> Table {
    let has_findings = findings.iter().any(|own| !is_note(evidence, findings, own));
    let is_short = evidence.time < SHORTEST_RUN;
    Table::of(&[()])
        .flag("Short", |()| is_short)
        .flag("Healthy", |()| !has_findings && !is_short && evidence.is_efficient())
        .real("Ranks", |()| evidence.working_count())
        .done()
}
