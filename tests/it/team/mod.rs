//! Evidence in Git as teams have it: every kind of repository, and a random team at work.

#[cfg(unix)]
mod hooks;
mod kinds;
mod lfs;
mod model;
mod neighbours;

use crate::support::{Sandbox, column, pairs};

/// Commits a passing and then a failing change, and asks about them here and in a clone.
#[track_caller]
fn main_job(repo: &Sandbox) {
    repo.edit();
    repo.run_tests("", "a b", 0).exits(0);
    repo.commit("Pass");
    repo.run("verify HEAD").exits(0);
    repo.edit();
    repo.run("verify").exits(3).says("code.txt");
    repo.record("a=fail b");
    repo.commit("Fail");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    let root = repo.at(repo.git(&["rev-parse", "--show-toplevel"]));
    for repo in [repo, &root.clone_as("checked", &[])] {
        repo.run("verify").exits(1);
        read_history(repo);
    }
}

/// What [`main_job`] committed can be read.
#[track_caller]
fn read_history(repo: &Sandbox) {
    repo.run("verify HEAD").exits(1);
    repo.run("verify HEAD^").exits(0);
    assert_eq!(column(&repo.json("log -n 2", 0)["commits"], "gate"), "fail pass");
    assert_eq!(pairs(&repo.json("diff HEAD^ HEAD", 1)["changes"], "kind"), "a=regressed");
    assert_eq!(pairs(&repo.json("latest", 0)["executions"], "outcome"), "a=failed b=passed");
    repo.run("fsck --history").exits(0);
}

/// A repository with one commit, after a shell script has run in it.
#[track_caller]
fn after(script: &str) -> Sandbox {
    let repo = Sandbox::new();
    repo.sh(script).exits(0);
    repo
}
