//! Divides a TAP report into pieces.
//!
//! The words and numbers of the protocol are in no piece. The lines between them form one, so a secret
//! of several lines is found, but its mask never swallows a test.

use std::ops::Range;

use super::piece::{Piece, Role, Suspects};

/// What may be edited in a line of the protocol.
#[derive(Default)]
struct Parts<'a> {
    /// The line from its name on.
    from_name: &'a str,
    name_length: usize,
    /// The free text that ends the line.
    note: &'a str,
}

/// Visits the pieces that hold a suspect, in order.
pub(super) fn pieces(report: &str, mut suspects: Suspects, mut visit: impl FnMut(Piece)) {
    let mut piece = |range: Range<usize>, role| {
        if !range.is_empty() && suspects.take_before(range.end) {
            visit(Piece { range, role, is_escaped: false });
        }
    };
    // Where the open run of other lines starts, and where the next line does.
    let (mut text, mut next) = (0, 0);
    let (mut after_point, mut yaml_indent) = (false, None);
    for line in report.split_inclusive('\n') {
        let start = next;
        next += line.len();
        let indent = line.len() - line.trim_start_matches(' ').len();
        let content = line[indent..].trim_start_matches('\u{feff}').trim_end();
        let in_yaml = yaml_indent.is_some_and(|yaml| indent > yaml || (indent == yaml && content != "..."));
        if content.is_empty() || in_yaml {
            continue;
        }
        yaml_indent = (after_point && content == "---" && indent > 0).then_some(indent);
        let point = test_point(content).filter(|_| indent % 4 == 0);
        after_point = point.is_some();
        let parts = match content {
            "---" | "..." | "}" => Some(Parts::default()),
            _ => point.or_else(|| other_line(content).filter(|_| indent % 4 == 0)),
        };
        if let Some(Parts { from_name, name_length, note }) = parts {
            let end = start + line.trim_end().len();
            piece(text..text + report[text..start].trim_end().len(), Role::Text);
            piece(end - from_name.len()..end - from_name.len() + name_length, Role::Name);
            piece(end - note.len()..end, Role::Text);
            text = next;
        }
    }
    piece(text..report.len(), Role::Text);
}

/// `ok 1 - name # SKIP note`.
fn test_point(line: &str) -> Option<Parts<'_>> {
    let is_blank = |rest: &&str| rest.is_empty() || rest.starts_with([' ', '\t']);
    let failed = line.strip_prefix("not ");
    let rest = failed.unwrap_or(line).strip_prefix("ok").filter(is_blank)?.trim_start();
    let rest = Some(rest.trim_start_matches(|c: char| c.is_ascii_digit()))
        .filter(is_blank)
        .unwrap_or(rest)
        .trim_start();
    let from_name = rest.strip_prefix('-').filter(is_blank).unwrap_or(rest).trim_start();

    let directive = from_name.match_indices('#').find_map(|(at, _)| {
        let (name, comment) = (&from_name[..at], &from_name[at + 1..]);
        let word = comment.trim_start().get(..4)?.to_ascii_lowercase();
        let is_directive =
            matches!(&*word, "skip" | "todo") && (failed.is_none() || comment.starts_with(' '));
        let stands_apart = name.is_empty() || name.ends_with([' ', '\t']);
        (stands_apart && (is_directive || comment.trim_start().starts_with("time=")))
            .then_some((name, comment))
    });
    let (name, comment) = directive.unwrap_or((from_name, ""));
    let note = comment.trim_start().trim_start_matches(|c: char| c.is_ascii_alphabetic());
    Some(Parts { from_name, name_length: name.trim_end().len(), note })
}

fn other_line(line: &str) -> Option<Parts<'_>> {
    if let Some(name) = line.strip_prefix("# Subtest:") {
        return Some(Parts { from_name: name, name_length: name.len(), note: "" });
    }
    let note = if let Some(plan) = line.strip_prefix("1..") {
        let (count, note) = plan.split_once('#').unwrap_or((plan, ""));
        count.trim_end().parse::<u64>().ok().map(|_| note)
    } else {
        let after = |start: &&str| {
            let (found, note) = line.split_at_checked(start.len())?;
            found.eq_ignore_ascii_case(start).then_some(note)
        };
        ["Bail out!", "TAP version "].iter().find_map(after)
    };
    Some(Parts { note: note?, ..Parts::default() })
}
