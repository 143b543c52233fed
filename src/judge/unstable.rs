//! Notices tests whose names change on every run, and proposes `unplanned` patterns for them.

use std::collections::BTreeSet;

use super::{Missing, Run, TestResult};
use crate::model::{Pattern, TestId};

/// How many missing tests, and how many neighbours of each, are looked at.
const LOOKED_AT: usize = 50;
/// A shorter number is a parameter that somebody chose, not a time or an address.
const SHORTEST_GENERATED: usize = 6;

/// Patterns that match a missing test and, in its place, one that the run holds.
pub(super) fn suggest_patterns(results: &[TestResult], run: &Run<'_>) -> BTreeSet<Pattern> {
    let absent = results.iter().filter(|test| test.missing == Some(Missing::Absent)).take(LOOKED_AT);
    let suggest = |test: &TestResult| {
        let wanted = shape(test.id.name())?;
        let alike = |other: &TestId| shape(other.name()).as_ref() == Some(&wanted);
        let found = run.lists().into_iter().any(|list| {
            let at = list.partition_point(|other| other.id < test.id);
            list[at.saturating_sub(LOOKED_AT)..].iter().take(2 * LOOKED_AT).any(|other| alike(&other.id))
        });
        found.then(|| Pattern::new(wanted))
    };
    absent.filter_map(suggest).collect()
}

/// The name with `*` for each long number, timestamp, address or UUID; `None` if it has none.
fn shape(name: &str) -> Option<String> {
    let in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, ':' | '.' | '-' | '+');
    let generated = |token: &str| {
        token.bytes().any(|byte| byte.is_ascii_digit())
            && token.bytes().filter(u8::is_ascii_hexdigit).count() >= SHORTEST_GENERATED
            && token.bytes().filter(|byte| byte.is_ascii_alphabetic() && !byte.is_ascii_hexdigit()).count()
                <= 2
    };
    let mut shape = String::new();
    let mut rest = name;
    while let Some(first) = rest.chars().next() {
        let (token, after) =
            rest.split_at(rest.find(|c| in_token(c) != in_token(first)).unwrap_or(rest.len()));
        shape += if generated(token) { "*" } else { token };
        rest = after;
    }
    (shape != name && shape.contains(char::is_alphabetic)).then_some(shape)
}

#[cfg(test)]
mod tests {
    use super::shape;

    #[test]
    fn only_generated_parts_become_stars() {
        assert_eq!(shape("test_value[2027-01-02T07:28:05.582309]").unwrap(), "test_value[*]");
        assert_eq!(
            shape("test_repr[<object object at 0x7f24e4e6eed0>]").unwrap(),
            "test_repr[<object object at *>]"
        );
        assert_eq!(shape("test_total[250]"), None);
        assert_eq!(shape("1234567"), None);
    }
}
