//! Writes a machine as DOT that Graphviz draws, and that reads back with the same behaviour.

use std::fmt::{self, Display};

use super::{INPUT_JSON, OUTPUT_JSON, START};
use crate::protocol::Machine;
use crate::protocol::text::quote;
use crate::render::words::{is_unsafe, visible};

impl Machine {
    /// The machine as DOT. An edge whose label cannot hold its input or output also gets them as JSON.
    pub fn to_dot(&self) -> impl Display {
        fmt::from_fn(|f| self.write_dot(f))
    }

    fn write_dot(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_name = self.states.iter().all(|name| name != START && !name.contains(is_unsafe));
        let ids: Vec<_> = (self.states.iter().enumerate())
            .map(|(index, name)| if by_name { format!("\"{}\"", escape(name)) } else { format!("s{index}") })
            .collect();
        // Each input and output as a label shows it, and whether that is all of it.
        let inputs: Vec<_> = self
            .alphabet
            .iter()
            .map(|input| (escape(input), fits_label(input) && !input.contains('/')))
            .collect();
        let outputs: Vec<_> = (self.outputs.iter())
            .map(|output| match serde_json::from_str::<String>(output.as_json()) {
                Ok(text) if fits_label(&text) => (escape(&text), true),
                _ => (escape(output.as_json()), false),
            })
            .collect();

        writeln!(f, "digraph protocol {{\n  {START} [label=\"\", shape=none];")?;
        for (id, name) in ids.iter().zip(&self.states) {
            writeln!(f, "  {id} [label=\"{}\"];", escape(name))?;
        }
        writeln!(f, "  {START} -> {};", ids[self.initial as usize])?;
        for (state, from) in (0..).zip(&ids) {
            for edge in self.row(state) {
                let (input, whole_input) = &inputs[edge.input as usize];
                let (output, whole_output) = &outputs[edge.output as usize];
                write!(f, "  {from} -> {} [label=\"{input} / {output}\"", ids[edge.to as usize])?;
                if !(*whole_input && *whole_output) {
                    let input = escape(&quote(self.symbol(edge.input)));
                    let output = escape(self.output(edge.output).as_json());
                    write!(f, ", {INPUT_JSON}=\"{input}\", {OUTPUT_JSON}=\"{output}\"")?;
                }
                f.write_str("];\n")?;
            }
        }
        f.write_str("}\n")
    }
}

fn fits_label(text: &str) -> bool {
    text.trim() == text && !text.contains(is_unsafe)
}

/// Text as it stands between DOT's quotes.
fn escape(text: &str) -> String {
    visible(text).replace('\\', "\\\\").replace('"', "\\\"")
}
