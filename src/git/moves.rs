//! What Git did to the working tree while a command ran, even if it was undone since: `HEAD`'s log tells.

use std::collections::BTreeSet;
use std::io::{Read, Seek, SeekFrom};

use gix::ObjectId;
use gix::refs::file::log::iter::forward;

use super::paths::text;
use super::{Repo, Result, Snapshot};

const HEAD_LOG: &str = "logs/HEAD";

/// How far `HEAD`'s log went at some moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogMark(u64);

impl Repo {
    pub(crate) fn mark_head_log(&self) -> LogMark {
        LogMark(self.git_dir().join(HEAD_LOG).metadata().map_or(0, |log| log.len()))
    }

    /// The source paths that a checkout, a rebase, a reset or a stash may have rewritten since the mark,
    /// when the source was `before`. None if Git keeps no such log.
    pub(crate) fn rewritten_since(&self, mark: LogMark, before: &Snapshot) -> Result<BTreeSet<String>> {
        let (mut lines, mut paths) = (Vec::new(), BTreeSet::new());
        if let Ok(mut log) = std::fs::File::open(self.git_dir().join(HEAD_LOG)) {
            let _ = log.seek(SeekFrom::Start(mark.0)).and_then(|_| log.read_to_end(&mut lines));
        }
        let tree = |id: ObjectId| Ok::<_, super::Error>(self.commit(id)?.map(|commit| commit.tree));
        for line in forward(&lines).flatten().filter(|line| !line.message.starts_with(b"commit")) {
            if let Some((old, new)) = tree(line.previous_oid())?.zip(tree(line.new_oid())?) {
                let changes = self.changes(Some(old), new, &[], &before.exclude)?;
                paths.extend(changes.iter().map(|change| text(&change.path)));
            }
            // A stash resets what is not committed.
            if line.message.starts_with(b"reset") {
                paths.extend(before.changed.iter().map(|changed| changed.path.clone()));
            }
        }
        Ok(paths)
    }
}
