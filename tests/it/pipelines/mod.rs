//! Sharded pipelines, CI providers, reuse and retries, through the real command.

mod gates;
mod matrix;
mod providers;
mod retries;
mod reuse;

use std::sync::atomic::{AtomicU32, Ordering};

use crate::support::{Sandbox, github};

/// A number that no other clone or pack has.
fn serial() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A repository in which a developer ran `tests` and committed the evidence.
fn planned(tests: &str) -> Sandbox {
    let repo = Sandbox::new();
    repo.change("Add tests", tests);
    repo
}

/// A fresh checkout of the newest commit alone, as a CI job gets it.
fn checkout(repo: &Sandbox) -> Sandbox {
    repo.clone_as(&format!("job-{}", serial()), &["--depth", "1"])
}

/// A job on GitHub Actions.
fn job(repo: &Sandbox, pipeline: &str, attempt: u32) -> Sandbox {
    checkout(repo).with(github(pipeline, attempt))
}

/// Exports a job's pack into `../packs`, where the gate finds it.
fn upload(job: &Sandbox) {
    job.run(&format!("export --output ../packs/{}.zip", serial())).exits(0);
}

/// Runs `tests` in a job, whatever comes of them, and uploads its pack.
fn test_and_upload(job: &Sandbox, options: &str, tests: &str) {
    let ended = job.run_tests(options, tests, i32::from(tests.contains("=fail")));
    assert_ne!(ended.code, 2, "{ended}");
    upload(job);
}

/// Commits the uploaded packs, as a job on the main line does, and forgets them.
fn commit_packs(repo: &Sandbox) {
    repo.run("merge ../packs").exits(0);
    repo.commit("Record test evidence");
    std::fs::remove_dir_all(repo.outside("packs")).unwrap();
}
