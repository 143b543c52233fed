//! Verdicts and the gate, as `verify`, `show` and `diff` give them.

mod branches;
mod diff;
mod order;
mod problems;
mod verdicts;

use crate::support::{Sandbox, column, pairs};

/// `gate: test=verdict … problem …` from a judging command. Its exit code must be that of its gate.
#[track_caller]
fn judged(repo: &Sandbox, line: &str) -> String {
    let ended = repo.run(&format!("--format json {line}"));
    let result = ended.json();
    let gate = result["gate"].as_str().unwrap_or_else(|| panic!("{ended}"));
    assert_eq!(["pass", "fail", "", "incomplete"][ended.code as usize], gate);
    let findings = format!("{} {}", pairs(&result["tests"], "verdict"), column(&result["problems"], "kind"));
    format!("{gate}: {}", findings.trim()).trim_end_matches([':', ' ']).into()
}
