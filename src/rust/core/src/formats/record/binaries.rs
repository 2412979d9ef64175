//! Finds the functions and source lines of addresses in a program's file.
//!
//! Debug information also gives the inlined functions. Without it the symbol table serves, but only
//! within a symbol's size, since the nearest exported symbol of a stripped file is mostly wrong.
//! The unwind tables, which no file lacks, still tell where a nameless function starts.

use super::survey::Module;
use addr2line::gimli::{self, AttributeValue, EndianSlice, RunTimeEndian, UnwindSection};
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use std::borrow::Cow;
use std::fs::File;
use std::path::Path;
use std::time::UNIX_EPOCH;

type Binary<'a> = object::File<'a, &'a ReadCache<File>>;
type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;

/// One function that is running at an address. Its lines are 0 if they are unknown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Symbol {
    /// It is as the linker has it.
    pub name: String,
    pub file: Option<String>,
    pub line: u32,
    pub first_line: u32,
}

/// The name of a function without a symbol, such as `hpcc+0x1a2b0`.
pub fn nameless(module: &Module, offset: u64) -> Symbol {
    Symbol { name: format!("{}+{offset:#x}", module.file_name()), ..Symbol::default() }
}

fn open(path: &Path) -> Option<ReadCache<File>> {
    path.is_file().then(|| File::open(path).ok().map(ReadCache::new))?
}

/// For each offset the functions there, outermost first. `None` if the file is gone or has changed.
pub fn look_up(module: &Module, offsets: &[u64]) -> Option<Vec<Vec<Symbol>>> {
    let (path, key) = (Path::new(&module.path), module.key());
    let cache = open(path)?;
    let binary = Binary::parse(&cache).ok()?;
    let modified = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    match binary.build_id().ok()? {
        Some(build_id) => build_id == module.build_id,
        None => module.build_id.is_empty() && modified.as_secs() == module.modified,
    }
    .then_some(())?;

    // Distributions ship debug information in files of its own.
    let apart = key.split_at_checked(2).filter(|_| !module.build_id.is_empty());
    let apart = apart.map(|(head, rest)| format!("/usr/lib/debug/.build-id/{head}/{rest}.debug"));
    let debug_cache = apart.and_then(|path| open(Path::new(&path)));
    let debug_file = debug_cache.as_ref().and_then(|cache| Binary::parse(cache).ok());
    let described = debug_file.as_ref().unwrap_or(&binary);
    let endian = if binary.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let load = |id: gimli::SectionId| {
        let data =
            described.section_by_name(id.name()).and_then(|own| own.uncompressed_data().ok());
        Ok::<Cow<[u8]>, ()>(data.unwrap_or_default())
    };
    let sections = gimli::DwarfSections::load(load).ok()?;
    let context =
        addr2line::Context::from_dwarf(sections.borrow(|own| Bytes::new(own, endian))).ok();

    let (symbols, starts) = (sized_symbols(&binary, described), function_starts(&binary, endian));
    let at = |&offset: &u64| {
        let mut found = context.as_ref().map_or(Vec::new(), |own| described_functions(own, offset));
        let symbol = symbols[..symbols.partition_point(|own| own.address() <= offset)].last();
        let symbol = symbol.filter(|own| offset - own.address() < own.size());
        let name = symbol.and_then(|own| own.name().ok());
        let start = starts[..starts.partition_point(|&start| start <= offset)].last();
        match (found.first_mut(), name) {
            // Only the symbol says that a function is the body of an OpenMP region.
            (Some(outermost), Some(name)) if name.contains("omp_") => outermost.name = name.into(),
            (Some(_), _) => {}
            (None, Some(name)) => found.push(Symbol { name: name.into(), ..Symbol::default() }),
            (None, None) => found.push(nameless(module, start.copied().unwrap_or(offset))),
        }
        found
    };
    Some(offsets.iter().map(at).collect())
}

/// In the order of their addresses. Of several names for one function, the plainest comes last.
fn sized_symbols<'a, 'f>(
    binary: &'f Binary<'a>,
    described: &'f Binary<'a>,
) -> Vec<object::Symbol<'a, 'f, &'a ReadCache<File>>> {
    let all = described.symbols().chain(binary.dynamic_symbols());
    let mut symbols: Vec<_> =
        all.filter(|own| own.kind() == SymbolKind::Text && own.size() > 0).collect();
    symbols.sort_by_cached_key(|own| {
        (own.address(), std::cmp::Reverse(own.name_bytes().map_or(usize::MAX, <[u8]>::len)))
    });
    symbols
}

fn function_starts(binary: &Binary, endian: RunTimeEndian) -> Vec<u64> {
    let Some(section) = binary.section_by_name(".eh_frame") else { return Vec::new() };
    let table = gimli::EhFrame::new(section.data().unwrap_or_default(), endian);
    let bases = gimli::BaseAddresses::default().set_eh_frame(section.address());
    let (mut entries, mut starts) = (table.entries(&bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        if let gimli::CieOrFde::Fde(function) = entry {
            let function = function.parse(gimli::EhFrame::cie_from_offset);
            starts.extend(function.map(|own| own.initial_address()));
        }
    }
    starts.sort_unstable();
    starts
}

fn described_functions(context: &addr2line::Context<Bytes>, offset: u64) -> Vec<Symbol> {
    let Ok(mut frames) = context.find_frames(offset).skip_all_loads() else { return Vec::new() };
    let unit = context.find_dwarf_and_unit(offset).skip_all_loads();
    let mut found = Vec::new();
    while let Ok(Some(frame)) = frames.next() {
        let Some(function) = frame.function else { continue };
        let name = function.name.to_string_lossy();
        // Fortran compilers add an underscore to each name.
        let is_fortran = function.language.is_some_and(|own| own.to_string().contains("Fortran"));
        let is_plain = is_fortran && !name.ends_with("__") && !name.contains("_mp_");
        let location = frame.location.as_ref();
        found.push(Symbol {
            name: name.strip_suffix('_').filter(|_| is_plain).unwrap_or(&name).to_owned(),
            file: location.and_then(|own| own.file).map(str::to_owned),
            line: location.and_then(|own| own.line).unwrap_or(0),
            first_line: unit.zip(frame.dw_die_offset).and_then(first_line).unwrap_or(0),
        });
    }
    found.reverse();
    found
}

/// An inlined or cloned function refers to the entry that has its line.
fn first_line((unit, mut offset): (gimli::UnitRef<Bytes>, gimli::UnitOffset)) -> Option<u32> {
    const MOST_REFERENCES: usize = 4;
    for _ in 0..MOST_REFERENCES {
        let entry = unit.entry(offset).ok()?;
        if let Some(line) = entry.attr_value(gimli::DW_AT_decl_line).ok()? {
            return line.udata_value()?.try_into().ok();
        }
        let references = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
        let AttributeValue::UnitRef(next) =
            references.iter().find_map(|&own| entry.attr_value(own).ok()?)?
        else {
            return None;
        };
        offset = next;
    }
    None
}
