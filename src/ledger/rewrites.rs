//! Finds evidence that was changed, or removed other than by pruning.
//!
//! Pruning, like the revert of a change, removes all the runs of a source other than the commit's
//! own, together with the objects that only they name. Any other removal could improve a verdict.

use std::collections::BTreeSet;

use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;

use super::parking::object_paths;
use super::prune::is_litter;
use super::workspace::Workspace;
use super::{Fault, Ledger, Result};
use crate::git::{self, Commit, EntryKind, ObjectId, Repo};
use crate::model::{Digest, MAX_FILE_BYTES, SourceId};
use crate::store::{Store, Stored, layout};

/// A fault, and the folder of the recording that it took away.
pub(super) struct Rewrite {
    pub fault: Fault,
    pub folder: Option<String>,
}

/// Paths in the store.
#[derive(Default)]
struct Losses {
    changed: Vec<String>,
    removed: Vec<String>,
}

impl Ledger {
    /// How many commits were looked at, and what they did.
    pub(super) fn rewrites(&self, revisions: &[String]) -> Result<(u64, Vec<Rewrite>)> {
        let repo = self.repository()?;
        let commits: Vec<Commit> = repo.walk(&repo.range(revisions)?)?.try_collect()?;
        let found: Vec<_> = commits.par_iter().map(|commit| self.rewrites_in(commit)).collect();
        Ok((commits.len() as u64, found.into_iter().flatten_ok().try_collect()?))
    }

    fn rewrites_in(&self, commit: &Commit) -> Result<Vec<Rewrite>> {
        let repo = self.repository()?;
        let store = Store::of_commit(repo, commit);
        let mut found = Vec::new();
        for id in &commit.parents {
            let parent = self.commit(*id)?;
            let mut losses = Losses::default();
            for folder in [layout::RUNS, layout::OBJECTS] {
                let [old, new] =
                    [&parent, commit].map(|it| repo.lookup(it.tree, &layout::in_repository(folder)));
                let tree = |entry: Option<git::Entry>| {
                    entry.filter(|it| matches!(it.kind, EntryKind::Folder)).map(|it| it.id)
                };
                compare(repo, folder, tree(old?), tree(new?), &mut losses)?;
            }
            // What a merge takes from its other side is judged in the commit that did it there.
            let lost = !(losses.changed.is_empty() && losses.removed.is_empty());
            for other in commit.parents.iter().filter(|other| lost && *other != id) {
                let side = Store::of_commit(repo, &self.commit(*other)?);
                let base = repo
                    .merge_base(*id, *other)?
                    .map(|base| self.commit(base))
                    .transpose()?
                    .map(|base| Store::of_commit(repo, &base));
                let key = |store: &Store, path: &str| store.files.content_key(path).ok().flatten();
                losses.changed.retain(|path| key(&side, path) != key(&store, path));
                losses.removed.retain(|path| {
                    key(&side, path).is_some() || base.as_ref().is_some_and(|base| key(base, path).is_none())
                });
            }
            let changed = losses.changed.iter().filter(|path| !is_intact(&store, path));
            found.extend(changed.map(|path| Rewrite {
                fault: Fault::new(format!("changed {}", layout::in_repository(path))),
                folder: None,
            }));
            if !losses.removed.is_empty() {
                let source = self.locate_source(commit);
                found.extend(unpruned(
                    &Store::of_commit(repo, &parent),
                    &store,
                    source.as_ref(),
                    &losses.removed,
                    "removed",
                )?);
            }
        }
        found.iter_mut().for_each(|it| it.fault.commit = Some(git::commit_id(commit.id)));
        Ok(found)
    }

    fn locate_source(&self, commit: &Commit) -> Option<SourceId> {
        let repo = self.repository().ok()?;
        repo.tree_source(commit.tree, Store::of_commit(repo, commit).settings(&self.cache).ok()?.exclude())
            .ok()
    }
}

impl Workspace<'_> {
    /// The recordings that `HEAD` has and the working tree has lost, other than by pruning.
    pub fn uncommitted_removals(&self) -> Result<Vec<Rewrite>> {
        let Some(head) = self.repo.head()? else { return Ok(Vec::new()) };
        let (old, new) = (Store::of_commit(self.repo, &self.ledger.commit(head)?), self.store());
        let (Ok(mut removed), Ok(present)) = (old.files.below(layout::RUNS), new.files.below(layout::RUNS))
        else {
            return Ok(Vec::new());
        };
        // A folder that lacks one of its files is a fault of its own.
        let present: BTreeSet<_> = present
            .iter()
            .filter(|path| !is_litter(path))
            .filter_map(|path| recording_folder(path))
            .collect();
        removed.retain(|path| recording_folder(path).is_some_and(|folder| !present.contains(folder)));
        if removed.is_empty() {
            return Ok(Vec::new());
        }
        let source = self
            .settings()
            .and_then(|settings| self.snapshot(&settings, &[], false))
            .ok()
            .map(|snapshot| snapshot.source);
        unpruned(&old, &new, source.as_ref(), &removed, "the working tree has lost")
    }
}

/// `runs/<source>/<recording>`, for a file in it.
pub(super) fn recording_folder(path: &str) -> Option<&str> {
    path.match_indices('/').nth(2).filter(|_| path.starts_with(layout::RUNS)).map(|(end, _)| &path[..end])
}

/// The removals that pruning does not explain. `source` is the new side's own.
fn unpruned(
    old: &Store,
    new: &Store,
    source: Option<&SourceId>,
    removed: &[String],
    verb: &str,
) -> Result<Vec<Rewrite>> {
    let named = std::cell::LazyCell::new(|| {
        let sources = new.sources().unwrap_or_default();
        let stored: Vec<_> =
            sources.iter().flat_map(|source| new.recordings(source).unwrap_or_default()).collect();
        object_paths(&stored).collect::<BTreeSet<_>>()
    });
    let has = |path: &str| new.files.read(path, 0).map_or(true, |file| file.is_some());
    let rewrite = |path: &str, folder: Option<&str>| Rewrite {
        fault: Fault::new(format!("{verb} {}, and not by pruning", layout::in_repository(path))),
        folder: folder.map(String::from),
    };
    let mut found = Vec::new();
    let mut explained = BTreeSet::new();
    for folder in
        removed.iter().filter(|path| !is_litter(path)).filter_map(|path| recording_folder(path)).dedup()
    {
        // What was damaged before proves nothing, and may go.
        let Ok(Some(stored)) = Stored::open(old, folder.into()) else { continue };
        let objects: Vec<_> = object_paths([&stored]).collect();
        let left_behind = objects.iter().any(|path| has(path) && !named.contains(path));
        if source == Some(stored.source()) || !new.folders(stored.source())?.is_empty() || left_behind {
            found.push(rewrite(folder, Some(folder)));
        }
        explained.extend(objects);
    }
    let objects =
        removed.iter().filter(|path| layout::object_digest(path).is_some() && !explained.contains(*path));
    found.extend(objects.filter(|path| named.contains(*path)).map(|path| rewrite(path, None)));
    Ok(found)
}

/// A commit that mends a file changes it too.
fn is_intact(store: &Store, path: &str) -> bool {
    match (layout::object_digest(path), recording_folder(path)) {
        (Some(digest), _) => store
            .files
            .read(path, MAX_FILE_BYTES)
            .is_ok_and(|bytes| bytes.is_some_and(|bytes| Digest::of(&bytes) == digest)),
        (None, Some(folder)) => {
            Stored::open(store, folder.into()).is_ok_and(|stored| stored.is_some_and(|it| it.files().is_ok()))
        }
        (None, None) => true,
    }
}

fn compare(
    repo: &Repo,
    folder: &str,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
    losses: &mut Losses,
) -> Result<()> {
    /// No file of a store is deeper.
    const DEPTH: usize = 3;

    let Some(old) = old.filter(|old| Some(*old) != new && folder.matches('/').count() < DEPTH) else {
        return Ok(());
    };
    let entries = |tree| {
        repo.tree(tree).map(|entries| entries.into_iter().sorted_by(|a, b| a.name.cmp(&b.name)).collect_vec())
    };
    let is_folder = |entry: &git::Entry| matches!(entry.kind, EntryKind::Folder);
    for pair in entries(old)?
        .into_iter()
        .merge_join_by(new.map(entries).transpose()?.unwrap_or_default(), |a, b| a.name.cmp(&b.name))
    {
        let (was, is) = match pair {
            EitherOrBoth::Both(was, is) if was.id != is.id => (was, Some(is)),
            EitherOrBoth::Left(was) => (was, None),
            _ => continue,
        };
        let path = format!("{folder}/{}", was.name);
        match is {
            _ if is_folder(&was) => {
                compare(repo, &path, Some(was.id), is.filter(is_folder).map(|it| it.id), losses)?
            }
            Some(_) => losses.changed.push(path),
            None => losses.removed.push(path),
        }
    }
    Ok(())
}
