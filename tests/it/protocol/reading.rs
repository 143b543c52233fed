//! What the readers accept and refuse, and that what is written reads back.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use testledger::protocol::{Budget, Machine, Mode, Request, compare, parse_words, suite};

use super::{LOGIN, SESSION, parse, seeded, single};

fn listing(machine: &Machine) -> String {
    machine.transitions().map(|t| format!("{} [{}] {} {}", t.from, t.input, t.output, t.to)).join("; ")
}

fn refusal(text: &str) -> String {
    Machine::parse(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn dot_is_read_in_its_many_spellings() {
    let machine = parse(
        r#"# made by a preprocessor
        strict DiGraph "two words" { graph [rankdir=LR]; node [shape=circle] size="4,4"
          /* a -> z [label="not/this"] */
          subgraph cluster { a [label="z"]; "b c", -1.5 }
          __start0 -> a [label=<ignored>]
          a:n -> "b c":p:s -> -1.5 [color=red; label=" go / x/y "][weight=2] // a chain
          a -> a [label="say \"hi\" / " + "C:\\d\
ir"]
          -1.5 -> é [label=< p | q&amp;r <BR ALIGN="LEFT"/> 1 / &lt;2&gt; >]
        }"#,
    );
    assert_eq!(machine.initial(), "a");
    assert_eq!(machine.states(), ["-1.5", "a", "b c", "é"]);
    let expected = [
        r#"-1.5 [p] "1 / <2>" é; -1.5 [q&r] "1 / <2>" é"#,
        r#"a [go] "x/y" b c; a [say "hi"] "C:\\dir" a; b c [go] "x/y" -1.5"#,
    ];
    assert_eq!(listing(&machine), expected.join("; "));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for text in [SESSION, LOGIN] {
        let windows = format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
        for bytes in [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes()] {
            assert_eq!(json!(Machine::parse(bytes).unwrap()), json!(parse(text)));
        }
    }
    let latin1 = LOGIN.chars().map(|c| c as u8).collect_vec();
    assert!(Machine::parse(&latin1).unwrap_err().to_string().contains("is not UTF-8"));
}

#[test]
fn json_fields_come_in_any_order_and_a_printed_result_is_a_model() {
    let model: Value = serde_json::from_str(SESSION).unwrap();
    let fields =
        ["transitions", "initial", "states", "alphabet"].map(|key| format!("{key:?}:{}", model[key]));
    assert_eq!(json!(parse(&format!("{{{}}}", fields.join(",")))), json!(parse(SESSION)));
    assert_eq!(json!(parse(&json!({"schema": 1, "machine": model}).to_string())), json!(parse(SESSION)));
}

#[test]
fn a_fault_in_json_names_its_place() {
    for (from, to, message) in [
        (r#""to": "idle""#, r#""to": "idel""#, "transitions[2]: the state idel is not declared"),
        (r#""initial": "idle""#, r#""initial": "x y""#, r#"initial: the state "x y" is not declared"#),
        (r#""input": "send""#, r#""input": "sned""#, "transitions[1]: the input sned is not in the alphabet"),
        (r#""open"],"#, r#""open", "idle"],"#, "states[2]: idle is declared twice"),
        (r#""close"],"#, r#""close", ""],"#, "alphabet[3]: the name of a state or an input must have 1 to"),
        (
            r#""input": "close""#,
            r#""input": "send""#,
            "transitions[2]: the state open already has a transition for send, at transitions[1]",
        ),
        (r#", "output": null"#, "", "missing field `output` at line 8"),
        (r#""output": null"#, r#""output": 1, "guard": 1"#, "unknown field `guard`"),
        (r#""alphabet""#, r#""inputs""#, "unknown field `inputs`"),
        (r#""initial": "idle","#, "", "missing field `initial`"),
        (r#""initial": "idle","#, r#""initial": "idle", "initial": "open","#, "duplicate field `initial`"),
        (
            r#""ok": true"#,
            r#""ok": 1, "ok": 2"#,
            r#"transitions[0]: in the output, it has the key "ok" twice"#,
        ),
    ] {
        let found = refusal(&SESSION.replace(from, to));
        assert!(found.starts_with(message), "{found}");
    }
}

#[test]
fn a_fault_in_dot_names_its_line() {
    for (statement, message) in [
        (r#"a -> b [label="x/2"]"#, "line 4: the state a already has a transition for x, at line 2"),
        ("a -> b", "line 4: the edge needs a label"),
        (r#"a -> b [label="y"]"#, "line 4: the label has no `/`"),
        (r#"a -> b [label="/y"]"#, "line 4: the name of a state or an input must have"),
        ("a -> b [label=<<b>y</b><br/>1>]", "line 4: an HTML label must read"),
        ("a -> b [label=<y<br/>1 & 2>]", "line 4: the HTML label has an `&`"),
        (r#"a -> {b c} [label="y/1"]"#, "line 4: expected one state after `->`, found `{`"),
        (r#"{b c} -> a [label="y/1"]"#, "line 4: expected a state, an edge or `}`, found `->`"),
        (r#"a -- b [label="y/1"]"#, "line 4: `--` has no direction"),
        ("a -> b [label=“y/1”]", "line 4: in DOT, '“' may stand only within"),
        (r#"a -> b [label="y/1]"#, "line 4: this quote is never closed"),
        ("__start0 -> b", "line 4: `__start0` points at a second initial state"),
        ("<<<<<<< HEAD\n=======\n>>>>>>> topic", "line 4: this is a conflict marker"),
        ("} digraph {", "line 4: expected nothing after the graph"),
        ("{", "line 5: expected a state, an edge or `}`, found the end of the file"),
    ] {
        let found = refusal(&format!("digraph {{ __start0 -> a\na -> a [label=\"x/\n1\"]\n{statement}\n}}"));
        assert!(found.starts_with(message), "{found}");
    }
    assert_eq!(refusal("digraph { a }"), "no edge from `__start0` marks the initial state");
    assert_eq!(refusal("digraph { a; __start0 -> A }"), "line 1: the state A is not declared");
    assert_eq!(refusal(""), "line 1: expected `digraph` (DOT) or `{` (JSON), found the end of the file");
}

#[test]
fn nesting_costs_no_stack() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    assert_eq!(parse(&format!("digraph {{ a __start0 -> a {} }}", deep("subgraph {", "}"))).states(), ["a"]);
    assert!(refusal(&SESSION.replace("null", &deep("[", "]"))).contains("nests deeper than 64 levels"));
    assert!(refusal(&deep(r#"{"machine":"#, "}")).contains("recursion limit"));
}

#[test]
fn outputs_are_compared_by_value_and_null_is_not_a_rejection() {
    let result = |from: &str, to: &str| {
        let (old, new) = (parse(SESSION), parse(&SESSION.replace(from, to)));
        compare(&old, &new, Mode::Equivalence, Budget::default()).result()
    };
    assert_eq!(result(r#"{"ok": true}"#, r#"{ "\u006fk":true }"#), "equivalent");
    assert_eq!(result(r#"{"ok": true}"#, r#"{"ok": 1}"#), "different");
    assert_eq!(result("null", r#""null""#), "different");
    assert_eq!(result(r#""open", "input": "close""#, r#""idle", "input": "close""#), "different");
}

#[test]
fn tests_are_words_or_a_printed_suite() {
    let machine = parse(SESSION);
    let printed = json!(suite(&machine, 2));
    for text in [json!([["connect"], ["connect", "close"]]), printed["tests"].clone(), printed] {
        assert_eq!(
            parse_words(text.to_string().as_bytes()).unwrap(),
            [&["connect"][..], &["connect", "close"]]
        );
    }
    assert!(parse_words(br#"["connect"]"#).unwrap_err().to_string().contains("an array of input symbols"));
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces =
        ["a", " ", "/", "\"", "\\", "\n", "\r", "\0", "\x1b[2J", "\u{9b}", "\u{202e}", "<", "é", "__start0"];
    vec(proptest::sample::select(pieces.to_vec()), 1..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn no_bytes_panic_a_reader(sample in 0..3usize, edits in vec((any::<usize>(), 0..4usize, any::<usize>()), 1..5)) {
        let request = format!(r#"{{"operation":"run","machine":{SESSION},"word":["connect"]}}"#);
        let mut bytes = [SESSION, LOGIN, &request][sample].as_bytes().to_vec();
        let pool = "{}[]<>\"\\/*-+:;,=#|&\n\r 0.e\u{a0}“\0".as_bytes();
        for (at, removed, added) in edits {
            let at = at % (bytes.len() + 1);
            let end = if added % 16 == 0 { bytes.len() } else { (at + removed).min(bytes.len()) };
            bytes.splice(at..end, [*pool.get(added % 41).unwrap_or(&(added as u8))]);
        }
        let _ = (parse_words(&bytes), Request::parse(&bytes).map(|request| request.execute().status()));
        match Machine::parse(&bytes) {
            Ok(machine) => prop_assert_eq!(listing(&parse(&json!(machine).to_string())), listing(&machine)),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }

    #[test]
    fn any_text_survives_dot_and_stays_visible(
        state in awkward_text(), input in awkward_text(), text in awkward_text(), nested: bool,
    ) {
        let machine = parse(&single(&state, &input, &if nested { json!({&text: [text]}) } else { json!(text) }));
        let dot = machine.to_dot().to_string();
        let again = parse(&dot);
        prop_assert_eq!(compare(&machine, &again, Mode::Equivalence, Budget::default()).result(), "equivalent");
        let name = suite(&machine, 1).tests().next().unwrap().name;
        for line in dot.split('\n').chain([name.as_str()]) {
            prop_assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
        }
    }
}
