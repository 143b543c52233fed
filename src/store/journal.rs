//! The renames of one change, listed so that the next command can finish what a crash cut short.
//!
//! Before that command, the user may have cleaned the working tree or switched branches. So a change
//! is finished only if it had begun and all that it touches is as it left it. Otherwise it stays
//! where it stopped, which the order of its renames makes a sound store.

use std::fs::Metadata;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{FolderFiles, Result, layout};

/// Tells a file or folder from one that has since taken its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Version {
    size: u64,
    modified: SystemTime,
}

impl Version {
    pub fn of(metadata: Option<&Metadata>) -> io::Result<Option<Self>> {
        metadata.map(|it| Ok(Self { size: it.len(), modified: it.modified()? })).transpose()
    }
}

/// One rename between the staging folder and the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Move {
    /// Its name in the staging folder.
    pub staged: u64,
    pub path: String,
    /// What it replaces or removes.
    pub old: Option<Version>,
    /// It goes the other way, out of the store.
    pub removes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Done,
    Disturbed,
}

impl Move {
    /// From where to where.
    pub fn ends(&self, store: &FolderFiles) -> (PathBuf, PathBuf) {
        let staged = store.root().join(layout::staged(self.staged));
        let target = store.root().join(&self.path);
        if self.removes { (target, staged) } else { (staged, target) }
    }

    /// The mark of the source to whose runs it adds.
    fn mark(&self) -> Option<String> {
        match self.path.split('/').collect::<Vec<_>>()[..] {
            [layout::RUNS, source, _] if !self.removes => {
                Some([layout::RUNS, source, layout::UNFINISHED].join("/"))
            }
            _ => None,
        }
    }

    fn progress(&self, store: &FolderFiles) -> Result<Progress> {
        let now = Version::of(store.inspect(&self.path)?.as_ref())?;
        let is_staged = store.inspect(&layout::staged(self.staged))?.is_some();
        let was_made = is_staged == self.removes;
        Ok(match was_made {
            false if now == self.old => Progress::Waiting,
            true if now.is_none() == self.removes => Progress::Done,
            _ => Progress::Disturbed,
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// In their order.
    pub moves: Vec<Move>,
    /// The objects that its recordings name and that were in the store already.
    pub objects: Vec<String>,
}

impl Journal {
    /// A mark for each source that gains several recordings. It stands while only some have arrived.
    ///
    /// Git knows nothing of the journal, so a commit made after a crash could hold a passing run
    /// without the failing one that came with it. With the mark, that commit has no verdict.
    pub fn marks(&self) -> Vec<String> {
        self.moves.iter().filter_map(Move::mark).duplicates().collect()
    }

    pub fn finish(&self, store: &FolderFiles) -> Result<()> {
        for step in self.remaining(store)? {
            let (from, to) = step.ends(store);
            to.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            fs_err::rename(from, to)?;
        }
        for mark in self.marks() {
            let steps = self.moves.iter().filter(|step| step.mark().as_ref() == Some(&mark));
            let found: Vec<_> = steps.map(|step| store.inspect(&step.path)).try_collect()?;
            if found.iter().map(Option::is_some).all_equal() && store.inspect(&mark)?.is_some() {
                fs_err::remove_file(store.root().join(mark))?;
            }
        }
        Ok(())
    }

    /// The moves still to make, or none if the change is given up.
    fn remaining(&self, store: &FolderFiles) -> Result<Vec<&Move>> {
        let progress: Vec<_> = self.moves.iter().map(|step| step.progress(store)).try_collect()?;
        let objects: Vec<_> = self.objects.iter().map(|path| store.inspect(path)).try_collect()?;
        let undisturbed = !progress.contains(&Progress::Disturbed) && objects.iter().all(Option::is_some);
        if !undisturbed || !progress.contains(&Progress::Done) {
            return Ok(Vec::new());
        }
        let steps = self.moves.iter().zip(progress);
        Ok(steps.filter(|(_, progress)| *progress == Progress::Waiting).map(|(step, _)| step).collect())
    }
}
