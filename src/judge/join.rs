//! Walks a plan and any number of recordings side by side, test by test, on all cores.

use itertools::Itertools;
use rayon::prelude::*;

use crate::model::{Observation, PlanLine, TestId};

/// About how many tests one thread takes at a time.
const BATCH: usize = 1 << 12;

/// An observation, and the number of the list that holds it.
pub(super) type Seen<'a> = (usize, &'a Observation);

/// Calls `visit` for each test that the plan or a list names, with its line and its observations in
/// the order of `lists`. The tests are split into batches, whose results return in order.
pub(super) fn join<'a, T: Default + Send>(
    plan: &'a [PlanLine],
    lists: &[&'a [Observation]],
    visit: impl Fn(&mut T, &'a TestId, Option<&'a PlanLine>, &[Seen<'a>]) + Sync,
) -> Vec<T> {
    let longest = lists.iter().copied().max_by_key(|list| list.len()).unwrap_or_default();
    let cuts: Vec<&TestId> = if plan.len() >= longest.len() {
        plan.iter().step_by(BATCH).skip(1).map(|line| &line.id).collect()
    } else {
        longest.iter().step_by(BATCH).skip(1).map(|test| &test.id).collect()
    };
    let batch = |number: usize| {
        let bounds = (number.checked_sub(1).map(|before| cuts[before]), cuts.get(number).copied());
        let mut lines = between(plan, |line| &line.id, bounds).iter().peekable();
        let mut observations = (lists.iter().enumerate())
            .map(|(list, tests)| between(tests, |test| &test.id, bounds).iter().map(move |test| (list, test)))
            .kmerge_by(|a, b| (&a.1.id, a.0) < (&b.1.id, b.0))
            .peekable();
        let mut result = T::default();
        let mut seen = Vec::new();
        while let Some(first) = observations.next() {
            let id = &first.1.id;
            seen.clear();
            seen.push(first);
            if lists.len() > 1 {
                seen.extend(observations.peeking_take_while(|(_, test)| test.id == *id));
            }
            let line = loop {
                match lines.peek().map(|line| line.id.cmp(id)) {
                    Some(std::cmp::Ordering::Less) => {
                        let line = lines.next().expect("it was peeked");
                        visit(&mut result, &line.id, Some(line), &[]);
                    }
                    Some(std::cmp::Ordering::Equal) => break lines.next(),
                    _ => break None,
                }
            };
            visit(&mut result, id, line, &seen);
        }
        lines.for_each(|line| visit(&mut result, &line.id, Some(line), &[]));
        result
    };
    if cuts.is_empty() { vec![batch(0)] } else { (0..=cuts.len()).into_par_iter().map(batch).collect() }
}

/// The items from the first bound up to, but without, the second.
fn between<'a, T>(
    items: &'a [T],
    id: impl Fn(&T) -> &TestId,
    bounds: (Option<&TestId>, Option<&TestId>),
) -> &'a [T] {
    let position = |bound: &TestId| items.partition_point(|item| id(item) < bound);
    &items[bounds.0.map_or(0, position)..bounds.1.map_or(items.len(), position)]
}

/// Finds a test among sorted observations.
pub(super) fn find<'a>(tests: &'a [Observation], id: &TestId) -> Option<&'a Observation> {
    tests.binary_search_by(|test| test.id.cmp(id)).ok().map(|at| &tests[at])
}
