use super::intervals::Intervals;
use super::plan::{make_tiles, Tile};
use super::subject::Subject;
use super::summary::{columns, Column};
use super::*;
use crate::analysis::timeline_overlay::OverlayWait;
use crate::base::table::{NA, NA_INT};
use crate::model::schema::Rows;
use crate::model::{Span, State};

/// Each rank computes for 3 s of every 4 and is in MPI for the rest, waiting for half of that.
fn steps(ranks: i32, count: usize) -> (Model<'static>, Overlay<'static>) {
    let (mut model, mut overlay) = (Model::default(), Overlay::default());
    for (name, is_work) in [("work", true), ("</script>", false)] {
        overlay.paths.routine.push_text(Some(name));
        overlay.paths.parent.to_mut().push(NA_INT);
        overlay.paths.is_work.to_mut().push(is_work);
    }
    for (rank, step) in (0..ranks).flat_map(|rank| (0..count).map(move |step| (rank, step))) {
        let time = 4.0 * step as f64;
        for (path, start, end) in [(0, time, time + 3.0), (1, time + 3.0, time + 4.0)] {
            let routine = Some(overlay.paths.routine.text(path).to_owned());
            model.states.push(State { routine, rank, thread: 0, start, end, ..State::default() });
            overlay.states.path.to_mut().push(path as i32);
        }
        let (state, start, end) = (model.states.len() as i32, time + 3.0, time + 3.5);
        overlay.waits.push(OverlayWait { kind: 0, state, start, end, ..OverlayWait::default() });
    }
    let span = |rank| Span {
        rank,
        thread: 0,
        begin: 0.0,
        end: 4.0 * count as f64,
        first: 0.0,
        last: 4.0 * count as f64,
        calls_mpi: true,
    };
    model.spans = Some((0..ranks).map(span).collect());
    (model, overlay)
}

fn request(budget: usize, focus: f64) -> Request<'static> {
    let focuses = vec![Focus { from: focus, to: focus + 4.0, at: focus }];
    Request { window: (f64::MIN, f64::MAX), focuses, budget, iterations: (&[], &[]) }
}

fn tiles_of((model, overlay): &(Model, Overlay), request: &Request) -> Vec<Tile> {
    let (control, mut tiles) = (Control::default(), Vec::new());
    let subject = Subject::of(model, overlay, request, &control).unwrap();
    make_tiles(&subject, &request.focuses, request.budget, &control, |tile, _| {
        tiles.push(*tile);
        Ok(())
    })
    .unwrap();
    tiles
}

fn summary_of(
    (model, overlay): &(Model, Overlay),
    segment: (f64, f64),
    count: usize,
) -> Vec<Column> {
    let subject = Subject::of(model, overlay, &request(0, 0.0), &Control::default()).unwrap();
    columns(&subject, &subject.lanes[0], segment, count)
}

#[test]
fn a_segment_finds_just_the_intervals_that_reach_into_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let interval = |_| {
        let start = f64::from(random.u32(..1000));
        (start, start + f64::from(random.u32(..10).pow(3)), ())
    };
    let all: Intervals<()> = (0..2000).map(interval).chain([(NA, 1.0, ())]).collect();
    assert_eq!(all.start.len(), 2000);
    for (from, to) in [(0.0, 1.0), (500.0, 510.0), (1200.0, 1300.0), (-5.0, 0.0)] {
        let reaches = |&i: &usize| all.start[i] < to && (all.start[i] >= from || all.end[i] > from);
        assert!(all.within(from, to).iter().eq((0..2000).filter(reaches)));
    }
}

#[test]
fn a_summary_keeps_the_shares_of_what_is_too_short_to_see() {
    let expected = Column { uses: [(191, Some(0)), (32, Some(1)), (32, Some(1))], critical: 0 };
    assert_eq!(summary_of(&steps(1, 1000), (41.0, 3241.0), 8), [expected; 8]);
}

#[test]
fn a_call_that_never_ended_lasts_as_long_as_the_trace() {
    let mut trace = steps(2, 2);
    trace.0.states.end.to_mut()[3] = NA;
    trace.0.states.end.to_mut()[7] = 20.0;
    assert_eq!(summary_of(&trace, (10.0, 20.0), 1)[0].uses[1], (255, Some(1)));
}

#[test]
fn a_trace_that_fits_keeps_every_event() {
    let tiles = tiles_of(&steps(2, 50_000), &request(25_000_000, 0.0));
    let exact: f64 = tiles.iter().filter(|t| t.columns == 0).map(|t| t.to - t.from).sum();
    assert!(tiles[0].columns > 0 && (exact - 200_000.0).abs() < 1e-6);
}

#[test]
fn a_small_budget_is_kept_and_spent_around_the_focus() {
    let (trace, request) = (steps(2, 50_000), request(300_000, 150_000.0));
    let tiles = tiles_of(&trace, &request);
    let is_exact = |time| tiles.iter().any(|t| t.columns == 0 && t.from <= time && time < t.to);
    assert!(is_exact(150_000.0) && !is_exact(1000.0));

    let mut page = Vec::new();
    write(&trace.0, &trace.1, &request, &mut page, &Control::default()).unwrap();
    assert!((250_000..=300_000).contains(&page.len()), "{}", page.len());
    let page = String::from_utf8(page).unwrap();
    assert_eq!(page.matches("</script>").count(), tiles.len() + 2);
}
