//! What a verdict must be, from what the team knows that it ran. It reads no report and no binding.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

/// The content of every source file. Each is one line, which begins with the name of a test.
pub type Source = BTreeSet<String>;

/// For each planned test, whether it may skip.
pub type Plan = BTreeMap<String, bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    Fail,
    Skip,
}

/// A recording, or a retry that is owed.
#[derive(Clone, Debug)]
pub struct Event {
    pub source: Source,
    pub time: u32,
    pub run: String,
    pub attempt: u64,
    pub owed: bool,
    /// It is the first of two shards, and the second died.
    pub half: bool,
    pub tests: BTreeMap<String, Outcome>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub gate: String,
    /// The tests that passed after a failure. Only a complete run has any.
    pub recovered: BTreeSet<String>,
}

impl Event {
    pub fn hides_nothing(&self) -> bool {
        !self.owed && !self.tests.values().contains(&Outcome::Fail)
    }
}

/// The `events` are all of one source.
pub fn judge(plan: &Plan, events: &[&Event]) -> Verdict {
    let incomplete = Verdict { gate: "incomplete".into(), recovered: BTreeSet::new() };
    let Some(newest) = events.iter().max_by_key(|it| it.time) else { return incomplete };
    let (run, earlier): (Vec<&Event>, Vec<&Event>) = events.iter().partition(|it| it.run == newest.run);
    let (owed, mut made): (Vec<&Event>, Vec<&Event>) = run.into_iter().partition(|it| it.owed);
    made.sort_by_key(|it| it.attempt);

    let outcomes = |events: &[&Event], test: &str| -> Vec<Outcome> {
        events.iter().filter(|it| !it.owed).filter_map(|it| it.tests.get(test).copied()).collect()
    };
    let last = |test: &str| outcomes(&made, test).into_iter().rfind(|it| *it != Outcome::Skip);
    let by_time = earlier.iter().copied().sorted_by_key(|it| it.time).collect_vec();
    let stands =
        |test: &str| last(test).or(outcomes(&by_time, test).into_iter().rfind(|it| *it != Outcome::Skip));
    // A skip after a failure is no gap: the test is unresolved.
    let only_skipped = |test: &str| last(test).is_none() && stands(test) != Some(Outcome::Fail);
    let ran_in = |attempt: u64, test: &String| {
        made.iter().filter(|it| it.attempt == attempt && it.tests.contains_key(test)).count()
    };
    let tests: BTreeSet<&String> = made.iter().flat_map(|it| it.tests.keys()).collect();
    let lacking = [
        made.iter().any(|it| it.half),
        made.iter().map(|it| it.attempt).dedup().zip(1..).any(|(attempt, due)| attempt != due),
        made.iter().any(|it| it.tests.keys().any(|test| ran_in(it.attempt, test) > 1)),
        owed.iter().any(|it| it.tests.keys().any(|test| ran_in(it.attempt, test) == 0)),
        plan.iter().any(|(test, may_skip)| !tests.contains(test) || (only_skipped(test) && !may_skip)),
        tests.iter().all(|test| last(test).is_none()),
    ];
    if lacking.contains(&true) {
        return incomplete;
    }

    let ever_failed = |test: &str| outcomes(events, test).contains(&Outcome::Fail);
    let seen: BTreeSet<&String> = events.iter().flat_map(|it| it.tests.keys()).collect();
    let fails = seen.iter().any(|test| stands(test) == Some(Outcome::Fail));
    let recovered = seen.into_iter().filter(|test| stands(test) == Some(Outcome::Pass) && ever_failed(test));
    Verdict { gate: if fails { "fail" } else { "pass" }.into(), recovered: recovered.cloned().collect() }
}
