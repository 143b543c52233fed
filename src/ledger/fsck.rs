//! `fsck`: checks every file of the store.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::parking::object_paths;
use super::prune::is_litter;
use super::workspace::Workspace;
use super::{Error, Ledger, Result};
use crate::git;
use crate::model::{CommitId, Digest, MAX_FILE_BYTES};
use crate::report::{self, Depth};
use crate::store::{self, Damage, Store, Stored, layout};

/// How deep to check, and whether to mend.
#[derive(Clone, Debug, Default)]
pub struct FsckOptions {
    /// Also find evidence that these commits changed, or removed other than by pruning. As `git log`
    /// takes them; empty for all of `HEAD`'s history.
    pub history: Option<Vec<String>>,
    /// First restore what history has, and settle Git's conflicts among runs and objects.
    pub repair: bool,
}

/// Something that is wrong with a store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fault {
    /// The commit that did it. `None` if it is in the working tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitId>,
    /// Which file, and what is wrong with it.
    pub message: String,
}

impl Fault {
    pub(super) fn new(message: impl ToString) -> Self {
        Self { commit: None, message: message.to_string() }
    }
}

/// What a check found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Checkup {
    /// Empty if the store is sound.
    pub faults: Vec<Fault>,
    /// Files that nothing names. They do no harm.
    pub spare: Vec<String>,
    /// The files that were restored, removed or settled.
    pub repaired: Vec<String>,
    /// How many recordings were checked.
    pub recordings: u64,
    /// How many objects were checked.
    pub objects: u64,
    /// How many commits were checked.
    pub commits: u64,
}

/// Damage is a finding. Anything else, such as a failing disk or a later format, ends the check.
pub(super) fn finding<T>(result: Result<T, store::Error>, faults: &mut Vec<Fault>) -> Result<Option<T>> {
    use store::Error::{Config, Damaged, Link, Plan, TooLarge};

    match result {
        Err(error @ (Damaged { .. } | Config { .. } | Plan { .. } | Link { .. } | TooLarge { .. })) => {
            faults.push(Fault::new(error));
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}

impl Ledger {
    /// Hashes every object, binding and index, and compares each index with its reports.
    ///
    /// In a bare repository it checks the store of `HEAD`.
    pub fn fsck(&self, options: &FsckOptions) -> Result<Checkup> {
        let repo = self.repository()?;
        let mut checkup = Checkup::default();
        let rewrites = options.history.as_ref().map(|revisions| self.rewrites(revisions)).transpose()?;
        match self.workspace() {
            Ok(workspace) => {
                let lock = if options.repair { Some(workspace.lock()?) } else { workspace.read_lock()? };
                if let Err(
                    error @ (Error::OutsideSparseCone | Error::Store(store::Error::UnknownVersion { .. })),
                ) = workspace.settings()
                {
                    return Err(error);
                }
                if let Some(lock) = lock.as_ref().filter(|_| options.repair) {
                    let removed =
                        rewrites.iter().flat_map(|(_, found)| found).filter_map(|it| it.folder.clone());
                    checkup.repaired = workspace.repair(lock, removed.collect())?;
                }
                self.check(&workspace.store(), &mut checkup)?;
                checkup.faults.extend(
                    workspace.conflicts()?.iter().map(|path| Fault::new(format!("{path} is in conflict"))),
                );
                checkup.faults.extend(workspace.uncommitted_removals()?.into_iter().map(|it| it.fault));
            }
            Err(Error::Git(git::Error::NoWorkTree)) if !options.repair => {
                self.check(&Store::of_commit(repo, &self.commit(repo.resolve("HEAD")?)?), &mut checkup)?;
            }
            Err(error) => return Err(error),
        }
        if let Some((commits, found)) = rewrites {
            checkup.commits = commits;
            checkup.faults.extend(found.into_iter().map(|it| it.fault));
        }
        checkup.faults = checkup
            .faults
            .into_iter()
            .unique_by(|fault| (fault.commit.clone(), fault.message.clone()))
            .collect();
        Ok(checkup)
    }

    fn check(&self, store: &Store, checkup: &mut Checkup) -> Result<()> {
        let faults = &mut checkup.faults;
        let Some(mut files) = finding(store.files.below(""), faults)? else { return Ok(()) };
        files.retain(|path| !is_litter(path) && !path.starts_with(&format!("{}/", layout::STAGING)));
        if files.is_empty() {
            return Ok(());
        }
        let mut unnamed: BTreeSet<String> = files.into_iter().collect();
        finding(store.settings(&self.cache), faults)?;
        let plan = finding(store.plan(&self.cache), faults)?;
        let fixed = store::fixed_files()
            .map(|(path, _)| path)
            .chain([layout::CONFIG, layout::EXCLUDE].map(String::from));
        for path in fixed.filter(|path| !unnamed.remove(path)) {
            faults.push(Fault::new(store.damaged(&path, Damage::Missing)));
        }
        unnamed.retain(|path| {
            !path.starts_with(layout::PLAN)
                || plan
                    .as_ref()
                    .is_some_and(|plan| !plan.files.keys().any(|it| layout::plan_file(it) == *path))
        });

        let folders: Vec<String> =
            store.sources()?.iter().map(|source| store.folders(source)).flatten_ok().try_collect()?;
        let checked: Vec<_> = folders.par_iter().map(|folder| check_folder(store, folder)).collect();
        let mut named = BTreeSet::new();
        for (folder, result) in folders.iter().zip(checked) {
            let (stored, found) = result?;
            faults.extend(found);
            checkup.recordings += 1;
            named.extend(object_paths(&stored));
            let names: &[&str] = match stored.as_ref().map(Stored::stamp) {
                Some(None) => &[layout::EXPECTATION],
                Some(Some(_)) => &[layout::BINDING, layout::INDEX],
                None => &[layout::BINDING, layout::INDEX, layout::EXPECTATION],
            };
            for name in names {
                unnamed.remove(&format!("{folder}/{name}"));
            }
        }
        checkup.objects = named.len() as u64;
        for path in unnamed.difference(&named) {
            let bytes = |digest| {
                store
                    .files
                    .read(path, MAX_FILE_BYTES)
                    .map(|bytes| bytes.is_some_and(|bytes| Digest::of(&bytes) == digest))
            };
            match finding(layout::object_digest(path).map_or(Ok(true), bytes), faults)? {
                Some(false) => faults.push(Fault::new(store.damaged(path, Damage::Changed))),
                _ => checkup.spare.push(store.files.describe(path)),
            }
        }
        Ok(())
    }
}

fn check_folder(store: &Store, folder: &str) -> Result<(Option<Stored>, Vec<Fault>)> {
    let mut faults = Vec::new();
    let Some(Some(stored)) = finding(Stored::open(store, folder.into()), &mut faults)? else {
        return Ok((None, faults));
    };
    match finding(stored.read(Depth::Brief, None), &mut faults)? {
        Some(Some(recording)) => {
            finding(stored.check_members(), &mut faults)?;
            let index = finding(stored.index(), &mut faults)?.flatten();
            if index.is_some_and(|index| index != recording.index(report::RULES_VERSION)) {
                let path = store.files.describe(&format!("{folder}/{}", layout::INDEX));
                faults.push(Fault::new(format!("{path} does not say what its reports say")));
            }
        }
        Some(None) => {}
        // Reading stops at the first fault, and there may be more.
        None => stored
            .objects()
            .iter()
            .try_for_each(|object| finding(stored.object_bytes(object), &mut faults).map(drop))?,
    }
    Ok((Some(stored), faults))
}

impl Workspace<'_> {
    /// The paths among runs and objects that Git could not merge, from the repository's root.
    pub fn conflicts(&self) -> Result<Vec<String>> {
        let index = self.repo.index()?;
        Ok([layout::OBJECTS, layout::RUNS]
            .into_iter()
            .flat_map(|folder| index.unmerged_under(&layout::in_repository(folder)))
            .collect())
    }
}
