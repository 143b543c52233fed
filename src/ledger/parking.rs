//! The local store, and parking: an afternoon of edits commits one run, not fifty.
//!
//! A run is copied before it is removed, so a crash leaves it in both stores, never in neither.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::SignedDuration;

use super::workspace::Workspace;
use super::{DEFAULT_KEEP_DAYS, Note, Result};
use crate::git::{self, Range};
use crate::model::{Binding, SourceId};
use crate::store::{Settings, Store, Stored, Transaction, layout};

/// How many of the commits made since a run are looked at for its source.
const SEARCHED_COMMITS: usize = 1000;
/// Old runs weigh on a checkout from this many sources on, or from about this many bytes.
const HEAVY_SOURCES: usize = 200;
const HEAVY_BYTES: u64 = 50 << 20;

impl Workspace<'_> {
    /// What a new recording of the source can see: the recordings of its store, and the parked ones.
    pub fn existing(&self, source: &SourceId, local: bool) -> Result<(Vec<Stored>, Vec<Stored>)> {
        let is_local = |stored: &Stored| stored.binding().is_some_and(|binding| binding.local);
        let (own, mut parked): (Vec<_>, Vec<_>) =
            self.local_store().recordings(source)?.into_iter().partition(is_local);
        if local {
            return Ok((own, Vec::new()));
        }
        let mut existing = self.store().recordings(source)?;
        // After a crash a recording may be in both.
        existing.retain(|it| !parked.iter().any(|other| other.folder() == it.folder()));
        parked.sort_by_key(|it| *it.at());
        Ok((existing, parked))
    }

    pub fn unpark(&self, transaction: &Transaction<'_>, parked: &[Stored]) -> Result<Option<Note>> {
        parked.iter().try_for_each(|stored| stored.copy_to(transaction))?;
        Ok((!parked.is_empty()).then_some(Note::Unparked(parked.len() as u64)))
    }

    /// The sources of which Git tracks no run, and the others.
    pub fn untracked_sources(&self) -> Result<(Vec<SourceId>, Vec<SourceId>)> {
        let index = self.repo.index()?;
        let untracked =
            |source: &SourceId| !index.has_folder(&layout::in_repository(&layout::source_folder(source)));
        Ok(self.store().sources()?.into_iter().partition(untracked))
    }

    /// After a recording: parks abandoned sources, and keeps the local store within its bound.
    pub fn tidy(
        &self,
        settings: &Settings,
        in_use: [&SourceId; 2],
        unparked: &[Stored],
        newest: &Binding,
    ) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        let mut abandoned = Vec::new();
        if !newest.local {
            let (untracked, tracked) = self.untracked_sources()?;
            abandoned = self.abandoned(untracked.iter().filter(|source| !in_use.contains(source)))?;
            notes.extend(self.prune_due(&tracked, newest));
        }
        if abandoned.is_empty() && unparked.is_empty() && !newest.local {
            return Ok(notes);
        }
        let transaction = Transaction::begin(&self.local_files, None)?;
        abandoned.iter().try_for_each(|stored| stored.copy_to(&transaction))?;
        transaction.commit()?;
        if !abandoned.is_empty() {
            self.withdraw(&abandoned)?;
            notes.push(Note::Parked(abandoned.iter().map(Stored::source).dedup().count() as u64));
        }
        self.bound_local_store(settings, unparked)?;
        Ok(notes)
    }

    /// The recordings of those of the sources that no commit has or holds.
    fn abandoned<'s>(&self, sources: impl Iterator<Item = &'s SourceId>) -> Result<Vec<Stored>> {
        let mut abandoned = Vec::new();
        for source in sources {
            let stored = self.store().recordings(source)?;
            let bindings: Vec<_> = stored.iter().filter_map(Stored::binding).collect();
            let of_a_commit = |binding: &&Binding| binding.base.is_some() && binding.changed.is_empty();
            if !bindings.is_empty()
                && !bindings.iter().any(of_a_commit)
                && !self.is_committed(source, &bindings)?
            {
                abandoned.extend(stored.iter().cloned());
            }
        }
        Ok(abandoned)
    }

    /// Whether a branch's tip, or a commit made since the recordings, has the source or holds its runs.
    fn is_committed(&self, source: &SourceId, bindings: &[&Binding]) -> Result<bool> {
        let tips = self.repo.branch_tips()?;
        let bases = bindings
            .iter()
            .filter_map(|binding| self.repo.commit(git::object_id(binding.base.as_ref()?)).ok()?);
        let hidden: Vec<_> = bases.map(|commit| commit.id).take(1).collect();
        let since = self.repo.walk(&Range { tips, hidden, first_parent: false })?.take(SEARCHED_COMMITS);
        for commit in
            self.repo.head()?.map(|head| self.ledger.commit(head)).into_iter().chain(since.map(|it| Ok(it?)))
        {
            let Ok(located) = self.ledger.locate_commit(commit?) else { continue };
            if located.source == *source || !located.store.folders(source)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes whole sources out of the committed store, with the objects that only they named.
    fn withdraw(&self, gone: &[Stored]) -> Result<()> {
        let (store, index) = (self.store(), self.repo.index()?);
        let transaction = Transaction::begin(&self.files, None)?;
        for source in gone.iter().map(Stored::source).dedup() {
            transaction.remove(&layout::source_folder(source))?;
        }
        // Only an untracked recording can name an untracked object.
        let mut spare: BTreeSet<String> =
            object_paths(gone).filter(|path| !index.has_file(&layout::in_repository(path))).collect();
        for source in
            store.sources()?.into_iter().filter(|source| !gone.iter().any(|it| it.source() == source))
        {
            for folder in store
                .folders(&source)?
                .into_iter()
                .filter(|folder| !index.has_folder(&layout::in_repository(folder)))
            {
                for path in object_paths(Stored::open(&store, folder)?.as_slice()) {
                    spare.remove(&path);
                }
            }
        }
        spare.iter().try_for_each(|path| transaction.remove(path))?;
        Ok(transaction.commit().map(drop)?)
    }

    /// Drops what came back from the local store, and its oldest runs beyond the bound.
    fn bound_local_store(&self, settings: &Settings, unparked: &[Stored]) -> Result<()> {
        let (back, all): (Vec<_>, Vec<_>) = self
            .local_store()
            .all_recordings()?
            .into_iter()
            .partition(|it| unparked.iter().any(|other| other.folder() == it.folder()));
        let mut runs: BTreeMap<_, Vec<&Stored>> = BTreeMap::new();
        all.iter().for_each(|stored| runs.entry((stored.source(), stored.run())).or_default().push(stored));
        let mut runs: Vec<_> = runs
            .into_values()
            .sorted_by_key(|run| std::cmp::Reverse(run.iter().map(|it| *it.at()).max()))
            .collect();
        let old = runs.split_off(runs.len().min(settings.config.local_runs.max(1) as usize));
        let gone: Vec<&Stored> = back.iter().chain(old.into_iter().flatten()).collect();
        let kept: Vec<&Stored> = runs.into_iter().flatten().collect();
        let needed: BTreeSet<String> = object_paths(kept.iter().copied()).collect();

        let transaction = Transaction::begin(&self.local_files, None)?;
        for stored in &gone {
            match kept.iter().any(|it| it.source() == stored.source()) {
                true => transaction.remove(stored.folder())?,
                false => transaction.remove(&layout::source_folder(stored.source()))?,
            }
        }
        object_paths(gone)
            .filter(|path| !needed.contains(path))
            .try_for_each(|path| transaction.remove(&path))?;
        Ok(transaction.commit().map(drop)?)
    }

    /// Looks at a few sources only: they are in the order of their ids, which is as good as random.
    fn prune_due(&self, tracked: &[SourceId], newest: &Binding) -> Option<Note> {
        let bytes =
            newest.reports.iter().map(|report| report.size).sum::<u64>().saturating_mul(tracked.len() as u64);
        let limit =
            newest.at.checked_sub(SignedDuration::from_hours(24 * i64::from(DEFAULT_KEEP_DAYS))).ok()?;
        let store: Store = self.store();
        let is_old =
            |source| store.recordings(source).is_ok_and(|stored| stored.iter().all(|it| *it.at() < limit));
        let heavy = tracked.len() >= HEAVY_SOURCES || (tracked.len() > 2 && bytes >= HEAVY_BYTES);
        (heavy && tracked.iter().take(8).any(is_old)).then_some(Note::PruneDue(tracked.len() as u64))
    }
}

pub(super) fn object_paths<'a>(stored: impl IntoIterator<Item = &'a Stored>) -> impl Iterator<Item = String> {
    stored.into_iter().flat_map(|stored| stored.objects()).map(|object| object.path)
}
