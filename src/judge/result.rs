//! What the judge says.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use super::Stamp;
use crate::model::{
    CommitId, Detail, Digest, Environment, Failure, Gate, Observation, Outcome, OutcomeCounts, Pattern,
    Problem, RecordingId, RunId, Shard, SourceId, StoredReport, TestId, is_default,
};

/// What all of a test's attempts come to. Worse verdicts are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// It did not run, and did not have to.
    Skipped,
    /// It passed, and never failed.
    Passed,
    /// It failed, and later passed.
    Recovered,
    /// It failed, and the later attempts did not run it.
    Unresolved,
    /// It failed when it last ran.
    Failed,
    /// It could not finish when it last ran.
    Errored,
    /// It is planned, but absent, skipped without leave or short of copies.
    Missing,
}

impl Verdict {
    /// Failed, errored or unresolved.
    pub fn is_failing(self) -> bool {
        matches!(self, Self::Unresolved | Self::Failed | Self::Errored)
    }

    /// The word used in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Recovered => "recovered",
            Self::Unresolved => "unresolved",
            Self::Failed => "failed",
            Self::Errored => "errored",
            Self::Missing => "missing",
        }
    }
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Skipped => Self::Skipped,
            Outcome::Passed => Self::Passed,
            Outcome::Recovered => Self::Recovered,
            Outcome::Failed => Self::Failed,
            Outcome::Errored => Self::Errored,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// A number of tests for each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "each field is named for its verdict")]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub errored: u64,
    pub skipped: u64,
    pub recovered: u64,
    pub unresolved: u64,
    pub missing: u64,
}

impl Counts {
    /// Each verdict with its number, the worst first.
    pub fn by_verdict(&self) -> [(Verdict, u64); 7] {
        [
            (Verdict::Missing, self.missing),
            (Verdict::Errored, self.errored),
            (Verdict::Failed, self.failed),
            (Verdict::Unresolved, self.unresolved),
            (Verdict::Recovered, self.recovered),
            (Verdict::Passed, self.passed),
            (Verdict::Skipped, self.skipped),
        ]
    }

    /// Failed, errored and unresolved.
    pub fn failing(&self) -> u64 {
        self.failed + self.errored + self.unresolved
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.by_verdict().iter().map(|(_, count)| count).sum()
    }

    pub(super) fn add(&mut self, verdict: Verdict, count: u64) {
        *match verdict {
            Verdict::Skipped => &mut self.skipped,
            Verdict::Passed => &mut self.passed,
            Verdict::Recovered => &mut self.recovered,
            Verdict::Unresolved => &mut self.unresolved,
            Verdict::Failed => &mut self.failed,
            Verdict::Errored => &mut self.errored,
            Verdict::Missing => &mut self.missing,
        } += count;
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        other.by_verdict().into_iter().for_each(|(verdict, count)| self.add(verdict, count));
    }
}

impl From<OutcomeCounts> for Counts {
    fn from(OutcomeCounts { passed, failed, errored, skipped, recovered }: OutcomeCounts) -> Self {
        Self { passed, failed, errored, skipped, recovered, ..Self::default() }
    }
}

/// Why a test is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Missing {
    /// No report of the run names it.
    Absent,
    /// It was skipped, and the plan does not allow that.
    Skipped,
    /// It ran in too few suites.
    Copies {
        /// In how many it ran.
        ran: u32,
        /// How many the plan demands.
        planned: u32,
    },
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("not in the reports"),
            Self::Skipped => f.write_str("skipped, which the plan does not allow"),
            Self::Copies { ran, planned } => write!(f, "ran in {ran} of {planned} suites"),
        }
    }
}

/// One test in one recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took.
    pub seconds: Option<f32>,
    /// Its failures, its reason to skip and its place in the source.
    pub detail: Option<Arc<Detail>>,
    /// The recording that holds it.
    pub recording: Arc<Stamp>,
    report: u32,
}

impl Attempt {
    pub(crate) fn new(observation: &Observation, recording: &Arc<Stamp>) -> Self {
        Self {
            outcome: observation.outcome,
            seconds: observation.seconds,
            detail: observation.detail.clone(),
            recording: Arc::clone(recording),
            report: observation.report,
        }
    }

    /// The report that holds it. `None` in what `log` learnt from an index alone.
    pub fn report(&self) -> Option<&StoredReport> {
        self.recording.binding.reports.get(self.report as usize)
    }

    /// Its failures and errors.
    pub fn failures(&self) -> &[Failure] {
        self.detail.as_ref().map_or(&[], |detail| &detail.failures)
    }
}

impl Serialize for Attempt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            outcome: Outcome,
            run: &'a RunId,
            shard: &'a Option<Shard>,
            attempt: u32,
            recording: &'a RecordingId,
            digest: Option<Digest>,
            seconds: Option<f32>,
            #[serde(flatten)]
            detail: Option<&'a Detail>,
        }
        let binding = &self.recording.binding;
        let fields = Fields {
            outcome: self.outcome,
            run: &binding.run,
            shard: &binding.shard,
            attempt: binding.attempt,
            recording: &self.recording.id,
            digest: self.report().map(|report| report.digest),
            seconds: self.seconds,
            detail: self.detail.as_deref(),
        };
        fields.serialize(serializer)
    }
}

/// One test, judged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestResult {
    /// Where it ran, or should have.
    pub environment: Environment,
    /// Which test.
    #[serde(flatten)]
    pub id: TestId,
    /// What its attempts come to.
    pub verdict: Verdict,
    /// Why, if it is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Missing>,
    /// The runner made it up for an import, a hook or a script.
    #[serde(skip_serializing_if = "is_default")]
    pub invented: bool,
    /// The plan does not name it.
    #[serde(skip_serializing_if = "is_default")]
    pub unplanned: bool,
    /// Oldest first. Earlier runs of the source are here from the test's first failure on.
    pub attempts: SmallVec<[Attempt; 1]>,
}

impl TestResult {
    /// The first failure of the last attempt that has one. A missing or recovered test may have one.
    pub fn failure(&self) -> Option<&Failure> {
        self.attempts.iter().rev().find_map(|attempt| attempt.failures().first())
    }

    /// The time of the last attempt that ran it.
    pub fn seconds(&self) -> Option<f32> {
        self.attempts.iter().rev().find(|attempt| attempt.outcome != Outcome::Skipped)?.seconds
    }

    /// The order of every list of results.
    pub(crate) fn key(&self) -> (&Environment, &TestId) {
        (&self.environment, &self.id)
    }
}

/// One environment, judged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EnvironmentResult {
    /// Which one.
    pub environment: Environment,
    /// Its own gate.
    pub gate: Gate,
    /// The run that decides, if it has one.
    pub run: Option<RunId>,
    /// It is `default`, has no run, and was judged by what the environments that extend it ran.
    #[serde(skip_serializing_if = "is_default")]
    pub through_others: bool,
    /// Its tests by verdict.
    pub counts: Counts,
}

/// The newest evidence is of other files than the target's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stale {
    /// The source that was tested.
    pub source: SourceId,
    /// The paths that differ, sorted. Empty if this clone cannot tell.
    pub files: Vec<String>,
    /// The command that tested it, if `run` recorded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// The tests and counts are those of that other source, as `show` gives them.
    pub shown: bool,
}

/// Where a judgement's evidence came from, and what else bears on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Context {
    /// The target as it was named: a revision, a pack's path, or `working tree`.
    pub target: String,
    /// The target's commit, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitId>,
    /// The runs are those of the local store.
    #[serde(skip_serializing_if = "is_default")]
    pub local: bool,
    /// The later commit that holds the runs, if the target holds none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowed_from: Option<CommitId>,
    /// Set if the source has no run, and another has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<Stale>,
    /// How many recordings of this source are in the working tree, but not in the target.
    #[serde(skip_serializing_if = "is_default")]
    pub uncommitted: u64,
    /// How many of the missing tests one side of a merge had removed from the plan.
    #[serde(skip_serializing_if = "is_default")]
    pub brought_back: u64,
    /// The pack's digest, if the target is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
}

/// Did every test that should run pass on exactly this code?
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Judgement {
    /// The answer.
    pub gate: Gate,
    /// The code that was judged.
    pub source: SourceId,
    /// Every test, by verdict.
    pub counts: Counts,
    /// The tests that did not pass, or all if that was asked; sorted by environment and name.
    pub tests: Vec<TestResult>,
    /// What is wrong that belongs to no test.
    pub problems: Vec<Problem>,
    /// Problems that a later attempt or run has cleared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cleared: Vec<Problem>,
    /// Whether a recovered test fails the gate.
    pub deny_recovered: bool,
    /// Each environment that was judged, sorted.
    pub environments: Vec<EnvironmentResult>,
    /// The recordings of the deciding runs, by environment, shard and attempt.
    #[serde(serialize_with = "summarise")]
    pub recordings: Vec<Arc<Stamp>>,
    /// `unplanned` patterns that would cover missing tests whose names change from run to run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggested_patterns: Vec<Pattern>,
    /// Where the evidence came from.
    #[serde(flatten)]
    pub context: Context,
}

impl Judgement {
    /// Whether any environment has a run.
    pub fn has_evidence(&self) -> bool {
        self.environments.iter().any(|environment| environment.run.is_some())
    }
}

/// A binding may list thousands of reports, so a result only counts them.
fn summarise<S: Serializer>(recordings: &[Arc<Stamp>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(recordings.iter().map(|stamp| {
        let binding = &stamp.binding;
        serde_json::json!({
            "id": stamp.id, "environment": binding.environment, "run": binding.run, "shard": binding.shard,
            "attempt": binding.attempt, "at": binding.at, "origin": binding.origin, "command": binding.command,
            "exit_status": binding.exit_status, "reused": binding.reused, "reports": binding.reports.len(),
        })
    }))
}
