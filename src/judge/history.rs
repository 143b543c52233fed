//! What `log` and `latest` say.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::plan_change::changes;
use super::{Attempt, ChangeKind, Counts, Judgement, PlanChangeKind, TestResult, Verdict};
use crate::model::{
    CommitId, Digest, Environment, Gate, Origin, Outcome, OutcomeCounts, Plan, PlanLine, RunId, Shard,
    SourceId, TestId, is_default,
};

/// One commit of a log.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LogEntry {
    /// Which commit.
    pub commit: CommitId,
    /// The first line of its message.
    pub subject: String,
    /// When it was committed.
    pub at: Timestamp,
    /// Its code. `None` if its store is too damaged to tell.
    pub source: Option<SourceId>,
    /// `None` if it has no evidence.
    pub gate: Option<Gate>,
    /// All 0 if it has no evidence.
    pub counts: Counts,
    /// The later commit that holds its runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowed_from: Option<CommitId>,
    /// Since its nearest first-parent ancestor with evidence, if it has one.
    pub changes: Option<CommitChanges>,
    /// The time of all its tests, if durations were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The tests that are followed, if any are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Vec<FollowedTest>>,
    /// Why its evidence cannot be read. Its gate is then `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A test in one commit of a log.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FollowedTest {
    /// As in a judgement.
    #[serde(flatten)]
    pub result: TestResult,
    /// It fails here, and did not in the nearest ancestor with evidence.
    #[serde(skip_serializing_if = "is_default")]
    pub began_failing: bool,
}

/// How many tests a commit changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CommitChanges {
    /// Their verdict got worse.
    pub regressed: u64,
    /// Their verdict got better.
    pub improved: u64,
    /// They entered the plan.
    pub added: u64,
    /// They left the plan.
    pub removed: u64,
}

impl CommitChanges {
    /// Each judgement need only list the tests that did not pass.
    pub(crate) fn between(
        (old, old_plan): (&Judgement, &Plan),
        (new, new_plan): (&Judgement, &Plan),
    ) -> Self {
        let mut counted = Self::default();
        for change in changes(old_plan, new_plan) {
            counted.added += u64::from(change.kind == PlanChangeKind::Added);
            counted.removed += u64::from(change.kind == PlanChangeKind::Removed);
        }
        // A planned test that a judgement does not list has passed.
        let passed = |plan: &Plan, test: &TestResult| {
            let own = PlanLine::find(plan.files.get(&test.environment)?.lines(), &test.id);
            let inherited = || {
                PlanLine::find(plan.default_lines(), &test.id)
                    .filter(|_| plan.extends_default(&test.environment))
            };
            own.or_else(inherited).filter(|line| !line.absent).map(|_| Verdict::Passed)
        };
        for pair in itertools::merge_join_by(&old.tests, &new.tests, |a, b| a.key().cmp(&b.key())) {
            let test = pair.clone().reduce(|_, new| new);
            let (was, is) = pair.left_and_right();
            let before = was.map(|it| it.verdict).or_else(|| passed(old_plan, test));
            let after = is.map(|it| it.verdict).or_else(|| passed(new_plan, test));
            let kind = ChangeKind::of(before, after);
            counted.regressed += u64::from(kind == Some(ChangeKind::Regressed));
            counted.improved += u64::from(kind == Some(ChangeKind::Improved));
        }
        counted
    }
}

/// One test in one recording, with all that is known of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Execution {
    /// Which test.
    pub id: TestId,
    /// Its outcome, and the recording that holds it.
    pub attempt: Attempt,
    /// It tested the working tree's source.
    pub current: bool,
}

impl Serialize for Execution {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            environment: &'a Environment,
            classname: &'a str,
            name: &'a str,
            outcome: Outcome,
            seconds: Option<f32>,
            commit: &'a Option<CommitId>,
            working_tree: bool,
            digest: Option<Digest>,
            at: Timestamp,
            origin: Origin,
            command: &'a Option<Vec<String>>,
            current: bool,
            source: &'a SourceId,
            run: &'a RunId,
            shard: &'a Option<Shard>,
            attempt: u32,
            #[serde(skip_serializing_if = "Option::is_none")]
            file: Option<&'a str>,
        }
        let binding = &self.attempt.recording.binding;
        let fields = Fields {
            environment: &binding.environment,
            classname: self.id.classname(),
            name: self.id.name(),
            outcome: self.attempt.outcome,
            seconds: self.attempt.seconds,
            commit: &binding.base,
            working_tree: binding.base.is_none() || !binding.changed.is_empty(),
            digest: self.attempt.report().map(|report| report.digest),
            at: binding.at,
            origin: binding.origin,
            command: &binding.command,
            current: self.current,
            source: &binding.source,
            run: &binding.run,
            shard: &binding.shard,
            attempt: binding.attempt,
            file: self.attempt.detail.as_ref().and_then(|detail| detail.file.as_deref()),
        };
        fields.serialize(serializer)
    }
}

/// Each test's newest execution.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Latest {
    /// The executions by outcome.
    pub counts: OutcomeCounts,
    /// Sorted by environment and name.
    pub executions: Vec<Execution>,
}

impl Latest {
    /// From each environment's executions, which are sorted by name.
    pub(crate) fn new(environments: BTreeMap<Environment, Vec<Execution>>) -> Self {
        let executions: Vec<_> = environments.into_values().flatten().collect();
        Self { counts: executions.iter().map(|it| it.attempt.outcome).collect(), executions }
    }
}
