//! `latest`: each test's newest execution, from the working tree and from history.

use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Error, Ledger, Result, Selection};
use crate::git;
use crate::judge::{Attempt, Execution, Latest};
use crate::model::{Environment, SourceId, TestId};
use crate::report::Depth;
use crate::store::{HistoryIndex, Stored};

impl Ledger {
    /// One entry for each test that was ever recorded. `selection.local` adds the local store's runs.
    pub fn latest(&self, selection: &Selection) -> Result<Latest> {
        let workspace = self.workspace();
        let _lock = workspace.as_ref().ok().map(|workspace| workspace.read_lock()).transpose()?;
        let (mut stored, current): (Vec<Stored>, Option<SourceId>) = match &workspace {
            Ok(workspace) => {
                let mut stored = workspace.store().all_recordings()?;
                if selection.local {
                    stored.extend(workspace.local_store().all_recordings()?);
                }
                (stored, Some(workspace.snapshot(&workspace.settings()?, &[], false)?.source))
            }
            Err(Error::Git(git::Error::NoWorkTree)) => {
                let head = self
                    .repository()?
                    .head()?
                    .map(|head| self.locate_commit(self.commit(head)?))
                    .transpose()?;
                (Vec::new(), head.map(|located| located.source))
            }
            Err(_) => return workspace.map(|_| Latest::default()),
        };
        let known: HashSet<String> = stored.iter().map(|it| it.folder().to_owned()).collect();
        stored.extend(HistoryIndex::new(self.repository()?)?.everything(|folder| !known.contains(folder))?);
        let ids: HashSet<_> = stored.iter().filter_map(|it| Some(it.stamp()?.id.clone())).collect();
        // Reusing a report runs no test.
        stored.retain(|it| {
            selection.takes(it)
                && it.binding().is_some_and(|it| !it.reused.as_ref().is_some_and(|id| ids.contains(id)))
        });
        stored.sort_by(|a, b| (b.at(), b.folder()).cmp(&(a.at(), a.folder())));

        // A recording of the same tests as a newer one has nothing to add, and is not read.
        let digests: Vec<_> =
            stored.par_iter().map(|it| Ok(it.index()?.map(|index| index.tests_digest))).collect();
        let digests: Vec<_> = digests.into_iter().collect::<Result<_>>()?;
        let mut sets = HashSet::default();
        let needed = stored
            .iter()
            .zip(digests)
            .filter(|(it, digest)| digest.is_none_or(|digest| sets.insert((it.environment(), digest))));

        let mut found: BTreeMap<Environment, (HashSet<TestId>, Vec<Execution>)> = BTreeMap::new();
        for batch in &needed.map(|(it, _)| it).chunks(2 * rayon::current_num_threads()) {
            for recording in Stored::read_all(batch, Depth::Full, None)?.recordings {
                let (seen, executions) = found.entry(recording.binding().environment.clone()).or_default();
                let current = current.as_ref() == Some(&recording.binding().source);
                let new: Vec<_> = recording
                    .tests
                    .par_iter()
                    .filter(|test| !test.invented && !seen.contains(&test.id))
                    .collect();
                // A few old names must not keep all their neighbours' in memory.
                let detach = new.len() < recording.tests.len() / 2;
                for test in new {
                    let id = if detach { test.id.detached() } else { test.id.clone() };
                    seen.insert(id.clone());
                    executions.push(Execution { id, attempt: Attempt::new(test, &recording.stamp), current });
                }
            }
        }
        let sorted = |(name, (_, mut executions)): (_, (_, Vec<Execution>))| {
            executions.par_sort_by(|a, b| a.id.cmp(&b.id));
            (name, executions)
        };
        Ok(Latest::new(found.into_iter().map(sorted).collect()))
    }
}
