//! Divides a TAP report into pieces.
//!
//! The words and numbers of the protocol are in no piece. The lines between them form one, so a secret
//! of several lines is found, but its mask never swallows a test.

use std::ops::Range;

use super::piece::{Piece, Role, Suspects};
use super::scan::run;

/// Visits the pieces that hold a suspect, in order.
pub(super) fn pieces(report: &str, mut suspects: Suspects, mut visit: impl FnMut(Piece)) {
    let mut piece = |range: Range<usize>, role| {
        if suspects.take_before(range.end) && !range.is_empty() {
            visit(Piece { range, role, is_escaped: false });
        }
    };
    let (mut text, mut start) = (0, 0);
    for line in report.split_inclusive('\n') {
        let content = line.trim_end();
        let end = start + content.len();
        if let Some((name, note)) = protocol_line(content.trim_start()) {
            piece(text..text + report[text..start].trim_end().len(), Role::Text);
            if !name.is_empty() {
                let name_start = end - name.len();
                piece(name_start..name_start + directive(name).unwrap_or(name.len()), Role::Name);
            }
            piece(end - note.len()..end, Role::Text);
            text = start + line.len();
        }
        start += line.len();
    }
    piece(text..report.len(), Role::Text);
}

/// For a line of the protocol: what remains from its name on, and the free text that ends it.
fn protocol_line(line: &str) -> Option<(&str, &str)> {
    let after_digits = |text: &str| run(text.as_bytes(), |byte| byte.is_ascii_digit());
    let point = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok");
    if let Some(point) = point.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)) {
        let numbered = point.trim_start();
        let name = numbered[after_digits(numbered)..].trim_start();
        let name = name.strip_prefix("- ").unwrap_or(name);
        return Some((name, note(name)));
    }
    if let Some(name) = line.strip_prefix("# Subtest") {
        return Some((name.trim_start_matches([':', ' ']), ""));
    }
    if let Some(count) = line.strip_prefix("1..") {
        let rest = &count[after_digits(count)..];
        return Some(("", if directive(rest).is_some() { note(rest) } else { rest }));
    }
    if let Some((_, reason)) =
        line.split_at_checked(9).filter(|split| split.0.eq_ignore_ascii_case("Bail out!"))
    {
        return Some(("", reason));
    }
    let is_version = line.strip_prefix("TAP version ").is_some_and(|rest| after_digits(rest) == rest.len());
    (is_version || matches!(line, "---" | "...")).then_some(("", ""))
}

/// The offset of the `#` that starts a directive.
fn directive(text: &str) -> Option<usize> {
    let is_directive = |&at: &usize| {
        let word = text[at + 1..].trim_start().get(..4).unwrap_or_default();
        !text[..at].ends_with('\\') && ["skip", "todo"].iter().any(|known| word.eq_ignore_ascii_case(known))
    };
    memchr::memchr_iter(b'#', text.as_bytes()).find(is_directive)
}

/// The reason that follows a directive's word.
fn note(text: &str) -> &str {
    directive(text)
        .map_or("", |at| text[at + 1..].trim_start().trim_start_matches(|c: char| c.is_ascii_alphabetic()))
}
