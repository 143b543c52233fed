//! The one writer. A change to a store is all or nothing.
//!
//! Files are written to a staging folder that Git ignores, flushed, and then renamed into place:
//! objects first, so that no recording names a report that is absent. Most changes then take one
//! more rename. If they take several, a journal lists them first, and the next command finishes what
//! a crash cut short. An error undoes the renames. At worst a crash leaves a spare object.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Files, FolderFiles, Lock, Result, layout};

/// How many flushes wait on the disk at once. File systems serve those that wait together as one.
const FLUSHES_AT_ONCE: usize = 16;

/// One rename between the staging folder and the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Move {
    staged: usize,
    path: String,
    /// The size and time of the file that it replaces.
    replaces: Option<(u64, SystemTime)>,
    /// It goes the other way, out of the store.
    removes: bool,
}

impl Move {
    /// From where to where.
    fn ends(&self, store: &FolderFiles) -> (PathBuf, PathBuf) {
        let (staged, target) = (staged(store, self.staged), store.root().join(&self.path));
        if self.removes { (target, staged) } else { (staged, target) }
    }
}

pub(crate) struct Transaction<'a> {
    store: &'a FolderFiles,
    /// Without a lock to hold its journal, a crash may leave some of its renames undone.
    lock: Option<&'a Lock>,
    created_root: bool,
    next: AtomicUsize,
    pending: Mutex<Pending>,
    /// The journal needs what is staged.
    keep_staging: bool,
}

#[derive(Default)]
struct Pending {
    paths: BTreeSet<String>,
    moves: Vec<Move>,
    unflushed: Vec<PathBuf>,
}

impl<'a> Transaction<'a> {
    /// The caller holds the exclusive lock, or is the only one to know of `store`.
    pub fn begin(store: &'a FolderFiles, lock: Option<&'a Lock>) -> Result<Self> {
        let created_root = store.inspect("")?.is_none();
        let transaction = Self {
            store,
            lock,
            created_root,
            next: AtomicUsize::new(0),
            pending: Mutex::default(),
            keep_staging: false,
        };
        if store.inspect(layout::STAGING)?.is_some() {
            fs_err::remove_dir_all(staging(store))?;
        }
        fs_err::create_dir_all(staging(store))?;
        if store.inspect(".gitignore")?.is_none() {
            fs_err::write(staging(store).join(".gitignore"), "*\n")?;
        }
        Ok(transaction)
    }

    /// Adds or replaces a file, unless it already has these bytes. Any thread may call this.
    pub fn put(&self, path: &str, bytes: &[u8]) -> Result<()> {
        if !self.pending().paths.insert(path.into()) {
            return Ok(());
        }
        let existing = self.store.inspect(path)?;
        let size = bytes.len() as u64;
        if existing.as_ref().is_some_and(|it| it.len() == size)
            && self.store.read(path, size)?.is_some_and(|old| old == bytes)
        {
            return Ok(());
        }
        let replaces =
            existing.map(|metadata| metadata.modified().map(|time| (metadata.len(), time))).transpose()?;
        let (staged, file) = self.new_name();
        write(&file, bytes)?;
        self.add(
            Move { staged, path: path.into(), replaces, removes: false },
            if bytes.is_empty() { vec![] } else { vec![file] },
        );
        Ok(())
    }

    /// Adds a recording's folder, whose name follows from its files.
    pub fn put_folder(&self, path: &str, files: &[(&str, Vec<u8>)]) -> Result<()> {
        if self.store.inspect(path)?.is_some() {
            return files.iter().try_for_each(|(name, bytes)| self.put(&format!("{path}/{name}"), bytes));
        }
        if !self.pending().paths.insert(path.into()) {
            return Ok(());
        }
        let (staged, folder) = self.new_name();
        fs_err::create_dir(&folder)?;
        let mut written: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
        written.iter().zip(files).try_for_each(|(file, (_, bytes))| write(file, bytes))?;
        written.push(folder);
        self.add(Move { staged, path: path.into(), replaces: None, removes: false }, written);
        Ok(())
    }

    /// Takes a file or folder out of the store. Removals are made last, in the order of these calls.
    pub fn remove(&self, path: &str) -> Result<()> {
        if self.store.inspect(path)?.is_some() && self.pending().paths.insert(path.into()) {
            self.add(
                Move { staged: self.new_name().0, path: path.into(), replaces: None, removes: true },
                Vec::new(),
            );
        }
        Ok(())
    }

    /// Whether anything was different.
    pub fn commit(mut self) -> Result<bool> {
        let Pending { mut moves, unflushed, .. } = std::mem::take(&mut *self.pending());
        // A plan that grew before its run arrived only demands more.
        let rank = |it: &Move| {
            [layout::OBJECTS, ".", layout::EXCLUDE, layout::CONFIG, layout::PLAN]
                .iter()
                .position(|start| it.path.starts_with(start) && !it.removes)
        };
        moves.sort_by_key(|it| (it.removes, rank(it).unwrap_or(usize::MAX), it.staged));
        let (objects, rest) = moves.split_at(moves.partition_point(|it| rank(it) == Some(0)));
        let journal = self.lock.filter(|_| rest.len() > 1);
        flush(&unflushed)?;

        let mut undo = Undo::default();
        let mut done = self.apply(objects, &mut undo);
        done = done.and_then(|()| journal.map_or(Ok(()), |lock| lock.write_journal(rest)));
        done = done.and_then(|()| self.apply(rest, &mut undo));
        self.keep_staging = journal.is_some();
        if done.is_err() {
            // If this fails too, the journal stays, and the next command finishes the change instead.
            self.undo(undo)?;
        }
        match journal.map_or(Ok(()), Lock::clear_journal) {
            Ok(()) => self.keep_staging = false,
            // The journal of a finished change names nothing that is still staged.
            Err(_) if done.is_ok() => {}
            Err(error) => return Err(error),
        }
        done.map(|()| !moves.is_empty())
    }

    fn apply<'m>(&self, moves: &'m [Move], undo: &mut Undo<'m>) -> Result<()> {
        let mut parents = BTreeSet::new();
        for step in moves {
            let target = self.store.root().join(&step.path);
            let mut absent: Vec<_> =
                target.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
            while let Some(folder) = absent.pop() {
                fs_err::create_dir(folder)?;
                undo.folders.push(folder.into());
                parents.extend(folder.parent().map(Path::to_owned));
            }
            if step.replaces.is_some() {
                fs_err::copy(&target, backup(self.store, step))?;
            }
            let (from, to) = step.ends(self.store);
            fs_err::rename(from, to)?;
            undo.moves.push(step);
            parents.extend(target.parent().map(Path::to_owned));
        }
        Ok(flush(&Vec::from_iter(parents))?)
    }

    fn undo(&self, undo: Undo<'_>) -> Result<()> {
        for step in undo.moves.into_iter().rev() {
            let (from, to) = step.ends(self.store);
            match step.replaces {
                Some(_) => fs_err::rename(backup(self.store, step), to)?,
                None => fs_err::rename(to, from)?,
            }
        }
        Ok(undo.folders.into_iter().rev().try_for_each(fs_err::remove_dir)?)
    }

    fn pending(&self) -> std::sync::MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_name(&self) -> (usize, PathBuf) {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        (number, staged(self.store, number))
    }

    fn add(&self, step: Move, unflushed: Vec<PathBuf>) {
        let mut pending = self.pending();
        pending.moves.push(step);
        pending.unflushed.extend(unflushed);
    }
}

#[derive(Default)]
struct Undo<'m> {
    moves: Vec<&'m Move>,
    folders: Vec<PathBuf>,
}

impl Drop for Transaction<'_> {
    /// What cannot be removed is ignored by Git, and the next writer removes it.
    fn drop(&mut self) {
        if !self.keep_staging && self.store.inspect(layout::STAGING).is_ok() {
            let _ = std::fs::remove_dir_all(staging(self.store));
        }
        if self.created_root {
            let _ = std::fs::remove_dir(self.store.root());
        }
    }
}

/// Makes the renames of a journal that are still to do. A file that was edited since is left alone.
pub(super) fn finish_interrupted(store: &FolderFiles, moves: &[Move]) -> Result<()> {
    if store.inspect(layout::STAGING)?.is_none() {
        return Ok(());
    }
    for step in moves {
        let now =
            store.inspect(&step.path)?.map(|it| it.modified().map(|time| (it.len(), time))).transpose()?;
        let is_staged = store.inspect(&format!("{}/{}", layout::STAGING, step.staged))?.is_some();
        if if step.removes { now.is_some() && !is_staged } else { now == step.replaces && is_staged } {
            let (from, to) = step.ends(store);
            to.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            fs_err::rename(from, to)?;
        }
    }
    Ok(())
}

fn staging(store: &FolderFiles) -> PathBuf {
    store.root().join(layout::STAGING)
}

fn staged(store: &FolderFiles, number: usize) -> PathBuf {
    staging(store).join(number.to_string())
}

fn backup(store: &FolderFiles, step: &Move) -> PathBuf {
    staged(store, step.staged).with_extension("old")
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs_err::File::create_new(path)?.write_all(bytes)
}

/// Waits until the files and folders are on the disk.
pub(super) fn flush(paths: &[PathBuf]) -> io::Result<()> {
    let one = |path: &PathBuf| match cfg!(windows) {
        // Windows flushes only what is open for writing, and no folder.
        true if path.is_dir() => Ok(()),
        true => fs_err::OpenOptions::new().write(true).open(path)?.sync_all(),
        false => fs_err::File::open(path)?.sync_all(),
    };
    std::thread::scope(|scope| {
        let mut shares = paths.chunks(paths.len().div_ceil(FLUSHES_AT_ONCE).max(1));
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> =
            shares.map(|share| scope.spawn(move || share.iter().try_for_each(one))).collect();
        own.iter().try_for_each(one)?;
        others.into_iter().try_for_each(|thread| thread.join().expect("a flush does not panic"))
    })
}
