//! The algorithms against an oracle that tries every word on small machines, and shares no code with them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use testledger::protocol::{
    Budget, Finding, Machine, Mode, analyze, audit_suite, compare, minimize, suite, verify_difference,
};

use super::{parse, seeded};

const SYMBOLS: [&str; 3] = ["a", "b", "c"];

/// For each state and symbol, the target and the output. State 0 is the initial one.
#[derive(Clone, Debug)]
struct Table(Vec<Vec<Option<(usize, u8)>>>);

fn tables(most_states: usize) -> impl Strategy<Value = Table> {
    (1..=most_states, 1..=SYMBOLS.len(), prop_oneof![Just(0.6), Just(0.999)]).prop_flat_map(
        |(states, symbols, full)| {
            let output = prop_oneof![8 => Just(0), 1 => Just(1)];
            vec(vec(proptest::option::weighted(full, (0..states, output)), symbols), states).prop_map(Table)
        },
    )
}

/// Unrelated machines mostly differ at once, so half of the pairs differ in one cell only.
fn pairs() -> impl Strategy<Value = (Table, Table)> {
    let edited = (tables(4), 0..12usize, 0..6usize, proptest::option::of((0..12usize, 0..2u8)));
    let edited = edited.prop_map(|(old, state, symbol, cell)| {
        let (mut new, states) = (old.clone(), old.0.len());
        new.0[state % states][symbol % old.0[0].len()] = cell.map(|(to, output)| (to % states, output));
        (old, new)
    });
    prop_oneof![(tables(3), tables(3)), edited]
}

impl Table {
    fn cell(&self, state: usize, symbol: usize) -> Option<(usize, u8)> {
        *self.0[state].get(symbol)?
    }

    fn machine(&self) -> Machine {
        let states = (0..self.0.len()).map(|state| state.to_string()).collect_vec();
        let transitions = (0..self.0.len()).cartesian_product(0..SYMBOLS.len()).filter_map(|(from, symbol)| {
            let (to, output) = self.cell(from, symbol)?;
            let output = if output == 0 { Value::Null } else { json!({"n": output}) };
            Some(json!({"from": states[from], "input": SYMBOLS[symbol], "to": states[to], "output": output}))
        });
        let (alphabet, transitions) = (&SYMBOLS[..self.0[0].len()], transitions.collect_vec());
        parse(
            &json!({"states": states, "initial": "0", "alphabet": alphabet, "transitions": transitions})
                .to_string(),
        )
    }

    /// The length of a shortest word to each reachable state.
    fn depths(&self) -> BTreeMap<usize, usize> {
        let mut depths = BTreeMap::new();
        let mut level = BTreeSet::from([0]);
        for depth in 0..self.0.len() {
            level.iter().for_each(|&state| _ = depths.entry(state).or_insert(depth));
            level =
                level.iter().flat_map(|&state| self.0[state].iter().flatten().map(|cell| cell.0)).collect();
        }
        depths
    }
}

/// The shortest difference from two states. It follows all words of each length at once, as the set of the
/// pairs that they end in, up to the number of pairs: past that, a word repeats a pair.
fn shortest_difference(old: &Table, new: &Table, start: (usize, usize), mode: Mode) -> Option<usize> {
    let mut ends = BTreeSet::from([start]);
    for length in 1..=old.0.len() * new.0.len() {
        let mut next = BTreeSet::new();
        for ((a, b), symbol) in ends.into_iter().cartesian_product(0..SYMBOLS.len()) {
            match (old.cell(a, symbol), new.cell(b, symbol)) {
                (None, None) => {}
                (None, Some(_)) if mode == Mode::Backward => {}
                (Some((a, x)), Some((b, y))) if x == y => _ = next.insert((a, b)),
                _ => return Some(length),
            }
        }
        ends = next;
    }
    None
}

/// Every word of up to `longest` symbols, shortest first and then in alphabetical order.
fn words(longest: usize) -> impl Iterator<Item = Vec<&'static str>> {
    (1..=longest).flat_map(|length| std::iter::repeat_n(SYMBOLS, length).multi_cartesian_product())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_witness_is_the_first_shortest_difference((old_table, new_table) in pairs()) {
        let (old, new) = (old_table.machine(), new_table.machine());
        for (mode, same) in [(Mode::Equivalence, Finding::Equivalent), (Mode::Backward, Finding::Compatible)] {
            let shortest = shortest_difference(&old_table, &new_table, (0, 0), mode);
            let first = words(shortest.unwrap_or(4)).find(|word| verify_difference(&old, &new, word, mode).valid);
            prop_assert_eq!(first.as_ref().map(Vec::len), shortest);
            match compare(&old, &new, mode, Budget::default()).finding {
                Finding::Different(difference) => prop_assert_eq!(Some(difference.word), first),
                finding => prop_assert_eq!((finding, first), (same, None)),
            }
        }
    }

    #[test]
    fn a_budget_gives_the_true_answer_or_unknown((old, new) in pairs(), max_pairs in 1..6u64, max_steps in 1..16u64) {
        let (old, new) = (old.machine(), new.machine());
        for mode in [Mode::Equivalence, Mode::Backward] {
            let whole = compare(&old, &new, mode, Budget::UNLIMITED);
            let bounded = compare(&old, &new, mode, Budget { max_pairs, max_steps });
            if whole.visited_pairs <= max_pairs && whole.transition_checks <= max_steps {
                prop_assert_eq!(bounded, whole);
            } else {
                prop_assert_eq!(bounded.result(), "unknown");
            }
        }
    }

    #[test]
    fn blocks_are_exactly_the_classes_of_reachable_states(table in tables(12)) {
        let machine = table.machine();
        let minimized = minimize(&machine);
        let block_of: BTreeMap<usize, &String> = (minimized.blocks.iter())
            .flat_map(|block| block.members.iter().map(|member| (member.parse().unwrap(), &block.state)))
            .collect();
        prop_assert!(block_of.keys().eq(table.depths().keys()));
        for ((&a, x), (&b, y)) in block_of.iter().cartesian_product(&block_of).filter(|(a, b)| a.0 < b.0) {
            prop_assert_eq!(x == y, shortest_difference(&table, &table, (a, b), Mode::Equivalence).is_none());
        }
        prop_assert_eq!(minimized.machine.states().len(), block_of.values().unique().count());
        prop_assert!(minimized.equivalence_verified);
        for word in words(4) {
            prop_assert_eq!(minimized.machine.run(&word).outputs, machine.run(&word).outputs);
        }
        prop_assert_eq!(json!(minimize(&minimized.machine).machine), json!(minimized.machine));
    }

    #[test]
    fn access_sequences_are_shortest(table in tables(8)) {
        let machine = table.machine();
        let mut depths = BTreeMap::new();
        for (state, word) in analyze(&machine).access_sequences() {
            let trace = machine.run(&word);
            prop_assert!(trace.accepted && trace.state == state);
            depths.insert(state.parse().unwrap(), word.len());
        }
        prop_assert_eq!(depths, table.depths());
    }

    #[test]
    fn a_suite_ends_on_each_reachable_transition_once(table in tables(8), kept in 0..8usize) {
        let machine = table.machine();
        let walk = |word: &[&str]| {
            let symbols = word.iter().map(|symbol| SYMBOLS.iter().position(|known| known == symbol).unwrap());
            let step = |state: &mut usize, symbol| Some((std::mem::replace(state, table.cell(*state, symbol)?.0), symbol));
            symbols.scan(0, step).collect_vec()
        };
        let reachable = table.depths().into_keys().cartesian_product(0..SYMBOLS.len());
        let reachable = reachable.filter(|&(state, symbol)| table.cell(state, symbol).is_some()).collect_vec();
        let mut words = suite(&machine, u64::MAX).tests().map(|test| test.word).collect_vec();
        prop_assert_eq!(&words.iter().map(|word| walk(word)[word.len() - 1]).sorted().collect_vec(), &reachable);
        prop_assert!(audit_suite(&machine, &words).complete);
        prop_assert_eq!(suite(&machine, kept as u64).limit().is_some(), kept < reachable.len());

        words.truncate(kept);
        words.push(vec!["a", "c", "b"]);
        let taken: BTreeSet<_> = words.iter().flat_map(|word| walk(word)).collect();
        let audit = audit_suite(&machine, &words);
        let uncovered = audit.uncovered.iter().map(|site| (site.state.parse().unwrap(), site.input)).sorted();
        let expected = reachable.iter().filter(|site| !taken.contains(site)).map(|&(state, at)| (state, SYMBOLS[at]));
        prop_assert_eq!(uncovered.collect_vec(), expected.collect_vec());
        prop_assert_eq!(audit.covered_transitions, taken.len());
        let rejected = audit.rejected_tests.iter().map(|test| (test.test, test.rejected_at)).at_most_one().unwrap();
        prop_assert_eq!(rejected, Some((words.len() - 1, walk(&["a", "c", "b"]).len())).filter(|test| test.1 < 3));
    }
}
