//! `evidence.json`: a recording's summary, for reviewers and for `log`. No gate trusts it.

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::{Invalid, Outcome, Problem, TestId, is_default, json_string};

/// The summary of one recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Index {
    /// The version of the reading rules that made it. One made by other rules is passed over.
    pub rules: u32,
    /// Its tests by outcome.
    pub counts: OutcomeCounts,
    /// Of its tests, without the invented ones.
    pub tests_digest: TestSetDigest,
    /// What its reports show that belongs to no test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// How many more tests did not pass than `tests` lists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tests_omitted: u64,
    /// The first 50,000 tests that did not pass, sorted.
    pub tests: Vec<IndexedTest>,
}

/// A test that did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexedTest {
    /// Its class name.
    pub classname: String,
    /// Its name.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// The runner made it up for an import, a hook or a script.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invented: bool,
    /// The start of the first line of its first failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

/// A number of tests for each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each field is named for its outcome")]
pub struct OutcomeCounts {
    pub passed: u64,
    pub failed: u64,
    pub errored: u64,
    pub skipped: u64,
    pub recovered: u64,
}

impl OutcomeCounts {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.passed + self.failed + self.errored + self.skipped + self.recovered
    }
}

impl FromIterator<Outcome> for OutcomeCounts {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let mut counts = Self::default();
        for outcome in outcomes {
            *match outcome {
                Outcome::Passed => &mut counts.passed,
                Outcome::Failed => &mut counts.failed,
                Outcome::Errored => &mut counts.errored,
                Outcome::Skipped => &mut counts.skipped,
                Outcome::Recovered => &mut counts.recovered,
            } += 1;
        }
        counts
    }
}

/// A digest of a set of tests that ignores their order: the sum of a hash of each copy.
///
/// The digests of a run's shards add up to the digest of the plan that they meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TestSetDigest(u128);

impl TestSetDigest {
    /// Of tests and their numbers of copies. A test that ran nowhere counts once.
    pub fn of<'a>(tests: impl ParallelIterator<Item = (&'a TestId, u32)>) -> Self {
        let hash = |(id, copies): (&TestId, u32)| {
            let seed = XxHash3_128::oneshot(id.classname().as_bytes()) as u64;
            let hash = XxHash3_128::oneshot_with_seed(seed, id.name().as_bytes());
            Self(hash.wrapping_mul(copies.max(1).into()))
        };
        tests.map(hash).sum()
    }
}

impl std::iter::Sum for TestSetDigest {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.fold(0, |sum, part| sum.wrapping_add(part.0)))
    }
}

impl fmt::Display for TestSetDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for TestSetDigest {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let sum = u128::from_str_radix(text, 16);
        sum.map(Self).map_err(|_| Invalid(format!("{text:?} is not a digest of 32 hex digits")))
    }
}

json_string!(TestSetDigest, "^[0-9a-f]{32}$");
