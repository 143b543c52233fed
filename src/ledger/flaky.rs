//! `flaky`: what repeated runs observed.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Error, Ledger, LogOptions, Result, Selection, Target};
use crate::git;
use crate::judge::{self, FlakyRanking, PlanReview, Repetition};
use crate::model::{Gate, Problem, ProblemKind};
use crate::report::Depth;
use crate::store::Stored;

impl Ledger {
    /// What the runs of one source observed, over all the targets. With none, the working tree.
    ///
    /// The targets must have one source, plan and policy. Fewer than two runs are incomplete.
    pub fn flaky(&self, targets: &[Target], selection: &Selection) -> Result<Repetition> {
        let first = self.locate_selected(targets.first().unwrap_or(&Target::WorkingTree), selection)?;
        let mut rules = self.rules(&first)?;
        let mut stored: BTreeMap<String, Stored> =
            first.stored.iter().map(|it| (it.folder().into(), it.clone())).collect();
        for target in targets.iter().skip(1) {
            let other = self.locate_selected(target, selection)?;
            let review = PlanReview::between(&rules, &self.rules(&other)?);
            let differences = [
                (other.source != first.source, "sources"),
                (!review.changes.is_empty(), "plans"),
                (!review.policy.is_empty(), "policies"),
            ];
            if let Some((_, what)) = differences.into_iter().find(|(differs, _)| *differs) {
                return Err(Error::Mismatch {
                    first: first.context.target,
                    second: other.context.target,
                    what,
                });
            }
            stored.extend(other.stored.into_iter().map(|it| (it.folder().into(), it)));
        }
        let stored: Vec<_> = stored.into_values().collect();
        let evidence = Stored::read_all(selection.pick(&stored), Depth::Brief, None)?;
        if selection.local {
            // A local run owes only the tests that it ran.
            let empty = |name: &crate::model::Environment| (name.clone(), Default::default());
            rules.plan.files = evidence.environments().into_iter().map(empty).collect();
        }
        let mut repetition = judge::repeat(&first.source, &rules, &evidence, &selection.environments);
        if repetition.runs == 1 && repetition.gate == Gate::Pass {
            repetition.problems.push(Problem::new(
                ProblemKind::NoRun,
                "this source has one run, and it takes two to compare",
            ));
            repetition.gate = Gate::Incomplete;
        }
        Ok(repetition)
    }

    /// Ranks tests by the number of sources in a range on which they both failed and passed.
    pub fn flaky_history(&self, options: &LogOptions) -> Result<FlakyRanking> {
        let mut sources = Vec::new();
        let mut places = foldhash::HashMap::default();
        for found in self.with_evidence(options)? {
            let (commit, located) = found?;
            let place = *places.entry(located.source.clone()).or_insert(sources.len());
            if place == sources.len() {
                sources.push((git::commit_id(commit.id), BTreeMap::new()));
            }
            sources[place].1.extend(
                options
                    .selection
                    .pick(&located.stored)
                    .into_iter()
                    .map(|it| (it.folder().to_owned(), it.clone())),
            );
        }
        let mixed = |(commit, stored): (_, BTreeMap<String, Stored>)| {
            let suspects = may_be_mixed(stored.values())?;
            Ok((commit, FlakyRanking::mixed_in(&Stored::read_all(suspects, Depth::Brief, None)?)))
        };
        let ranked: Vec<Result<_>> =
            sources.into_par_iter().filter(|(_, stored)| !stored.is_empty()).map(mixed).collect();
        Ok(FlakyRanking::new(ranked.into_iter().collect::<Result<_>>()?))
    }
}

/// The recordings of the environments whose indexes show a recovery, or a failure beside another recording.
fn may_be_mixed<'a>(stored: impl Iterator<Item = &'a Stored>) -> Result<Vec<&'a Stored>> {
    let mut suspects = Vec::new();
    for recordings in
        stored.filter(|it| it.stamp().is_some()).into_group_map_by(|it| it.environment()).into_values()
    {
        let indexes: Vec<_> = recordings.iter().map(|it| it.index()).try_collect()?;
        let suspect = |index: &crate::model::Index| {
            index.counts.recovered > 0
                || (recordings.len() > 1 && index.counts.failed + index.counts.errored > 0)
        };
        if indexes.iter().any(|index| index.as_ref().is_none_or(suspect)) {
            suspects.extend(recordings);
        }
    }
    Ok(suspects)
}
