//! `fsck --history` finds rewritten evidence, and cries no wolf.

use super::{added, git, remove_evidence, stable, with_changes};
use crate::support::Sandbox;

const PRUNE: &str = "testledger prune --keep-days 0 | grep pruned; git add -A";

#[track_caller]
fn assert_sound(repo: &Sandbox) {
    repo.run("fsck --history").exits(0);
}

#[test]
fn a_removed_failure_is_found_and_brought_back() {
    let (repo, _) = with_changes(1);
    repo.record("a=fail b");
    remove_evidence(&repo, &repo.commit("Fail"));
    let hiding = repo.commit("Hide it");
    let found =
        repo.run("fsck --history").exits(2).says(&hiding[..7]).says("testledger fsck --history --repair");
    assert!(stable(&found).contains("commit ID removed .testledger/runs/ID/default-ID, and not by pruning"));

    repo.run("fsck --history --repair").exits(2).says(&format!("testledger fsck --history {}", &hiding[..7]));
    repo.commit("Bring it back");
    repo.run("verify HEAD").exits(1);
    repo.run(&format!("fsck --history {hiding}..")).exits(0);
}

#[test]
fn a_failure_is_missed_even_under_cover_of_a_change_or_a_merge() {
    let covers = [
        ("", "echo other > code.txt"),
        ("git switch -qc side HEAD^; git commit -q --allow-empty -m Side; git merge -q --no-commit main", ""),
    ];
    for (before, after) in covers {
        let (repo, _) = with_changes(1);
        repo.record("a=fail b");
        let failure = repo.commit("Fail");
        repo.sh(before).exits(0);
        remove_evidence(&repo, &failure);
        repo.sh(after).exits(0);
        repo.commit("Hide it");
        repo.run("fsck --history").exits(2).says("not by pruning");
    }
}

#[test]
fn a_change_to_any_one_file_is_found_after_it_was_undone() {
    let (repo, commits) = with_changes(2);
    for commit in &commits {
        for path in [".xml", "binding.json", "evidence.json"].map(|it| added(&repo, commit, it)).concat() {
            for damage in ["echo >>", "rm"] {
                repo.sh(&format!("{damage} {path}; git commit -qam Damage; git revert HEAD")).exits(0);
                assert_eq!(repo.json("fsck --history HEAD~2..", 2)["faults"].as_array().unwrap().len(), 1);
                repo.run("fsck --history HEAD^!").exits(0);
            }
        }
    }
}

#[test]
fn a_prune_is_sound_however_it_is_committed() {
    let ways = [
        format!("{PRUNE}; git commit -qm Prune"),
        format!("{PRUNE}; git commit -q --amend --no-edit"),
        format!("{PRUNE}; git commit -qm Prune; git revert HEAD"),
        format!("{PRUNE}; git checkout HEAD^ -- code.txt; git commit -qm 'Prune, and go back'"),
        format!(
            "git switch -qc side; {PRUNE}; git commit -qm Prune; git switch -q -; git merge --no-ff side"
        ),
        format!(
            "git switch -qc side; {PRUNE}; git commit -qm Prune; echo other > code.txt; git commit -qam Edit
             git switch -q main; git merge --squash side; git commit -qm Squash"
        ),
    ];
    let (origin, _) = with_changes(2);
    origin.change("Break", "a=fail b");
    origin.change("Mend", "a b");
    for (number, way) in ways.iter().enumerate() {
        let repo = origin.clone_as(&number.to_string(), &[]);
        repo.sh(way).exits(0);
        assert_sound(&repo);
    }
}

#[test]
fn a_prune_is_sound_when_it_is_rebased_on_another_run_of_a_pruned_source() {
    let (repo, _) = with_changes(2);
    repo.sh(&format!("git switch -qc side; {PRUNE}; git commit -qm Prune; git switch -q main")).exits(0);
    repo.give("record --new-run --source HEAD^", "a b").exits(0);
    repo.commit("Test the old source again");
    git(&repo, "rebase main side");
    assert_sound(&repo);
}

#[test]
fn the_revert_of_a_change_is_sound_also_if_that_held_the_runs_of_the_source_before() {
    let (repo, _) = with_changes(2);
    git(&repo, "revert HEAD");
    repo.record("a b");
    repo.change("With one more run of the source before", "a b");
    git(&repo, "revert HEAD");
    repo.run("verify HEAD").exits(0);

    repo.edit();
    repo.commit("Untested");
    repo.record("a=fail b");
    repo.change("With the only run of the source before", "a b");
    git(&repo, "revert HEAD");
    repo.run("verify HEAD").exits(3);
    assert_sound(&repo);
}

#[test]
fn merges_across_a_prune_are_sound_in_a_shallow_clone_of_any_depth() {
    let (repo, _) = with_changes(1);
    repo.change("Break", "a=fail b");
    git(&repo, "branch side");
    repo.change("Mend", "a b");
    repo.sh(&format!("{PRUNE}; git commit -qm Prune; git switch -q side")).exits(0);
    repo.record("a b");
    repo.commit("Test again");
    repo.sh("git switch -q main; git merge side; git switch -q side; git merge --no-ff main").exits(0);
    assert_sound(&repo);
    for depth in 1..5 {
        assert_sound(&repo.clone_as(&depth.to_string(), &[&format!("--depth={depth}")]));
    }
}
