//! The report's own tables.

use super::definitions::Definitions;
use super::values::{Cell, Measurements};
use crate::base::memory::need_room;
use crate::base::table::{Column, Piece, Table, Values, NA, NA_INT};
use crate::base::{Control, Result};
use crate::model::Run;

pub fn store(measured: &Measurements, run: &mut Run, control: &Control) -> Result<()> {
    let definitions = measured.definitions;
    run.table("metrics", metrics(measured));
    run.table("call_tree", call_tree(definitions));
    run.table("locations", locations(measured));
    run.table("values", values(measured, control)?);
    let attributes = Table::of(&definitions.attributes);
    run.table("attributes", attributes.text("Key", |a| &a.0).text("Value", |a| &a.1).done());
    Ok(())
}

fn filled(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn metrics(measured: &Measurements) -> Table {
    let metrics = &measured.definitions.metrics;
    let rows: Vec<_> = metrics.iter().zip(&measured.values).collect();
    let threads = 0..measured.system.threads.len();
    Table::of(&rows)
        .text("Metric", |(metric, _)| &metric.name)
        .text("Title", |(metric, _)| &metric.display_name)
        .optional_text("Parent", |(metric, _)| Some(&metrics[metric.parent?].name))
        .optional_text("Unit", |(metric, _)| filled(&metric.unit))
        .real("Total", |(metric, values)| match values {
            Some(values) if !metric.is_extreme() => {
                threads.clone().map(|i| values.total_on(i)).sum()
            }
            _ => NA,
        })
        .optional_text("Stored", |(metric, _)| filled(&metric.kind))
        .text("Type", |(metric, _)| &metric.data_type)
        .optional_text("Description", |(metric, _)| filled(&metric.description))
        .done()
}

fn call_tree(Definitions { nodes, regions, .. }: &Definitions) -> Table {
    let rows: Vec<_> = nodes.iter().map(|node| (node, &regions[node.region])).collect();
    Table::of(&rows)
        .int("Node", |(node, _)| node.id.unwrap_or(NA_INT))
        .int("Parent", |(node, _)| node.parent.and_then(|up| nodes[up].id).unwrap_or(NA_INT))
        .text("Region", |(_, region)| &region.name)
        .optional_text("Paradigm", |(_, region)| filled(&region.paradigm))
        .optional_text("Role", |(_, region)| filled(&region.role))
        .optional_text("File", |(_, region)| filled(&region.module))
        .int("Line", |(_, region)| region.line.filter(|&line| line > 0).unwrap_or(NA_INT))
        .optional_text("Parameters", |(node, _)| {
            (!node.parameters.is_empty()).then(|| node.parameters.join(", "))
        })
        .done()
}

fn locations(measured: &Measurements) -> Table {
    let system = measured.system;
    Table::of(&system.threads)
        .int("Location", |thread| thread.column as i32)
        .int("Rank", |thread| thread.rank)
        .int("Thread", |thread| thread.number)
        .text("Name", |thread| &thread.location.name)
        .text("Type", |thread| filled(&thread.location.kind).unwrap_or("thread"))
        .optional_text("Host", |thread| *system.hosts.get(thread.rank as usize)?)
        .done()
}

/// Every exclusive value that is not 0.
fn values(measured: &Measurements, control: &Control) -> Result<Table> {
    let (definitions, threads) = (measured.definitions, &measured.system.threads);
    let cells: Vec<&[Cell]> = measured
        .values
        .iter()
        .map(|values| values.as_ref().map_or(&[][..], |v| &v.cells))
        .collect();
    need_room(cells.iter().map(|cells| 40 * cells.len() as u64).sum())?;
    let metrics = cells.iter().zip(0..).map(|(cells, metric)| Piece::Repeat(metric, cells.len()));
    let names = definitions.metrics.iter().map(|metric| metric.name.clone()).collect();
    let node = |cell: &Cell| definitions.nodes[cell.node as usize].id.unwrap_or(NA_INT);
    let thread = |cell: &Cell| &threads[cell.thread as usize];
    Ok(Table::default()
        .with("Metric", Column::Text(Values(metrics.collect()), names))
        .with("Node", Column::Int(column(&cells, control, node)?))
        .with("Rank", Column::Int(column(&cells, control, |cell| thread(cell).rank)?))
        .with("Thread", Column::Int(column(&cells, control, |cell| thread(cell).number)?))
        .with("Value", Column::Real(column(&cells, control, |cell| cell.value)?)))
}

fn column<T>(cells: &[&[Cell]], control: &Control, get: impl Fn(&Cell) -> T) -> Result<Values<T>> {
    let piece =
        |cells: &&[Cell]| control.check().map(|()| Piece::Values(cells.iter().map(&get).collect()));
    cells.iter().map(piece).collect::<Result<_>>().map(Values)
}
