//! The plan: the tests that must run in each environment.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Environment, TestId};

/// A test's leave to be skipped. Looser leave is greater, and none at all is the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    /// It arrived skipped, and may skip until it first runs.
    SoFar,
    /// Someone accepted that it skips.
    Allowed,
}

/// What the plan demands of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanLine {
    /// Which test.
    pub id: TestId,
    /// Its leave to be skipped.
    pub skip: Option<Skip>,
    /// In how many suites it must run; at least 1.
    pub copies: u32,
    /// It is in `default`, but need not run in this environment.
    pub absent: bool,
    /// Why it may be skipped.
    pub reason: Option<Arc<String>>,
}

impl PlanLine {
    /// Demands that the test runs once.
    pub fn new(id: TestId) -> Self {
        Self { id, skip: None, copies: 1, absent: false, reason: None }
    }

    /// Adds the demands of another line for the same test.
    pub fn tighten(&mut self, other: &Self) {
        if other.absent {
            return;
        }
        if self.absent {
            return self.clone_from(other);
        }
        self.copies = self.copies.max(other.copies);
        self.skip = self.skip.min(other.skip);
        self.reason = match self.skip {
            Some(Skip::Allowed) => self.reason.take().max(other.reason.clone()),
            _ => None,
        };
    }

    /// Whether both demand the same, whatever their reasons.
    pub fn demands_as(&self, other: &Self) -> bool {
        (self.skip, self.copies, self.absent) == (other.skip, other.copies, other.absent)
    }
}

/// One file of the plan: a set of lines, one for each test, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlanFile {
    extends_default: bool,
    lines: Vec<PlanLine>,
}

impl PlanFile {
    /// From lines in any order. Of several for one test, the stricter demands hold.
    pub fn new(extends_default: bool, mut lines: Vec<PlanLine>) -> Self {
        if !lines.par_windows(2).with_min_len(1 << 14).all(|pair| pair[0].id < pair[1].id) {
            lines.par_sort_by(|a, b| a.id.cmp(&b.id));
            lines.dedup_by(|later, kept| {
                let same = later.id == kept.id;
                if same {
                    kept.tighten(later);
                }
                same
            });
        }
        Self { extends_default, lines }
    }

    /// The file that makes `default` into `demands`, and holds only the differences.
    pub fn extending(default: &[PlanLine], demands: &[PlanLine]) -> Self {
        let lines = PlanLine::pair(default, demands).filter_map(|pair| match pair {
            EitherOrBoth::Both(base, own) if base.demands_as(own) => None,
            EitherOrBoth::Both(_, own) | EitherOrBoth::Right(own) => Some(own.clone()),
            EitherOrBoth::Left(base) => Some(PlanLine { absent: true, ..PlanLine::new(base.id.clone()) }),
        });
        Self { extends_default: true, lines: lines.collect() }
    }

    /// Whether it holds only its differences from `default`.
    pub fn extends_default(&self) -> bool {
        self.extends_default
    }

    /// Its own lines, sorted.
    pub fn lines(&self) -> &[PlanLine] {
        &self.lines
    }

    /// What it demands in all, given the lines of `default`.
    pub fn resolve<'a>(&'a self, default: &'a [PlanLine]) -> Cow<'a, [PlanLine]> {
        let inherited = if self.extends_default { default } else { &[] };
        if self.lines.is_empty() {
            return Cow::Borrowed(inherited);
        }
        if inherited.is_empty() && !self.lines.iter().any(|line| line.absent) {
            return Cow::Borrowed(&self.lines);
        }
        let lines = PlanLine::pair(inherited, &self.lines).map(|pair| pair.reduce(|_, own| own));
        lines.filter(|line| !line.absent).cloned().collect()
    }
}

impl PlanLine {
    /// Walks two sorted lists of lines side by side.
    pub(crate) fn pair<'a>(
        left: &'a [Self],
        right: &'a [Self],
    ) -> impl Iterator<Item = EitherOrBoth<&'a Self>> {
        left.iter().merge_join_by(right, |a, b| a.id.cmp(&b.id))
    }

    /// Finds a test in a sorted list of lines.
    pub(crate) fn find<'a>(lines: &'a [Self], id: &TestId) -> Option<&'a Self> {
        lines.binary_search_by(|line| line.id.cmp(id)).ok().map(|at| &lines[at])
    }
}

/// Every file of a store's plan. A clone shares them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The file of each planned environment.
    pub files: BTreeMap<Environment, Arc<PlanFile>>,
}

impl Plan {
    /// What `default` demands; nothing if it is not planned.
    pub fn default_lines(&self) -> &[PlanLine] {
        self.files.get(&Environment::default()).map_or(&[], |file| file.lines())
    }

    /// What an environment demands, with what it inherits. `None` if it has no file.
    pub fn demands(&self, environment: &Environment) -> Option<Cow<'_, [PlanLine]>> {
        Some(self.files.get(environment)?.resolve(self.default_lines()))
    }

    /// Whether the environment has a file that extends `default`.
    pub fn extends_default(&self, environment: &Environment) -> bool {
        self.files.get(environment).is_some_and(|file| file.extends_default)
    }
}
