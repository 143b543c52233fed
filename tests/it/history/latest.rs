//! `latest`: each test's newest execution.

use serde_json::{Value, json};

use crate::support::{Sandbox, column, pairs};

fn executions(repo: &Sandbox, args: &str) -> Value {
    repo.json(&format!("latest {args}"), 0)["executions"].take()
}

#[test]
fn with_nothing_recorded_it_says_so() {
    for repo in [Sandbox::unborn(), Sandbox::new()] {
        assert_eq!(repo.run("latest").exits(0).stdout, "nothing is recorded yet\n");
        assert_eq!(executions(&repo, ""), json!([]));
    }
}

#[test]
fn each_test_has_its_newest_execution_and_says_if_that_is_current() {
    let repo = Sandbox::new();
    repo.change("Add tests", "c=error b=fail a");
    repo.edit();
    repo.record("b=fail a=fail");
    repo.give("append", "b").exits(0);
    repo.give("record --env linux", "a=skip").exits(0);
    let latest = repo.json("latest", 0);
    assert_eq!(pairs(&latest["executions"], "outcome"), "a=failed b=passed c=errored linux:a=skipped");
    assert_eq!(column(&latest["executions"], "current"), "true true false true");
    assert_eq!(
        latest["counts"],
        json!({"passed": 1, "failed": 1, "errored": 1, "skipped": 1, "recovered": 0})
    );
    assert_eq!(pairs(&executions(&repo, "--env linux"), "outcome"), "linux:a=skipped");
    repo.run("latest").says("4 tests: 1 errored, 1 failed, 1 passed, 1 skipped; 3 of the current source");
}

#[test]
fn an_execution_says_where_and_how_it_ran() {
    let repo = Sandbox::new();
    let report = r#"<testsuite><testcase classname="t" name="a" time="1.5" file="code.txt"/></testsuite>"#;
    repo.run_with_input("record -", report).exits(0);
    let clean = executions(&repo, "")[0].take();
    let head = repo.git(&["rev-parse", "HEAD"]);
    let expected = json!({"seconds": 1.5, "file": "code.txt", "commit": head, "working_tree": false, "origin": "local", "command": null});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(clean.get(field), Some(value), "{field}");
    }
    assert_eq!(repo.run(&format!("cat {}", clean["digest"])).exits(0).stdout, report);

    repo.edit();
    repo.run_tests("", "a", 0).exits(0);
    let edited = executions(&repo, "")[0].take();
    assert_eq!((&edited["working_tree"], &edited["command"][0]), (&json!(true), &json!("sh")));
}

#[test]
fn it_ignores_the_local_store_unless_asked() {
    let repo = Sandbox::new();
    repo.change("Add tests", "a b");
    repo.run_tests("--local", "a=fail", 1).exits(1);
    assert_eq!(pairs(&executions(&repo, ""), "outcome"), "a=passed b=passed");
    assert_eq!(pairs(&executions(&repo, "--local"), "outcome"), "a=failed b=passed");
}

#[test]
fn it_reads_pruned_runs_from_history_also_in_a_bare_clone() {
    let repo = Sandbox::new();
    repo.change("Add tests", "a old=fail");
    repo.change("Edit", "a");
    let before = executions(&repo, "");
    repo.run("prune --keep-days 0").exits(0);
    assert_eq!(repo.stored("binding.json").len(), 1);
    repo.commit("Prune");
    assert_eq!(pairs(&before, "outcome"), "a=passed old=failed");
    assert_eq!(executions(&repo, ""), before);
    assert_eq!(executions(&repo.clone_as("bare", &["--bare"]), ""), before);
}
