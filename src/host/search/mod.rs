//! Finds the reports that a command wrote, in ignored folders too.
//!
//! The first search lists every folder. Later ones list the folders where reports have appeared and
//! those above them, and then spend a fixed amount of work on the rest, which covers a usual project
//! whole. That work goes first to folders with few siblings on their way from the root, so the bulk of
//! a `node_modules` comes last. A search that finds no report goes on to the end.
//!
//! Work is counted in entries, not time, so the result depends on neither load nor thread count.

mod folder;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Started;
use crate::report::{SNIFF_BYTES, Sniff, sniff};
use folder::{Folder, Listing, Scope};

/// The work spent beyond the known folders, in entries listed.
const BUDGET: usize = 40_000;
/// What each known folder adds to that, so that a large project has room for its new modules.
const BUDGET_PER_KNOWN: usize = 100;
/// How much of a known folder is listed at once, besides twice the number of its known reports.
const KNOWN_STEP: usize = 4096;
/// How much of any other folder is listed before it waits for another turn.
const STEP: usize = 1024;
/// The most folders that take a turn together.
const BATCH: usize = 16;

/// Where a command's reports have appeared. Keep it from one run of that command to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchHints {
    /// From the root, with `/`.
    reports: BTreeSet<String>,
}

impl SearchHints {
    /// Notes where these reports are. Each path is absolute or relative to `root`; one outside it is
    /// passed over.
    pub fn learn(&mut self, root: &Path, reports: &[PathBuf]) {
        let inside = reports.iter().filter_map(|path| plain_names(path.strip_prefix(root).unwrap_or(path)));
        self.reports.extend(inside.map(|names| names.join("/")));
    }
}

/// The names in a relative path that never leaves its root.
fn plain_names(path: &Path) -> Option<Vec<&str>> {
    let names = path.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str().filter(|name| !folder::is_off_limits(name.as_ref())),
        _ => None,
    });
    names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
}

/// The files under `root` that have a report's extension and were written since the mark, sorted.
///
/// Each path starts with `root`. It enters no `.git`, no `.testledger`, no link to a folder and no
/// folder that it may not read. Hints to reports that are gone are dropped.
///
/// # Errors
/// If `root` cannot be listed, or the system fails while a folder is.
pub fn find_fresh(root: &Path, started: &Started, hints: &mut SearchHints) -> io::Result<Vec<PathBuf>> {
    fs_err::read_dir(root)?;
    // On the pool, so that handing out each small batch wakes no thread.
    rayon::scope(|_| {
        let scope = Scope::new(root, started, hints);
        let mut search = Search { scope: &scope, waiting: BTreeMap::new(), queued: 0, fresh: Vec::new() };
        search.list_known()?;
        let informed = !scope.known_files.is_empty();
        if informed {
            search.list_cheapest(BUDGET + BUDGET_PER_KNOWN * scope.known_folders.len())?;
        }
        if !(informed && search.fresh.iter().any(|path| is_report(path))) {
            search.list_all()?;
        }
        Ok(each_file_once(search.fresh))
    })
}

/// A fresh coverage file must not end the search for a report.
fn is_report(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SNIFF_BYTES as u64).read_to_end(&mut head));
    read.is_ok() && matches!(sniff(&head), Sniff::Report(_))
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    /// By rank, and then by order of arrival.
    waiting: BTreeMap<(u64, usize), Folder>,
    queued: usize,
    fresh: Vec<PathBuf>,
}

impl Search<'_> {
    fn list_known(&mut self) -> io::Result<()> {
        let scope = self.scope;
        let files = scope.known_files.par_iter().filter(|path| scope.is_fresh(path));
        self.fresh.par_extend(files.cloned());
        let folders = scope
            .known_folders
            .par_iter()
            .map(|(path, known)| scope.known_folder(path).list(scope, KNOWN_STEP + 2 * known.reports));
        self.take(folders.collect::<io::Result<_>>()?);
        Ok(())
    }

    fn list_cheapest(&mut self, mut budget: usize) -> io::Result<()> {
        while let Some((&(best, _), _)) = self.waiting.first_key_value().filter(|_| budget > 0) {
            let next = || {
                let entry = self.waiting.first_entry()?;
                (entry.key().0 <= best.saturating_mul(2)).then(|| entry.remove())
            };
            let batch = std::iter::from_fn(next).take(BATCH).collect_vec();
            let listings = batch.into_par_iter().map(|folder| folder.list(self.scope, STEP));
            budget = budget.saturating_sub(self.take(listings.collect::<io::Result<_>>()?));
        }
        Ok(())
    }

    fn list_all(&mut self) -> io::Result<()> {
        while !self.waiting.is_empty() {
            let folders = std::mem::take(&mut self.waiting).into_par_iter();
            let listings = folders.map(|(_, folder)| folder.list(self.scope, usize::MAX));
            self.take(listings.collect::<io::Result<_>>()?);
        }
        Ok(())
    }

    /// Keeps what the listings found, and returns the work that they took.
    fn take(&mut self, listings: Vec<Listing>) -> usize {
        let mut work = 0;
        for listing in listings {
            work += listing.work;
            self.fresh.extend(listing.fresh);
            for folder in listing.next {
                self.queued += 1;
                self.waiting.insert((folder.rank, self.queued), folder);
            }
        }
        work
    }
}

/// Sorts the paths, and drops each link to a file that another path names.
fn each_file_once(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let (links, mut files): (Vec<_>, Vec<_>) = paths.into_iter().sorted().partition(|path| path.is_symlink());
    if !links.is_empty() {
        let mut seen: HashSet<_> = files.iter().filter_map(|path| path.canonicalize().ok()).collect();
        files.extend(
            links.into_iter().filter(|link| link.canonicalize().is_ok_and(|target| seen.insert(target))),
        );
        files.sort();
    }
    files
}
