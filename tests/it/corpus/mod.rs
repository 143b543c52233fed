//! Reports of real runners, and public ones, give the gates and counts that are expected of them.

mod formats;
mod invented;
mod junit;
mod properties;
mod refusals;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testledger::model::{Detail, Gate, Outcome, Report};
use testledger::report::{Depth, ReadOptions, SNIFF_BYTES, Sniff, read, sniff};

fn fixtures(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder)
}

fn fixture(path: &str) -> Vec<u8> {
    fs_err::read(fixtures(path)).unwrap()
}

/// The path and the bytes of every report in `fixtures/`.
fn all_fixtures() -> Vec<(String, Vec<u8>)> {
    let named = |(row, bytes): (Value, _)| (row["file"].as_str().unwrap().to_owned(), bytes);
    ["runners", "formats"].into_iter().flat_map(|folder| rows(&fixtures(folder))).map(named).collect()
}

fn whole(bytes: impl AsRef<[u8]>) -> Report {
    read(bytes.as_ref(), ReadOptions { depth: Depth::Full, exit_status: None }).unwrap()
}

/// A line for each case, and then for each problem.
fn lines(report: &Report) -> Vec<String> {
    let cases = report.cases.iter().map(|case| {
        format!("{} {}{}", case.outcome, case.id, if case.invented { " (invented)" } else { "" })
    });
    cases
        .chain(report.problems.iter().map(|problem| format!("{:?}: {}", problem.kind, problem.message)))
        .collect()
}

fn detail<'a>(report: &'a Report, name: &str) -> &'a Detail {
    report.cases.iter().find(|case| case.id.name() == name).unwrap().detail.as_ref().unwrap()
}

/// Each line of a folder's `expected.jsonl`, with the bytes of the file that it names.
fn rows(folder: &Path) -> Vec<(Value, Vec<u8>)> {
    let row = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        let bytes = fs_err::read(folder.join(row["file"].as_str().unwrap())).unwrap();
        (row, bytes)
    };
    fs_err::read_to_string(folder.join("expected.jsonl")).unwrap().lines().map(row).collect()
}

/// The gate and the counts of one report in an empty store.
fn judge(bytes: &[u8], exit_status: Option<i32>) -> Value {
    let report = read(bytes, ReadOptions { depth: Depth::Brief, exit_status });
    let mut tests = BTreeMap::new();
    for case in report.iter().flat_map(|report| &report.cases) {
        let worst = tests.entry(&case.id).or_insert(case.outcome);
        *worst = case.outcome.max(*worst);
    }
    let gate = |report: &Report| {
        let gate = match tests.values().max() {
            None | Some(Outcome::Skipped) => Gate::Incomplete,
            Some(worst) if worst.is_failure() || exit_status.is_some_and(|status| status != 0) => Gate::Fail,
            Some(_) => Gate::Pass,
        };
        report.problems.iter().map(|problem| problem.kind.gate()).fold(gate, Gate::max).as_str()
    };
    let mut result = json!({ "gate": report.as_ref().map_or("invalid", gate) });
    for outcome in [Outcome::Passed, Outcome::Failed, Outcome::Errored, Outcome::Skipped, Outcome::Recovered]
    {
        result[outcome.as_str()] = tests.values().filter(|found| **found == outcome).count().into();
    }
    if let Ok(report) = &report {
        assert_eq!(sniff(&bytes[..bytes.len().min(SNIFF_BYTES)]), Sniff::Report(report.format));
    }
    result
}

fn check_with_exit_status(folder: &str, files: usize) {
    let rows = rows(&fixtures(folder));
    assert_eq!(rows.len(), files);
    for (row, bytes) in rows {
        let status = serde_json::from_value(row["runner_exit"].clone()).unwrap();
        assert_eq!(judge(&bytes, None), row["alone"], "{} alone", row["file"]);
        assert_eq!(judge(&bytes, status), row["with_exit"], "{} with its exit status", row["file"]);
    }
}

#[test]
fn junit_reports_of_real_runners() {
    check_with_exit_status("runners", 187);
}

#[test]
fn reports_in_other_formats() {
    check_with_exit_status("formats", 27);
}

#[test]
#[ignore = "needs the public corpus in $TESTLEDGER_CORPUS"]
fn public_reports() {
    let corpus = PathBuf::from(std::env::var_os("TESTLEDGER_CORPUS").expect("TESTLEDGER_CORPUS is set"));
    let rows = rows(&corpus.join("public"));
    assert_eq!(rows.len(), 86);
    for (row, bytes) in rows {
        for (key, found) in judge(&bytes, None).as_object().unwrap() {
            assert_eq!(*found, row[key], "{key} of {}", row["file"]);
        }
    }
}
