//! Git's index, read once for as long as its file stays the same.

use std::sync::{Arc, PoisonError};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::index::entry::{Stage, Stat};
use gix::index::{Entry, State, fs};
use itertools::Itertools;

use super::error::Context;
use super::exclude::Patterns;
use super::paths::{ancestors, join, text};
use super::{Error, Repo, Result};

/// What is staged. In a sparse index, the files of a folder outside the cone are not listed.
#[derive(Clone)]
pub struct Index(Arc<Loaded>);

struct Loaded {
    state: State,
    /// Of its file, if there is one.
    stat: Option<Stat>,
    /// What a sparse checkout takes.
    cone: Option<Patterns>,
    case: Case,
}

impl Repo {
    /// The index as it is now. It is empty if there is none.
    pub fn index(&self) -> Result<Index> {
        let stat = fs::Metadata::from_path_no_follow(&self.index_file).ok();
        let stat = stat.and_then(|metadata| Stat::from_fs(&metadata).ok());
        let mut cached = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = cached.as_ref().filter(|index| index.0.stat == stat) {
            return Ok(index.clone());
        }
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        // Git does not check the index's trailing hash either.
        let file = gix::index::File::at_or_default(&self.index_file, self.gix().object_hash(), true, options);
        let cone = (self.config_bool("core.sparseCheckout") == Some(true))
            .then(|| std::fs::read(self.git_dir().join("info/sparse-checkout")).ok())
            .flatten()
            .map(|bytes| Patterns::parse(&bytes));
        let case =
            if self.config_bool("core.ignoreCase") == Some(true) { Case::Fold } else { Case::Sensitive };
        let state: State = file.to("read the index")?.into();
        if !state.entries().is_sorted_by_key(|entry| entry.path(&state)) {
            return Err(Error::other("read the index", "its entries are out of order"));
        }
        let loaded = Loaded { state, stat, cone, case };
        Ok(cached.insert(Index(Arc::new(loaded))).clone())
    }

    /// Does `git add -Af` for exactly these literal paths, which settles their conflicts.
    pub fn stage(&self, paths: &[String]) -> Result<()> {
        let (root, index) = (self.root()?, self.index()?);
        // `git add` refuses a path that names nothing, and takes no path to mean everything.
        let known = |path: &&String| {
            !path.is_empty() && (index.tracks(path.as_bytes()) || root.join(path).symlink_metadata().is_ok())
        };
        let list = paths.iter().filter(known).join("\0");
        if !list.is_empty() {
            self.git(
                &["add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"],
                list.as_bytes(),
            )?;
        }
        Ok(())
    }
}

impl Index {
    /// Whether `path` is tracked, merged or not.
    pub fn has_file(&self, path: &str) -> bool {
        !self.stages(path.as_bytes()).is_empty()
    }

    /// Whether anything below `path` is tracked.
    pub fn has_folder(&self, path: &str) -> bool {
        !self.under(path.as_bytes()).is_empty()
    }

    /// The staged blob; in a conflict, ours.
    pub fn blob_id(&self, path: &str) -> Option<ObjectId> {
        self.stages(path.as_bytes()).iter().find(|entry| is_ours(entry)).map(|entry| entry.id)
    }

    /// The paths below `folder` that have a [`Self::blob_id`], with it, sorted.
    pub fn files_under(&self, folder: &str) -> Vec<(String, ObjectId)> {
        let files = self.under(folder.as_bytes()).iter().filter(|entry| is_ours(entry));
        files.map(|entry| (text(self.path(entry)), entry.id)).collect()
    }

    /// The paths below `folder` that are in conflict, sorted.
    pub fn unmerged_under(&self, folder: &str) -> Vec<String> {
        let stages =
            self.under(folder.as_bytes()).iter().filter(|entry| entry.stage() != Stage::Unconflicted);
        stages.map(|entry| self.path(entry)).dedup().map(text).collect()
    }

    /// Whether a sparse checkout leaves out files anywhere below `folder`, be they there yet or not.
    pub fn is_outside_sparse_cone(&self, folder: &str) -> bool {
        // A cone takes the files of a parent of its folders, but not that parent's other folders.
        !self.in_cone(&join(folder.trim_end_matches('/').as_bytes(), b"any/any"))
    }

    /// Whether `git add` would take the file at `path`.
    pub(super) fn in_cone(&self, path: &[u8]) -> bool {
        self.0.cone.as_ref().is_none_or(|cone| {
            let by_folder = || ancestors(path).find_map(|folder| cone.decide(folder, true, self.0.case));
            cone.decide(path, false, self.0.case).or_else(by_folder) == Some(true)
        })
    }

    pub(super) fn is_sparse_checkout(&self) -> bool {
        self.0.cone.is_some()
    }

    pub(super) fn folds_case(&self) -> bool {
        self.0.case == Case::Fold
    }

    pub(super) fn state(&self) -> &State {
        &self.0.state
    }

    pub(super) fn path(&self, entry: &Entry) -> &[u8] {
        entry.path(self.state())
    }

    /// Whether `path` is a tracked file, or a folder with one.
    pub(super) fn tracks(&self, path: &[u8]) -> bool {
        !self.stages(path).is_empty() || !self.under(path).is_empty()
    }

    fn stages(&self, path: &[u8]) -> &[Entry] {
        self.run(path, |found| found == path)
    }

    fn under(&self, folder: &[u8]) -> &[Entry] {
        let prefix = join(folder.trim_end_with(|end| end == '/'), b"");
        self.run(&prefix, |found| found.starts_with(&prefix))
    }

    /// The entries from `start` on, for as long as they `belong`.
    fn run(&self, start: &[u8], belong: impl Fn(&[u8]) -> bool) -> &[Entry] {
        let entries = self.state().entries();
        let rest = &entries[entries.partition_point(|entry| self.path(entry) < start)..];
        &rest[..rest.partition_point(|entry| belong(self.path(entry)))]
    }
}

fn is_ours(entry: &Entry) -> bool {
    matches!(entry.stage(), Stage::Unconflicted | Stage::Ours) && !entry.mode.is_sparse()
}
