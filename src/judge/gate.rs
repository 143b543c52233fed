//! The one judge: a plan, a policy and the evidence of one source give a gate.
//!
//! Missing evidence is never green, and a pass on retry keeps the failure before it.

use std::collections::BTreeSet;

use super::environment::Case;
use super::{Evidence, Judgement, Run};
use crate::model::{Config, Environment, Gate, Pattern, Plan, Problem, ProblemKind, RunId, Shard, SourceId};

/// How much of the plan a run must meet.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Scope {
    #[default]
    Whole,
    /// One shard, which cannot know which of the planned tests are its share.
    Shard(Option<Shard>),
    /// Only the tests that ran.
    Ran,
}

/// Which tests a judgement lists. It always counts them all.
#[derive(Clone, Debug, Default)]
pub(crate) enum Keep {
    #[default]
    NotPassed,
    All,
    /// Those that did not pass, and those that match.
    Also(Pattern),
    /// Those that did not pass; and of the others only the name and the time, which is all that is compared.
    Timed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Question {
    /// The environments to judge. If empty, those that are planned or have evidence.
    pub environments: Vec<Environment>,
    /// The run that decides, in place of the newest; or its newest offshoot.
    pub run: Option<RunId>,
    pub scope: Scope,
    pub locked: bool,
    pub deny_recovered: bool,
    pub keep: Keep,
}

pub(crate) fn judge(
    source: &SourceId,
    plan: &Plan,
    config: &Config,
    evidence: &Evidence,
    question: &Question,
) -> Judgement {
    let mut names: BTreeSet<&Environment> = question.environments.iter().collect();
    if names.is_empty() {
        names.extend(plan.files.keys().chain(evidence.environments()));
    }
    let cases: Vec<Case<'_>> =
        names.into_iter().map(|name| Case::new(name, plan, config, evidence, question)).collect();
    let mut judgement = Judgement::blank(source, question.deny_recovered || config.deny_recovered);
    // With no environment nothing is judged, which is never green.
    if cases.is_empty() || (plan.files.is_empty() && cases.iter().any(Case::needs_a_plan)) {
        judgement.problems.push(Problem::new(ProblemKind::NoPlan, "the store has no plan yet"));
        judgement.gate = Gate::Incomplete;
    }
    for case in &cases {
        let stand_ins: Vec<&Run<'_>> = if case.name.is_default() && question.environments.is_empty() {
            cases
                .iter()
                .filter(|other| other.extends_default)
                .filter_map(|other| other.deciding.as_ref())
                .collect()
        } else {
            Vec::new()
        };
        case.judge_into(&mut judgement, &stand_ins, !plan.files.is_empty());
    }
    judgement
}
