//! The wording that all formats share. What these functions return is plain text, not yet escaped.

mod history;
mod step;

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};

use itertools::Itertools;

pub use history::{commit_facts, failure_rate, tallies, why_ranked, why_repeated};
use step::has_problem;
pub use step::{Step, accept_step, comparison_step, next_step, show_command};

use crate::judge::{
    Attempt, Comparison, Counts, EnvironmentResult, Judgement, PlanChange, PlanChangeKind, PlanReview,
    Rename, Side, TestResult,
};
use crate::model::{Environment, Failure, Gate, Problem, ProblemKind, Skip, TestId};

/// A control character, or one that reorders the text around it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Displays a value on one line, with each [unsafe](is_unsafe) character as an escape such as `\u{1b}`.
#[derive(Clone, Copy, Debug)]
pub struct Safe<T>(pub T);

impl<T: Display> Display for Safe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Escaping<'a, 'b>(&'a mut fmt::Formatter<'b>);
        impl fmt::Write for Escaping<'_, '_> {
            fn write_str(&mut self, mut text: &str) -> fmt::Result {
                while let Some((at, c)) = text.char_indices().find(|(_, c)| is_unsafe(*c)) {
                    write!(self.0, "{}{}", &text[..at], c.escape_default())?;
                    text = &text[at + c.len_utf8()..];
                }
                self.0.write_str(text)
            }
        }
        write!(Escaping(f), "{}", self.0)
    }
}

/// A runner's output without its colours, which would only show as noise once escaped.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{1b}') {
        return text.into();
    }
    let mut parts = text.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain += rest,
            None => plain.extend(["\u{1b}[", part]),
        }
    }
    plain.into()
}

/// A failure's message and text as lines, without saying the message twice.
pub fn failure_lines(failure: &Failure) -> Vec<String> {
    let (message, text) = (failure.message.trim(), failure.text.trim_matches(['\r', '\n']).trim_end());
    let heading = match (failure.type_name.as_str(), message) {
        (kind, message) if text.contains(message) && (text.contains(kind) || !text.is_empty()) => {
            String::new()
        }
        (kind, message) if message.contains(kind) => message.into(),
        (kind, "") => kind.into(),
        (kind, message) => format!("{kind}: {message}"),
    };
    let lines = heading.lines().chain(text.lines());
    lines.map(|line| without_colour(line).replace('\t', "    ").trim_end().to_owned()).collect()
}

/// At most `limit` characters, and `…` if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    text.char_indices().nth(limit).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// `12,345`.
pub fn number(count: impl TryInto<u64>) -> String {
    let digits = count.try_into().unwrap_or(u64::MAX).to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `1 test`, `2,000 tests`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `a, b and 3 more`, naming at most `named` items.
pub fn some_of(items: &[impl Display], named: usize) -> String {
    let first = items.iter().take(named).join(", ");
    if items.len() > named { format!("{first} and {} more", items.len() - named) } else { first }
}

/// `12 ms`, `3.4 s`, `2 min 5 s`, `1 h 30 min`.
pub fn duration(seconds: impl Into<f64>) -> String {
    match seconds.into() {
        seconds if seconds < 0.9995 => format!("{:.0} ms", seconds * 1000.0),
        seconds if seconds < 60.0 => format!("{seconds:.1} s"),
        seconds => match seconds.round() as u64 {
            seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
            seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
        },
    }
}

/// `1 failed, 12 passed`: the verdicts that occur, the worst first.
pub fn counts(counts: &Counts) -> String {
    let mut occurring = counts.by_verdict().into_iter().filter(|(_, count)| *count > 0).peekable();
    if occurring.peek().is_none() {
        return "no tests".into();
    }
    occurring.map(|(verdict, count)| format!("{} {verdict}", number(count))).join(", ")
}

/// `classname::name`, after `[environment]` unless that is `default`.
pub fn test_name(environment: &Environment, id: &TestId) -> String {
    in_environment(Some(environment), id)
}

/// The text, after `[environment]` unless that is `default`.
pub fn in_environment(environment: Option<&Environment>, text: impl Display) -> String {
    match environment.filter(|name| !name.is_default()) {
        Some(name) => format!("[{name}] {text}"),
        None => text.to_string(),
    }
}

/// `attempt 2, shard 1/4, run 7`: where an attempt was made.
pub fn attempt_place(attempt: &Attempt) -> String {
    let binding = &attempt.recording.binding;
    let shard = binding.shard.as_ref().map(|shard| format!(", shard {shard}")).unwrap_or_default();
    format!("attempt {}{shard}, run {}", binding.attempt, binding.run)
}

/// The tests to list: all but those of an environment without a run, whose problem speaks for them.
pub fn listed(judgement: &Judgement) -> impl Iterator<Item = &TestResult> {
    let unrun = judgement.environments.iter().filter(|it| it.run.is_none() && !it.through_others);
    let unrun: Vec<_> = unrun.map(|it| &it.environment).collect();
    judgement.tests.iter().filter(move |test| !unrun.contains(&&test.environment))
}

/// Why the gate is what it is, in one line.
pub fn why(judgement: &Judgement) -> String {
    let tests = counts(&judgement.counts);
    match &judgement.context.stale {
        Some(stale) if stale.shown => return format!("the newest run is stale; it had {tests}"),
        Some(_) => return "the evidence is stale".into(),
        None if has_problem(judgement, ProblemKind::SourceChanged) => {
            return "the command changed the source".into();
        }
        None if !judgement.has_evidence() => return "no run is recorded for this source".into(),
        None => {}
    }
    let mut line = tests;
    if !judgement.problems.is_empty() {
        write!(line, "; {}", plural(judgement.problems.len(), "problem")).expect("a String takes any text");
    }
    if judgement.deny_recovered && judgement.counts.recovered > 0 {
        line += "; recoveries are denied";
    }
    line
}

/// Why a comparison's gate is what it is, in one line.
pub fn why_compared(comparison: &Comparison) -> String {
    let kinds = comparison.changes.iter().map(|change| change.kind).dedup_with_count();
    let mut parts: Vec<_> =
        kinds.map(|(count, kind)| format!("{} {}", number(count), kind.as_str())).collect();
    if !comparison.new_problems.is_empty() {
        parts.push(plural(comparison.new_problems.len(), "new problem"));
    }
    let mut line = if parts.is_empty() { "no test changed".into() } else { parts.join(", ") };
    for side in [&comparison.old, &comparison.new].into_iter().filter(|side| side.gate == Gate::Incomplete) {
        line += &format!("; {} is incomplete", side.context.target);
    }
    if comparison.unreviewed {
        line += "; the new side asks less";
    }
    line
}

/// What an environment came to.
pub fn environment_facts(result: &EnvironmentResult) -> String {
    match (&result.run, result.through_others) {
        (None, true) if result.counts.missing == 0 => "met by the environments that extend it".into(),
        (None, false) => "no run".into(),
        _ => counts(&result.counts),
    }
}

/// A problem's message, after its environment unless the message names it.
pub fn problem_line(problem: &Problem) -> String {
    let named = matches!(problem.kind, ProblemKind::NoRun | ProblemKind::NoPlan);
    in_environment(problem.environment.as_ref().filter(|_| !named), without_colour(&problem.message))
}

/// Whose runs a side of a comparison shows, if they are not its own and current.
pub fn provenance(side: &Side) -> Option<String> {
    match (&side.outcomes_from, &side.context.borrowed_from) {
        (Some(commit), _) => Some(format!("no evidence; outcomes from its ancestor {}", commit.short())),
        (None, Some(commit)) => Some(format!("runs borrowed from {}", commit.short())),
        (None, None) => side.context.stale.as_ref().map(|_| "stale".into()),
    }
}

/// That a review found nothing.
pub fn no_plan_change(review: &PlanReview) -> String {
    match &review.base {
        Some(base) => format!("the plan is as it was at {base}"),
        None => "the newest run asks for no change to the plan".into(),
    }
}

/// A reason to look twice at a review's removals.
pub fn removal_caution(review: &PlanReview) -> Option<&'static str> {
    (review.failing > 0 && review.has_removal())
        .then_some("this run has failures; check that the runner did not stop at the first")
}

/// What changed in a test's line, after its name: `may now skip: no GPU`, `3 copies, was 2`.
pub fn plan_change(change: &PlanChange) -> String {
    let copies = |demand: &Option<crate::judge::Demand>| demand.as_ref().map_or(0, |it| it.copies);
    let reason = change
        .after
        .as_ref()
        .and_then(|it| it.reason.as_ref())
        .map(|it| format!(": {it}"))
        .unwrap_or_default();
    match (change.kind, change.after.as_ref().and_then(|it| it.skip)) {
        (PlanChangeKind::Removed, _) => "removed".into(),
        (PlanChangeKind::SkipAllowed, _) => format!("may now skip{reason}"),
        (PlanChangeKind::SkipRevoked, _) => "may no longer skip".into(),
        (PlanChangeKind::Added, None) => "added".into(),
        (PlanChangeKind::Added, Some(Skip::SoFar)) => "added, skipped so far".into(),
        (PlanChangeKind::Added, Some(Skip::Allowed)) => format!("added, may skip{reason}"),
        (PlanChangeKind::FewerCopies | PlanChangeKind::MoreCopies, _) => {
            format!("must run in {}, was {}", plural(copies(&change.after), "suite"), copies(&change.before))
        }
    }
}

/// The two sides of a rename: whole names, or class names if several tests moved.
pub fn rename(rename: &Rename) -> (String, String) {
    match rename.tests {
        1 => (test_name(&rename.environment, &rename.from), rename.to.to_string()),
        _ => {
            (in_environment(Some(&rename.environment), rename.from.classname()), rename.to.classname().into())
        }
    }
}

/// Words for a POSIX shell.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./=:,@+".contains(&b))
    };
    let quoter = shlex::Quoter::new().allow_nul(true);
    words
        .into_iter()
        .map(|word| if plain(word) { word.into() } else { quoter.quote(word).unwrap_or_default() })
        .join(" ")
}

/// What else a reader should know of where the evidence came from.
pub fn remarks(judgement: &Judgement) -> Vec<String> {
    let context = &judgement.context;
    let mut remarks = Vec::new();
    if let Some(commit) = &context.borrowed_from {
        remarks.push(format!(
            "{} has no run of its own; these are borrowed from the later commit {}",
            context.target,
            commit.short()
        ));
    }
    if context.uncommitted > 0 {
        remarks.push(format!(
            "the working tree has {} of this source, not committed yet",
            plural(context.uncommitted, "recording")
        ));
    }
    if judgement.recordings.iter().any(|stamp| stamp.binding.reused.is_some()) {
        remarks.push("reports of an earlier run of this source were reused".into());
    }
    remarks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(Safe("a\u{1b}]0;x\u{7}\nb\u{202e}é").to_string(), "a\\u{1b}]0;x\\u{7}\\nb\\u{202e}é");
        assert_eq!(without_colour("\u{1b}[1;31mred\u{1b}[0m\u{1b}[2J"), "red\u{1b}[2J");
        assert_eq!(
            quoted(["pytest", "--junitxml=r.xml", "a b; $(x)"]),
            "pytest --junitxml=r.xml 'a b; $(x)'"
        );
    }

    #[test]
    fn numbers_read_at_a_glance() {
        assert_eq!(plural(1_234_567, "test"), "1,234,567 tests");
        assert_eq!(
            [0.0124, 3.44, 119.7, 49_695.0].map(duration),
            ["12 ms", "3.4 s", "2 min 0 s", "13 h 48 min"]
        );
    }
}
