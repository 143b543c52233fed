//! Any result as one JSON object with `"schema": 1`. Later releases only add fields.

use std::io::{self, Write};

use serde::Serialize;

/// The version of the JSON that commands print.
pub const SCHEMA: u32 = 1;

/// Writes `result`, which must serialise as an object, on one line.
pub fn write(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        schema: u32,
        #[serde(flatten)]
        result: &'a T,
    }
    // A concrete writer lets the many small writes be inlined.
    let mut buffered = io::BufWriter::with_capacity(1 << 15, out);
    line(&mut buffered, &Versioned { schema: SCHEMA, result })?;
    buffered.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

/// Writes a value as one line of JSON.
pub fn line<W: Write + ?Sized>(out: &mut W, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
    out.write_all(b"\n")
}

/// JSON must escape only the C0 controls, but a terminal acts on others too.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(fragment.as_bytes());
        }
        out.write_all(super::words::visible(fragment).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_control_reaches_the_terminal_and_nothing_is_lost() {
        let name = "a\u{1b}[2J\u{9b}31m\u{202e}é";
        let mut out = Vec::new();
        super::write(&mut out, &serde_json::json!({ "name": name })).unwrap();
        assert_eq!(
            String::from_utf8_lossy(&out),
            "{\"schema\":1,\"name\":\"a\\u001b[2J\\u009b31m\\u202eé\"}\n"
        );
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&out).unwrap()["name"], name);
    }
}
