//! `prune`: leaves old runs to history, which keeps them.
//!
//! A source goes whole or stays whole, so that no failure is parted from the pass that followed it.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::SignedDuration;
use rayon::prelude::*;
use serde::Serialize;

use super::parking::object_paths;
use super::{Ledger, Result};
use crate::model::SourceId;
use crate::store::{Files, Store, Stored, Transaction, layout};

/// How long `prune` keeps runs unless it is told otherwise.
pub const DEFAULT_KEEP_DAYS: u32 = 30;

/// What left the working tree, or would.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Pruned {
    /// Nothing was removed.
    pub dry_run: bool,
    /// The sources whose runs went.
    pub sources: Vec<SourceId>,
    /// How many recordings they had.
    pub recordings: u64,
    /// How many objects went.
    pub objects: u64,
    /// The size of those objects.
    pub bytes: u64,
}

impl Ledger {
    /// Drops the runs of other sources than the working tree's and `HEAD`'s that are older than
    /// `keep_days` (0 means any age), and that `HEAD` and a parent of it both hold.
    pub fn prune(&self, keep_days: u32, dry_run: bool) -> Result<Pruned> {
        let workspace = self.workspace()?;
        let lock = workspace.lock()?;
        let working = workspace.locate()?;
        let Some(head) = workspace.repo.head()?.filter(|_| working.settings.exists) else {
            return Ok(Pruned { dry_run, ..Pruned::default() });
        };
        let head = self.commit(head)?;
        let parents: Vec<Store> = head
            .parents
            .iter()
            .map(|id| Ok::<_, super::Error>(Store::of_commit(workspace.repo, &self.commit(*id)?)))
            .try_collect()?;
        let head = self.locate_commit(head)?;
        // An amend replaces `HEAD`, so only what a parent holds is safe in history.
        let held = |path: &str| -> Result<bool> {
            let Some(key) = head.store.files.content_key(path)? else { return Ok(false) };
            Ok(parents
                .iter()
                .any(|parent| parent.files.content_key(path).is_ok_and(|other| other.as_ref() == Some(&key))))
        };
        let limit = self.host.now()?.checked_sub(SignedDuration::from_hours(24 * i64::from(keep_days))).ok();
        let may_go = |runs: &[Stored]| -> Result<bool> {
            let source = runs[0].source();
            let old = keep_days == 0 || runs.iter().all(|it| limit.is_some_and(|limit| *it.at() < limit));
            if !old || *source == working.source || *source == head.source {
                return Ok(false);
            }
            let present =
                object_paths(runs).filter(|path| workspace.files.inspect(path).is_ok_and(|it| it.is_some()));
            let files = workspace
                .files
                .below(&layout::source_folder(source))?
                .into_iter()
                .filter(|path| !is_litter(path));
            files.chain(present).map(|path| held(&path)).process_results(|mut held| held.all(|it| it))
        };

        let all = working.store.all_recordings()?;
        let sources: Vec<&[Stored]> = all.chunk_by(|a, b| a.source() == b.source()).collect();
        let going: Vec<bool> = sources.par_iter().map(|runs| may_go(runs)).collect::<Result<_>>()?;
        let (gone, kept): (Vec<_>, Vec<_>) = sources.into_iter().zip(going).partition(|(_, goes)| *goes);
        let needed: BTreeSet<String> = object_paths(kept.into_iter().flat_map(|(runs, _)| runs)).collect();

        let mut pruned = Pruned { dry_run, ..Pruned::default() };
        let mut removals = Vec::new();
        for (runs, _) in gone {
            pruned.sources.push(runs[0].source().clone());
            pruned.recordings += runs.len() as u64;
            removals.push(layout::source_folder(runs[0].source()));
        }
        for path in workspace.files.below(layout::OBJECTS)? {
            if layout::object_digest(&path).is_some() && !needed.contains(&path) && held(&path)? {
                pruned.objects += 1;
                pruned.bytes += workspace.files.inspect(&path)?.map_or(0, |metadata| metadata.len());
                removals.push(path);
            }
        }
        if !dry_run && !removals.is_empty() {
            let transaction = Transaction::begin(&workspace.files, Some(&lock))?;
            removals.iter().try_for_each(|path| transaction.remove(path))?;
            transaction.commit()?;
        }
        Ok(pruned)
    }
}

pub(super) fn is_litter(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(layout::is_litter)
}
