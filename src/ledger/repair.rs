//! `fsck --repair`: restores from history, and settles Git's conflicts among runs and objects.
//!
//! Every such file has one right content, which its path names, so a conflict needs no choice: each
//! run of either side is kept. Nothing is removed that history does not have.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::parking::object_paths;
use super::rewrites::recording_folder;
use super::workspace::Workspace;
use super::{Error, Result};
use crate::model::{DEFAULT_EXCLUDE, Digest, MAX_FILE_BYTES};
use crate::store::{self, Files, HistoryIndex, Lock, Store, Stored, Transaction, layout};

impl Workspace<'_> {
    /// `wanted` are the folders of recordings to bring back. Returns the paths that it touched.
    pub fn repair(&self, lock: &Lock, mut wanted: BTreeSet<String>) -> Result<Vec<String>> {
        let store = self.store();
        let commits = self.repo.head()?.into_iter().chain(self.repo.other_heads()?);
        let sides: Vec<Store> = commits
            .map(|id| Ok::<_, Error>(Store::of_commit(self.repo, &self.ledger.commit(id)?)))
            .try_collect()?;
        let history = HistoryIndex::new(self.repo)?.everything(|_| true)?;
        let history: BTreeMap<&str, &Stored> = history.iter().map(|it| (it.folder(), it)).collect();
        let prefix = layout::in_repository("");
        let conflicts: Vec<String> =
            self.conflicts()?.iter().filter_map(|path| Some(path.strip_prefix(&prefix)?.into())).collect();

        let present = folders_of(&store)?;
        wanted.extend(present.iter().cloned());
        wanted.extend(self.uncommitted_removals()?.into_iter().filter_map(|it| it.folder));
        if let [head, others @ ..] = &sides[..]
            && (!conflicts.is_empty() || !others.is_empty())
        {
            // Git may have taken any run for the rename of another, and moved or deleted it.
            wanted.extend(folders_of(head)?);
            for other in others {
                wanted.extend(
                    folders_of(other)?.into_iter().filter(|folder| !history.contains_key(folder.as_str())),
                );
            }
        }

        let transaction = Transaction::begin(&self.files, Some(lock))?;
        let mut restored = Vec::new();
        let mut kept = Vec::new();
        for folder in &wanted {
            let intact = |stored: Stored| Some((stored.files().ok()?, stored));
            let open = |store| Stored::open(store, folder.clone()).ok().flatten();
            if let Some((_, stored)) = open(&store).and_then(intact) {
                kept.push(stored);
            } else if let Some((files, stored)) = sides
                .iter()
                .filter_map(open)
                .chain(history.get(folder.as_str()).map(|it| (*it).clone()))
                .find_map(intact)
            {
                transaction.put_folder(folder, &files)?;
                restored.extend(files.iter().map(|(name, _)| format!("{folder}/{name}")));
                kept.push(stored);
            }
        }
        let needed: BTreeSet<String> = object_paths(&kept).collect();
        for path in needed.iter().chain(&self.files.below(layout::OBJECTS)?).unique() {
            let Some(digest) = layout::object_digest(path) else { continue };
            let intact = |store: &Store| {
                store.files.read(path, MAX_FILE_BYTES).ok()?.filter(|bytes| Digest::of(bytes) == digest)
            };
            let is_debris = conflicts.contains(path) && !needed.contains(path);
            if !is_debris
                && intact(&store).is_none()
                && let Some(bytes) = self.original(path, &sides, intact)?
            {
                transaction.put(path, &bytes)?;
                restored.push(path.clone());
            }
        }
        restored.extend(self.restore_fixed_files(&transaction, sides.first(), !wanted.is_empty())?);

        // What is left in conflict belongs to no run here: Git moved it, or merged two into it.
        let is_kept = |folder: &str| kept.iter().any(|it| it.folder() == folder);
        for path in &conflicts {
            match recording_folder(path) {
                Some(folder) if !is_kept(folder) => transaction.remove(folder)?,
                Some(_) if layout::belongs_in_pack(path) => {}
                _ if needed.contains(path) => {}
                _ => transaction.remove(path)?,
            }
        }
        for folder in present.iter().filter(|folder| !is_kept(folder)) {
            if self.files.list(folder)?.is_empty() {
                transaction.remove(folder)?;
            }
        }
        transaction.commit()?;

        let touched: Vec<_> = restored
            .iter()
            .chain(&conflicts)
            .map(|path| layout::in_repository(path))
            .sorted()
            .dedup()
            .collect();
        if !conflicts.is_empty() || sides.len() > 1 {
            let runs =
                kept.iter().map(|it| it.folder().to_owned()).filter(|folder| !present.contains(folder));
            self.repo.stage(
                &touched
                    .iter()
                    .cloned()
                    .chain(runs.map(|folder| layout::in_repository(&folder)))
                    .collect_vec(),
            )?;
        }
        Ok(touched)
    }

    /// An object's right bytes: from a side, else from the newest commit that has them.
    fn original(
        &self,
        path: &str,
        sides: &[Store],
        intact: impl Fn(&Store) -> Option<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = sides.iter().chain([&self.local_store()]).find_map(&intact) {
            return Ok(Some(bytes));
        }
        let mut tried = BTreeSet::new();
        for commit in self.repo.walk(&self.repo.range(&[])?)? {
            let store = Store::of_commit(self.repo, &commit?);
            if store.files.content_key(path).ok().flatten().is_some_and(|key| tried.insert(key))
                && let Some(bytes) = intact(&store)
            {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    /// Lost settings come from `HEAD`. A lost `config.json` that it lacks too stays lost: its policy is unknown.
    fn restore_fixed_files(
        &self,
        transaction: &Transaction<'_>,
        head: Option<&Store>,
        has_runs: bool,
    ) -> Result<Vec<String>> {
        let mut restored = Vec::new();
        if !has_runs
            && self.files.inspect(layout::CONFIG)?.is_none()
            && self.files.inspect(layout::PLAN)?.is_none()
        {
            return Ok(restored);
        }
        let settings = [(layout::EXCLUDE.into(), Some(DEFAULT_EXCLUDE)), (layout::CONFIG.into(), None)];
        for (path, default) in store::fixed_files().map(|(path, text)| (path, Some(text))).chain(settings) {
            let committed = || head?.files.read(&path, MAX_FILE_BYTES).ok()?;
            if self.files.inspect(&path)?.is_none()
                && let Some(bytes) = committed().or(default.map(Vec::from))
            {
                transaction.put(&path, &bytes)?;
                restored.push(path);
            }
        }
        Ok(restored)
    }
}

fn folders_of(store: &Store) -> Result<BTreeSet<String>> {
    Ok(store.sources()?.iter().map(|source| store.folders(source)).flatten_ok().try_collect()?)
}
