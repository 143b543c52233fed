//! JUnit, CTRF and in-toto.

use itertools::Itertools;
use serde_json::{Value, json};
use testledger::report::{ReadOptions, read};

use super::{AWKWARD, awkward, rendered, troubled};
use crate::support::{Sandbox, column};

fn read_back(repo: &Sandbox) -> Vec<String> {
    let report = read(rendered(repo, "show", "junit").as_bytes(), ReadOptions::default()).unwrap();
    assert_eq!(report.problems, []);
    report.cases.iter().map(|case| format!("{}={}", case.id, case.outcome)).sorted().collect()
}

fn parsed(repo: &Sandbox, format: &str) -> Value {
    serde_json::from_str(&rendered(repo, "show", format)).unwrap()
}

#[test]
fn junit_holds_each_test_once_with_its_earlier_failures() {
    let repo = troubled();
    assert_eq!(
        read_back(&repo).join(" "),
        "t::bad=failed t::broken=errored t::gone=errored t::good=passed t::idle=skipped t::left=failed \
         t::lucky=recovered"
    );
    let xml = rendered(&repo, "show", "junit");
    for part in [
        r#"<testsuite name="default" tests="7" failures="2" errors="2" skipped="1""#,
        r#"<rerunFailure message="bad is wrong""#,
        r#"<rerunError message="broken crashed""#,
        r#"<flakyFailure message="lucky is wrong""#,
        r#"<error message="missing: not in the reports" type="missing">"#,
    ] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
}

#[test]
fn junit_keeps_awkward_names_apart() {
    assert_eq!(read_back(&awkward()).iter().unique().count(), AWKWARD.len() + 1);
}

#[test]
fn shards_are_merged_and_environments_are_not() {
    let repo = Sandbox::new();
    repo.give("record --env linux --shard 1/2", "a").exits(0);
    repo.give("record --env linux --shard 2/2", "b").exits(0);
    repo.give("record --env mac", "a=fail").exits(0);
    assert_eq!(read_back(&repo), ["[linux] t::a=passed", "[linux] t::b=passed", "[mac] t::a=failed"]);
    let tests = &parsed(&repo, "ctrf")["results"]["tests"];
    assert_eq!(column(tests, "name"), "[linux] t::a [linux] t::b [mac] t::a");
    assert_eq!(tests[2]["suite"], json!(["mac", "t"]));
}

#[test]
fn ctrf_counts_what_it_lists() {
    let results = &parsed(&troubled(), "ctrf")["results"];
    let tests = &results["tests"];
    assert_eq!(column(tests, "rawStatus"), "failed errored missing passed skipped unresolved recovered");
    assert_eq!(column(tests, "status"), "failed failed failed passed skipped failed passed");
    assert_eq!(column(tests, "retries"), "1 1 null null null null 1");
    assert_eq!(tests[6]["retryAttempts"][0]["message"], "lucky is wrong");
    let counts = ["tests", "passed", "failed", "skipped", "flaky"].map(|key| &results["summary"][key]);
    assert_eq!(counts, [7, 2, 4, 1, 1]);
}

#[test]
fn the_subject_of_a_statement_is_the_tested_tree() {
    let repo = Sandbox::new();
    let tree = repo.git(&["rev-parse", "HEAD^{tree}"]);
    repo.record("a b=flaky c=skip d=fail");
    let statement = parsed(&repo, "in-toto");
    assert_eq!(statement["subject"], json!([{ "name": "source", "digest": { "gitTree": tree } }]));
    let lists = ["passedTests", "warnedTests", "failedTests"].map(|key| &statement["predicate"][key]);
    assert_eq!(json!(lists), json!([["t::a"], ["t::b"], ["t::d"]]));

    let index = testledger::model::Digest::of(repo.read(&repo.stored("evidence.json")[0]).as_bytes());
    assert_eq!(statement["predicate"]["configuration"][0]["digest"]["sha256"], index.to_string());
}
