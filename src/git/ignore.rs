//! Git's ignore rules, and adding to `info/exclude`.
//!
//! A line that is added hides no present file but those that were named. The file is replaced in one
//! step under a lock, so a crash leaves it as it was.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use gix::bstr::ByteSlice;
use gix::index::entry::Mode;
use gix::worktree::Stack;
use gix::worktree::stack::state::ignore::Source;

use super::error::Context;
use super::paths::{ancestors, join, text};
use super::{Index, Repo, Result};

/// Git matches each line against each file, so more files than this in a folder share one line.
const MOST_LINES_A_FOLDER: usize = 32;

/// The rules of `.gitignore` files, `info/exclude` and `core.excludesFile`, for one thread.
pub(super) struct Ignores(Stack);

impl Ignores {
    pub fn new(repo: &Repo, index: &Index) -> Result<Self> {
        let stack = repo.gix().excludes(index.state(), None, Source::WorktreeThenIdMappingIfNotSkipped);
        Ok(Self(stack.to("read the ignore rules")?.detach()))
    }

    pub fn matches(&mut self, repo: &Repo, path: &[u8], is_dir: bool) -> Result<bool> {
        let mode = if is_dir { Mode::DIR } else { Mode::FILE };
        let rules = self.0.at_entry(path.as_bstr(), Some(mode), &repo.gix().objects);
        Ok(rules.to(format_args!("read the ignore rules for {}", path.as_bstr()))?.is_excluded())
    }
}

impl Repo {
    /// Whether an ignore rule covers `path`, tracked or not.
    pub fn is_ignored(&self, path: &str, is_dir: bool) -> Result<bool> {
        self.root()?;
        Ignores::new(self, &self.index()?)?.matches(self, path.as_bytes(), is_dir)
    }

    /// Adds to `info/exclude` those of the absolute `paths` that are in the working tree and neither
    /// tracked nor ignored. They need not exist yet. Returns the lines that it added.
    pub fn ignore_untracked(&self, paths: &[PathBuf]) -> Result<Vec<String>> {
        let paths = self.inside(paths)?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let index = self.index()?;
        let mut ignores = Ignores::new(self, &index)?;
        let mut folders = BTreeMap::<&[u8], BTreeSet<&[u8]>>::new();
        for path in &paths {
            let in_git_dir = path.split_str("/").any(|name| name == b".git");
            let is_dir = self.on_disk(path)?.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
            if !in_git_dir && !index.tracks(path) && !ignores.matches(self, path, is_dir)? {
                let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
                folders.entry(folder).or_default().insert(name);
            }
        }
        let mut lines = Vec::new();
        for (folder, names) in &folders {
            let is_named = |path: &[u8]| {
                let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
                folders.get(folder).is_some_and(|names| names.contains(name))
            };
            if is_named(folder) || ancestors(folder).any(is_named) {
                continue;
            }
            match self.shared_line(&index, folder, names) {
                Some(line) => lines.push(line),
                None => lines.extend(names.iter().map(|name| anchored(&join(folder, name)))),
            }
        }
        self.append_excludes(lines)
    }

    /// One pattern for many `names` of an untracked folder, if it catches nothing else.
    fn shared_line(&self, index: &Index, folder: &[u8], names: &BTreeSet<&[u8]>) -> Option<Vec<u8>> {
        if names.len() <= MOST_LINES_A_FOLDER || folder.is_empty() || index.tracks(folder) {
            return None;
        }
        let first = names.first()?;
        let shared = |name: &&[u8]| first.iter().zip(*name).take_while(|(a, b)| a == b).count();
        let prefix = &first[..names.iter().map(shared).min()?];
        let shared = |name: &&[u8]| {
            let ends = first[prefix.len()..].iter().rev().zip(name[prefix.len()..].iter().rev());
            ends.take_while(|(a, b)| a == b).count()
        };
        let suffix = &first[first.len() - names.iter().map(shared).min()?..];
        for entry in std::fs::read_dir(self.on_disk(folder).ok()?).into_iter().flatten() {
            let name = entry.ok()?.file_name().into_encoded_bytes();
            // In either case, since `core.ignoreCase` may be on.
            let rest = name.to_ascii_lowercase();
            let rest = rest.strip_prefix(&prefix.to_ascii_lowercase()[..]);
            if rest.is_some_and(|rest| rest.ends_with(&suffix.to_ascii_lowercase()))
                && !names.contains(&name[..])
            {
                return None;
            }
        }
        Some([anchored(&join(folder, prefix)), b"*".into(), escaped(suffix)].concat())
    }

    /// Appends those of `lines` that the file lacks, and returns them.
    fn append_excludes(&self, mut lines: Vec<Vec<u8>>) -> Result<Vec<String>> {
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let info = self.gix().common_dir().join("info");
        let path = info.join("exclude");
        let mut write = || {
            std::fs::create_dir_all(&info)?;
            // The system releases this lock when a process dies, so none is ever left to clear.
            let lock = std::fs::File::create(info.join("testledger.lock"))?;
            lock.lock()?;
            let path = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
            let mut bytes = match std::fs::read(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
                bytes => bytes?,
            };
            // A `!` line of a `.gitignore` outranks this file, so a path may be here and not be ignored.
            let present: BTreeSet<_> = bytes.lines().collect();
            lines.retain(|line| !present.contains(&line[..]));
            if bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.push(b'\n');
            }
            bytes.extend(lines.iter().flat_map(|line| line.iter().chain(b"\n")));
            let temporary = path.with_extension("testledger.tmp");
            let mut file = std::fs::File::create(&temporary)?;
            file.write_all(&bytes)?;
            file.sync_data()?;
            drop(file);
            std::fs::rename(temporary, path)?;
            Ok::<_, std::io::Error>(lines.iter().map(|line| text(line)).collect())
        };
        write().to(format_args!("write {}", path.display()))
    }
}

fn anchored(path: &[u8]) -> Vec<u8> {
    [b"/".into(), escaped(path)].concat()
}

/// A pattern for exactly this text. A line break cannot be written, so `[!…]` stands for one.
fn escaped(text: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::new();
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'\\' | b'*' | b'?' | b'[' => pattern.extend([b'\\', byte]),
            b' ' if at + 1 == text.len() => pattern.extend(b"\\ "),
            b'\n' => pattern.extend(b"[!\x01-\x09\x0b-\xff]"),
            b'\r' => pattern.extend(b"[\r]"),
            _ => pattern.push(byte),
        }
    }
    pattern
}
