//! How the plan changes. By itself it only ever demands more.
//!
//! An environment that extends `default` holds only its differences: a line equal to `default`'s
//! is dropped, so that a test added or removed there is added or removed everywhere.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::EitherOrBoth;

use super::join::{find, join};
use super::trail::standing;
use super::{Evidence, Run, Verdict};
use crate::model::{Config, Environment, Outcome, Plan, PlanFile, PlanLine, Skip};

pub(super) fn shares_a_test(lines: &[PlanLine], run: &Run<'_>) -> bool {
    !lines.is_empty()
        && run.lists().into_iter().flatten().any(|test| PlanLine::find(lines, &test.id).is_some())
}

/// Adds what a run shows: new tests, more copies, and that a test skipped so far has run.
///
/// Returns whether the run lacks a planned test.
pub(crate) fn grow(plan: &mut Plan, config: &Config, environment: &Environment, run: &Run<'_>) -> bool {
    if !plan.files.contains_key(environment) {
        // A run that shows no test cannot tell whether a new environment extends `default`.
        if run.lists().into_iter().flatten().all(|test| test.invented) {
            return false;
        }
        let extends = shares_a_test(plan.default_lines(), run);
        plan.files.insert(environment.clone(), Arc::new(PlanFile::new(extends, Vec::new())));
    }
    let demands = plan.demands(environment).expect("it has a file");
    let batches =
        join(&demands, &run.lists(), |(edits, lacks): &mut (Vec<PlanLine>, bool), id, line, seen| {
            if config.unplanned_pattern(id).is_some() {
                return edits.extend(line.map(|line| PlanLine { absent: true, ..line.clone() }));
            }
            *lacks |= seen.is_empty();
            let real = seen.iter().any(|(_, test)| !test.invented);
            let Some(now) = standing(&run.slots, seen).filter(|_| real) else { return };
            let ran = now.verdict != Verdict::Skipped;
            let skip = match line {
                Some(line) => line.skip.filter(|skip| !ran || *skip == Skip::Allowed),
                None => (!ran).then_some(Skip::SoFar),
            };
            let copies = now.copies.max(line.map_or(1, |line| line.copies));
            if line.is_none_or(|line| (line.skip, line.copies) != (skip, copies)) {
                edits.push(PlanLine {
                    skip,
                    copies,
                    ..line.cloned().unwrap_or_else(|| PlanLine::new(id.clone()))
                });
            }
        });
    let lacks = batches.iter().any(|(_, lacks)| *lacks);
    edit(plan, environment, batches.into_iter().flat_map(|(edits, _)| edits).collect());
    lacks
}

/// Adds the demands of `lines`. A new environment extends `default` if they have a test in common.
pub(crate) fn tighten(plan: &mut Plan, environment: &Environment, lines: &[PlanLine]) {
    if !plan.files.contains_key(environment) {
        let extends = PlanLine::pair(plan.default_lines(), lines).any(|pair| pair.is_both());
        plan.files.insert(environment.clone(), Arc::new(PlanFile::new(extends, Vec::new())));
    }
    let demands = plan.demands(environment).expect("it has a file");
    let edits = PlanLine::pair(&demands, lines).filter_map(|pair| match pair {
        EitherOrBoth::Both(old, more) if old.demands_as(more) => None,
        EitherOrBoth::Both(old, more) => {
            let mut line = old.clone();
            line.tighten(more);
            (!line.demands_as(old)).then_some(line)
        }
        EitherOrBoth::Right(new) => (!new.absent).then(|| new.clone()),
        EitherOrBoth::Left(_) => None,
    });
    let edits = edits.collect();
    edit(plan, environment, edits);
}

/// Asks less: each of the sorted `edits` replaces a line, or removes it if it is `absent`.
///
/// An environment that extends `default` and ran such a test on this source keeps the old line.
pub(crate) fn loosen(plan: &mut Plan, environment: &Environment, edits: Vec<PlanLine>, evidence: &Evidence) {
    let mut kept = Vec::new();
    for other in plan.files.keys().filter(|other| environment.is_default() && plan.extends_default(other)) {
        let runs = Run::all(evidence, other);
        let lists: Vec<_> = runs.iter().flat_map(Run::lists).collect();
        let demands = plan.demands(other).expect("it has a file");
        let ran = |old: &&PlanLine| {
            let mut seen = lists.iter().filter_map(|list| find(list, &old.id));
            seen.any(|test| test.outcome != Outcome::Skipped)
        };
        let old = edits.iter().filter_map(|edit| PlanLine::find(&demands, &edit.id));
        kept.push((other.clone(), old.filter(ran).cloned().collect::<Vec<_>>()));
    }
    edit(plan, environment, edits);
    for (other, lines) in kept {
        edit(plan, &other, lines);
    }
}

/// Replaces lines of a planned environment, and removes those that are `absent`. `edits` are sorted.
fn edit(plan: &mut Plan, environment: &Environment, edits: Vec<PlanLine>) {
    if edits.is_empty() {
        return;
    }
    let demands = plan.demands(environment).unwrap_or(Cow::Borrowed(&[]));
    let lines = itertools::merge_join_by(demands.iter(), edits, |old, new| old.id.cmp(&new.id))
        .map(|pair| pair.map_left(PlanLine::clone).reduce(|_, new| new))
        .filter(|line| !line.absent)
        .collect();
    let file = file_for(plan, plan.extends_default(environment), lines);
    plan.files.insert(environment.clone(), Arc::new(file));
    if environment.is_default() {
        drop_repeated_lines(plan);
    }
}

pub(super) fn file_for(plan: &Plan, extends_default: bool, demands: Vec<PlanLine>) -> PlanFile {
    if extends_default {
        PlanFile::extending(plan.default_lines(), &demands)
    } else {
        PlanFile::new(false, demands)
    }
}

fn drop_repeated_lines(plan: &mut Plan) {
    let default = plan.files[&Environment::default()].clone();
    let differs = |own: &&PlanLine| {
        PlanLine::find(default.lines(), &own.id).map_or(!own.absent, |base| !base.demands_as(own))
    };
    for file in plan.files.values_mut().filter(|file| file.extends_default()) {
        let lines: Vec<_> = file.lines().iter().filter(differs).cloned().collect();
        if lines.len() < file.lines().len() {
            *file = Arc::new(PlanFile::new(true, lines));
        }
    }
}
