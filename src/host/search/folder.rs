//! Lists one folder, a step at a time. Only a file with a report's extension is asked for its time.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, ReadDir};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{SearchHints, Started, plain_names};
use crate::report::has_report_extension;

/// What it costs to open a folder, in entries listed.
const OPEN_WORK: usize = 24;
/// What it costs to ask for a file's time, or to put a folder in line.
const ENTRY_WORK: usize = 10;

pub(super) fn is_off_limits(name: &OsStr) -> bool {
    name == ".git" || name == ".testledger"
}

/// A folder that holds a known report, or leads to one.
#[derive(Default)]
pub(super) struct Known {
    pub(super) reports: usize,
    known_subfolders: u64,
}

/// What one search knows before it starts.
pub(super) struct Scope<'a> {
    started: &'a Started,
    pub(super) known_files: HashSet<PathBuf>,
    pub(super) known_folders: BTreeMap<PathBuf, Known>,
    /// The names of the known folders, such as `target` and `surefire-reports`.
    likely_names: HashSet<OsString>,
}

impl<'a> Scope<'a> {
    /// Keeps the hints that still lead to a file, through real folders.
    pub(super) fn new(root: &Path, started: &'a Started, hints: &mut SearchHints) -> Self {
        let mut scope = Self {
            started,
            known_files: HashSet::default(),
            known_folders: BTreeMap::from([(root.to_owned(), Known::default())]),
            likely_names: HashSet::default(),
        };
        hints.reports.retain(|report| scope.follow(root, report).is_some());
        scope
    }

    fn follow(&mut self, root: &Path, report: &str) -> Option<()> {
        let mut names = plain_names(Path::new(report))?;
        let file = names.pop()?;
        let mut path = root.to_owned();
        for name in names {
            path.push(name);
            if !self.known_folders.contains_key(&path) {
                path.symlink_metadata().ok().filter(fs::Metadata::is_dir)?;
                self.known_folders.get_mut(path.parent()?)?.known_subfolders += 1;
                self.known_folders.insert(path.clone(), Known::default());
                self.likely_names.insert(name.into());
            }
        }
        self.known_folders.get_mut(&path)?.reports += 1;
        path.push(file);
        (path.is_file() && self.known_files.insert(path)).then_some(())
    }

    /// A known folder, ready to be listed. What lies in one of a thousand modules ranks behind a new module.
    pub(super) fn known_folder(&self, path: &Path) -> Folder {
        let above = path.ancestors().skip(1).map_while(|parent| self.known_folders.get(parent));
        Folder::new(path.to_owned(), above.fold(1, |rank, known| rank.saturating_mul(known.known_subfolders)))
    }

    pub(super) fn is_fresh(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.is_file() && self.started.is_fresh(&metadata))
    }
}

/// A folder that has yet to be listed to its end.
pub(super) struct Folder {
    path: PathBuf,
    /// The lower, the sooner its turn: the product of the numbers of siblings on the way to it.
    pub(super) rank: u64,
    rest: Option<ReadDir>,
}

/// What one step through a folder found.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) fresh: Vec<PathBuf>,
    /// Its subfolders, and itself if there is more of it.
    pub(super) next: Vec<Folder>,
    pub(super) work: usize,
}

impl Folder {
    fn new(path: PathBuf, rank: u64) -> Self {
        Self { path, rank, rest: None }
    }

    /// Lists entries until `limit` work is done; but to the end, once it meets a new fresh file.
    pub(super) fn list(mut self, scope: &Scope<'_>, limit: usize) -> io::Result<Listing> {
        let mut listing = Listing { work: OPEN_WORK, ..Listing::default() };
        let rest = match self.read(scope, limit, &mut listing) {
            Ok(rest) => rest,
            Err(error) if is_out_of_reach(&error) => None,
            Err(error) => {
                return Err(io::Error::new(error.kind(), format!("{}: {error}", self.path.display())));
            }
        };
        let siblings = listing.next.len() as u64;
        for folder in &mut listing.next {
            if !folder.path.file_name().is_some_and(|name| scope.likely_names.contains(name)) {
                folder.rank = folder.rank.saturating_mul(siblings);
            }
        }
        if rest.is_some() {
            listing.next.push(Self { rank: self.rank.saturating_mul(4), rest, ..self });
        }
        Ok(listing)
    }

    fn read(
        &mut self,
        scope: &Scope<'_>,
        limit: usize,
        listing: &mut Listing,
    ) -> io::Result<Option<ReadDir>> {
        let mut entries = self.rest.take().map_or_else(|| fs::read_dir(&self.path), Ok)?;
        while listing.work < limit || !listing.fresh.is_empty() {
            let Some(entry) = entries.next().transpose()? else {
                return Ok(None);
            };
            listing.work += 1;
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.work += ENTRY_WORK;
                let path = entry.path();
                if !is_off_limits(&name) && !scope.known_folders.contains_key(&path) {
                    listing.next.push(Self::new(path, self.rank));
                }
            } else if has_report_extension(Path::new(&name)) {
                let path = entry.path();
                if !scope.known_files.contains(&path) {
                    listing.work += ENTRY_WORK;
                    listing.fresh.extend(scope.is_fresh(&path).then_some(path));
                }
            }
        }
        Ok(Some(entries))
    }
}

/// The folder is gone, is another user's, or lies deeper than a path can name.
fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename)
}
