//! `log --test`: when did this test break?

use super::{add, commits, log_text, untested};
use crate::support::{Sandbox, column, pairs};

/// The subjects of the commits in which `log ARGS` says that `a` began to fail.
fn beginnings(repo: &Sandbox, args: &str) -> String {
    let mut listed = commits(repo, &format!("--test t::a {args}"));
    listed.as_array_mut().unwrap().retain(|commit| commit["tests"][0]["began_failing"] == true);
    column(&listed, "subject")
}

#[test]
fn it_marks_where_each_test_began_to_fail_and_shows_the_first_line() {
    let repo = Sandbox::new();
    repo.change("Add tests", "sums sums_tax other");
    repo.change("Break one", "sums=fail sums_tax other=fail");
    untested(&repo, "Hurry");
    repo.change("Break more", "sums=fail sums_tax=error other");
    insta::assert_snapshot!(log_text(&repo, "--test sums -n 4"), @"
    * fail       Break more  (1 errored, 1 failed, 1 passed; 1 regressed, 1 improved)
      errored    t::sums_tax  began to fail here
                 sums_tax crashed
      failed     t::sums
    * -          Hurry  (no evidence)
    * fail       Break one  (2 failed, 1 passed; 2 regressed)
      failed     t::sums  began to fail here
                 sums is wrong
      passed     t::sums_tax
    * pass       Add tests  (3 passed)
      passed     t::sums
      passed     t::sums_tax
    ");
    let newest = &commits(&repo, "--test 't::*tax' -n 1")[0];
    assert_eq!(pairs(&newest["tests"], "verdict"), "sums_tax=errored");
    assert_eq!(newest["tests"][0]["attempts"][0]["message"], "sums_tax crashed");
    repo.run("log --test typo").exits(0).says("no test of these commits matches");
}

#[test]
fn neither_a_gap_nor_the_end_of_the_range_begins_a_failure() {
    let repo = Sandbox::new();
    for (name, tests) in
        [("born", "a=fail b"), ("fixed", "a b"), ("broke", "a=fail b"), ("lost", "b"), ("still", "a=fail b")]
    {
        add(&repo, name, tests);
    }
    assert_eq!(beginnings(&repo, ""), "broke born");
    assert_eq!(beginnings(&repo, "-n 1"), "");
    assert_eq!(beginnings(&repo.clone_as("two", &["--depth=2"]), ""), "");
    assert_eq!(beginnings(&repo.clone_as("three", &["--depth=3"]), ""), "");
    assert_eq!(beginnings(&repo.clone_as("four", &["--depth=4"]), ""), "broke");
}

#[test]
fn a_merge_begins_a_failure_only_if_the_branch_is_not_listed() {
    let repo = Sandbox::new();
    add(&repo, "fine", "a");
    repo.git(&["switch", "-qc", "topic"]);
    add(&repo, "broke", "a=fail");
    repo.git(&["switch", "-q", "main"]);
    add(&repo, "other", "a");
    repo.git(&["merge", "-q", "--no-commit", "topic"]);
    add(&repo, "merge", "a=fail");
    assert_eq!(beginnings(&repo, ""), "broke");
    assert_eq!(beginnings(&repo, "--first-parent"), "merge");
}
