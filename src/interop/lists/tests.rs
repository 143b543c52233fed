//! Lists as people edit and save them. `tests/it/real_runners` has the runners' own output.

use super::*;

fn names(text: &str) -> Vec<String> {
    match read_test_list(text.as_bytes()).unwrap() {
        TestList::Lines(lines) => lines.iter().map(|line| line.id.to_string()).collect(),
        TestList::Inventory(plan) => vec![plan.run_id],
    }
}

#[test]
fn each_kind_is_known_by_its_content() {
    assert_eq!(names("\n{\"name\":\"b\"}\n\n{\"classname\":\"a\",\"name\":\"schema\"}"), ["b", "a::schema"]);
    assert_eq!(
        names("{\n\"reports\": [], \"run_id\": \"r7\",\n\"revision\": \"abc\", \"schema\": 1}"),
        ["r7"]
    );
    assert_eq!(
        names("t/b.py::test\nt/a.py::A::test[x::y]\nt/b.py::test\n"),
        ["t.a.A::test[x::y]", "t.b::test"]
    );
}

#[test]
fn any_line_ending_reads_alike() {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(names(&["a.py::one", "a.py::two", ""].join(end)), ["a::one", "a::two"]);
    }
}

#[test]
fn the_lists_of_two_pytest_calls_add_up() {
    let first = "a.py::one\n\n== warnings summary ==\na.py::one\n1 test collected in 0.01s\n";
    assert_eq!(
        names(&format!("{first}b.py::two\n\n1/2 tests collected (1 deselected) in 0.01s")),
        ["a::one", "b::two"]
    );
}

#[test]
fn a_faulty_list_is_refused_with_its_cause() {
    for (text, expected) in [
        (&b" \n"[..], "lists no test"),
        (b"\nno tests collected in 0.00s\n", "lists no test"),
        (b"a.py::one\n\n2 tests collected in 0.01s\n", "counted 2 tests, but 1"),
        (b"a.py::one\na.py::gr\xf6\xdfe\n", "line 2 is not UTF-8"),
        (b"ERROR: file or directory not found: a.py::one\n", "line 1 shows that pytest could not"),
        (b"shop tests::total\n", "it is not the output of"),
        (b"{\"name\":\"a\"}\n{\"nome\":\"b\"}\n", "line 2 is not a plan line"),
        (b"{\"extends\":\"default\"}\n{\"name\":\"a\"}\n", "only its differences"),
        (b"{\"schema\":2}", "it has schema 2"),
        (b"{\"rust-build-meta\":{},\"rust-binaries\":{}}", "missing field `rust-suites`"),
    ] {
        let message = read_test_list(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
