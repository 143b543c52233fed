//! Opens a listed path without leaving its root.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Component, Path};

use super::{Error, PathFault};

/// Opens the regular file at `path` under `root`. `None` if it is absent.
///
/// # Errors
/// If `path` is absolute or has `..`, if any part of it is a link, if it is anything but a readable
/// regular file, or if `root` itself is absent.
pub fn open_under(root: &Path, path: &str) -> Result<Option<File>, Error> {
    let refuse = |fault| Err(Error::Path { path: path.into(), fault });
    let unreadable = |path: &Path, error| Error::Unreadable { path: path.into(), error };
    let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
    if !parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return refuse(PathFault::Outside);
    }
    // The parent of a bare file name is the empty path.
    let mut full = if root.as_os_str().is_empty() { Path::new(".") } else { root }.to_owned();
    let mut metadata = full.metadata().map_err(|error| unreadable(&full, error))?;
    for part in parts {
        full.push(part);
        metadata = match full.symlink_metadata() {
            Ok(metadata) if metadata.is_symlink() => return refuse(PathFault::Link),
            Ok(metadata) => metadata,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(unreadable(&full, error)),
        };
    }
    // Opening a pipe would wait for its writer.
    if !metadata.is_file() {
        return refuse(PathFault::NotAFile);
    }
    File::open(&full).map(Some).map_err(|error| unreadable(&full, error))
}
