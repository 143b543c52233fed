//! Models in Graphviz's DOT, as automata learners write them. What is written here reads back unchanged.

mod label;
mod lexer;
mod reader;
mod writer;

pub(super) use reader::read;

/// The node whose one edge points at the initial state.
const START: &str = "__start0";
/// Edge attributes that hold, as JSON, an input and an output that a label cannot.
const INPUT_JSON: &str = "input_json";
const OUTPUT_JSON: &str = "output_json";
