//! Budgets, and models that are long or wide.

use testledger::protocol::{
    Budget, Finding, Limit, MAX_SYMBOLS, Machine, Mode, analyze, compare, minimize, suite,
};

use super::{cycle, one_symbol, parse};

#[test]
fn coprime_cycles_are_equivalent_unless_the_budget_runs_out() {
    let (old, new) = (parse(&cycle(127)), parse(&cycle(128)));
    let within = |budget| compare(&old, &new, Mode::Equivalence, budget);
    let whole = within(Budget::default());
    assert_eq!((whole.finding, whole.visited_pairs), (Finding::Equivalent, 127 * 128));
    assert_eq!(
        within(Budget { max_pairs: 100, ..Budget::default() }).finding,
        Finding::Unknown(Limit::MaxPairs)
    );
    assert_eq!(
        within(Budget { max_steps: 100, ..Budget::default() }).finding,
        Finding::Unknown(Limit::MaxSteps)
    );
    assert_eq!(minimize(&old).machine.states(), ["q0"]);
}

/// Refinement in rounds would take 100,000 rounds here, and the lists would hold five billion symbols.
#[test]
fn a_long_chain_is_minimised_and_compared_but_not_listed() {
    let chain = |length| parse(&one_symbol(length, |state| Some(state + 1)));
    let (long, shorter) = (chain(100_000), chain(99_999));
    let minimized = minimize(&long);
    assert_eq!((minimized.minimized_states, minimized.equivalence_verified), (100_001, true));
    let Finding::Different(difference) = compare(&long, &shorter, Mode::Backward, Budget::default()).finding
    else {
        panic!("the shorter chain rejects the last input");
    };
    assert_eq!((difference.word.len(), difference.new.rejected_at), (100_000, Some(99_999)));

    let (analysis, tests) = (analyze(&long), suite(&long, u64::MAX));
    assert_eq!((analysis.limit(), analysis.access_sequences().count()), (Some(Limit::MaxListingBytes), 0));
    assert_eq!(analysis.reachable().len(), 100_001);
    assert_eq!((tests.plan("chain"), tests.tests().count()), (Err(Limit::MaxListingBytes), 0));
}

#[test]
fn the_default_budget_covers_100_000_states_and_64_symbols() {
    // A machine and its minimised self meet in one pair for each reachable state.
    let machine = parse(&cycle(1000));
    let comparison = compare(&machine, &machine, Mode::Equivalence, Budget::default());
    assert_eq!((comparison.visited_pairs, comparison.transition_checks), (1000, 1000));
    assert!(Budget::default().max_pairs >= 100_000 && Budget::default().max_steps >= 100_000 * 64);
}

#[test]
fn a_wide_sparse_model_is_read_up_to_the_limit() {
    let star = |symbols| {
        let edges: String = (0..symbols).map(|n| format!("hub -> {n} [label=\"{n}/\"]\n")).collect();
        Machine::parse(format!("digraph {{ __start0 -> hub {edges} }}").as_bytes())
    };
    assert_eq!(minimize(&star(MAX_SYMBOLS).unwrap()).minimized_states, 2);
    let refusal = star(MAX_SYMBOLS + 1).unwrap_err().to_string();
    assert_eq!(refusal, "it has more than 65536 input symbols, which is the limit");
}
