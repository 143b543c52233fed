//! One writer at a time, and no reader in the middle of a write.
//!
//! The lock is the system's, on a file in the Git directory, so it ends with its process and never
//! needs clearing. That file also holds the journal of a write in progress. It is out of reach of
//! any branch, so a stranger's files cannot pose as an unfinished write.

use std::io::{self, Read, Seek, Write};
use std::path::Path;

use fs_err::File;

use super::journal::Journal;
use super::{FolderFiles, Result};

const NAME: &str = "lock";

pub(crate) struct Lock {
    file: File,
}

impl Lock {
    /// Waits for other commands, and finishes a write to `store` that a crash cut short.
    pub fn exclusive(state_dir: &Path, store: &FolderFiles) -> Result<Self> {
        fs_err::create_dir_all(state_dir)?;
        let mut file = fs_err::OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(state_dir.join(NAME))?;
        file.file().lock()?;
        let mut journal = Vec::new();
        file.read_to_end(&mut journal)?;
        let lock = Self { file };
        if !journal.is_empty() {
            // A journal that is cut off was never acted on.
            serde_json::from_slice::<Journal>(&journal).unwrap_or_default().finish(store)?;
            lock.clear_journal()?;
        }
        Ok(lock)
    }

    /// Waits for a writer. `None` if there never was one, or if this user may not see its lock.
    pub fn shared(state_dir: &Path, store: &FolderFiles) -> Result<Option<Self>> {
        let file = match File::open(state_dir.join(NAME)) {
            Err(error)
                if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) =>
            {
                return Ok(None);
            }
            opened => opened?,
        };
        file.file().lock_shared()?;
        if file.metadata()?.len() == 0 {
            return Ok(Some(Self { file }));
        }
        drop(file);
        Self::exclusive(state_dir, store).map(Some)
    }

    pub(super) fn write_journal(&self, journal: &Journal) -> Result<()> {
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(&serde_json::to_vec(journal).map_err(io::Error::from)?)?;
        Ok(file.sync_data()?)
    }

    pub(super) fn clear_journal(&self) -> Result<()> {
        Ok(self.file.set_len(0)?)
    }
}
