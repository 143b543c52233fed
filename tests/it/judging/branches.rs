//! Evidence through Git's ways of moving commits: with real runners, and with reports that they wrote.

use super::judged;
use crate::support::{Sandbox, fixture};

/// Makes a green run of the working tree.
type Runner<'a> = &'a dyn Fn(&Sandbox);

fn change(repo: &Sandbox, run: Runner<'_>, file: &str) -> String {
    repo.write(file, file);
    run(repo);
    repo.commit(file)
}

fn two_branches(repo: &Sandbox, run: Runner<'_>) {
    change(repo, run, "base.txt");
    repo.git(&["switch", "-qc", "topic"]);
    let first = change(repo, run, "one.txt");
    change(repo, run, "two.txt");

    // The same files under another commit keep their evidence, in any clone.
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(judged(repo, "verify HEAD"), "pass");
    repo.git(&["switch", "-qc", "squashed", "main"]);
    repo.git(&["merge", "-q", "--squash", "topic"]);
    repo.commit("Squashed");
    assert_eq!(judged(&repo.clone_as("shallow", &["--depth", "1"]), "verify HEAD"), "pass");

    repo.git(&["switch", "-q", "main"]);
    change(repo, run, "main.txt");
    let ways: [(&str, &str, [&str; 2]); 3] = [
        ("picked", "main", ["cherry-pick", &first]),
        ("rebased", "topic", ["rebase", "main"]),
        ("merged", "main", ["merge", "topic"]),
    ];
    for (branch, start, command) in ways {
        repo.git(&["switch", "-qc", branch, start]);
        repo.git(&command);
        // Nobody has tested these files together.
        assert_eq!(repo.json("verify HEAD", 3)["problems"][0]["kind"], "stale", "{branch}");
        run(repo);
        repo.run("verify HEAD").exits(3).says("not committed yet");
        repo.commit("Evidence");
        repo.run("verify HEAD~1").exits(0).says("borrowed from the later commit");
        repo.run("diff main HEAD").exits(0);
    }
    repo.run("fsck").exits(0);
}

#[test]
fn evidence_survives_git_with_recorded_reports() {
    for report in ["runners/pytest/green.xml", "runners/nextest/green.xml"] {
        two_branches(&Sandbox::new(), &|repo| {
            repo.write("report.xml", fs_err::read(fixture(report)).unwrap());
            repo.run("record --new-run --exit-status 0 report.xml").exits(0);
        });
    }
}

#[test]
#[ignore = "needs pytest, from .ci/install-runners"]
fn evidence_survives_git_with_pytest() {
    let tools = std::env::var_os("TESTLEDGER_RUNNERS");
    let tools = tools.map_or_else(|| std::env::temp_dir().join("testledger-runners"), Into::into);
    let pytest = tools.join("python/bin/pytest").display().to_string();
    let repo = Sandbox::new();
    repo.write("test_cart.py", "def test_adds() -> None:\n    assert 1 + 2 == 3\n");
    two_branches(&repo, &|repo| {
        drop(repo.run_args(&["run", "--", &pytest, "--junitxml=report.xml"]).exits(0))
    });
}

#[test]
#[ignore = "needs cargo-nextest"]
fn evidence_survives_git_with_nextest() {
    let repo = Sandbox::new().with_rust_toolchain();
    repo.write("Cargo.toml", "[package]\nname = 'cart'\nedition = '2021'\n");
    repo.write(".config/nextest.toml", "[profile.default.junit]\npath = 'junit.xml'\n");
    repo.write(".gitignore", "/target\n");
    repo.write("src/lib.rs", "#[test]\nfn adds() {\n    assert_eq!(1 + 2, 3);\n}\n");
    two_branches(&repo, &|repo| drop(repo.run("run -- cargo nextest run --offline").exits(0)));
}
