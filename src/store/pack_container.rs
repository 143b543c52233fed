//! The members of a folder, a ZIP or a tar. Nothing is ever unpacked to disk.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err::File;

/// The most entries that a pack may have.
const MAX_MEMBERS: usize = 1_000_000;

/// A pack's kind, which its name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Folder,
    Zip,
    Tar,
}

impl Kind {
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            _ if path.is_dir() => Self::Folder,
            Some(extension) if extension == "zip" => Self::Zip,
            Some(extension) if extension == "tar" => Self::Tar,
            _ => Self::Folder,
        }
    }
}

/// A member's size, and its offset in a tar or its number in a ZIP.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub size: u64,
    at: u64,
}

pub(super) struct Container {
    path: PathBuf,
    kind: Kind,
    zip: Option<Mutex<zip::ZipArchive<BufReader<File>>>>,
    pub members: BTreeMap<String, Place>,
}

fn fault(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

impl Container {
    /// Refuses links, special files and repeated names.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut container =
            Self { path: path.into(), kind: Kind::of(path), zip: None, members: BTreeMap::new() };
        match container.kind {
            Kind::Folder => container.list_folder()?,
            Kind::Zip => container.list_zip()?,
            Kind::Tar => container.list_tar()?,
        }
        Ok(container)
    }

    fn add(&mut self, name: &str, is_file: bool, place: Place) -> io::Result<()> {
        let name = name.strip_prefix("./").unwrap_or(name);
        if !is_file {
            Err(fault(format!("{name} is a link or a special file")))
        } else if self.members.insert(name.into(), place).is_some() {
            Err(fault(format!("{name} is in it twice")))
        } else if self.members.len() > MAX_MEMBERS {
            Err(fault(format!("it has more than {MAX_MEMBERS} members")))
        } else {
            Ok(())
        }
    }

    fn list_folder(&mut self) -> io::Result<()> {
        let root = self.path.clone();
        for entry in walkdir::WalkDir::new(&root).min_depth(1).sort_by_file_name() {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                let parts = entry.path().strip_prefix(&root).unwrap_or(entry.path()).iter();
                let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                self.add(&name, entry.file_type().is_file(), Place { size: entry.metadata()?.len(), at: 0 })?;
            }
        }
        Ok(())
    }

    fn list_tar(&mut self) -> io::Result<()> {
        let mut archive = tar::Archive::new(File::open(&self.path)?);
        // Otherwise members could hide behind the blocks that mark the end.
        archive.set_ignore_zeros(true);
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            let kind = entry.header().entry_type();
            if !kind.is_dir() {
                let place = Place { size: entry.size(), at: entry.raw_file_position() };
                self.add(&String::from_utf8_lossy(&entry.path_bytes()), kind.is_file(), place)?;
            }
        }
        Ok(())
    }

    fn list_zip(&mut self) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(File::open(&self.path)?))?;
        if directory_entries(&self.path, archive.central_directory_start())? != archive.len() {
            return Err(fault("a member is in it twice".into()));
        }
        for number in 0..archive.len() {
            let entry = archive.by_index_raw(number)?;
            if !entry.is_dir() {
                let place = Place { size: entry.size(), at: number as u64 };
                self.add(&String::from_utf8_lossy(entry.name_raw()), !entry.is_symlink(), place)?;
            }
        }
        self.zip = Some(Mutex::new(archive));
        Ok(())
    }

    /// Gives `consume` a member's bytes: at most one more than its listed size, whatever it expands to.
    pub fn with_member<T>(
        &self,
        name: &str,
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        let place = self.members[name];
        if let Some(zip) = &self.zip {
            let mut archive = zip.lock().unwrap_or_else(PoisonError::into_inner);
            return consume(&mut archive.by_index(place.at as usize)?.take(place.size + 1));
        }
        if self.kind == Kind::Folder {
            return consume(&mut File::open(self.path.join(name))?.into_file().take(place.size + 1));
        }
        let mut file = File::open(&self.path)?.into_file();
        file.seek(SeekFrom::Start(place.at))?;
        consume(&mut file.take(place.size))
    }
}

/// Counts the headers of a ZIP's central directory, since the reader keeps one entry for each name.
fn directory_entries(path: &Path, start: u64) -> io::Result<usize> {
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(start))?;
    let mut header = [0; 46];
    let mut count = 0;
    while file.read_exact(&mut header).is_ok() && header.starts_with(b"PK\x01\x02") {
        // The lengths of the name, the extra field and the comment.
        let rest = [28, 30, 32].map(|at| i64::from(u16::from_le_bytes([header[at], header[at + 1]])));
        file.seek_relative(rest.iter().sum())?;
        count += 1;
    }
    Ok(count)
}
