//! The first pass over a rank's file. It reads all but the events, and notes where those lie.

use super::examples::Examples;
use super::file::{tag, Block, Code, Cursor, Header, HEADER_BYTES};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use crate::io::Blob;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The program, or a library that it has loaded.
#[derive(Debug, Clone)]
pub struct Module {
    /// What the loader has added to the addresses in its file.
    pub bias: u64,
    pub addresses: std::ops::Range<u64>,
    pub modified: u64,
    pub path: String,
    pub build_id: Vec<u8>,
}

impl Module {
    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// It tells this build of the module from any other.
    pub fn key(&self) -> String {
        match self.build_id.is_empty() {
            true => format!("{} {}", self.file_name(), self.modified),
            false => self.build_id.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    R,
}

/// A call of a function in R or Python.
#[derive(Debug, Clone)]
pub struct ScriptFrame {
    pub language: Language,
    pub name: String,
    /// Python's source file, or R's package. It is empty for a function of an R script.
    pub origin: String,
    /// The line that is running, and the function's first. They are 0 if they are unknown.
    pub line: u32,
    pub first_line: u32,
}

/// A thread numbers its definitions from 1. Each refers only to earlier ones, and 0 is none.
#[derive(Debug, Clone)]
pub enum Definition {
    Native {
        parent: u32,
        address: u64,
    },
    Script {
        parent: u32,
        frame: Box<ScriptFrame>,
    },
    /// A whole stack. `routine` is the function that it calls, and is empty for a sample.
    Path {
        native: u32,
        script: u32,
        routine: String,
    },
}

/// World ranks with a fixed step between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Members {
    pub first: Option<i32>,
    pub stride: u32,
    pub count: u32,
}

/// A new communicator, window or file. Without members it has those of its parent.
#[derive(Debug, Clone, Default)]
pub struct Creation {
    pub time: u64,
    pub handle: u64,
    pub parent: u64,
    /// Its own group, and the remote group of an intercommunicator.
    pub groups: [Vec<Members>; 2],
}

#[derive(Default)]
pub struct ThreadSurvey {
    pub events: Vec<Block>,
    pub definitions: Vec<Definition>,
    pub examples: Examples,
    pub creations: Vec<Creation>,
    /// A bit for each core on which the thread may run.
    pub cores: Vec<u8>,
    /// The groups of the next creation.
    groups: [Vec<Members>; 2],
}

/// The nanoseconds of the monotonic clock, which the events use, and of the wall clock.
#[derive(Debug, Clone, Copy)]
pub struct ClockReading {
    pub monotonic: u64,
    pub wall: u64,
}

#[derive(Default)]
pub struct RankSurvey {
    pub path: PathBuf,
    pub name: String,
    pub header: Header,
    pub facts: BTreeMap<String, String>,
    pub modules: Vec<Module>,
    pub clocks: Vec<ClockReading>,
    /// The last instant at which the process is known to have lived.
    pub alive: u64,
    /// The call path of the C library's function in which the main thread was blocked then, or 0.
    pub blocked_in: u32,
    /// If the process ended by itself, whether it did so through `MPI_Finalize`.
    pub has_finalized: Option<bool>,
    /// The main thread has the key 0.
    pub threads: BTreeMap<u32, ThreadSurvey>,
}

impl RankSurvey {
    pub fn of(path: &Path, control: &Control, problems: &mut Problems) -> Result<Self> {
        let (blob, name) = (Blob::open(path)?, path.file_name().unwrap_or_default());
        let (name, header) = (name.to_string_lossy().into_owned(), Header::read(&blob)?);
        let mut survey = Self { path: path.to_owned(), name, header, ..Self::default() };
        let (mut position, mut bytes) = (HEADER_BYTES, Vec::new());
        while let Some(block) = Block::at(&blob, position)? {
            control.check()?;
            if block.stream % 2 == 1 {
                survey.threads.entry(block.stream / 2).or_default().events.push(block);
            } else {
                blob.read_into(block.start, block.length, &mut bytes)?;
                if survey.add(block.stream, Cursor(&bytes)).is_none() && block.end() < blob.size() {
                    break;
                }
            }
            position = block.end();
        }
        if blob.size() - position >= 8 {
            let message = "The file is damaged here, so the rest of it was left out.";
            problems.add(Problem::Corrupt, FilePosition::Byte(position), message);
        }
        survey.threads.retain(|_, thread| !thread.events.is_empty());
        Ok(survey)
    }

    pub fn rank(&self) -> i32 {
        self.header.rank as i32
    }

    pub fn fact(&self, name: &str) -> Option<&str> {
        self.facts.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// A library can be unloaded and another take its place, so the latest counts.
    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.modules.iter().rev().find(|module| module.addresses.contains(&address))
    }

    fn add(&mut self, stream: u32, mut records: Cursor) -> Option<()> {
        while let Some(tag) = records.byte() {
            match stream {
                0 => self.add_fact(tag, &mut records)?,
                _ => self.threads.entry(stream / 2 - 1).or_default().add(tag, &mut records)?,
            }
        }
        Some(())
    }

    fn add_fact(&mut self, tag: u8, body: &mut Cursor) -> Option<()> {
        match tag {
            tag::FACT => drop(self.facts.insert(body.text()?, body.text()?)),
            tag::MODULE => {
                let (bias, start, end) = (body.number()?, body.number()?, body.number()?);
                self.modules.push(Module {
                    bias,
                    addresses: bias.wrapping_add(start)..bias.wrapping_add(end),
                    modified: body.number()?,
                    path: body.text()?,
                    build_id: body.bytes()?.to_vec(),
                });
            }
            tag::CLOCKS => {
                self.clocks.push(ClockReading { monotonic: body.number()?, wall: body.number()? })
            }
            tag::ALIVE => (self.alive, self.blocked_in) = (body.number()?, body.id()?),
            tag::END => {
                (self.alive, self.has_finalized) = (body.number()?, Some(body.number()? != 0))
            }
            _ => return None,
        }
        Some(())
    }
}

impl ThreadSurvey {
    pub fn definition(&self, id: u32) -> Option<&Definition> {
        self.definitions.get((id as usize).checked_sub(1)?)
    }

    fn add(&mut self, tag: u8, body: &mut Cursor) -> Option<()> {
        let count = self.definitions.len();
        let earlier = |body: &mut Cursor| body.id().filter(|&id| id as usize <= count);
        match tag {
            tag::NATIVE_FRAME => {
                let (parent, address) = (earlier(body)?, body.number()?);
                self.definitions.push(Definition::Native { parent, address });
            }
            tag::SCRIPT_FRAME => {
                let parent = earlier(body)?;
                let language = if body.number()? == 0 { Language::Python } else { Language::R };
                let (line, first_line) = (body.id()?, body.id()?);
                let (name, origin) = (body.wide_text()?, body.wide_text()?);
                let frame = Box::new(ScriptFrame { language, name, origin, line, first_line });
                self.definitions.push(Definition::Script { parent, frame });
            }
            tag::CALL_PATH => {
                let (native, script, routine) = (earlier(body)?, earlier(body)?, body.text()?);
                self.definitions.push(Definition::Path { native, script, routine });
            }
            tag::SAMPLED_BURST => {
                let between = (body.id()?, body.id()?);
                self.examples.add(between, body.number()?, body.id()?);
            }
            tag::MEMBERS => {
                let group = self.groups.get_mut(body.id()? as usize)?;
                let first = match Code::of(body.number()?) {
                    Code::Number(rank) => Some(rank),
                    _ => None,
                };
                group.push(Members { first, stride: body.id()?, count: body.id()? });
            }
            tag::COMMUNICATOR => {
                let (time, _kind) = (body.number()?, body.number()?);
                let (handle, parent) = (body.number()?, body.number()?);
                let groups = std::mem::take(&mut self.groups);
                self.creations.push(Creation { time, handle, parent, groups });
            }
            tag::CORES => self.cores = body.bytes()?.to_vec(),
            _ => return None,
        }
        Some(())
    }
}
