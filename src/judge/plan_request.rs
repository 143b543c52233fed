//! The change that the newest runs ask of the plan, and the reasons to refuse it.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::join::find;
use super::{Evidence, Missing, Question, Run, grow, judge, loosen};
use crate::model::{Config, Environment, Plan, PlanLine, ProblemKind, RunId, Skip, SourceId, TestId};

/// Why a run cannot be trusted to say that the plan should ask less.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are named for their types")]
pub enum Objection {
    /// The source has no run to ask anything.
    NoRun { environment: Environment },
    /// The run has a problem, or owes a report.
    Problem { environment: Environment, message: String },
    /// An import or a hook failed, which may hide tests.
    Invented { environment: Environment, test: TestId },
    /// Another run of this source ran the test, so the newest one was filtered.
    RanBefore { environment: Environment, test: TestId, run: RunId },
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NoRun { environment }
        | Self::Problem { environment, .. }
        | Self::Invented { environment, .. }
        | Self::RanBefore { environment, .. }) = self;
        if !environment.is_default() {
            write!(f, "[{environment}] ")?;
        }
        match self {
            Self::NoRun { .. } => f.write_str("no run of this source is recorded"),
            Self::Problem { message, .. } => write!(f, "the run has a problem: {message}"),
            Self::Invented { test, .. } => {
                write!(f, "{test} stands for a failed import or hook, which may hide tests")
            }
            Self::RanBefore { test, run, .. } => {
                write!(
                    f,
                    "{test} ran in run {run} of this same source, so the newest run was filtered or cut short"
                )
            }
        }
    }
}

/// The plan that the deciding runs would meet. `reason` is kept on each newly allowed skip.
pub(crate) fn request(
    source: &SourceId,
    plan: &Plan,
    config: &Config,
    evidence: &Evidence,
    question: &Question,
    reason: Option<&str>,
) -> (Plan, Vec<Objection>) {
    let reason = reason.map(|reason| Arc::new(reason.to_owned()));
    let mut asked = plan.clone();
    let mut objections = Vec::new();
    let named =
        |name: &&Environment| question.environments.is_empty() || question.environments.contains(name);
    for name in evidence.environments().into_iter().filter(named).sorted_by_key(|name| !name.is_default()) {
        let runs = Run::all(evidence, name);
        let Some(run) = runs.iter().rfind(|run| question.run.as_ref().is_none_or(|id| run.id.stems_from(id)))
        else {
            continue;
        };
        grow(&mut asked, config, name, run);
        let alone =
            Question { environments: vec![name.clone()], run: Some(run.id.clone()), ..Question::default() };
        let judgement = judge(source, &asked, config, evidence, &alone);
        let Some(demands) = asked.demands(name).filter(|_| judgement.counts.missing > 0) else { continue };

        let problems = judgement.problems.iter().filter(|problem| problem.kind != ProblemKind::NoPlan);
        let mut found: Vec<_> = problems
            .map(|it| Objection::Problem { environment: name.clone(), message: it.message.clone() })
            .collect();
        let mut edits = Vec::new();
        for test in &judgement.tests {
            if test.invented && test.verdict.is_failing() {
                found.push(Objection::Invented { environment: name.clone(), test: test.id.clone() });
            }
            let (Some(missing), Some(line)) = (test.missing, PlanLine::find(&demands, &test.id)) else {
                continue;
            };
            let (copies, edit) = match missing {
                Missing::Absent => (0, PlanLine { absent: true, ..line.clone() }),
                Missing::Skipped => {
                    (0, PlanLine { skip: Some(Skip::Allowed), reason: reason.clone(), ..line.clone() })
                }
                Missing::Copies { ran, .. } => (ran, PlanLine { copies: ran, ..line.clone() }),
            };
            edits.push(edit);
            if let Some(other) =
                runs.iter().find(|other| other.id != run.id && copies_in(other, &test.id) > copies)
            {
                found.push(Objection::RanBefore {
                    environment: name.clone(),
                    test: test.id.clone(),
                    run: other.id.clone(),
                });
            }
        }
        objections.extend(found);
        loosen(&mut asked, name, edits, evidence);
    }
    (asked, objections)
}

fn copies_in(run: &Run<'_>, id: &TestId) -> u32 {
    let seen: Vec<_> = run
        .slots
        .iter()
        .enumerate()
        .filter_map(|(at, slot)| Some((at, find(&slot.recording.tests, id)?)))
        .collect();
    super::trail::standing(&run.slots, &seen).map_or(0, |standing| standing.copies)
}
