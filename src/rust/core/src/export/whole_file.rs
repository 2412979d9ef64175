//! Writes a file completely or not at all.

use crate::base::{Error, ErrorKind, Result};
use flate2::{write::GzEncoder, Compression};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

const BUFFER_BYTES: usize = 1 << 16;

/// Writes beside `path`, and moves the result there once it is complete. A name that ends in `.gz`
/// is compressed.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // A link is written through, not replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&target).ok();
    if let Some(existing) = &existing {
        if !existing.is_file() {
            return Err(Error::new(ErrorKind::Io, "it is not a regular file."));
        }
        if existing.permissions().readonly() {
            return Err(Error::new(ErrorKind::Io, "it is read-only."));
        }
    }
    // If this process is ended meanwhile, R finds the draft by this name: see `remove_drafts()`.
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let prefix = format!(".mpiprof-{name:.50}-");
    // The draft is created like any new file, so that the user's umask decides who may read it.
    let (file, draft) = tempfile::Builder::new()
        .prefix(&prefix)
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?
        .into_parts();
    if let Some(existing) = existing {
        // Some file systems have no permissions to keep.
        file.set_permissions(existing.permissions()).ok();
    }
    if path.extension().is_some_and(|extension| extension == "gz") {
        buffered(GzEncoder::new(&file, Compression::fast()), write)?.finish()?;
    } else {
        buffered(&file, write)?;
    }
    // A network file system may report a full disk only now.
    file.sync_all()?;
    drop(file);
    Ok(draft.persist(target).map_err(|failure| failure.error)?)
}

fn buffered<W: Write>(sink: W, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<W> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, sink);
    write(&mut out)?;
    Ok(out.into_inner().map_err(|error| error.into_error())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_midway_leaves_the_old_file_and_nothing_else() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let path = folder.join("out.json");
        let fail = |out: &mut dyn Write| {
            out.write_all(&vec![b'x'; 3 * BUFFER_BYTES])?;
            Err(Error::new(ErrorKind::Interrupted, "interrupted."))
        };
        assert!(write_whole(&path, fail).is_err());
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);

        write_whole(&path, |out| Ok(out.write_all(b"old")?)).unwrap();
        assert!(write_whole(&path, fail).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }
}
