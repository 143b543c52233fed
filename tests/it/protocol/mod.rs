//! Protocol models: the readers, the algorithms against exhaustive search, and the commands.

#[cfg(unix)]
mod check;
#[cfg(feature = "cli")]
mod commands;
mod corpus;
mod exhaustive;
#[cfg(all(unix, feature = "cli"))]
mod ledger;
mod limits;
mod reading;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use testledger::protocol::Machine;

const SESSION: &str = include_str!("../../../fixtures/protocol/session.json");
const LOGIN: &str = include_str!("../../../fixtures/protocol/login.dot");

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn parse(text: &str) -> Machine {
    Machine::parse(text.as_bytes()).unwrap()
}

/// A one-symbol model whose state `i` leads to `next(i)`.
fn one_symbol(states: usize, next: impl Fn(usize) -> Option<usize>) -> String {
    let edges = (0..states).filter_map(|from| Some(format!("{from} -> {} [label=\"a/x\"]\n", next(from)?)));
    format!("digraph {{ __start0 -> 0\n{} }}", edges.collect::<String>())
}

fn cycle(states: usize) -> String {
    one_symbol(states, |state| Some((state + 1) % states))
}

/// A model with one transition.
fn single(from: &str, input: &str, output: &Value) -> String {
    let transition = json!({"from": from, "input": input, "to": from, "output": output});
    json!({"states": [from], "initial": from, "alphabet": [input], "transitions": [transition]}).to_string()
}
