//! Runs one command again and again from the same files, with a fault at each operation in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Ended, Sandbox};

/// `preload.rs`, compiled.
static PRELOAD: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/faults/sweep/preload.rs");
    // Tests in other processes may be compiling or loading it.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "--out-dir"]);
    assert!(rustc.arg(scratch.path()).arg(source).status().unwrap().success());
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libpreload.so");
    std::fs::rename(scratch.path().join("libpreload.so"), &library).unwrap();
    library
});

/// Commits as `git add -A; git commit` would, but moves neither the index nor the branch.
const COMMIT_ASIDE: &str = r#"
    export GIT_INDEX_FILE="$PWD/../index" GIT_OBJECT_DIRECTORY="$PWD/../objects"
    export GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/.git/objects"
    rm -f "$GIT_INDEX_FILE"; mkdir -p "$GIT_OBJECT_DIRECTORY"
    git add -A; git ls-files; git commit-tree -p HEAD -m Crashed "$(git write-tree)"
"#;

/// What a user can tell of a repository. Spare objects, staging, and which store holds a run are left out.
#[derive(Debug, PartialEq)]
struct View {
    gate: i32,
    fsck: i32,
    /// Settings, plans and outputs, by path.
    files: BTreeMap<String, String>,
    /// The source and environment of each recording or expectation.
    runs: Vec<String>,
}

pub struct Trials {
    pub repo: Sandbox,
    line: String,
    /// Its files before the command.
    start: BTreeMap<String, Vec<u8>>,
}

impl Trials {
    /// `line` is to be run in `repo` as it is now.
    pub fn new(repo: &Sandbox, line: &str) -> Self {
        repo.sh("rm -r .git/hooks; echo \"$PWD/../objects\" > .git/objects/info/alternates").exits(0);
        repo.sh("mkdir ../objects; cp -a . ../start").exits(0);
        Self { repo: repo.clone(), line: line.into(), start: repo.files(".") }
    }

    pub fn reset(&self) {
        self.repo.at("..").sh("rm -r project; cp -a start project").exits(0);
    }

    /// `None` if the command has fewer operations.
    pub fn run_with(&self, fault: &str, at: u32) -> Option<Ended> {
        let preload = PRELOAD.display().to_string();
        let variables = [("LD_PRELOAD", preload), ("FAULT", fault.into()), ("FAULT_AT", at.to_string())];
        Some(self.repo.with(variables).run(&self.line)).filter(|ended| ended.stderr.contains("FAULT"))
    }

    /// Kills the command at the first operation after which `reached` holds.
    pub fn kill_once(&self, reached: impl Fn(&Sandbox) -> bool) {
        for at in 1.. {
            self.reset();
            self.run_with("kill", at).expect("the command got there");
            if reached(&self.repo) {
                return;
            }
        }
    }

    /// Checks every fault at every operation. Without one, the command exits with `code`.
    pub fn sweep(&self, code: i32) {
        let status = self.status();
        let before = self.view();
        self.reset();
        self.repo.run(&self.line).exits(code);
        let complete = self.view();
        assert_ne!(before, complete, "the command does nothing");
        assert_eq!(complete.fsck, 0);
        let code_when_repeated = self.repo.run(&self.line).code;

        self.reset();
        let mut checked = BTreeSet::new();
        for fault in ["kill", "io", "full", "read"] {
            let trials = (1..).map_while(|at| Some((at, self.run_with(fault, at)?)));
            let mut count = 0;
            for (at, ended) in trials {
                count += 1;
                let trial = format!("{fault} at {at}:\n{ended}");
                let allowed = if fault == "kill" { [-1, -1] } else { [2, code] };
                assert!(allowed.contains(&ended.code), "{trial}");
                let files = self.repo.files(".");
                if checked.insert((ended.code, likeness(&files))) {
                    // `fsck --repair` checks the store once it has mended it, and that may fail too.
                    let wrote_nothing = ended.code == 2 && !self.line.starts_with("fsck");
                    if wrote_nothing {
                        assert_eq!(self.status(), status, "{trial}");
                    }
                    self.check_commit(before.gate == 0 || complete.gate == 0, &trial);
                    let view = self.view();
                    if view == before && ended.code != code {
                        assert_eq!(self.repo.run(&self.line).code, code, "repeated after {trial}");
                        assert_eq!(self.view(), complete, "repeated after {trial}");
                    } else {
                        assert_eq!(view, complete, "{trial}");
                        assert!(!wrote_nothing, "it wrote, and says that it did not: {trial}");
                        assert_eq!(
                            self.repo.run(&self.line).code,
                            code_when_repeated,
                            "repeated after {trial}"
                        );
                    }
                    self.reset();
                } else if files != self.start {
                    self.reset();
                }
            }
            println!("{}: {count} trials of {fault}", self.line);
            assert!(count >= 3, "the library saw only {count} operations");
            self.reset();
        }
    }

    /// A commit made before any other command is green only if it may be, and holds nothing temporary.
    fn check_commit(&self, may_pass: bool, trial: &str) {
        let listing = self.repo.sh(COMMIT_ASIDE).exits(0).stdout;
        assert!(!listing.contains("tmp/") && !listing.contains(".testledger-"), "{listing}{trial}");
        let verdict = self.repo.run_args(&["verify", listing.lines().last().unwrap()]);
        assert!((1..=3).contains(&verdict.code) || (may_pass && verdict.code == 0), "{verdict}{trial}");
    }

    /// A report is kept out of Git first of all, since it is not masked.
    fn status(&self) -> String {
        self.repo.git(&["--no-optional-locks", "status", "--porcelain", "-uall", ":!report.xml"])
    }

    fn view(&self) -> View {
        // As any command does, this finishes what a crash cut short.
        let gate = self.repo.run("verify").code;
        let mut view =
            View { gate, fsck: self.repo.run("fsck").code, files: BTreeMap::new(), runs: Vec::new() };
        let mut runs = BTreeSet::new();
        for (path, bytes) in self.repo.files(".") {
            if let Some((_, run)) = path.split_once("/runs/").filter(|_| !path.starts_with("out")) {
                runs.extend(run.rsplit_once('/').map(|(folder, _)| folder.to_owned()));
            } else if path.starts_with("out") {
                view.files.insert(path, format!("{} bytes", bytes.len()));
            } else if path.starts_with(".testledger/") && !path.contains("/objects/") && !is_staging(&path) {
                view.files.insert(path, String::from_utf8_lossy(&bytes).into());
            }
        }
        view.runs = runs.iter().map(|run| run.rsplit_once('-').map_or(&**run, |it| it.0).into()).collect();
        view
    }
}

fn is_staging(path: &str) -> bool {
    path.contains("/tmp/") || path.starts_with(".testledger-")
}

/// Equal for two trials that left the same, so that only one need be checked.
///
/// Ids are random, and of staging it only matters how far it is hidden from Git.
fn likeness(files: &BTreeMap<String, Vec<u8>>) -> BTreeSet<(String, usize)> {
    let describe = |(path, bytes): (&String, &Vec<u8>)| match path.rsplit('/').next().unwrap() {
        name @ (".git" | ".gitignore") if is_staging(path) => (name.into(), bytes.len()),
        _ if is_staging(path) => ("staged".into(), 0),
        ".keep" => (".keep".into(), 0),
        "lock" => (path.clone(), bytes.len().min(1)),
        name if path.contains("runs/") => {
            let (store, _) = path.split_once("runs/").unwrap();
            let alike = files.keys().filter(|other| other.starts_with(store) && other.ends_with(name));
            (format!("{store} {name}"), alike.count())
        }
        _ if path.contains("/plan/") => (path.clone(), bytes.len()),
        _ => (path.clone(), bytes.len().min(1)),
    };
    files.iter().map(describe).collect()
}
