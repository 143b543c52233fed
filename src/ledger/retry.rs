//! `retry`: declares the next attempt for the tests that still fail.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Error, Ledger, Result, Selection};
use crate::judge::{self, Question, Run, Scope};
use crate::model::{Digest, Environment, Expectation, Gate, Outcome, ProblemKind, Shard, TestId};
use crate::report::Depth;
use crate::store::{self, Transaction, layout};

/// A test that an attempt is owed for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RetryTest {
    /// Where it is to run.
    pub environment: Environment,
    /// Which test.
    #[serde(flatten)]
    pub id: TestId,
    /// The shard that owes it.
    pub shard: Option<Shard>,
    /// The attempt that is owed.
    pub attempt: u32,
}

/// What is to run again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Retry {
    /// Sorted. Empty if no test fails.
    pub tests: Vec<RetryTest>,
    /// A problem, or a failed import or hook, stands too. Only an attempt of the whole shard clears it.
    pub needs_whole_shard: bool,
}

impl Ledger {
    /// Declares one more attempt for the failed, errored and unresolved tests, so that the gate is
    /// incomplete until it arrives. With `shard`, for that shard alone.
    ///
    /// It refuses while other evidence is missing. Until the attempt arrives, it gives the same answer.
    pub fn retry(&self, selection: &Selection, shard: Option<&Shard>) -> Result<Retry> {
        let workspace = self.workspace()?;
        let lock = workspace.lock()?;
        let located = workspace.locate()?;
        let (rules, evidence) = self.load(&located, selection.pick(&located.stored), Depth::Brief)?;
        let scope = shard.map_or(Scope::Whole, |shard| Scope::Shard(Some(shard.clone())));
        let question = Question { scope, ..self.question(&located, selection) };
        let judgement = judge::judge(&located.source, &rules.plan, &rules.config, &evidence, &question);
        let lacking = |kind: ProblemKind| kind.gate() == Gate::Incomplete && kind != ProblemKind::Owed;
        if judgement.counts.missing > 0 || judgement.problems.iter().any(|problem| lacking(problem.kind)) {
            return Err(Error::Incomplete(Box::new(judgement)));
        }

        let failing = judgement.tests.iter().filter(|test| test.verdict.is_failing());
        let needs_whole_shard = judgement.problems.iter().any(|it| it.kind != ProblemKind::Owed)
            || failing.clone().any(|test| test.invented);
        let mut retry = Retry { tests: Vec::new(), needs_whole_shard };
        let transaction = Transaction::begin(&workspace.files, Some(&lock))?;
        let at = workspace.time_after(&located.stored)?;
        for result in &judgement.environments {
            let name = &result.environment;
            let runs = Run::all(&evidence, name);
            let Some(run) = runs.iter().find(|run| Some(run.id) == result.run.as_ref()) else { continue };
            let mut shards: BTreeMap<&Option<Shard>, Vec<TestId>> = BTreeMap::new();
            for test in failing.clone().filter(|test| test.environment == *name && !test.invented) {
                // Each shard whose last word on it is no pass owes it.
                let attempts = test.attempts.iter().filter(|it| it.recording.binding.run == *run.id);
                let last: BTreeMap<_, _> =
                    attempts.map(|it| (&it.recording.binding.shard, it.outcome)).collect();
                let unsettled: Vec<_> = last
                    .iter()
                    .filter(|(_, it)| it.is_failure() || **it == Outcome::Skipped)
                    .map(|(shard, _)| *shard)
                    .collect();
                let owing = if unsettled.is_empty() {
                    last.into_keys().chain(run.slots.first().map(|it| it.shard())).take(1).collect()
                } else {
                    unsettled
                };
                owing.into_iter().for_each(|shard| shards.entry(shard).or_default().push(test.id.clone()));
            }
            for (shard, tests) in shards {
                let recorded = run
                    .slots
                    .iter()
                    .filter(|slot| slot.shard() == shard)
                    .map(|slot| slot.binding().attempt)
                    .max();
                let attempt = recorded.unwrap_or(0).saturating_add(1);
                retry.tests.extend(tests.iter().map(|id| RetryTest {
                    environment: name.clone(),
                    id: id.clone(),
                    shard: shard.clone(),
                    attempt,
                }));
                if !run
                    .owed
                    .iter()
                    .any(|owed| (&owed.shard, owed.attempt, &owed.tests) == (shard, attempt, &tests))
                {
                    let (source, run, environment) = (located.source.clone(), run.id.clone(), name.clone());
                    put_expectation(
                        &transaction,
                        &Expectation {
                            source,
                            run,
                            environment,
                            shard: shard.clone(),
                            attempt,
                            at,
                            document: None,
                            tests,
                        },
                    )?;
                }
            }
        }
        transaction.commit()?;
        retry.tests.sort();
        Ok(retry)
    }
}

pub(super) fn put_expectation(transaction: &Transaction<'_>, owed: &Expectation) -> Result<()> {
    let bytes = store::to_stored(owed);
    let folder = layout::recording_folder(&owed.source, &owed.environment, &Digest::of(&bytes).into());
    Ok(transaction.put_folder(&folder, &[(layout::EXPECTATION, bytes)])?)
}
