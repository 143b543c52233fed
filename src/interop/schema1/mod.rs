//! Explicit inventories in MoonTestLedger's schema 1: a plan of reports, and the files that bring them.
//!
//! These files are read strictly. An unknown field, a repeated key or a contradiction is an error that
//! names its place; what is merely absent is left for the judge, as missing evidence.

mod bundle;
mod open;
mod plan;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use bundle::{Bundle, Collection, Document};
pub use open::open_under;
pub use plan::{Plan, PlannedReport};

use super::{NotText, decode};
use crate::model::TestId;

/// The one schema that is read and written.
const SCHEMA: u32 = 1;

/// A schema-1 file that breaks a rule. Reports are named by their ids.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    #[error(transparent)]
    NotText(#[from] NotText),
    /// Bad syntax, a wrong type, or an unknown, absent or repeated field, with its line and column.
    #[error("it is not a schema-1 {kind}: {reason}")]
    Malformed { kind: &'static str, reason: String },
    #[error("it has schema {found}, and only schema 1 can be read")]
    OtherSchema { found: String },
    #[error("{place} is empty")]
    Empty { place: String },
    #[error("the id {id:?} stands twice in `{list}`")]
    RepeatedId { list: &'static str, id: String },
    #[error("report {report:?} has attempt 0; attempts count from 1")]
    AttemptZero { report: String },
    #[error("report {report:?} is attempt {attempt}, but its shard has no attempt {}", attempt - 1)]
    AttemptGap { report: String, attempt: u32 },
    #[error("report {report:?} lists the case {case:?} twice")]
    RepeatedCase { report: String, case: TestId },
    #[error("the case {case:?} is in two shards of one environment, in reports {first:?} and {second:?}")]
    CaseInTwoShards { case: TestId, first: String, second: String },
    #[error("the case {case:?} is twice in one attempt, in reports {first:?} and {second:?}")]
    CaseTwiceInAttempt { case: TestId, first: String, second: String },
    #[error("report {report:?} retries the case {case:?}, which is not in attempt 1 of its shard")]
    RetryOfUnplannedCase { report: String, case: TestId },
    #[error("the report {id:?} is not in the plan")]
    UnplannedReport { id: String },
    #[error("document {id:?} has {field} {found:?}, but the plan has {planned:?}")]
    BindingDiffers { id: String, field: &'static str, found: String, planned: String },
    #[error("the path {path:?} {fault}")]
    Path { path: String, fault: PathFault },
    #[error("{path:?} cannot be read: {error}")]
    Unreadable { path: PathBuf, error: io::Error },
}

/// Why a listed path is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathFault {
    /// It is absolute, or has `..`.
    #[error("may leave its folder; write it relative to that folder, without `..`")]
    Outside,
    /// It, or a folder on the way, is a link.
    #[error("goes through a link")]
    Link,
    /// It is a folder, a pipe or a device.
    #[error("is not a regular file")]
    NotAFile,
}

/// Reads one kind of file. Another schema is named as such, before any field that only it has.
fn read<T: DeserializeOwned>(bytes: &[u8], kind: &'static str) -> Result<T, Error> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Header {
        schema: serde_json::Value,
    }

    let text = decode(bytes)?;
    // Serde quotes an unknown key as it is.
    let malformed = |error: serde_json::Error| Error::Malformed {
        kind,
        reason: error.to_string().replace(char::is_control, "\u{fffd}"),
    };
    let Header { schema } = serde_json::from_str(&text).map_err(malformed)?;
    if schema != SCHEMA {
        return Err(Error::OtherSchema { found: schema.to_string() });
    }
    serde_json::from_str(&text).map_err(malformed)
}

fn check_filled(text: &str, place: impl FnOnce() -> String) -> Result<(), Error> {
    if text.trim().is_empty() { Err(Error::Empty { place: place() }) } else { Ok(()) }
}

fn check_ids<'a>(list: &'static str, ids: impl Iterator<Item = &'a String>) -> Result<(), Error> {
    let mut seen = HashSet::default();
    for (index, id) in ids.enumerate() {
        check_filled(id, || format!("`{list}[{index}].id`"))?;
        if !seen.insert(id) {
            return Err(Error::RepeatedId { list, id: id.clone() });
        }
    }
    Ok(())
}
