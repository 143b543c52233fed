//! JUnit XML, as far as its writers agree. Where they differ, `runners` has a row.
//!
//! Every `testcase` is found, whatever holds it, unless that is captured output.

use super::cases::{Cases, Draft, Words};
use super::error::quote;
use super::runners::{self, ClosedSuite, Habit, Rule, Seen, Suite};
use super::text::seconds;
use super::xml::{Element, Value, Xml};
use super::{Depth, ReadError};
use crate::model::Outcome;

pub(super) fn read<'a>(
    xml: &mut Xml<'a>,
    root: &Element<'a>,
    cases: &mut Cases<'a>,
    rules: &[Rule],
) -> Result<(), ReadError> {
    let mut reader = Junit { xml, cases, rules, buffers: Default::default() };
    match root.name {
        "testcase" => {
            let mut suite = Suite::new(reader.cases.new_suite(), "", None, "");
            reader.case(root, &mut suite)
        }
        _ => reader.suite(root),
    }
}

struct Junit<'r, 'a> {
    xml: &'r mut Xml<'a>,
    cases: &'r mut Cases<'a>,
    rules: &'r [Rule],
    /// For a class name and a name that need unescaping.
    buffers: (String, String),
}

impl<'a> Junit<'_, 'a> {
    fn suite(&mut self, element: &Element<'a>) -> Result<(), ReadError> {
        let [name, tests, failures, errors] =
            self.xml.attributes(element, ["name", "tests", "failures", "errors"])?;
        self.cases.claim_failures(failures.count().max(errors.count()));
        let tag = self.xml.source(element);
        let mut suite = Suite::new(self.cases.new_suite(), &name.name(), tests.0.parse().ok(), tag);
        let first = self.cases.drafts.len();
        self.children(element, &mut suite)?;
        if first < self.cases.drafts.len() {
            runners::close_suite(self.rules, ClosedSuite { suite: &suite, first, cases: self.cases });
        }
        Ok(())
    }

    fn children(&mut self, parent: &Element<'a>, suite: &mut Suite<'a>) -> Result<(), ReadError> {
        while let Some(child) = self.xml.child(parent)? {
            match child.name {
                "testcase" => self.case(&child, suite)?,
                "testsuite" | "testsuites" => self.suite(&child)?,
                "failure" | "error" => {
                    let (_, words) = self.words(&child, Depth::Full)?;
                    self.cases.suite_failure(&suite.name, &words);
                }
                "property" => suite.property(self.xml.attributes(&child, ["name"])?[0].0),
                "system-out" | "system-err" => {}
                name if self.rules.iter().any(|r| matches!(r.habit, Habit::LeavesOpen(n) if n == name)) => {
                    self.cases.interrupted(&format!("a suite is written as <{name}>"));
                    self.suite(&child)?;
                }
                _ => self.children(&child, suite)?,
            }
        }
        Ok(())
    }

    fn case(&mut self, element: &Element<'a>, suite: &mut Suite<'a>) -> Result<(), ReadError> {
        let mut draft = Draft::new(element.at, suite.number);
        let (mut name, mut classname, mut unknown_status) = (None, None, None);
        let [mut class, mut file, mut line] = [Value::default(); 3];
        self.xml.visit_attributes(element, |key, value| match key {
            "name" => name = Some(value),
            "classname" => classname = Some(value),
            "time" => draft.seconds = seconds(value.0),
            "class" => class = value,
            "file" => file = value,
            "line" => line = value,
            "status" | "result" => match status(value.0) {
                Some(outcome) => draft.mark(outcome),
                None => unknown_status = Some((key, value)),
            },
            "ignored" if value.0 == "true" => draft.mark(Outcome::Skipped),
            _ => {}
        })?;
        self.cases.place(&mut draft, file, line);
        let mut message = None;
        while let Some(child) = self.xml.child(element)? {
            message = message.or(self.case_child(&child, suite, &mut draft)?);
        }
        if let Some((key, word)) = unknown_status.filter(|_| draft.outcome == Outcome::Passed) {
            let words = Words::message(format!("its {key} \"{}\" is no known outcome", quote(&word.name())));
            self.cases.conclude(&mut draft, element.at, Outcome::Errored, words);
        }

        if name.is_none() && draft.outcome == Outcome::Passed {
            self.cases.interrupted("a testcase has neither a name nor a result");
            return Ok(());
        }
        let classname = classname.unwrap_or(class).name_in(&mut self.buffers.0);
        let name = name.unwrap_or_default().name_in(&mut self.buffers.1);
        if draft.outcome != Outcome::Passed {
            let seen = Seen {
                classname,
                name,
                message: message.unwrap_or_default().0,
                source: self.xml.source(element),
                suite,
            };
            runners::judge_case(self.rules, &seen, &mut draft, self.cases);
        }
        self.cases.push(classname, name, draft)
    }

    /// Returns the child's message, if it tells an outcome.
    fn case_child(
        &mut self,
        child: &Element<'a>,
        suite: &mut Suite<'a>,
        draft: &mut Draft,
    ) -> Result<Option<Value<'a>>, ReadError> {
        let kind = match child.name {
            "failure" | "flakyFailure" | "rerunFailure" => Outcome::Failed,
            "error" | "flakyError" | "rerunError" => Outcome::Errored,
            "skipped" | "skip" => Outcome::Skipped,
            "testcase" => return self.case(child, suite).map(|()| None),
            "testsuite" => return self.suite(child).map(|()| None),
            _ => return Ok(None),
        };
        let (message, words) = self.words(child, self.cases.options.depth)?;
        if kind == Outcome::Skipped {
            self.cases.conclude(draft, child.at, kind, words);
            return Ok(Some(message));
        }
        let mut failure = self.cases.failure(child.at, kind, words);
        failure.retried = child.name.starts_with("flaky");
        if failure.retried {
            draft.mark(Outcome::Recovered);
        } else if child.name.starts_with("rerun") && draft.outcome.is_failure() {
            // The first attempt has given the outcome.
            draft.detail().failures.last_mut().into_iter().for_each(|before| before.retried = true);
        } else {
            draft.mark(kind);
        }
        draft.add_failure(failure);
        Ok(Some(message))
    }

    fn words(&mut self, element: &Element<'a>, depth: Depth) -> Result<(Value<'a>, Words), ReadError> {
        let [message, type_name] = self.xml.attributes(element, ["message", "type"])?;
        let text = self.xml.text(element, depth)?;
        Ok((message, Words { message: message.text(depth), type_name: type_name.text(depth), text }))
    }
}

/// The words of `status` and `result` attributes, the most frequent first.
#[rustfmt::skip]
const STATUS_WORDS: [(Outcome, &[&str]); 5] = [
    (Outcome::Passed, &[
        "run", "completed", "passed", "success", "pass", "ok", "complete", "done", "executed", "expected",
        "finished", "fixed", "green", "passes", "passing", "passedwithwarning", "passedwithwarnings", "ran",
        "succeed", "succeeded", "successful", "true", "warn", "warning", "xpass", "xpassed",
    ]),
    (Outcome::Skipped, &[
        "skipped", "notrun", "suppressed", "disabled", "blocked", "deselected", "excluded", "expectedfail",
        "expectedfailure", "filtered", "ignore", "ignored", "inconclusive", "manual", "na", "norun",
        "notapplicable", "notexecuted", "notimplemented", "notstarted", "nottested", "omitted", "pending", "skip",
        "skipping", "todo", "unsupported", "untested", "xfail", "xfailed",
    ]),
    (Outcome::Failed, &[
        "failed", "fail", "aborted", "failing", "fails", "failure", "false", "ko", "nok", "notok", "notpassed",
        "red", "regression", "timedout", "timeout", "unexpected", "unsuccessful",
    ]),
    (Outcome::Errored, &[
        "error", "errored", "broken", "canceled", "cancelled", "crash", "crashed", "exception", "fatal",
        "interrupted", "killed", "panic", "panicked", "stopped", "terminated",
    ]),
    (Outcome::Recovered, &["flaky", "flaked", "flakey", "passedonretry"]),
];

/// What a `status` or `result` attribute says, by its letters alone. One without letters says no more than
/// a pass does. `None` for an unknown word.
fn status(word: &str) -> Option<Outcome> {
    let letters = || word.chars().filter(|c| c.is_alphabetic()).map(|c| c.to_ascii_lowercase());
    let said = STATUS_WORDS.iter().find(|(_, words)| words.iter().any(|known| letters().eq(known.chars())));
    said.map(|(outcome, _)| *outcome).or_else(|| letters().next().is_none().then_some(Outcome::Passed))
}
