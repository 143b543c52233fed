//! The files of `docs/ci.md`, taken from the page itself, linted, and run against a local bare remote.

#![cfg(unix)]

mod github;
mod gitlab;
mod lint;
mod project;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

use serde_json::Value;

use project::Project;

/// Each code block that names a file in a comment at its top. Blocks of one file are joined.
static FILES: LazyLock<BTreeMap<&str, String>> = LazyLock::new(|| {
    let mut files = BTreeMap::<_, String>::new();
    for block in include_str!("../../../docs/ci.md").split("```").skip(1).step_by(2) {
        let (_language, text) = block.split_once('\n').unwrap();
        if let Some(comment) = text.lines().take(2).find_map(|line| line.strip_prefix("# ")) {
            *files.entry(comment.trim_end_matches(", continued")).or_default() += text;
        }
    }
    files
});

fn yaml(path: &str) -> Value {
    serde_norway::from_str(&FILES[path]).unwrap()
}

/// A YAML scalar as a CI provider puts it into a variable.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn the_hook_refuses_a_branch_without_passing_evidence() {
    let Project { dev, .. } = Project::new();
    let hook = ".git/hooks/pre-push";
    dev.write(hook, &FILES[hook]);
    std::fs::set_permissions(dev.path(hook), std::fs::Permissions::from_mode(0o755)).unwrap();
    let push = |what: &str| dev.try_git(&["push", "origin", what]);

    dev.git(&["switch", "-qc", "topic"]);
    dev.edit();
    dev.commit("Edit");
    push("topic").exits(1).says("code.txt");
    dev.git(&["tag", "untested"]);
    push("untested").exits(0);
    dev.record("t1 t2=fail t3");
    dev.commit("Record a failure");
    push("topic").exits(1).says("t2");

    dev.edit();
    dev.record("t1 t2 t3");
    dev.git(&["commit", "-qm", "Mend it, and forget the evidence", "code.txt"]);
    push("topic").exits(1);
    dev.commit("Add the evidence");
    // What is pushed counts, not what is checked out.
    dev.edit();
    push("topic").exits(0);
    push(":topic").exits(0);
}
