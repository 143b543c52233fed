//! `cargo nextest list --message-format json`.
//!
//! nextest's report names a test by its binary's id and its own name. It leaves out the tests that are
//! ignored or filtered out, so this does too.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::ListError;
use crate::model::{NameArena, TestId};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct List {
    rust_suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
struct Suite {
    testcases: BTreeMap<String, Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Test {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: Status,
}

/// An ignored test is a mismatch, unless `--run-ignored` was given.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Matches,
    Mismatch,
}

/// The list, where Cargo's progress lines were saved with it.
pub(super) fn after_build_output(text: &str) -> Option<&str> {
    text.find("\n{\"rust-build-meta\"").map(|at| &text[at..])
}

pub(super) fn read(text: &str) -> Result<Vec<TestId>, ListError> {
    let list: List = serde_json::from_str(text).map_err(ListError::Json)?;
    let mut names = NameArena::default();
    let mut spans = Vec::new();
    for (binary, suite) in &list.rust_suites {
        let running = suite.testcases.iter().filter(|(_, test)| test.filter_match.status == Status::Matches);
        spans.extend(running.map(|(name, _)| names.push(binary, name)));
    }
    Ok(spans.into_iter().map(names.finish()).collect())
}
