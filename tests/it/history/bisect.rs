//! `verify --bisect` under `git bisect run`.

use super::untested;
use crate::support::Sandbox;

#[track_caller]
fn assert_finds(repo: &Sandbox, options: &[&str], culprit: &str) {
    let root = repo.git(&["rev-list", "--max-parents=0", "HEAD"]);
    repo.git(&[&["bisect", "start"], options, &["HEAD", &root]].concat());
    let ended = repo.try_git(&["bisect", "run", "testledger", "verify", "--bisect"]);
    ended.exits(0).says(&format!("{culprit} is the first bad commit"));
    repo.git(&["bisect", "reset"]);
}

#[test]
fn it_skips_commits_without_complete_evidence() {
    let repo = Sandbox::new();
    let early = untested(&repo, "Before the store");
    repo.change("Add tests", "a b");
    let partial = repo.change("Run half", "b=fail");
    let hurried = untested(&repo, "Hurry");
    repo.change("Go on", "a b");
    let culprit = repo.change("Break it", "a b=fail");
    untested(&repo, "Hurry");
    repo.change("Go on", "a b=fail");
    for commit in [early, partial, hurried] {
        repo.run(&format!("verify --bisect {commit}")).exits(125);
    }
    repo.write("notes.txt", "An untracked file is no part of the bisected commits.\n");
    assert_finds(&repo, &[], &culprit);
    assert_finds(&repo, &["--no-checkout"], &culprit);
}

#[test]
fn it_uses_runs_that_were_committed_later() {
    let repo = Sandbox::new();
    let ids = ["Fine", "Break it", "Go on"].map(|message| untested(&repo, message));
    for (id, tests) in ids.iter().zip(["a", "a=fail", "a=fail"]) {
        repo.give(&format!("record --source {id}"), tests).exits(0);
    }
    repo.commit("Add the evidence");
    assert_finds(&repo, &[], &ids[1]);
}
