//! An in-toto statement with the test-result predicate. It is not signed.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::entries::{Entry, Status, entries};
use crate::judge::{Judgement, Stamp};
use crate::render::json;
use crate::render::words::recording_place;

/// A statement whose subject is the source that was judged. The judgement must list all its tests.
///
/// The result is `FAILED` unless the gate is `pass`, and `WARNED` if a test passed only on retry.
/// A test that was allowed to skip is in none of the lists.
pub fn in_toto(out: &mut dyn Write, judgement: &Judgement) -> io::Result<()> {
    let entries = entries(judgement);
    let names = |wanted: fn(&Entry<'_>) -> bool| -> Vec<String> {
        entries.iter().filter(|entry| wanted(entry)).map(Entry::full_name).collect()
    };
    let (failed, warned) = (names(|entry| entry.is_wrong()), names(|entry| entry.is_flaky()));
    let result = match (failed.is_empty(), warned.is_empty()) {
        (false, _) => "FAILED",
        (true, false) => "WARNED",
        (true, true) => "PASSED",
    };
    // Schema-1 files are judged without a repository, and their source is a digest of its own.
    let outside_git = judgement.source.as_str().len() == 64
        && judgement.recordings.iter().any(|stamp| stamp.binding.document.is_some());
    let algorithm = if outside_git { "sha256" } else { "gitTree" };
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": "source", "digest": { algorithm: judgement.source } }],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": result,
            "configuration": judgement.recordings.iter().map(|stamp| recording(stamp)).collect::<Vec<_>>(),
            "passedTests": names(|entry| entry.status == Status::Passed && !entry.is_flaky()),
            "warnedTests": warned,
            "failedTests": failed,
        },
    });
    json::line(out, &statement)
}

/// A resource descriptor of a recording's index, with how the tests were run.
fn recording(stamp: &Stamp) -> Value {
    let binding = &stamp.binding;
    json!({
        "name": recording_place(binding, "run "),
        "digest": { "sha256": binding.index },
        "annotations": {
            "recording": stamp.id,
            "environment": binding.environment,
            "origin": binding.origin,
            "command": binding.command,
            "reports": binding.reports.iter().map(|report| report.digest).collect::<Vec<_>>(),
        },
    })
}
