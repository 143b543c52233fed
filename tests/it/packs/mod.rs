//! `export`, `merge`, and packs as targets.

mod closed;
mod exporting;
mod merging;

use crate::support::Sandbox;

/// The three forms of a pack, as names beside the repository.
const FORMS: [&str; 3] = ["pack", "pack.zip", "pack.tar"];

/// Exports with more arguments, and returns the digest.
#[track_caller]
fn export(repo: &Sandbox, arguments: &str) -> String {
    repo.json(&format!("export {arguments}"), 0)["digest"].as_str().unwrap().into()
}

/// A repository with committed, passing evidence, and the folder around it, which is in no repository.
fn recorded() -> (Sandbox, Sandbox) {
    let repo = Sandbox::new();
    repo.change("Add tests", "a b=flaky");
    let around = repo.at(repo.outside(""));
    (repo, around)
}
