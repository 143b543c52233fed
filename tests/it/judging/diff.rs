//! `diff`.

use serde_json::json;

use crate::support::{Sandbox, pairs};

#[test]
fn changes_are_ranked_and_a_regression_fails() {
    let repo = Sandbox::new();
    repo.change("Old", "a b=fail c=flaky d e=fail f=skip same");
    repo.change("New", "a=fail b c d=flaky e=error f g same");
    let result = repo.json("diff HEAD~1 HEAD", 1);
    assert_eq!(
        pairs(&result["changes"], "kind"),
        "a=regressed d=regressed e=changed f=changed b=improved c=improved g=added"
    );
    let first = &result["changes"][0];
    assert_eq!((&first["before"], &first["after"]), (&json!("passed"), &json!("failed")));
    for line in ["compare HEAD~1..HEAD", "diff HEAD~1...", "diff HEAD~1"] {
        assert_eq!(repo.json(line, 1)["changes"], result["changes"], "{line}");
    }
}

#[test]
fn an_old_failure_passes_but_an_added_one_or_a_new_problem_fails() {
    let repo = Sandbox::new();
    repo.change("Old", "a=fail");
    repo.change("Same", "a=fail b");
    repo.run("diff HEAD~1 HEAD").exits(0);
    repo.change("Added", "a=fail b c=fail");
    repo.run("diff HEAD~1 HEAD").exits(1);
    repo.edit();
    repo.run("diff").exits(3).says("working tree is incomplete");
    repo.give("record --exit-status 1", "a b c").exits(0);
    repo.run("diff").exits(1).says("1 new problem");
}

#[test]
fn asking_less_needs_leave() {
    let repo = Sandbox::new();
    repo.change("Old", "a b | b");
    let (plan, a) = (".testledger/plan/default.jsonl", r#"{"classname":"t","name":"a""#);
    let with_a = |line: &str| repo.read(plan).replace(&format!("{a}}}"), line);
    let looser = [
        (plan, with_a("")),
        (plan, with_a(&format!(r#"{a},"skip":"allowed"}}"#))),
        (plan, repo.read(plan).replace(r#","copies":2"#, "")),
        (".testledger/config.json", json!({ "version": 1, "unplanned": ["x*"] }).to_string()),
        (".testledger/exclude", repo.read(".testledger/exclude") + "docs/\n"),
    ];
    for (file, text) in looser {
        repo.write(file, text);
        repo.run("diff").exits(3).says("the new side asks less");
        repo.run("diff --allow-plan-changes").exits(0);
        repo.git(&["restore", ".testledger"]);
    }
}

#[test]
fn a_side_without_evidence_takes_its_ancestors_outcomes() {
    let repo = Sandbox::new();
    let tested = repo.change("Tested", "a");
    repo.edit();
    repo.commit("Untested");
    let shallow = repo.clone_as("shallow", &["--depth", "1"]);
    for clone in [&repo, &shallow] {
        clone.edit();
        clone.record("a=fail");
    }
    repo.run("diff").exits(1).says(&format!("outcomes from its ancestor {}", &tested[..8]));
    shallow.run("diff").exits(3).says("HEAD is incomplete");
}

#[test]
fn a_changed_failure_reads_like_a_diff() {
    let repo = Sandbox::new();
    let fail_with = |total: u32| {
        repo.edit();
        let failure = format!("<failure>in adds\nthe total is {total}\nat cart.py:4</failure>");
        repo.write(
            "report.xml",
            format!("<testsuite><testcase name='adds'>{failure}</testcase></testsuite>"),
        );
        repo.run("record report.xml").exits(0);
    };
    fail_with(1);
    repo.commit("Old");
    fail_with(2);
    repo.run("diff")
        .exits(0)
        .says("still failed, differently")
        .says("- the total is 1")
        .says("+ the total is 2");
}

#[test]
fn white_space_that_widens_exclude_asks_less() {
    for (before, code) in [("notes.txt\t\n", 3), ("notes.txt\\ \n", 3), ("notes.txt  \r\n", 0)] {
        let repo = Sandbox::new();
        repo.run("init").exits(0);
        for exclude in [before, "notes.txt\n"] {
            repo.write(".testledger/exclude", exclude);
            repo.change("Exclude", "a");
        }
        repo.run("diff HEAD^ HEAD").exits(code);
    }
}
