use super::*;
use crate::formats::{Job, Reader, FORMATS};
use crate::io::Blob;
use crate::model::schema::Rows;
use std::path::Path;

#[test]
fn each_state_and_message_is_handed_over_once_and_finished() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let clog = "tests/testthat/fixtures/halo-blocks-2.clog.xz";
    for name in [clog, "inst/extdata/halo-4.slog", "inst/extdata/halo-4-otf2"] {
        let (path, control) = (package.join(name), Control::default());
        let request = Request { chunk_size: 1, ..Request::default() };
        let (mut states, mut messages, mut chunks) = (Vec::new(), 0, 0);
        let mut visit = |chunk: &Chunk| {
            let owned = (0..chunk.serials.len()).filter(|&row| chunk.owns_state[row]);
            states.extend(owned.map(|row| (chunk.serials[row], chunk.model.states.row(row))).map(
                |(serial, state)| {
                    ((state.rank, state.thread, serial), state.start, state.end, state.time)
                },
            ));
            messages += chunk.owns_message.iter().filter(|&&is_owned| is_owned).count();
            chunks += 1;
            Ok(())
        };
        read_in_parts(Input::Path(&path), &request, &control, &mut visit).unwrap();
        states.sort_by_key(|&(key, ..)| key);

        let whole = read(Input::Path(&path), &request, &control).unwrap().model;
        assert!(chunks > 1, "{name}");
        assert_eq!((states.len(), messages), (whole.states.len(), whole.messages.len()), "{name}");
        for (row, (_, start, end, time)) in states.into_iter().enumerate() {
            assert_eq!((start, end), (whole.states.start[row], whole.states.end[row]), "{name}");
            assert!((time - whole.states.time[row]).abs() < 1e-12, "{name}, row {row}");
        }
    }
}

/// The readers are called directly, since the checks in `read` would hide a reader that has none.
#[test]
fn the_readers_of_cube_ipm_and_paraver_count_their_work_and_stop_when_cancelled() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    for (format, name) in [
        ("cube", "inst/extdata/halo-4.cubex"),
        ("cube", "tests/testthat/fixtures/invented-2.cube"),
        ("ipm", "inst/extdata/halo-4.ipm.xml"),
        ("ipm", "tests/testthat/fixtures/regions-nested-2.ipm.txt"),
        ("paraver", "inst/extdata/halo-4-paraver/halo-4.prv"),
    ] {
        let bytes = std::fs::read(package.join(name)).unwrap();
        let read = |control: &Control| {
            let selection = &Default::default();
            let job = &Job {
                selection,
                share: None,
                report: None,
                name,
                path: None,
                control,
                sink: None,
            };
            match FORMATS.iter().find(|known| known.name == format).unwrap().file {
                Reader::Stream { read, .. } => read(&Blob::of_bytes(&bytes), job),
                Reader::Text { read, .. } => read(&bytes, job),
            }
        };
        let control = Control::default();
        read(&control).unwrap();
        assert!(control.progress() > 0.9, "{name}: {}", control.progress());
        control.cancel();
        assert_eq!(read(&control).unwrap_err().kind, ErrorKind::Interrupted, "{name}");
    }
}
