//! The report's own tables, as printed.

use super::details::{or_absent, Measure, Routine};
use super::phases::Phase;
use crate::base::table::{Column, FromRows, Table, NA};
use crate::model::Run;

type InPhase<'a, T> = (Option<&'a str>, T);

fn in_phases<'a, I: IntoIterator>(
    phases: &'a [Phase],
    rows: impl Fn(&'a Phase) -> I,
) -> Vec<InPhase<'a, I::Item>> {
    phases
        .iter()
        .flat_map(|phase| rows(phase).into_iter().map(|row| (phase.name.as_deref(), row)))
        .collect()
}

fn by_phase<'a, T>(rows: &'a [InPhase<'a, T>]) -> FromRows<'a, InPhase<'a, T>> {
    Table::of(rows).optional_text("Phase", |row| row.0)
}

pub fn store(phases: &[Phase], run: &mut Run) {
    run.table("details", details(&in_phases(phases, |phase| &phase.routines)));
    run.table("bins", bins(phases));

    let rows = in_phases(phases, |phase| {
        phase.routines.iter().filter_map(|r| Some((&r.name, r.partners.as_ref()?)))
    });
    let table = by_phase(&rows)
        .text("Routine", |(_, r)| r.0)
        .real("Mean", |(_, r)| r.1.mean)
        .real("Max", |(_, r)| r.1.max)
        .int("Max.Rank", |(_, r)| r.1.max_rank)
        .real("Min", |(_, r)| r.1.min)
        .int("Min.Rank", |(_, r)| r.1.min_rank);
    run.table("partner_counts", table.done());

    let rows = in_phases(phases, distances_by_rank);
    run.table(
        "distances",
        by_phase(&rows).int("Rank", |(_, r)| r.0).int("Distance", |(_, r)| r.1).done(),
    );

    let rows = in_phases(phases, |phase| {
        phase.partners.iter().flat_map(|(from, to)| to.iter().map(|to| (*from, *to)))
    });
    run.table("partners", by_phase(&rows).int("From", |(_, r)| r.0).int("To", |(_, r)| r.1).done());

    let rows = in_phases(phases, |phase| &phase.volume);
    let table = by_phase(&rows)
        .int("From", |(_, r)| r.0 .0)
        .int("To", |(_, r)| r.0 .1)
        .real("Bytes", |(_, r)| *r.1);
    run.table("volume", table.done());

    let rows = in_phases(phases, |phase| &phase.counters);
    let table = by_phase(&rows)
        .text("Counter", |(_, r)| &r.0)
        .real("Mean", |(_, r)| r.1[0])
        .real("Max", |(_, r)| r.1[1])
        .real("Min", |(_, r)| r.1[2]);
    run.table("counters", table.done());

    let named = phases.iter().filter(|phase| phase.name.is_some()).map(|phase| phase.name.as_ref());
    run.table("phases", Table::default().with("Phase", Column::texts(named)));
}

fn details(rows: &[InPhase<&Routine>]) -> Table {
    type Pick = fn(&Routine) -> &Option<Measure>;
    let measures: [(&str, Pick, bool); 5] = [
        ("Calls", |r| &r.calls, true),
        ("Time", |r| &r.time, true),
        ("Data.Sent", |r| &r.data_sent, false),
        ("SyncTime", |r| &r.sync_time, true),
        ("Successful", |r| &r.successful, false),
    ];
    let mut table = by_phase(rows).text("Routine", |(_, r)| &r.name);
    for (name, pick, has_digits) in measures {
        table = table
            .real(name, |(_, r)| pick(r).as_ref().map_or(NA, |measure| measure.mean))
            .real(&format!("{name}.Max"), |(_, r)| or_absent(pick(r)).max)
            .int(&format!("{name}.Max.Rank"), |(_, r)| or_absent(pick(r)).max_rank);
        if has_digits {
            table = table.optional_text(&format!("{name}.By.Size"), |(_, r)| {
                or_absent(pick(r)).digits.clone()
            });
        }
    }
    table.done()
}

fn bins(phases: &[Phase]) -> Table {
    let rows = in_phases(phases, |phase| {
        phase.routines.iter().flat_map(|r| r.bins.iter().map(|bin| (&r.name, bin)))
    });
    by_phase(&rows)
        .text("Routine", |(_, r)| r.0)
        .real("Lower", |(_, r)| r.1.lower)
        .real("Upper", |(_, r)| r.1.upper)
        .real("Calls.Min", |(_, r)| r.1.calls[0])
        .real("Calls.Max", |(_, r)| r.1.calls[1])
        .real("Time.Min", |(_, r)| r.1.time[0])
        .real("Time.Max", |(_, r)| r.1.time[1])
        .real("SyncTime.Min", |(_, r)| r.1.sync_time[0])
        .real("SyncTime.Max", |(_, r)| r.1.sync_time[1])
        .done()
}

/// The mesh is row-major if it is square, and column-major otherwise. Which of the two a cut
/// mesh was cannot be told, so it gives no rows.
fn distances_by_rank(phase: &Phase) -> Vec<(i32, i32)> {
    let height = phase.distances.len();
    let mut cells = Vec::new();
    for (y, row) in phase.distances.iter().enumerate().filter(|_| phase.has_whole_mesh) {
        let rank = |x: usize| if row.len() == height { y * height + x } else { x * height + y };
        cells.extend(row.iter().enumerate().map(|(x, &distance)| (rank(x) as i32, distance)));
    }
    cells.sort_unstable();
    cells
}
