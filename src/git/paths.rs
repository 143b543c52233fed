//! Paths as Git writes them: bytes from the repository's root, with `/`. The root is the empty path.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use gix::bstr::ByteSlice;

use super::error::Context;
use super::repo::canonical;
use super::{Repo, Result};

pub(super) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

/// The folders above `path`, nearest first, without the root.
pub(super) fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', path).map(|slash| &path[..slash])
}

pub(super) fn text(path: &[u8]) -> String {
    path.to_str_lossy().into_owned()
}

/// Calls `visit` while `path` has `name` at its end.
pub(super) fn with_name<T>(path: &mut Vec<u8>, name: &[u8], visit: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let length = path.len();
    if length > 0 {
        path.push(b'/');
    }
    path.extend_from_slice(name);
    let result = visit(path);
    path.truncate(length);
    result
}

impl Repo {
    /// Where `path` is in the file system.
    pub(super) fn on_disk(&self, path: &[u8]) -> Result<PathBuf> {
        let (root, path) = (self.root()?, path.to_path().to(format_args!("name {}", path.as_bstr()))?);
        let mut whole = PathBuf::with_capacity(root.as_os_str().len() + 1 + path.as_os_str().len());
        whole.extend([root, path]);
        Ok(whole)
    }

    /// Those of the absolute `paths` that lie below the root, whether or not they exist.
    pub(super) fn inside(&self, paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
        let root = self.root()?;
        let mut folders = HashMap::default();
        let mut inside = Vec::new();
        for path in paths {
            let real = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) => {
                    folders.entry(folder).or_insert_with(|| real(folder)).join(name)
                }
                _ => real(path),
            };
            if let Ok(relative) = real.strip_prefix(root)
                && !relative.as_os_str().is_empty()
            {
                let bytes = gix::path::into_bstr(relative).to(format_args!("name {}", path.display()))?;
                inside.push(gix::path::to_unix_separators_on_windows(bytes).to_vec());
            }
        }
        Ok(inside)
    }
}

/// `path` without links or `..`, though its end may not exist.
fn real(path: &Path) -> PathBuf {
    canonical(path).unwrap_or_else(|_| {
        let mut real = path.parent().map(real).unwrap_or_default();
        match path.components().next_back() {
            Some(Component::ParentDir) => _ = real.pop(),
            last => real.extend(last),
        }
        real
    })
}
