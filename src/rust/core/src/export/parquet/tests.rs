use super::*;
use crate::base::table::{NA, NA_INT};
use crate::model::{Message, Model, State};
use parquet::file::reader::{FileReader, SerializedFileReader};
use std::fs::File;

const ALONE: RankShare = RankShare { worker: 0, workers: 1 };

/// On each of two ranks `main` holds one call, and a message goes from one call to the other.
fn exchange() -> Chunk<'static> {
    let state = |rank, routine: &str, start, end, parent| State {
        routine: Some(routine.to_owned()),
        rank,
        thread: 0,
        start,
        end,
        parent,
        ..State::default()
    };
    let states = [
        state(0, "main", 0.0, 9.0, NA_INT),
        state(0, "MPI_Send", 3.0, 4.0, 1),
        state(1, "main", 0.0, NA, NA_INT),
        state(1, "MPI_Recv", 1.0, 5.0, 3),
    ];
    let message =
        Message { from: 0, to: 1, sent: 3.5, sent_in: 2, received_in: 4, ..Message::default() };
    Chunk::whole(Model {
        states: states.into_iter().collect(),
        messages: [message].into_iter().collect(),
        ..Model::default()
    })
}

fn export(chunks: &[Chunk], writers: usize) -> tempfile::TempDir {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    let write = |writer| {
        let mut writer =
            Writer::new(folder.path(), RankShare { worker: writer, workers: writers }, &control)
                .unwrap();
        chunks.iter().for_each(|chunk| writer.add(chunk).unwrap());
        writer.finish().unwrap()
    };
    let trees: Vec<_> = (0..writers).map(write).collect();
    complete(folder.path(), &trees, &control).unwrap();
    folder
}

/// The rows of all files below `path`, as text.
fn rows(path: &Path) -> Vec<String> {
    if path.is_file() {
        let reader = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
        return reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect();
    }
    let mut entries: Vec<_> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.iter().flat_map(|entry| rows(entry)).collect()
}

#[test]
fn links_become_ids_and_missing_values_nulls() {
    let folder = export(&[exchange()], 1);
    let table = |name| rows(&folder.path().join(name));
    let receiver = table("states/rank_block=1");
    assert!(receiver[0].contains("end_time: null"), "{receiver:?}");
    assert!(receiver[1].starts_with(r#"{rank: 1, thread: 0, state: 1, routine: "MPI_Recv""#));
    let links = "sent_in: 1, completed_in: null, posted_in: null, received_in: 1}";
    assert!(table("messages/rank_block=0")[0].ends_with(links));
    assert_eq!(table("paths").len(), 3);
    assert!(table("paths").iter().any(|row| row.ends_with(r#"name: "main > MPI_Recv"}"#)));
    assert!(table("collectives/rank_block=0/part-00000.parquet").is_empty());
}

#[test]
fn neither_chunks_nor_writers_change_the_tables() {
    let chunk = |is_call: bool| Chunk {
        owns_state: [!is_call, is_call].repeat(2),
        owns_message: vec![is_call],
        ..exchange()
    };
    let whole = rows(export(&[exchange()], 1).path());
    assert_eq!(whole.len(), 4 + 1 + 3);
    assert_eq!(rows(export(&[chunk(true), chunk(false)], 3).path()), whole);
}

#[test]
fn the_fullest_block_is_written_when_too_much_is_held() {
    let (folder, control, chunk) = (tempfile::tempdir().unwrap(), Control::default(), exchange());
    let (mut paths, states) = (CallPaths::default(), &chunk.model.states);
    let path_of = paths.add(&states.routine, &states.group, &states.parent);
    let mut table = Partitions::new(folder.path(), 3).unwrap();
    for state in [0, 2, 3] {
        table.push(StateRow::of(&chunk, state, path_of[state]), &paths, &control).unwrap();
    }
    assert_eq!(rows(&folder.path().join("states/rank_block=1")).len(), 2);
    assert_eq!(rows(folder.path()).len(), 2);
    table.finish(&paths, &control).unwrap();
    assert_eq!(rows(folder.path()).len(), 3);
}

#[test]
fn a_writer_whose_folder_is_gone_stops() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    let path = folder.path().to_owned();
    let mut writer = Writer::new(&path, ALONE, &control).unwrap();
    writer.add(&exchange()).unwrap();
    drop(folder);
    assert_eq!(writer.finish().unwrap_err().kind, crate::base::ErrorKind::Io);
    assert!(!path.exists());
}
