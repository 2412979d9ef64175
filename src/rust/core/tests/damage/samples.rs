//! The package's recordings of one program, `halo-4`, and fixtures for a format's other layouts.

use crate::harness::SEPARATOR;
use std::io::Read;
use std::path::Path;

#[derive(Clone)]
pub struct Sample {
    pub format: &'static str,
    /// In the order in which the harness names them.
    pub files: Vec<Vec<u8>>,
}

fn read(folder: &str, name: &str) -> Vec<u8> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    std::fs::read(root.join(folder).join(name)).expect(name)
}

fn bundled(ending: impl AsRef<str>) -> Vec<u8> {
    read("inst/extdata", &format!("halo-4{}", ending.as_ref()))
}

fn fixture(name: &str) -> Vec<u8> {
    read("tests/testthat/fixtures", name)
}

fn recording(names: [&str; 3]) -> Vec<Vec<u8>> {
    let packed = fixture("recordings-1.tar.xz");
    let member = |name: &str| {
        let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(&packed[..], false));
        let mut members = archive.entries().unwrap().map(Result::unwrap);
        let found = members.find(|own| own.path().unwrap() == Path::new("ring").join(name));
        let mut bytes = Vec::new();
        found.expect(name).read_to_end(&mut bytes).unwrap();
        bytes
    };
    names.map(member).into()
}

/// With the anchor last, as it was written, hardly any cut leaves something to read.
fn with_anchor_first(mut archive: Vec<u8>) -> Vec<u8> {
    let anchor = memchr::memmem::find(&archive, b"anchor.xml\0").unwrap();
    let end = archive.len() - 1024;
    archive[..end].rotate_left(anchor);
    archive
}

impl Sample {
    /// `name` is a format's, or that of its second layout.
    pub fn of(name: &'static str) -> Self {
        let (format, files) = match name {
            "mpip" => (name, vec![bundled(".mpiP")]),
            "tau" => {
                (name, (0..4).map(|rank| bundled(format!("-tau/profile.{rank}.0.0"))).collect())
            }
            "otf2" => {
                let local = (0..4).flat_map(|id| [format!("/{id}.def"), format!("/{id}.evt")]);
                let endings = [".otf2".into(), ".def".into()].into_iter().chain(local);
                (name, endings.map(|ending| bundled(format!("-otf2/traces{ending}"))).collect())
            }
            "paraver" => (
                name,
                ["prv", "pcf", "row"].map(|end| bundled(format!("-paraver/halo-4.{end}"))).into(),
            ),
            "record" => (name, recording(["symbols.json", "rank-0.mpiprof", "rank-1.mpiprof"])),
            "zstd" => ("mpip", vec![fixture("halo-4.mpiP.zst")]),
            "cube" => (name, vec![with_anchor_first(bundled(".cubex"))]),
            "cube3" => ("cube", vec![fixture("invented-2.cube")]),
            "ipm" => (name, vec![bundled(".ipm.xml")]),
            "ipm2" => ("ipm", vec![fixture("regions-nested-2.ipm.xml")]),
            "ipm_banner" => ("ipm", vec![fixture("regions-nested-2.ipm.txt")]),
            _ => (name, vec![bundled(format!(".{name}"))]),
        };
        Self { format, files }
    }

    pub fn packed(&self) -> Vec<u8> {
        self.files.join(SEPARATOR)
    }
}
