//! The members of a folder, a ZIP or a tar. Nothing is ever unpacked to disk.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err::File;
use itertools::Itertools;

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

/// What an entry of a folder or an archive is.
#[derive(Clone, Copy)]
enum Entry {
    File(Place),
    Folder,
    Other,
}

impl Container {
    /// Refuses links, special files, repeated names and names that lead outside.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut container =
            Self { path: path.into(), kind: Kind::of(path), zip: None, members: BTreeMap::new() };
        match container.kind {
            Kind::Folder => container.list_folder()?,
            Kind::Zip => container.list_zip()?,
            Kind::Tar => container.list_tar()?,
        }
        container.enter_only_folder();
        Ok(container)
    }

    fn add(&mut self, name: &str, entry: Entry) -> io::Result<()> {
        let name = name.strip_prefix("./").unwrap_or(name);
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        if is_absolute || name.split(['/', '\\']).any(|part| part == "..") {
            return Err(fault(format!("{name} is a path that leaves it")));
        }
        let place = match entry {
            Entry::File(place) => place,
            Entry::Folder => return Ok(()),
            Entry::Other => return Err(fault(format!("{name} is a link or a special file"))),
        };
        if self.members.insert(name.into(), place).is_some() {
            Err(fault(format!("{name} is in it twice")))
        } else if self.members.len() > MAX_MEMBERS {
            Err(fault(format!("it has more than {MAX_MEMBERS} members")))
        } else {
            Ok(())
        }
    }

    /// `zip -r pack.zip pack` puts the folder's name before every member's.
    fn enter_only_folder(&mut self) {
        let first = self.members.keys().next().filter(|_| self.kind != Kind::Folder);
        let Some((folder, _)) = first.and_then(|name| name.split_once('/')) else { return };
        let prefix = format!("{folder}/");
        let inside =
            self.members.iter().map(|(name, place)| Some((name.strip_prefix(&prefix)?.into(), *place)));
        if let Some(members) = inside.collect() {
            self.members = members;
        }
    }

    fn list_folder(&mut self) -> io::Result<()> {
        let root = self.path.clone();
        for entry in walkdir::WalkDir::new(&root).min_depth(1).sort_by_file_name() {
            let entry = entry?;
            let parts = entry.path().strip_prefix(&root).unwrap_or(entry.path()).iter();
            let name = parts.map(|part| part.to_string_lossy()).join("/");
            let found = match entry.file_type() {
                kind if kind.is_file() => Entry::File(Place { size: entry.metadata()?.len(), at: 0 }),
                kind if kind.is_dir() => Entry::Folder,
                _ => Entry::Other,
            };
            self.add(&name, found)?;
        }
        Ok(())
    }

    fn list_tar(&mut self) -> io::Result<()> {
        let mut archive = tar::Archive::new(File::open(&self.path)?);
        // Otherwise members could hide behind the blocks that mark the end.
        archive.set_ignore_zeros(true);
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            let found = match entry.header().entry_type() {
                kind if kind.is_file() => {
                    Entry::File(Place { size: entry.size(), at: entry.raw_file_position() })
                }
                kind if kind.is_dir() && entry.size() == 0 => Entry::Folder,
                _ => Entry::Other,
            };
            self.add(&String::from_utf8_lossy(&entry.path_bytes()), found)?;
        }
        Ok(())
    }

    fn list_zip(&mut self) -> io::Result<()> {
        let file = File::open(&self.path)?;
        let mut unclaimed = file.metadata()?.len();
        let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
        if directory_entries(&self.path, archive.central_directory_start())? != archive.len() {
            return Err(fault("a member is in it twice".into()));
        }
        for number in 0..archive.len() {
            let entry = archive.by_index_raw(number)?;
            // Members that shared their bytes could expand without any bound.
            unclaimed = (unclaimed.checked_sub(entry.compressed_size()))
                .ok_or_else(|| fault("its members claim more bytes than it has".into()))?;
            let found = if entry.is_symlink() {
                Entry::Other
            } else if entry.is_dir() && entry.size() == 0 {
                Entry::Folder
            } else {
                Entry::File(Place { size: entry.size(), at: number as u64 })
            };
            self.add(&String::from_utf8_lossy(entry.name_raw()), found)?;
        }
        self.zip = Some(Mutex::new(archive));
        Ok(())
    }

    /// Gives `consume` a member's bytes, to read to their end. It is an error if they are not as many
    /// as listed, and at most one more is ever read, whatever the member expands to.
    pub fn with_member<T>(
        &self,
        name: &str,
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        let place = self.members[name];
        let exactly = |member: &mut dyn Read| {
            let mut capped = member.take(place.size + 1);
            let result = consume(&mut capped)?;
            match capped.limit() {
                0 => Err(fault("it expands past its listed size".into())),
                1 => Ok(result),
                _ => Err(fault("it is cut short".into())),
            }
        };
        if let Some(zip) = &self.zip {
            let mut archive = zip.lock().unwrap_or_else(PoisonError::into_inner);
            return exactly(&mut archive.by_index(place.at as usize)?);
        }
        if self.kind == Kind::Folder {
            return exactly(&mut File::open(self.path.join(name))?.into_file());
        }
        let mut file = File::open(&self.path)?.into_file();
        file.seek(SeekFrom::Start(place.at))?;
        exactly(&mut file.take(place.size))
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
