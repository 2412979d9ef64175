//! The optional files beside a trace: NAME.pcf has its labels, and NAME.row its hosts and threads.

use super::header::{Header, ThreadId};
use super::labels::Labels;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use crate::io::source::open_text;
use crate::io::text::{decode, without_prefix, Lines, Signature};
use crate::io::{Input, COMPRESSED};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Extrae names the streams of a GPU so.
const STREAM_NAMES: [&str; 3] = ["CUDA-", "HIP-", "GPU"];
/// The extension and the usual first line of each side file. That line shows the prefix of a quoted
/// copy.
const PCF: (&str, Signature) =
    ("pcf", Signature { marker: "DEFAULT_OPTIONS", confirm: |_, after| after.is_empty() });
const ROW: (&str, Signature) = (
    "row",
    Signature {
        marker: "LEVEL ",
        confirm: |_, after| after.last().is_some_and(u8::is_ascii_digit),
    },
);

#[derive(Default)]
pub struct SideFiles {
    pub labels: Labels,
    /// The name of each node.
    hosts: Vec<String>,
    /// The threads that are the streams of a GPU.
    pub devices: FxHashSet<ThreadId>,
}

fn beside(trace: &Path, extension: &str) -> Option<PathBuf> {
    let is_compressed = trace.extension().is_some_and(|last| COMPRESSED.iter().any(|c| last == *c));
    let plain = if is_compressed { trace.with_extension("") } else { trace.to_owned() };
    let packed = COMPRESSED.iter().map(|codec| format!("{extension}.{codec}"));
    let extensions = [extension.to_owned()].into_iter().chain(packed);
    let in_either_case = extensions.flat_map(|own| [own.clone(), own.to_ascii_uppercase()]);
    in_either_case.map(|extension| plain.with_extension(extension)).find(|path| path.is_file())
}

/// Reads a side file. If that fails, its names are missing but the trace is still read.
fn text_beside(
    trace: Option<&Path>,
    (extension, first_line): &(&str, Signature),
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<u8>> {
    let Some(path) = trace.and_then(|trace| beside(trace, extension)) else {
        return Ok(Vec::new());
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut found = Problems::default();
    let (text, complaint) = match open_text(Input::Path(&path), control, &mut found) {
        Err(error) if error.is_fatal() => return Err(error.within(&name)),
        Err(error) => (Vec::new(), Some(error.message)),
        Ok(text) if text.trim_ascii().is_empty() => (text, Some("it is empty.".to_owned())),
        Ok(text) => (text, found.lost_data().then(|| "it is cut short.".to_owned())),
    };
    if let Some(complaint) = complaint {
        let message = format!("Names from this file are missing: {complaint}");
        problems.add(Problem::Doubtful, FilePosition::Named(name.into_owned()), message);
    }
    Ok(unquoted(text, first_line))
}

fn unquoted(text: Vec<u8>, signature: &Signature) -> Vec<u8> {
    let start = signature.starts(&text).next();
    match start.map(|start| (start, signature.offset(&text[start..]))) {
        Some((start, prefix @ 1..)) => without_prefix(&text[start..], prefix).into_owned(),
        _ => text,
    }
}

/// The names in the block `LEVEL <level> SIZE <n>`.
fn names_at(text: &[u8], level: &str) -> Vec<String> {
    let title = format!("LEVEL {level} ");
    let lines = Lines::new(text, 1).filled().map(|line| line.trimmed());
    let block = lines.skip_while(|line| !line.starts_with(title.as_bytes())).skip(1);
    block.take_while(|line| !line.starts_with(b"LEVEL ")).map(|line| decode(line).into()).collect()
}

impl SideFiles {
    pub fn read(
        trace: Option<&Path>,
        header: &Header,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let labels = Labels::parse(&text_beside(trace, &PCF, control, problems)?, control)?;
        let row = text_beside(trace, &ROW, control, problems)?;
        let threads = header.tasks.iter().enumerate().flat_map(|(task, stated)| {
            (0..stated.threads).map(move |thread| ThreadId { task, thread: thread as i32 })
        });
        let named = threads.zip(names_at(&row, "THREAD"));
        let devices = named
            .filter(|(_, name)| STREAM_NAMES.iter().any(|start| name.starts_with(start)))
            .map(|(id, _)| id)
            .collect();
        Ok(Self { labels, hosts: names_at(&row, "NODE"), devices })
    }

    pub fn host(&self, node: usize) -> Option<&str> {
        self.hosts.get(node.checked_sub(1)?).map(String::as_str)
    }
}
