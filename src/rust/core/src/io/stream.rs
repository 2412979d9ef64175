//! Sequential reading, with decompression by content and the size limits.

use super::blob::shrank;
use super::padded::Padded;
use super::zstd::ZstdFrames;
use super::{Blob, Input};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::Path;
use std::rc::Rc;

const HEAD_BYTES: u64 = 1 << 16;
const STEP_BYTES: u64 = 1 << 20;
/// A download that compresses a compressed file again is common; more layers are not.
const MOST_LAYERS: usize = 2;

fn codec_of(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [0x1f, 0x8b, ..] => "gzip",
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => "bzip2",
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => "xz",
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => "zstd",
        _ => return None,
    })
}

pub fn is_compressed(head: &[u8]) -> bool {
    codec_of(head).is_some()
}

/// The bytes as stored. It notes their end, which tells a cut archive from a corrupt one.
struct Stored<'a> {
    reader: Box<dyn Read + 'a>,
    /// Bytes that the file had when it was opened and that are still to come.
    due: Rc<Cell<u64>>,
    ended: Rc<Cell<bool>>,
    control: &'a Control,
}

impl Read for Stored<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.ended.set(count == 0 && !buffer.is_empty());
        self.due.set(self.due.get().saturating_sub(count as u64));
        self.control.advance(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}

pub struct Stream<'a> {
    input: Input<'a>,
    head: Vec<u8>,
    rest: Box<dyn Read + 'a>,
    /// The size of a regular, uncompressed file.
    plain_size: Option<u64>,
    codec: Option<&'static str>,
    due: Rc<Cell<u64>>,
    ended: Rc<Cell<bool>>,
    cut_short: bool,
    control: &'a Control,
}

impl<'a> Stream<'a> {
    pub fn open(input: Input<'a>, control: &'a Control) -> Result<Self> {
        let (reader, plain_size): (Box<dyn Read>, _) = match input {
            Input::Bytes(bytes) => (Box::new(bytes), Some(bytes.len() as u64)),
            Input::Path(path) => {
                let file = File::open(path)?;
                let metadata = file.metadata()?;
                (Box::new(file), metadata.is_file().then_some(metadata.len()))
            }
        };
        control.expect_at_least(plain_size.unwrap_or(0));
        let (due, ended) = (Rc::new(Cell::new(plain_size.unwrap_or(0))), Rc::default());
        let rest = Box::new(Stored { reader, due: due.clone(), ended: Rc::clone(&ended), control });
        let mut stream = Self {
            input,
            head: Vec::new(),
            rest,
            plain_size,
            codec: None,
            due,
            ended,
            cut_short: false,
            control,
        };
        stream.read_head()?;
        for _ in 0..MOST_LAYERS {
            stream.unwrap_layer()?;
        }
        Ok(stream)
    }

    fn read_head(&mut self) -> Result<()> {
        let mut head = Vec::with_capacity(self.plain_size.unwrap_or(0).min(HEAD_BYTES) as usize);
        self.append(&mut head, HEAD_BYTES)?;
        self.head = head;
        Ok(())
    }

    fn unwrap_layer(&mut self) -> Result<()> {
        let Some(codec) = codec_of(&self.head) else { return Ok(()) };
        let rest = std::mem::replace(&mut self.rest, Box::new(io::empty()));
        let packed = BufReader::new(Cursor::new(std::mem::take(&mut self.head)).chain(rest));
        // Reading a short file's head met its end, which the decoder has yet to reach.
        self.ended.set(false);
        self.rest = match codec {
            "gzip" => Box::new(Padded::new(packed, GzDecoder::new, GzDecoder::into_inner)),
            "bzip2" => Box::new(Padded::new(packed, BzDecoder::new, BzDecoder::into_inner)),
            "zstd" => Box::new(ZstdFrames::new(packed)),
            _ => Box::new(lzma_rust2::XzReader::new(packed, true)),
        };
        (self.codec, self.plain_size) = (Some(codec), None);
        self.read_head()
    }

    /// Appends up to `most` bytes, and tells whether more may follow.
    fn append(&mut self, bytes: &mut Vec<u8>, most: u64) -> Result<bool> {
        if self.cut_short {
            return Ok(false);
        }
        let outcome = self.rest.by_ref().take(most).read_to_end(bytes);
        self.control.check()?;
        if self.ended.get() && self.due.get() > 0 {
            return Err(shrank());
        }
        match (outcome, self.codec) {
            (Ok(count), _) => Ok(count as u64 == most),
            (Err(error), None) => Err(error.into()),
            (Err(_), Some(_)) if self.ended.get() => {
                self.cut_short = true;
                Ok(false)
            }
            (Err(error), Some(codec)) => Err(Error::new(
                ErrorKind::Archive,
                format!("the {codec} archive is corrupt ({error}). Copy or download it again."),
            )),
        }
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn can_seek(&self) -> bool {
        self.plain_size.is_some()
    }

    fn check_unpacked(&self, size: u64) -> Result<()> {
        if size > self.control.limits.unpacked_bytes && !self.can_seek() {
            return Err(over_unpacked_limit(self.control));
        }
        Ok(())
    }

    pub fn load_text(&mut self) -> Result<Vec<u8>> {
        let limits = self.control.limits;
        let mut text = std::mem::take(&mut self.head);
        let mut more = text.len() as u64 == HEAD_BYTES;
        if self.plain_size.is_some_and(|size| (STEP_BYTES..=limits.text_bytes).contains(&size)) {
            let blob = Blob::of(self.input)?;
            if Some(blob.size()) < self.plain_size {
                return Err(shrank());
            }
            (text, more) = (blob.read_all(self.control)?, false);
        }
        let mut checked = 0;
        loop {
            let size = self.plain_size.unwrap_or(0).max(text.len() as u64);
            if size > limits.text_bytes {
                return Err(Error::limit(
                    "the text's size in bytes",
                    limits.text_bytes,
                    "max_text_bytes",
                ));
            }
            self.check_unpacked(size)?;
            checked = check_line_lengths(&text, checked, limits.line_bytes)?;
            if !more {
                return Ok(text);
            }
            let wanted = (size + STEP_BYTES) as usize - text.len();
            text.try_reserve(wanted).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
            more = self.append(&mut text, STEP_BYTES)?;
        }
    }

    /// Copies the content to a nameless file in `scratch`, or else to memory, so that readers can
    /// seek in it.
    pub fn spool(&mut self, scratch: Option<&Path>) -> Result<Blob<'static>> {
        let Some(scratch) = scratch else {
            let mut bytes = Vec::new();
            self.copy_to(&mut bytes)?;
            return Ok(Blob::of_bytes(bytes));
        };
        let mut file = tempfile::tempfile_in(scratch).map_err(no_scratch_space)?;
        self.copy_to(&mut file)?;
        Blob::of_file(file)
    }

    fn copy_to(&mut self, out: &mut dyn Write) -> Result<()> {
        let mut step = std::mem::take(&mut self.head);
        let (mut size, mut more) = (0, step.len() as u64 == HEAD_BYTES);
        loop {
            size += step.len() as u64;
            self.check_unpacked(size)?;
            out.write_all(&step).map_err(no_scratch_space)?;
            if !more {
                return Ok(());
            }
            step.clear();
            more = self.append(&mut step, STEP_BYTES)?;
        }
    }

    pub fn report(&self, problems: &mut Problems) {
        if let (true, Some(codec)) = (self.cut_short, self.codec) {
            let message =
                format!("The {codec} archive is cut short; what came before the cut was read.");
            problems.add(
                Problem::BrokenArchive,
                FilePosition::Named("end of the archive".into()),
                message,
            );
        }
    }
}

pub fn over_unpacked_limit(control: &Control) -> Error {
    let limit = control.limits.unpacked_bytes;
    Error::limit("the decompressed size in bytes", limit, "max_unpacked_bytes")
}

pub fn no_scratch_space(error: io::Error) -> Error {
    let advice = "Set TMPDIR to a folder with more room before starting R.";
    Error::new(ErrorKind::Io, format!("cannot unpack it to a scratch file: {error}. {advice}"))
}

/// Checks the lines from `start` on, and returns the line start at which to go on next time.
fn check_line_lengths(text: &[u8], mut start: usize, limit: u64) -> Result<usize> {
    while (text.len() - start) as u64 > limit {
        let Some(end) = memchr::memrchr2(b'\n', b'\r', &text[start..=start + limit as usize])
        else {
            let line = memchr::memchr_iter(b'\n', &text[..start]).count() + 1;
            let error = Error::limit("the line's length in bytes", limit, "max_line_bytes");
            return Err(error.at(FilePosition::Line(line)));
        };
        start += end + 1;
    }
    Ok(start)
}
