//! The steps on disk that every writer needs.

use std::io;
use std::path::{Path, PathBuf};

/// How many flushes wait on the disk at once. File systems serve those that wait together as one.
const FLUSHES_AT_ONCE: usize = 16;

/// Makes Git ignore all that an empty folder will hold. At no moment does Git see a file there.
pub(super) fn hide_from_git(folder: &Path) -> io::Result<()> {
    // A crash could leave `.gitignore` empty, and so visible. Git tracks nothing of this name.
    let draft = folder.join(".git");
    fs_err::write(&draft, "*\n")?;
    fs_err::rename(draft, folder.join(".gitignore"))
}

/// Waits until the files and folders are on the disk.
pub(super) fn flush(paths: &[PathBuf]) -> io::Result<()> {
    let flush_share = |share: &[PathBuf]| share.iter().try_for_each(|path| flush_one(path));
    std::thread::scope(|scope| {
        let mut shares = paths.chunks(paths.len().div_ceil(FLUSHES_AT_ONCE).max(1));
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(move || flush_share(share))).collect();
        flush_share(own)?;
        others.into_iter().try_for_each(|thread| thread.join().expect("a flush does not panic"))
    })
}

fn flush_one(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};

    // Windows flushes only what is open for writing, and no folder.
    if cfg!(windows) && path.is_dir() {
        return Ok(());
    }
    match fs_err::OpenOptions::new().read(true).write(cfg!(windows)).open(path)?.sync_all() {
        // Some network and shared-folder file systems have no flush.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        flushed => flushed,
    }
}
