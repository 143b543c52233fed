//! A project that follows the guide, its bare remote, and the shell of a CI job.

use std::cell::Cell;
use std::path::Path;

use super::FILES;
use crate::support::{Ended, Sandbox};

/// Shard N has the one test `tN`. It fails where `$FAILING` is `ENVIRONMENT-N`.
const TEST_SCRIPT: &str = r#"
[[ $TESTLEDGER_ENV-$1 != "${FAILING:-}" ]] || body='<failure message="wrong"/>'
echo "<testsuite><testcase classname='t' name='t$1' time='0.$$'>$body</testcase></testsuite>" > report.xml
[[ -z $body ]]
"#;

/// Every shell of a job reads this first, so that nothing is installed or sent. If the file `race`
/// exists, the developer pushes once, between the job's fetch and its push.
const STAND_INS: &str = r#"
cargo() { :; }
sleep() { :; }
gh() { echo "gh $*" >> "$OUTSIDE/sent"; if [[ $1 == api ]]; then echo 7; else cat comment.md >> "$OUTSIDE/sent"; fi; }
curl() { echo "curl $*" >> "$OUTSIDE/sent"; cat comment.md >> "$OUTSIDE/sent"; }
git() {
  if [[ $1 == push && -e $OUTSIDE/race ]]; then
    rm "$OUTSIDE/race"
    command git -C "$OUTSIDE/project" push -q origin main
  fi
  command git "$@"
}
"#;

pub struct Project {
    /// The developer's clone.
    pub dev: Sandbox,
    pub remote: Sandbox,
    jobs: Cell<u32>,
}

impl Project {
    /// `main` has the scripts, and a laptop's evidence for `t1 t2 t3` from long ago.
    pub fn new() -> Self {
        let dev = Sandbox::new();
        dev.write("ci/test.sh", TEST_SCRIPT);
        dev.write("ci/record.sh", &FILES["ci/record.sh"]);
        dev.write("../stand-ins.sh", STAND_INS);
        dev.with([("TESTLEDGER_NOW", "2020-01-01T00:00:00Z")]).change("Add tests", "t1 t2 t3");
        let project = Self { remote: dev.clone_as("remote.git", &["--bare"]), dev, jobs: Cell::new(0) };
        project.dev.git(&["remote", "add", "origin", &project.url()]);
        project
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.remote.dir.display())
    }

    /// Opens a pull request after which `main` moves on. Returns its head and its merge commit.
    pub fn pull_request(&self, with_evidence: bool) -> (String, String) {
        let dev = &self.dev;
        dev.git(&["switch", "-qC", "topic", "main"]);
        dev.edit();
        if with_evidence {
            dev.record("t1 t2 t3");
        }
        let head = dev.commit("Edit");
        dev.git(&["switch", "-q", "main"]);
        dev.write("other.txt", &head);
        dev.commit("Move on");
        dev.git(&["switch", "-q", "--detach"]);
        dev.git(&["merge", "-q", "--no-ff", "topic"]);
        let merge = dev.git(&["rev-parse", "HEAD"]);
        dev.git(&["push", "-qf", "origin", "main", "topic", "HEAD:refs/pull/7/merge"]);
        dev.git(&["switch", "-q", "main"]);
        (head, merge)
    }

    /// Merges a pull request into `main`, and returns the merge commit, which has no evidence.
    pub fn merge_into_main(&self) -> String {
        let (_, merge) = self.pull_request(false);
        self.dev.git(&["merge", "-q", &merge]);
        self.dev.git(&["push", "-q", "origin", "main"]);
        merge
    }

    /// Makes the next push of a job lose against one of the developer's.
    pub fn prepare_race(&self) {
        self.dev.edit();
        self.dev.commit("Win the race");
        self.dev.write("../race", "");
    }

    /// An empty folder for a job.
    pub fn workspace(&self) -> Sandbox {
        let folder = self.dev.outside(&format!("job-{}", self.jobs.replace(self.jobs.get() + 1)));
        std::fs::create_dir(&folder).unwrap();
        let paths = [("OUTSIDE", self.dev.outside("")), ("BASH_ENV", self.dev.outside("stand-ins.sh"))];
        self.dev.at(folder).with(paths.map(|(name, path)| (name, path.display().to_string())))
    }

    /// Checks out a commit with that many generations; 0 takes every branch whole.
    pub fn check_out(&self, job: &Sandbox, commit: &str, depth: &str) {
        let what = if depth == "0" {
            "'+refs/heads/*:refs/remotes/origin/*'".into()
        } else {
            format!("--depth={depth}")
        };
        let url = self.url();
        job.sh(&format!("git init -q; git remote add origin '{url}'; git fetch -q origin {what} {commit}; git checkout -q {commit}"))
            .exits(0);
    }

    /// What `gh` and `curl` were given.
    pub fn sent(&self) -> String {
        std::fs::read_to_string(self.dev.outside("sent")).unwrap_or_default()
    }

    /// Checks the commit that a job pushed for `tested`, from a fresh clone.
    #[track_caller]
    pub fn assert_recorded(&self, tested: &str, below: &str) {
        let clone = self.remote.clone_as("fresh", &[]);
        assert_eq!(
            clone.git(&["log", "-2", "--format=%s"]),
            format!("Record test evidence [skip ci]\n{below}")
        );
        assert_eq!(clone.git(&["diff", "--name-only", "HEAD^", "HEAD", "--", ":!.testledger"]), "");
        assert_eq!(clone.json(&format!("verify {tested} --origin ci"), 0)["counts"]["passed"], 9);
        assert_eq!(clone.stored("binding.json").len(), 9, "the old run is pruned");
        clone.run("fsck --history").exits(0);
    }
}

/// Runs a step as the providers' `bash` does.
pub fn bash(job: &Sandbox, script: &str) -> Ended {
    job.with([("STEP", script)]).sh(r#"exec bash -eo pipefail -c "$STEP""#)
}

/// Copies a file into a folder, or what a folder holds. An absent path is passed over.
pub fn copy_into(job: &Sandbox, from: &Path, folder: &Path) {
    let files = walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    for file in files {
        let name = if file.depth() == 0 {
            Path::new(file.file_name())
        } else {
            file.path().strip_prefix(from).unwrap()
        };
        job.write(folder.join(name), std::fs::read(file.path()).unwrap());
    }
}
