//! Patterns for test names.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestId;

/// Matches a test's whole name, or its whole `classname::name`.
///
/// `*` stands for any text. Nothing else is special, since names are full of brackets and dots.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Pattern(String);

impl Pattern {
    /// A pattern for whole names.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// A pattern that may match anywhere in `classname::name`.
    pub fn containing(text: &str) -> Self {
        Self(format!("*{text}*"))
    }

    /// Whether the test matches.
    pub fn matches(&self, test: &TestId) -> bool {
        // A quick way to tell most that do not: a piece without a colon lies within one of the two names.
        let piece = self.0.trim_start_matches('*').split(['*', ':']).next().unwrap_or_default();
        if !test.name().contains(piece) && !test.classname().contains(piece) {
            return false;
        }
        let full = || [test.classname(), "::", test.name()].concat();
        self.matches_text(test.name()) || (!test.classname().is_empty() && self.matches_text(&full()))
    }

    fn matches_text(&self, text: &str) -> bool {
        let mut parts = self.0.split('*');
        let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
            return false;
        };
        let Some(last) = parts.next_back() else {
            return rest.is_empty();
        };
        let Some(middle) = rest.strip_suffix(last) else {
            return false;
        };
        parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_star_is_special() {
        let test = TestId::new("tests.ids", "test_value[2027-01-02]");
        for hit in ["test_value[*]", "*", "tests.ids::*", "*value*01*", "test_value[2027-01-02]"] {
            assert!(Pattern::new(hit).matches(&test), "{hit}");
        }
        for miss in ["test_value", "tests?ids::*", "*01*value*", "test_value[*[*", ""] {
            assert!(!Pattern::new(miss).matches(&test), "{miss}");
        }
        assert!(Pattern::containing("ids::test_v").matches(&test));
    }
}
