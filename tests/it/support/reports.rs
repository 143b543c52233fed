//! Small JUnit reports from a few words.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

/// A report of tests in the class `t`: `a b=fail c=error d=skip e=flaky`. `|` begins another suite.
///
/// As with a real runner, no two reports have the same bytes.
pub fn junit(tests: &str) -> String {
    static WRITTEN: AtomicU64 = AtomicU64::new(0);

    let mut xml = format!("<testsuites id=\"{}\">\n", WRITTEN.fetch_add(1, Ordering::Relaxed));
    for suite in tests.split('|') {
        xml += "<testsuite name=\"suite\">\n";
        for test in suite.split_whitespace() {
            let (name, outcome) = test.split_once('=').unwrap_or((test, "pass"));
            let body = match outcome {
                "pass" => String::new(),
                "skip" => "<skipped/>".into(),
                "fail" => {
                    format!("<failure message=\"{name} is wrong\">{name} is wrong\nat code.txt:1</failure>")
                }
                "error" => format!("<error message=\"{name} crashed\"/>"),
                "flaky" => format!("<flakyFailure message=\"{name} is unlucky\"/>"),
                other => panic!("{other} is no outcome"),
            };
            writeln!(xml, "<testcase classname=\"t\" name=\"{name}\" time=\"0.01\">{body}</testcase>")
                .unwrap();
        }
        xml += "</testsuite>\n";
    }
    xml + "</testsuites>\n"
}
