//! `log`: a line for each commit, from the indexes where they suffice.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::target::Located;
use super::{Error, Ledger, Result, Selection};
use crate::git::{self, Commit, ObjectId, Range, Walk};
use crate::judge::{self, CommitChanges, FollowedTest, Judgement, Keep, LogEntry, PlanSummary, Question};
use crate::model::{CommitId, Environment, Gate, Outcome, Pattern, Plan, RunId, Shard, SourceId, TestId};
use crate::report::Depth;
use crate::store::{self, HistoryIndex, Stored};

/// The most commits that are judged at once, and the most plan lines that they may hold together.
const BATCH: usize = 128;
const BATCH_LINES: usize = 2_000_000;
/// How many commits without evidence are passed over to find what a commit changed.
const BASELINE_GAP: usize = 100;

/// Which commits to list, and what to say of them.
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    /// As `git log` takes them. If empty, `HEAD`.
    pub revisions: Vec<String>,
    /// The most commits.
    pub limit: Option<usize>,
    /// Follow only the first parent of a merge.
    pub first_parent: bool,
    /// Follow the tests that match.
    pub follow: Option<Pattern>,
    /// List the tests that did not pass too, and add up durations. This reads every report.
    pub trends: bool,
    /// Which evidence counts.
    pub selection: Selection,
}

/// One commit, judged.
struct Summary {
    commit: Commit,
    source: Option<SourceId>,
    borrowed_from: Option<CommitId>,
    has_store: bool,
    judged: Result<Option<Judged>, String>,
}

struct Judged {
    judgement: Judgement,
    plan: Plan,
    seconds: Option<f64>,
}

/// The commits of a log, newest first. They are judged as they are asked for.
pub struct Log<'a> {
    judge: CommitJudge<'a>,
    walk: std::iter::Take<Walk<'a>>,
    history: HistoryIndex<'a>,
    queue: VecDeque<Commit>,
    summaries: HashMap<ObjectId, Arc<Summary>>,
    batch: usize,
}

struct CommitJudge<'a> {
    ledger: &'a Ledger,
    options: LogOptions,
    question: Question,
    /// The plans last seen.
    plans: Mutex<VecDeque<(Plan, Arc<PlanSummary>)>>,
}

/// One execution of one test, for tools that take a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the fields are those of a binding and an observation")]
pub struct LoggedExecution<'a> {
    pub commit: &'a CommitId,
    pub committed_at: Timestamp,
    pub environment: &'a Environment,
    #[serde(flatten)]
    pub id: &'a TestId,
    pub outcome: Outcome,
    pub seconds: Option<f32>,
    pub run: &'a RunId,
    pub shard: &'a Option<Shard>,
    pub attempt: u32,
    pub at: Timestamp,
}

impl Ledger {
    /// The gate and counts of each commit. This is no gate itself: it trusts the indexes.
    pub fn log(&self, options: &LogOptions) -> Result<Log<'_>> {
        let keep = options.follow.clone().map_or(Keep::NotPassed, Keep::Also);
        let Selection { environments, deny_recovered, .. } = options.selection.clone();
        let question = Question { environments, deny_recovered, keep, ..Question::default() };
        Ok(Log {
            walk: self.commits(options)?,
            history: HistoryIndex::new(self.repository()?)?,
            judge: CommitJudge { ledger: self, options: options.clone(), question, plans: Mutex::default() },
            queue: VecDeque::new(),
            summaries: HashMap::default(),
            batch: 2,
        })
    }

    /// Gives `visit` every execution in the commits, each once, under the newest commit of its source.
    pub fn executions<E: From<Error>>(
        &self,
        options: &LogOptions,
        mut visit: impl FnMut(&LoggedExecution<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut seen = HashSet::default();
        for located in self.with_evidence(options)? {
            let (commit, located) = located?;
            let (id, mut stored) = (git::commit_id(commit.id), options.selection.pick(&located.stored));
            stored.sort_by_key(|it| *it.at());
            stored.retain(|it| it.stamp().is_some_and(|stamp| seen.insert(stamp.original().clone())));
            for recording in Stored::read_all(stored, Depth::Brief, None).map_err(Error::from)?.recordings {
                let binding = recording.binding();
                for test in recording
                    .tests
                    .iter()
                    .filter(|test| options.follow.as_ref().is_none_or(|it| it.matches(&test.id)))
                {
                    visit(&LoggedExecution {
                        commit: &id,
                        committed_at: commit.time,
                        environment: &binding.environment,
                        id: &test.id,
                        outcome: test.outcome,
                        seconds: test.seconds,
                        run: &binding.run,
                        shard: &binding.shard,
                        attempt: binding.attempt,
                        at: binding.at,
                    })?;
                }
            }
        }
        Ok(())
    }

    /// The commits that have or borrow evidence.
    pub(super) fn with_evidence(
        &self,
        options: &LogOptions,
    ) -> Result<impl Iterator<Item = Result<(Commit, Located)>>> {
        let mut history = HistoryIndex::new(self.repository()?)?;
        let locate = move |commit: git::Result<Commit>| {
            let commit = commit?;
            let mut located = self.locate_commit(commit.clone())?;
            located.borrow(&mut history)?;
            Ok((!located.stored.is_empty()).then_some((commit, located)))
        };
        Ok(self.commits(options)?.map(locate).filter_map(Result::transpose))
    }

    fn commits(&self, options: &LogOptions) -> Result<std::iter::Take<Walk<'_>>> {
        let repo = self.repository()?;
        if let Ok(workspace) = self.workspace()
            && let Err(error @ store::Error::UnknownVersion { .. }) = workspace.store().settings(&self.cache)
        {
            return Err(error.into());
        }
        let range = Range { first_parent: options.first_parent, ..repo.range(&options.revisions)? };
        Ok(repo.walk(&range)?.take(options.limit.unwrap_or(usize::MAX)))
    }
}

impl CommitJudge<'_> {
    /// A damaged commit cannot be mended, so it must not end the log of all the others.
    fn summarise(&self, commit: Commit, located: Result<Located>) -> Result<Summary> {
        let known = located
            .as_ref()
            .ok()
            .map(|it| (it.source.clone(), it.context.borrowed_from.clone(), it.settings.exists));
        let judged = match located.and_then(|located| self.judge(&located)) {
            Err(
                error @ (Error::Git(_)
                | Error::Store(store::Error::UnknownVersion { .. } | store::Error::Git(_))),
            ) => return Err(error),
            judged => judged.map_err(|error| error.to_string()),
        };
        let (source, borrowed_from, has_store) =
            known.map_or((None, None, true), |(source, lender, exists)| (Some(source), lender, exists));
        Ok(Summary { commit, source, borrowed_from, has_store, judged })
    }

    fn judge(&self, located: &Located) -> Result<Option<Judged>> {
        let stored = self.options.selection.pick(&located.stored);
        if stored.is_empty() {
            return Ok(None);
        }
        if !self.options.trends
            && let Some(judged) = self.judge_from_indexes(located, &stored)?
        {
            return Ok(Some(judged));
        }
        let (rules, evidence) = self.ledger.load(located, stored, Depth::Brief)?;
        let judgement = judge::judge(&located.source, &rules.plan, &rules.config, &evidence, &self.question);
        let deciding = evidence
            .recordings
            .iter()
            .filter(|it| judgement.recordings.iter().any(|stamp| stamp.id == it.stamp.id));
        let seconds = deciding.flat_map(|it| it.tests.iter()).filter_map(|test| test.seconds).map(f64::from);
        Ok(Some(Judged { seconds: self.options.trends.then(|| seconds.sum()), judgement, plan: rules.plan }))
    }

    fn judge_from_indexes(&self, located: &Located, stored: &[&Stored]) -> Result<Option<Judged>> {
        let mut indexes = Vec::new();
        for entry in stored {
            let Some(indexed) = entry.stamp().cloned().zip(entry.index()?) else { return Ok(None) };
            indexes.push(indexed);
        }
        let plan = located.store.plan(&self.ledger.cache)?;
        let summary = self.plan_summary(&plan);
        let judgement = judge::judge_indexed(
            &located.source,
            (&plan, &summary),
            &located.settings.config,
            &indexes,
            &self.question,
        );
        Ok(judgement.map(|judgement| Judged { judgement, plan, seconds: None }))
    }

    fn plan_summary(&self, plan: &Plan) -> Arc<PlanSummary> {
        let plans = || self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |other: &Plan| {
            other.files.len() == plan.files.len()
                && other.files.iter().zip(&plan.files).all(|(a, b)| a.0 == b.0 && Arc::ptr_eq(a.1, b.1))
        };
        if let Some((_, summary)) = plans().iter().find(|(other, _)| same(other)) {
            return summary.clone();
        }
        let summary = Arc::new(PlanSummary::new(plan, &self.question.keep));
        let mut plans = plans();
        plans.truncate(rayon::current_num_threads());
        plans.push_front((plan.clone(), summary.clone()));
        summary
    }
}

impl Log<'_> {
    /// Whether the next commit is judged already, so that nothing is gained by sending what is written.
    pub fn is_ready(&self) -> bool {
        self.queue.len() > 1
    }

    /// Judges commits on all cores. Those that must borrow do so in order, since the search is shared.
    fn summarise(&mut self, commits: Vec<Commit>) -> Result<()> {
        let judge = &self.judge;
        let own = |commit: Commit| match judge.ledger.locate_commit(commit.clone()) {
            Ok(located) if located.stored.is_empty() => Err(Box::new((commit, located))),
            located => Ok(judge.summarise(commit, located)),
        };
        let (mut summaries, mut borrowers) = (Vec::new(), Vec::new());
        for result in commits.into_par_iter().map(own).collect::<Vec<_>>() {
            match result {
                Ok(summary) => summaries.push(summary),
                Err(waiting) => {
                    let (commit, mut located) = *waiting;
                    borrowers.push((commit, located.borrow(&mut self.history).map(|()| located)));
                }
            }
        }
        summaries.par_extend(
            borrowers
                .into_par_iter()
                .map(|(commit, located)| judge.summarise(commit, located.map_err(Error::from))),
        );
        for summary in summaries {
            let summary = summary?;
            if let Ok(Some(judged)) = &summary.judged {
                let lines: usize = judged.plan.files.values().map(|file| file.lines().len()).sum();
                self.batch = self.batch.min((BATCH_LINES / lines.max(1)).max(2));
            }
            self.summaries.insert(summary.commit.id, Arc::new(summary));
        }
        Ok(())
    }

    fn summary(&mut self, id: ObjectId) -> Result<Arc<Summary>> {
        if !self.summaries.contains_key(&id) {
            self.summarise(vec![self.judge.ledger.commit(id)?])?;
        }
        Ok(self.summaries[&id].clone())
    }

    /// The nearest first-parent ancestor that has evidence.
    fn baseline(&mut self, commit: &Commit) -> Result<Option<Arc<Summary>>> {
        let mut parent = commit.parents.first().copied();
        for _ in 0..BASELINE_GAP {
            let Some(id) = parent else { break };
            let summary = self.summary(id)?;
            if matches!(summary.judged, Ok(Some(_))) {
                return Ok(Some(summary));
            }
            parent = summary.commit.parents.first().copied().filter(|_| summary.has_store);
        }
        Ok(None)
    }

    fn advance(&mut self) -> Result<Option<LogEntry>> {
        if self.queue.len() < 2 {
            let commits = self.walk.by_ref().take(self.batch).collect::<git::Result<Vec<_>>>()?;
            self.batch = (self.batch * 4).min(BATCH);
            self.queue.extend(commits.iter().cloned());
            self.summarise(
                commits.into_iter().filter(|commit| !self.summaries.contains_key(&commit.id)).collect(),
            )?;
        }
        let Some(commit) = self.queue.pop_front() else { return Ok(None) };
        let summary = self.summary(commit.id)?;
        self.summaries.remove(&commit.id);
        let judged = summary.judged.as_ref().ok().and_then(Option::as_ref);
        let baseline = if judged.is_some() { self.baseline(&commit)? } else { None };
        let before = baseline.as_ref().and_then(|it| it.judged.as_ref().ok()?.as_ref());

        let options = &self.judge.options;
        let listed = judged.iter().flat_map(|it| &it.judgement.tests);
        let listed = listed
            .filter(|test| options.trends || options.follow.as_ref().is_some_and(|it| it.matches(&test.id)));
        let followed = listed.map(|test| {
            let earlier = before.and_then(|it| {
                Some(
                    &it.judgement.tests
                        [it.judgement.tests.binary_search_by(|other| other.key().cmp(&test.key())).ok()?],
                )
            });
            FollowedTest {
                began_failing: test.verdict.is_failing()
                    && !earlier.is_some_and(|it| it.verdict.is_failing()),
                result: test.clone(),
            }
        });
        Ok(Some(LogEntry {
            commit: git::commit_id(commit.id),
            subject: commit.subject,
            at: commit.time,
            source: summary.source.clone(),
            gate: summary.judged.as_ref().map_or(Some(Gate::Incomplete), |_| Some(judged?.judgement.gate)),
            counts: judged.map(|it| it.judgement.counts).unwrap_or_default(),
            borrowed_from: summary.borrowed_from.clone(),
            changes: before.zip(judged).map(|(old, new)| {
                CommitChanges::between((&old.judgement, &old.plan), (&new.judgement, &new.plan))
            }),
            seconds: judged.and_then(|it| it.seconds),
            tests: (options.trends || options.follow.is_some()).then(|| followed.collect()),
            error: summary.judged.as_ref().err().cloned(),
        }))
    }
}

impl Iterator for Log<'_> {
    type Item = Result<LogEntry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}
