//! Many reports in one tar. The same reports always give the same bytes.

use std::io;

use crate::model::StoredReport;

/// The most bytes of one tar.
const MAX_BYTES: usize = 32 << 20;
const BLOCK: usize = 512;

/// A USTAR header with nothing in it that depends on who wrote it, or when.
pub(super) fn plain_header(size: u64) -> tar::Header {
    let mut header = tar::Header::new_ustar();
    header.set_size(size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header.set_entry_type(tar::EntryType::Regular);
    header
}

fn member_name(report: &StoredReport) -> String {
    format!("{}{}", report.digest, report.format.suffix())
}

pub(crate) struct ArchiveBuilder(tar::Builder<Vec<u8>>);

impl ArchiveBuilder {
    /// How many reports a recording may have before they share tars.
    pub const THRESHOLD: usize = 32;

    /// `expected` is about how many bytes it will hold.
    pub fn new(expected: usize) -> Self {
        Self(tar::Builder::new(Vec::with_capacity(expected.min(MAX_BYTES))))
    }

    /// The bytes that a report takes in a tar.
    pub fn space_for(size: usize) -> usize {
        BLOCK + size.next_multiple_of(BLOCK)
    }

    /// Whether a report of this size fits in any tar.
    pub fn can_hold(size: usize) -> bool {
        Self::space_for(size) + 2 * BLOCK <= MAX_BYTES
    }

    pub fn has_room(&self, size: usize) -> bool {
        Self::can_hold(self.0.get_ref().len() + size)
    }

    pub fn is_empty(&self) -> bool {
        self.0.get_ref().is_empty()
    }

    pub fn add(&mut self, report: &StoredReport, bytes: &[u8]) -> io::Result<()> {
        self.0.append_data(&mut plain_header(report.size), member_name(report), bytes)
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        self.0.into_inner()
    }
}

/// The members of a tar, which must be exactly `reports`, in their order.
pub(super) fn members<'a, 'r>(
    bytes: &'a [u8],
    reports: impl Iterator<Item = &'r StoredReport>,
) -> Result<Vec<&'a [u8]>, String> {
    let mut archive = tar::Archive::new(io::Cursor::new(bytes));
    let mut entries = archive.entries_with_seek().map_err(|error| error.to_string())?.raw(true);
    let mut members = Vec::new();
    for report in reports {
        let entry = entries.next().transpose().map_err(|error| error.to_string())?;
        let entry = entry.filter(|entry| {
            *entry.path_bytes() == *member_name(report).as_bytes() && entry.size() == report.size
        });
        let member = entry
            .and_then(|entry| bytes.get(entry.raw_file_position() as usize..)?.get(..report.size as usize));
        members.push(member.ok_or_else(|| format!("it lacks report {}", report.digest))?);
    }
    match entries.next() {
        None => Ok(members),
        Some(_) => Err("it holds more than its binding lists".into()),
    }
}
