//! Writes `--output`: whole or not at all, and never over something that exists.

use std::path::Path;

use super::disk::{flush, hide_from_git};
use super::{Error, Result};

pub(crate) fn refuse_existing(path: &Path) -> Result<()> {
    if std::fs::symlink_metadata(path).is_ok() { Err(Error::Exists(path.into())) } else { Ok(()) }
}

/// `write` makes a file or folder at the path that it is given, which is then moved to `path`.
pub(crate) fn create_new(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    refuse_existing(path)?;
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs_err::create_dir_all(parent)?;
    // What a crash leaves here must not count as source.
    let scratch = tempfile::Builder::new().prefix(".testledger-").tempdir_in(parent)?;
    hide_from_git(scratch.path())?;
    let draft = scratch.path().join("draft");
    write(&draft)?;

    let written =
        walkdir::WalkDir::new(&draft).into_iter().map(|entry| entry.map(walkdir::DirEntry::into_path));
    flush(&written.collect::<walkdir::Result<Vec<_>>>().map_err(std::io::Error::from)?)?;
    if draft.is_dir() {
        // A rename replaces neither a file nor a folder that holds something.
        refuse_existing(path)?;
        return Ok(fs_err::rename(&draft, path)?);
    }
    tempfile::TempPath::try_from_path(draft)?.persist_noclobber(path).map_err(|it| match it.error.kind() {
        std::io::ErrorKind::AlreadyExists => Error::Exists(path.into()),
        _ => it.error.into(),
    })
}
