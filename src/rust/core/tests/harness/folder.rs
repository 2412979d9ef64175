//! The formats that are folders, packed into one string of bytes.

use std::fs;
use tempfile::TempDir;

/// Stands between the files. OTF2's are the anchor, the global definitions, and then each
/// location's definitions and events; TAU's are the ranks' profiles; Paraver's the trace, its
/// `.pcf` and its `.row`; a recording's the names of its functions, and then the ranks' files.
pub const SEPARATOR: &[u8] = b"<next file>";
const MOST_FILES: usize = 18;

/// `None` if the bytes are a file by themselves.
pub fn unpack(format: &str, bytes: &[u8]) -> Option<TempDir> {
    let files = split(bytes);
    let name_of = match format {
        "otf2" => otf2_name,
        "tau" if files.len() > 1 => tau_name,
        "paraver" if files.len() > 1 => paraver_name,
        "record" => recording_name,
        _ => return None,
    };
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("traces")).unwrap();
    for (index, file) in files.iter().enumerate().take(MOST_FILES) {
        fs::write(folder.path().join(name_of(index)), file).unwrap();
    }
    Some(folder)
}

fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memmem::find_iter(bytes, SEPARATOR).chain([bytes.len()]);
    ends.map(|end| &bytes[std::mem::replace(&mut start, end + SEPARATOR.len())..end]).collect()
}

fn otf2_name(index: usize) -> String {
    match index {
        0 => "traces.otf2".to_owned(),
        1 => "traces.def".to_owned(),
        _ => format!("traces/{}.{}", index / 2 - 1, ["def", "evt"][index % 2]),
    }
}

fn tau_name(rank: usize) -> String {
    format!("profile.{rank}.0.0")
}

fn paraver_name(index: usize) -> String {
    format!("trace.{}", ["prv", "pcf", "row"][index.min(2)])
}

fn recording_name(index: usize) -> String {
    match index {
        0 => "symbols.json".to_owned(),
        _ => format!("rank-{}.mpiprof", index - 1),
    }
}
