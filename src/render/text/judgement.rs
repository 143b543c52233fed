//! `verify` and `show`.

use std::io;

use itertools::Itertools;

use super::{BOLD, DIM, PLAIN, Page, YELLOW, gate_style, verdict_style};
use crate::judge::{Attempt, Judgement, Stamp, TestResult, Verdict};
use crate::model::{Problem, ProblemKind};
use crate::render::words::{self, failure_lines, plural};

/// The most lines of one failure, and the most tests in full, unless all were asked for.
const FAILURE_LINES: usize = 60;
const DETAILED_TESTS: usize = 100;

impl Page<'_> {
    /// The gate, what is wrong, and what to do next.
    pub fn verdict(&mut self, judgement: &Judgement) -> io::Result<()> {
        self.findings(judgement, &words::show_command(judgement, &["--all"]))?;
        self.remarks(judgement)?;
        words::next_step(judgement).map_or(Ok(()), |step| self.step(&step))
    }

    /// The gate and what is wrong. `shows_all` is what a capped list refers to.
    pub fn findings(&mut self, judgement: &Judgement, shows_all: &str) -> io::Result<()> {
        self.overview(judgement, shows_all)?;
        let wrong = words::listed(judgement).filter(|test| self.all || test.verdict > Verdict::Passed);
        let groups =
            wrong.into_group_map_by(|test| (test.verdict.is_failing(), test.verdict == Verdict::Missing));
        for (_, tests) in groups.into_iter().sorted_by_key(|(group, _)| std::cmp::Reverse(*group)) {
            self.list(tests, shows_all, |page, test| {
                page.test_row(test)?;
                page.headline_of(test.failure())
            })?;
        }
        Ok(())
    }

    /// A row for each problem.
    pub fn problems(&mut self, problems: &[Problem]) -> io::Result<()> {
        self.list(problems, "testledger show --all", |page, problem| page.problem_row("problem", problem))
    }

    /// As [`verdict`](Self::verdict), with the recordings, and every attempt and failure text.
    pub fn details(&mut self, judgement: &Judgement) -> io::Result<()> {
        let shows_all = words::show_command(judgement, &["--all"]);
        self.overview(judgement, &shows_all)?;
        self.list(&judgement.recordings, &shows_all, |page, stamp| page.recording_row(stamp))?;
        self.list(&judgement.cleared, &shows_all, |page, problem| page.problem_row("cleared", problem))?;
        for problem in judgement.problems.iter().filter(|problem| !problem.text.is_empty()) {
            self.say("")?;
            self.problem_row("problem", problem)?;
            self.block(
                problem.text.lines().map(|line| words::without_colour(line).replace('\t', "    ")).collect(),
            )?;
        }

        let has_story = |test: &&TestResult| test.failure().is_some() || test.attempts.len() > 1;
        let (stories, rest): (Vec<_>, Vec<_>) = words::listed(judgement).partition(has_story);
        let shown = if self.all { usize::MAX } else { DETAILED_TESTS };
        let stories: Vec<_> =
            stories.into_iter().sorted_by_key(|test| std::cmp::Reverse(test.verdict)).collect();
        for test in stories.iter().take(shown) {
            self.say("")?;
            self.test_row(test)?;
            test.attempts.iter().try_for_each(|attempt| self.attempt(test, attempt))?;
        }
        if let Some(more @ 1..) = stories.len().checked_sub(shown) {
            self.line(&[(
                DIM,
                &format_args!("  … and {} more with failures ({shows_all})", words::number(more)),
            )])?;
        }
        if !rest.is_empty() {
            self.say("")?;
        }
        let rest = rest.into_iter().sorted_by_key(|test| std::cmp::Reverse(test.verdict));
        for (_, tests) in &rest.chunk_by(|test| test.verdict) {
            self.list(tests, &shows_all, |page, test| page.test_row(test))?;
        }
        self.remarks(judgement)
    }

    fn overview(&mut self, judgement: &Judgement, shows_all: &str) -> io::Result<()> {
        self.headline(judgement.gate, &words::why(judgement))?;
        if let Some(stale) = &judgement.context.stale {
            self.list(&stale.files, "git status", |page, file| page.row(YELLOW, "changed", file, ""))?;
        }
        if judgement.environments.len() > 1 && judgement.has_evidence() {
            self.list(&judgement.environments, shows_all, |page, it| {
                let counts = words::environment_facts(it);
                page.row(gate_style(it.gate), it.gate.as_str(), &format!("[{}]", it.environment), &counts)
            })?;
        }
        // The headline already says this much.
        let said = |problem: &&Problem| match problem.kind {
            ProblemKind::NoRun => {
                !judgement.has_evidence()
                    && judgement.environments.iter().all(|it| it.environment.is_default())
            }
            ProblemKind::NoPlan => !judgement.has_evidence(),
            ProblemKind::Stale => {
                judgement.context.stale.as_ref().is_some_and(|stale| !stale.files.is_empty())
            }
            _ => false,
        };
        let problems = judgement.problems.iter().filter(|problem| !said(problem));
        self.list(problems, shows_all, |page, problem| page.problem_row("problem", problem))
    }

    pub(super) fn problem_row(&mut self, label: &str, problem: &Problem) -> io::Result<()> {
        let text = words::problem_line(problem);
        self.row(if label == "cleared" { DIM } else { gate_style(problem.kind.gate()) }, label, &text, "")
    }

    fn test_row(&mut self, test: &TestResult) -> io::Result<()> {
        let skip_reason = words::skip_reason(test).and_then(|reason| reason.lines().next());
        let skip_reason = skip_reason.map(|reason| self.clip(reason).into_owned());
        let seconds = test.seconds().filter(|_| test.verdict == Verdict::Passed).map(words::duration);
        let remark =
            test.missing.map(|why| why.to_string()).into_iter().chain(skip_reason).chain(seconds).join(": ");
        self.row(
            verdict_style(test.verdict),
            test.verdict.as_str(),
            &words::test_name(&test.environment, &test.id),
            &remark,
        )
    }

    fn recording_row(&mut self, Stamp { binding, .. }: &Stamp) -> io::Result<()> {
        let command = binding.command.as_ref().map(words::quoted);
        let facts = [words::recording_facts(binding)].into_iter().chain(command).join(", ");
        self.row(DIM, "run", &words::recording_place(binding, ""), &facts)
    }

    fn attempt(&mut self, test: &TestResult, attempt: &Attempt) -> io::Result<()> {
        let place = attempt.failures().first().zip(attempt.report()).map(|(failure, report)| {
            format!("line {} of report {}", failure.report_line, report.digest.short())
        });
        let facts = [words::attempt_place(test, attempt)]
            .into_iter()
            .chain(attempt.seconds.map(words::duration))
            .chain(place)
            .join(", ");
        self.line(&[
            (PLAIN, &"    "),
            (verdict_style(attempt.outcome.into()), &attempt.outcome),
            (DIM, &format_args!(" in {facts}")),
        ])?;
        attempt.failures().iter().try_for_each(|failure| self.block(failure_lines(failure)))
    }

    fn block(&mut self, lines: Vec<String>) -> io::Result<()> {
        let shown = if self.all { usize::MAX } else { FAILURE_LINES };
        for line in lines.iter().take(shown) {
            let text = words::clip(line, if self.all { usize::MAX } else { 2000 });
            self.line(&[
                (DIM, &"      |"),
                (PLAIN, &if text.is_empty() { "" } else { " " }),
                (PLAIN, &text),
            ])?;
        }
        match lines.len().saturating_sub(shown) {
            0 => Ok(()),
            more => self.line(&[(DIM, &format_args!("      … and {} (--all)", plural(more, "more line")))]),
        }
    }

    fn remarks(&mut self, judgement: &Judgement) -> io::Result<()> {
        words::remarks(judgement)
            .iter()
            .try_for_each(|remark| self.line(&[(BOLD, &"note: "), (PLAIN, remark)]))
    }
}
