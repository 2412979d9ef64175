//! Files that are related to ours but that we do not read, each with the way out.

use crate::base::{Error, ErrorKind};

/// The event that starts each of TAU's own traces.
const TAU_INIT: u32 = 60_000;

/// The refusal of a file that has this name and starts with `head`, once it is decompressed.
pub fn refusal(name: &str, head: &[u8]) -> Option<Error> {
    let message = other_profiler(name, head).or_else(|| part_of_a_run(name, head));
    Some(Error::new(ErrorKind::Unsupported, message.or_else(|| other_packing(head))?))
}

fn has(head: &[u8], offset: usize, magic: &[u8]) -> bool {
    head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}

fn first_line(head: &[u8]) -> &[u8] {
    head.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii()
}

fn other_profiler(name: &str, head: &[u8]) -> Option<&'static str> {
    let starts = |magic: &[u8]| head.starts_with(magic);
    let is_xml_with = |tag: &[u8]| starts(b"<?xml") && memchr::memmem::find(head, tag).is_some();
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let has_any = |words: &[&str]| {
        words.iter().any(|word| memchr::memmem::find(head, word.as_bytes()).is_some())
    };
    // The master file lists each stream's processes, in hexadecimal.
    let is_otf_list = |line: &[u8]| {
        line.contains(&b':') && line.iter().all(|b| b.is_ascii_hexdigit() || b":,".contains(b))
    };
    Some(if has(head, 2, b"SLOG 2") || starts(b"SLOG 2") {
        "it is an SLOG-2 file, Jumpshot-4's drawing format, which is not supported. Read the CLOG2 \
         file or the TAU run that it was converted from. Without that, view it in Jumpshot-4, or \
         record the run again with MPE, Score-P or Extrae."
    } else if starts(b"\0P\0P\0K") {
        "it is a packed TAU profile (.ppk), which is not supported. Unpack it with \
         `paraprof --dump FILE.ppk`, and read the folder of profile.* files."
    } else if starts(&TAU_INIT.to_le_bytes())
        || starts(&TAU_INIT.to_be_bytes())
        || first_line(head).ends_with(b" dynamic_trace_events")
    {
        "it is part of a trace in TAU's own format (.trc, .edf), which is not supported. Record with \
         TAU_TRACE_FORMAT=otf2, or convert it with tau_treemerge.pl and tau2otf2."
    } else if name.ends_with(".otf") && is_otf_list(first_line(head))
        || name.ends_with(".events.z")
        || name.ends_with(".def.z")
    {
        "it is part of an OTF 1 trace, as VampirTrace wrote them, which is not supported. View it in \
         Vampir or ViTE, or record the run again with Score-P, which writes OTF2."
    } else if [&b"HPCRUN-"[..], b"HPCPROF-", b"HPCTOOLKIT"].into_iter().any(starts)
        || is_xml_with(b"HPCToolkitExperiment")
    {
        "it is HPCToolkit's output, which is not supported. View it in hpcviewer, or record the run \
         again with mpiP, TAU, Score-P or Extrae."
    } else if starts(b"NVIDIA Tegra Profiler Report")
        || ends(&[".nsys-rep", ".qdrep", ".qdstrm", ".ncu-rep"])
    {
        "it is a report of NVIDIA Nsight, which is not supported. View it in Nsight, or record the run \
         again with prof_record()."
    } else if name.ends_with(".map") && (starts(b"<") || head.contains(&0))
        || is_xml_with(b"<profiler") && has_any(&["Allinea", "Linaro", "Arm MAP"])
    {
        "it looks like a profile of Linaro MAP, which is not supported. View it in MAP, or record the \
         run again with prof_record()."
    } else if starts(b"__rec=")
        || name.ends_with(".cali")
        || starts(b"{") && has_any(&["\"cali.caliper.version\""])
    {
        "it is Caliper's output, which is not supported. Make a table of it with cali-query and read \
         that with a parse.prof() method of your own, or record the run again with mpiP, TAU, \
         Score-P or Extrae."
    } else {
        return None;
    })
}

fn part_of_a_run(name: &str, head: &[u8]) -> Option<&'static str> {
    Some(if name.ends_with(".mpit") || name.ends_with(".mpits") {
        "it is Extrae's raw output. Merge it with `mpi2prv -f TRACE.mpits -o trace.prv`, and read \
         the .prv file."
    } else if matches!(first_line(head), b"DEFAULT_OPTIONS") || head.starts_with(b"LEVEL CPU SIZE")
    {
        "it has only the labels of a Paraver trace. Read the .prv file that belongs to it, which may \
         be compressed."
    } else if head.starts_with(b"#DIMEMAS") {
        "it is Dimemas's input. Read the .prv file that it was made from, or that Dimemas wrote."
    } else {
        return None;
    })
}

fn other_packing(head: &[u8]) -> Option<&'static str> {
    Some(if head.starts_with(b"version https://git-lfs") {
        "it is a Git LFS pointer, which stands in for the real file. Fetch that with `git lfs pull`."
    } else if head.starts_with(b"/annex/objects/") {
        "it is a git-annex pointer, which stands in for the real file. Fetch that with `git annex get`."
    } else if head.starts_with(b"7z\xbc\xaf\x27\x1c") || head.starts_with(b"Rar!\x1a\x07") {
        "it is a 7-Zip or RAR archive. Unpack it first: only tar and zip archives are read directly."
    } else {
        return None;
    })
}
