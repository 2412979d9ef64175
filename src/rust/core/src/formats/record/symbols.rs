//! The names of a recording's addresses, and the file `symbols.json` that keeps them.
//!
//! The recorder writes only addresses. The first read looks them up in the program's files, and
//! stores the result in the recording's folder. From then on the recording needs no other file.

use super::binaries::{self, Symbol};
use super::frames::Provider;
use super::survey::{Definition, Language, Module, RankSurvey};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use serde_json::{json, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

const FILE: &str = "symbols.json";

#[derive(Default)]
pub struct Symbols {
    /// The functions by a module's key and the offset in it, outermost first.
    native: BTreeMap<String, BTreeMap<u64, Vec<Symbol>>>,
    /// Where the functions of an R script are defined. R itself does not keep that.
    scripted: Vec<Symbol>,
}

impl Symbols {
    pub fn of(
        folder: &Path,
        surveys: &[RankSurvey],
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let text = std::fs::read(folder.join(FILE)).ok();
        let stored = text.as_deref().and_then(Self::from_json);
        let mut is_changed = stored.is_none();
        let mut symbols = stored.unwrap_or_else(|| Self {
            scripted: surveys.first().and_then(r_functions).unwrap_or_default(),
            ..Self::default()
        });
        let look_up = |(module, offsets): (&Module, Vec<u64>)| {
            let found = binaries::look_up(module, &offsets);
            Ok((module.clone(), found.map(|found| offsets.into_iter().zip(found))))
        };
        for (module, found) in control.map(symbols.unknown(surveys), look_up)? {
            is_changed |= found.is_some();
            match found {
                Some(found) => symbols.native.entry(module.key()).or_default().extend(found),
                None if Provider::of(&module) == Provider::Program => {
                    let message = format!(
                        "Its functions have no names, since the file is gone or was built anew. \
                         Read the recording once where that build is, which stores them in {FILE}."
                    );
                    problems.add(Problem::Doubtful, FilePosition::Named(module.path), message);
                }
                None => {}
            }
        }
        if is_changed && !symbols.native.is_empty() {
            // In a folder that cannot be written, the next read just looks them up again.
            let _ = symbols.store(folder);
        }
        Ok(symbols)
    }

    pub fn at(&self, module: &Module, address: u64) -> Vec<Symbol> {
        let offset = address.wrapping_sub(module.bias);
        let known = self.native.get(&module.key()).and_then(|offsets| offsets.get(&offset));
        known.cloned().unwrap_or_else(|| vec![binaries::nameless(module, offset)])
    }

    pub fn r_function(&self, name: &str) -> Option<&Symbol> {
        self.scripted.iter().find(|symbol| symbol.name == name)
    }

    /// The modules with the offsets that are needed and not known yet.
    fn unknown<'s>(&self, surveys: &'s [RankSurvey]) -> Vec<(&'s Module, Vec<u64>)> {
        type PathAndBuild<'s> = (&'s str, &'s [u8]);
        let mut wanted: BTreeMap<PathAndBuild, (&Module, BTreeSet<u64>)> = BTreeMap::new();
        for survey in surveys {
            for definition in survey.threads.values().flat_map(|thread| &thread.definitions) {
                let &Definition::Native { address, .. } = definition else { continue };
                let Some(module) = survey.module_at(address) else { continue };
                let entry = wanted.entry((&module.path, &module.build_id));
                entry
                    .or_insert((module, BTreeSet::new()))
                    .1
                    .insert(address.wrapping_sub(module.bias));
            }
        }
        let missing = |(module, offsets): (&'s Module, BTreeSet<u64>)| {
            let known = self.native.get(&module.key());
            let is_new = |offset: &u64| known.is_none_or(|known| !known.contains_key(offset));
            let offsets: Vec<u64> = offsets.into_iter().filter(is_new).collect();
            (Provider::of(module).is_shown() && !offsets.is_empty()).then_some((module, offsets))
        };
        wanted.into_values().filter_map(missing).collect()
    }

    fn store(&self, folder: &Path) -> std::io::Result<()> {
        let list = |symbols: &[Symbol]| -> Value {
            symbols
                .iter()
                .map(|own| json!([own.name, own.file, own.line, own.first_line]))
                .collect()
        };
        let of_module = |offsets: &BTreeMap<u64, Vec<Symbol>>| -> Value {
            offsets.iter().map(|(offset, symbols)| (offset.to_string(), list(symbols))).collect()
        };
        let native: Value = self.native.iter().map(|(key, own)| (key, of_module(own))).collect();
        let all = json!({"version": 1, "native": native, "scripted": list(&self.scripted)});
        // Two reads may store at once, so the file appears whole.
        let draft = folder.join(format!(".{FILE}.{}", std::process::id()));
        std::fs::write(&draft, all.to_string())
            .and_then(|()| std::fs::rename(&draft, folder.join(FILE)))
            .inspect_err(|_| drop(std::fs::remove_file(&draft)))
    }

    fn from_json(text: &[u8]) -> Option<Self> {
        let all: Value = serde_json::from_slice(text).ok()?;
        let line = |value: &Value| value.as_u64()?.try_into().ok();
        let symbol = |own: &Value| {
            let (name, file) = (own[0].as_str()?.to_owned(), own[1].as_str().map(str::to_owned));
            Some(Symbol { name, file, line: line(&own[2])?, first_line: line(&own[3])? })
        };
        let list = |own: &Value| own.as_array()?.iter().map(symbol).collect::<Option<Vec<_>>>();
        let of_module = |own: &Value| {
            let offsets = own.as_object()?.iter();
            offsets
                .map(|(offset, own)| Some((offset.parse().ok()?, list(own)?)))
                .collect::<Option<_>>()
        };
        let modules = all["native"].as_object()?.iter();
        let native = modules.map(|(key, own)| Some((key.clone(), of_module(own)?)));
        Some(Self { native: native.collect::<Option<_>>()?, scripted: list(&all["scripted"])? })
    }
}

/// The functions that a rank's R script defines, unless the script has changed since the run.
fn r_functions(survey: &RankSurvey) -> Option<Vec<Symbol>> {
    let mut definitions = survey.threads.values().flat_map(|thread| &thread.definitions);
    let is_r = |own: &Definition| matches!(own, Definition::Script { frame, .. } if frame.language == Language::R);
    definitions.any(is_r).then_some(())?;
    let script = survey.fact("command")?.split('\0').find_map(|own| own.strip_prefix("--file="))?;
    let path = Path::new(survey.fact("folder")?).join(script.replace("~+~", " "));
    let start = UNIX_EPOCH + Duration::from_nanos(survey.clocks.first()?.wall);
    (path.is_file() && path.metadata().ok()?.modified().ok()? <= start).then_some(())?;
    let pattern = regex::Regex::new(r"^\s*([\w.]+)\s*(<-|=)\s*(function|\\)\s*\(").ok()?;
    let symbol = |(first_line, line): (u32, &str)| {
        let (name, file) =
            (pattern.captures(line)?[1].to_owned(), path.to_str().map(str::to_owned));
        Some(Symbol { name, file, line: 0, first_line })
    };
    let text = std::fs::read(&path).ok()?;
    Some((1..).zip(String::from_utf8_lossy(&text).lines()).filter_map(symbol).collect())
}
