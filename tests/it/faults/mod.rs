//! Failing disks, crashes, races, damage, and stores that others made.

mod damage;
#[cfg(unix)]
mod links;
mod odd_stores;
#[cfg(target_os = "linux")]
mod outputs;
mod races;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod sweep;

use crate::support::{Ended, Sandbox};

/// A repository whose last commit holds a failing run.
fn failing() -> Sandbox {
    let repo = Sandbox::new();
    repo.change("Fail", "a b=fail");
    repo
}

/// It ended with an exit code of its own: no panic and no signal.
#[track_caller]
fn assert_orderly(ended: &Ended, what: &str) {
    assert!((0..=3).contains(&ended.code) && !ended.stderr.contains("panicked"), "{what}:\n{ended}");
}
