//! Each report is recorded in an empty store and verified, through the library that the command wraps.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testledger::host::Host;
use testledger::model::TestId;
use testledger::report::{SNIFF_BYTES, Sniff, sniff};
use testledger::{Error, Ledger, RecordOptions, Selection, Target, Tested};

use super::{fixture, fixtures, rows, whole};
use crate::support::Sandbox;

/// The result of `verify` for one report, with the plan of `planned` or none. `None` if it is refused.
fn judge(repo: &Sandbox, report: &Path, exit_status: Option<i32>, planned: &[TestId]) -> Option<Value> {
    for folder in
        [".testledger/runs", ".testledger/plan"].map(|it| repo.path(it)).iter().filter(|it| it.exists())
    {
        fs_err::remove_dir_all(folder).unwrap();
    }
    if !planned.is_empty() {
        let lines: String = planned.iter().map(|test| format!("{}\n", json!(test))).collect();
        repo.write(".testledger/plan/default.jsonl", lines);
    }
    let ledger = Ledger::with_host(&repo.dir, Host::with_variables(Vec::new())).unwrap();
    let options =
        RecordOptions { exit_status, source: Some(Tested::WorkingTree), ..RecordOptions::default() };
    match ledger.record(&[report], &options) {
        Err(Error::Report { .. }) => return None,
        other => other.unwrap(),
    };
    Some(json!(ledger.verify(&Target::WorkingTree, &Selection::default()).unwrap()))
}

fn check(repo: &Sandbox, report: &Path, exit_status: Option<i32>, expected: &Value) {
    let place = format!("{} with exit status {exit_status:?}", report.display());
    let Some(found) = judge(repo, report, exit_status, &[]) else {
        return assert_eq!(expected["gate"], "invalid", "{place}");
    };
    assert_eq!(found["gate"], expected["gate"], "{place}");
    for count in ["passed", "failed", "errored", "skipped", "recovered"] {
        assert_eq!(found["counts"][count], expected[count], "{count} of {place}");
    }
    let bytes = fs_err::read(report).unwrap();
    assert_eq!(sniff(&bytes[..bytes.len().min(SNIFF_BYTES)]), Sniff::Report(whole(&bytes).format), "{place}");
}

fn exit_status(row: &Value) -> Option<i32> {
    serde_json::from_value(row["runner_exit"].clone()).unwrap()
}

fn path(folder: &Path, row: &Value) -> PathBuf {
    folder.join(row["file"].as_str().unwrap())
}

fn check_folder(folder: &str, files: usize, key: &str) {
    let (repo, folder) = (Sandbox::new(), fixtures(folder));
    let rows = rows(&folder);
    assert_eq!(rows.len(), files);
    for (row, _) in rows {
        check(&repo, &path(&folder, &row), exit_status(&row).filter(|_| key == "with_exit"), &row[key]);
    }
}

#[test]
fn junit_reports_of_real_runners_alone() {
    check_folder("runners", 187, "alone");
}

#[test]
fn junit_reports_of_real_runners_with_their_exit_status() {
    check_folder("runners", 187, "with_exit");
}

#[test]
fn reports_in_other_formats() {
    check_folder("formats", 28, "alone");
    check_folder("formats", 28, "with_exit");
}

#[test]
#[ignore = "needs the public corpus in $TESTLEDGER_CORPUS"]
fn public_reports() {
    let corpus = PathBuf::from(std::env::var_os("TESTLEDGER_CORPUS").expect("TESTLEDGER_CORPUS is set"));
    let (repo, folder) = (Sandbox::new(), corpus.join("public"));
    let rows = rows(&folder);
    assert_eq!(rows.len(), 86);
    for (row, _) in rows {
        check(&repo, &path(&folder, &row), None, &row);
    }
}

/// The tests that a healthy run of the same suite would have planned: those that the truth names.
fn healthy_plan(file: &str) -> Vec<TestId> {
    let tests: &[(&str, &str)] = match file {
        "googletest/list-only.xml" => &[("Fast", "A"), ("Fast", "B"), ("Fast", "C")],
        "gotestsum/flaky-after-exit.xml" => {
            &["TestA", "TestB", "TestC"].map(|name| ("example.com/app/a", name))
        }
        "jest/only.xml" => &[("s a", "s a"), ("s b", "s b")],
        "mocha/only.xml" => &[("a", "s a"), ("b", "s b")],
        "node-test-24/no-tests.xml" => &[("test", "a"), ("test", "b"), ("test", "c")],
        "playwright/only.xml" => &[("a.test.js", "s › a"), ("a.test.js", "s › b")],
        // Its report names every test of its suite.
        _ => {
            let cases = whole(fixture(&format!("runners/{file}"))).cases;
            let ran = cases.into_iter().filter(|case| case.outcome != testledger::model::Outcome::Skipped);
            return ran.map(|case| case.id).collect();
        }
    };
    tests.iter().map(|(classname, name)| TestId::new(classname, name)).collect()
}

/// A plan only demands more, so just the broken runs that are green without one are tried with one.
#[test]
fn a_plan_leaves_green_only_the_broken_runs_that_the_docs_list() {
    let (repo, folder) = (Sandbox::new(), fixtures("runners"));
    let truth = fs_err::read_to_string(folder.join("truth.jsonl")).unwrap();
    let truth = truth.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let is_broken = |run: &Value| {
        let ran_nothing = run["passed"] == 0 && run["recovered"] == 0 && run["clean"] == false;
        ran_nothing || ["failed_or_errored", "not_run", "runner_exit"].iter().any(|key| run[key] != 0)
    };
    repo.run("init").exits(0);
    let broken: Vec<Value> = truth.filter(is_broken).map(|run| run["file"].clone()).collect();
    assert_eq!(broken.len(), 153);

    let mut green: Vec<Value> = rows(&folder).into_iter().map(|(row, _)| row).collect();
    green.retain(|row| broken.contains(&row["file"]) && row["with_exit"]["gate"] == "pass");
    assert_eq!(green.len(), 9);
    green.retain(|row| {
        let plan = healthy_plan(row["file"].as_str().unwrap());
        judge(&repo, &path(&folder, row), exit_status(row), &plan).unwrap()["gate"] == "pass"
    });
    let files: Vec<_> = green.iter().map(|row| row["file"].as_str().unwrap()).collect();
    assert_eq!(files, ["nextest/crash-exit0.xml", "mocha/dry-run.xml", "surefire/duplicates-rerun.xml"]);
}
