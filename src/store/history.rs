//! Finds evidence in other commits: what was pruned, and what was committed later.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Error, Result, Store, Stored, layout};
use crate::git::{Commit, EntryKind, ObjectId, Range, Repo, Walk};
use crate::model::SourceId;

/// How many neighbouring commits one thread indexes at a time.
const STRETCH: usize = 256;

/// `HEAD`; or, while `git bisect` has moved that back, where it started.
fn line_head(repo: &Repo) -> Result<Option<ObjectId>> {
    let start = std::fs::read_to_string(repo.git_dir().join("BISECT_START")).ok();
    Ok(start.and_then(|name| repo.resolve(name.trim()).ok()).or(repo.head()?))
}

/// The blob of an object, from the history of `commit` or of `HEAD`.
pub(super) fn find_object(repo: &Repo, commit: ObjectId, path: &str) -> Result<Option<ObjectId>> {
    let tips = [commit].into_iter().chain(line_head(repo)?).collect();
    let path = layout::in_repository(path);
    for commit in repo.walk(&Range { tips, ..Range::default() })? {
        if let Some(entry) =
            repo.lookup(commit?.tree, &path)?.filter(|entry| matches!(entry.kind, EntryKind::File))
        {
            return Ok(Some(entry.id));
        }
    }
    Ok(None)
}

/// Which commits of `HEAD`'s history hold runs of which source. It reads only as far back as asked.
pub(crate) struct HistoryIndex<'a> {
    repo: &'a Arc<Repo>,
    tips: Vec<ObjectId>,
    walk: Peekable<Walk<'a>>,
    passed: HashSet<ObjectId>,
    /// The commits that are passed, and not indexed yet.
    pending: Vec<Arc<Commit>>,
    /// The source folders that are indexed.
    trees: HashSet<ObjectId>,
    /// For each source, the newest commit that holds each state of its folder.
    holders: HashMap<SourceId, Vec<Arc<Commit>>>,
}

impl<'a> HistoryIndex<'a> {
    pub fn new(repo: &'a Arc<Repo>) -> Result<Self> {
        Self::of(repo, line_head(repo)?.into_iter().collect())
    }

    /// With the history of other commits than `HEAD`.
    pub fn of(repo: &'a Arc<Repo>, tips: Vec<ObjectId>) -> Result<Self> {
        Ok(Self {
            repo,
            walk: repo.walk(&Range { tips: tips.clone(), ..Range::default() })?.peekable(),
            tips,
            passed: HashSet::default(),
            pending: Vec::new(),
            trees: HashSet::default(),
            holders: HashMap::default(),
        })
    }

    /// The recordings of `source` in the commits of `HEAD`'s history that `commit` does not descend
    /// from, and the nearest such commit.
    pub fn later(&mut self, commit: &Commit, source: &SourceId) -> Result<Option<(ObjectId, Vec<Stored>)>> {
        let mut in_history = None;
        while let Some(next) = self.walk.peek() {
            // A clock may have been wrong, so an older date ends the search only once the commit is passed.
            if next.as_ref().is_ok_and(|next| next.time < commit.time) {
                if !self.passed.contains(&commit.id) && in_history.is_none() {
                    in_history = Some(self.reaches(commit.id)?);
                }
                if self.passed.contains(&commit.id) || in_history == Some(false) {
                    break;
                }
            }
            self.advance()?;
        }
        self.index_pending()?;
        let (mut nearest, mut found, mut damaged) = (None, BTreeMap::new(), Vec::new());
        for holder in self.holders.get(source).into_iter().flatten() {
            if self.descends(commit.id, holder.id)? {
                continue;
            }
            let store = Store::of_commit(self.repo, holder);
            match store.recordings(source) {
                Err(error @ Error::Damaged { .. }) => damaged.push((store.folders(source)?, error)),
                recordings => {
                    nearest = Some(holder.id);
                    for stored in recordings? {
                        found.entry(stored.folder().to_owned()).or_insert(stored);
                    }
                }
            }
        }
        // Damage does no harm once another commit holds all those recordings intact.
        for (folders, error) in damaged {
            if !folders.iter().all(|folder| found.contains_key(folder)) {
                return Err(error);
            }
        }
        Ok(nearest.filter(|_| !found.is_empty()).map(|lender| (lender, found.into_values().collect())))
    }

    /// Every recording that any commit of `HEAD`'s history holds in a folder that is `wanted`.
    ///
    /// One that no commit holds intact is left out: history cannot be mended, and `fsck` tells of it.
    pub fn everything(mut self, wanted: impl Fn(&str) -> bool + Sync) -> Result<Vec<Stored>> {
        while self.walk.peek().is_some() {
            self.advance()?;
        }
        self.index_pending()?;
        let (repo, holders): (_, Vec<_>) = (self.repo, self.holders.iter().collect());
        let commits = holders.iter().flat_map(|(_, commits)| *commits);
        let stores: HashMap<_, _> = commits.map(|it| (it.id, Store::of_commit(repo, it))).collect();
        let of_source = |(source, commits): (&SourceId, &Vec<Arc<Commit>>)| {
            let mut found: BTreeMap<String, Stored> = BTreeMap::new();
            for store in commits.iter().map(|commit| &stores[&commit.id]) {
                for folder in store.folders(source)?.into_iter().filter(|folder| wanted(folder)) {
                    if found.get(&folder).is_some_and(|newer| newer.files().is_ok()) {
                        continue;
                    }
                    match Stored::open(store, folder.clone()) {
                        Err(Error::Damaged { .. }) => {}
                        opened => found.extend(opened?.map(|stored| (folder, stored))),
                    }
                }
            }
            Ok(found.into_values())
        };
        let found: Vec<_> = holders.into_par_iter().map(of_source).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Whether the walk will come to the commit.
    fn reaches(&self, commit: ObjectId) -> Result<bool> {
        self.tips
            .iter()
            .map(|tip| self.descends(*tip, commit))
            .process_results(|mut found| found.any(|it| it))
    }

    fn descends(&self, commit: ObjectId, ancestor: ObjectId) -> Result<bool> {
        Ok(commit == ancestor || self.repo.merge_base(commit, ancestor)? == Some(ancestor))
    }

    fn advance(&mut self) -> Result<()> {
        if let Some(commit) = self.walk.next().transpose()? {
            self.passed.insert(commit.id);
            self.pending.push(Arc::new(commit));
        }
        Ok(())
    }

    fn index_pending(&mut self) -> Result<()> {
        let (repo, pending) = (self.repo, std::mem::take(&mut self.pending));
        let found: Vec<_> =
            pending.par_chunks(STRETCH).map(|commits| source_folders(repo, commits)).collect();
        for folder in found.into_iter().flatten_ok() {
            let (tree, source, commit) = folder?;
            if self.trees.insert(tree) {
                self.holders.entry(source).or_default().push(commit);
            }
        }
        Ok(())
    }
}

/// Each folder under `runs/` that a commit has and the one before it in the list has not: its tree,
/// its source and that commit.
fn source_folders(repo: &Repo, commits: &[Arc<Commit>]) -> Result<Vec<(ObjectId, SourceId, Arc<Commit>)>> {
    let mut holders: Vec<(ObjectId, &Arc<Commit>)> = Vec::new();
    for commit in commits {
        let runs = repo.lookup(commit.tree, &layout::in_repository(layout::RUNS))?;
        holders.extend(runs.filter(|runs| runs.kind == EntryKind::Folder).map(|runs| (runs.id, commit)));
    }
    holders.dedup_by_key(|(runs, _)| *runs);
    let gains = repo.gains(holders.iter().map(|(runs, _)| *runs))?;
    let sources = gains.into_iter().zip(holders).flat_map(|(entries, (_, commit))| {
        entries.into_iter().filter_map(move |it| Some((it.id, it.name.parse().ok()?, Arc::clone(commit))))
    });
    Ok(sources.collect())
}
