//! JUnit XML in the shapes and encodings that no runner's fixture has.

use testledger::model::{Failure, FailureKind};
use testledger::report::{ReadOptions, read};

use super::{detail, fixture, lines, whole};

#[test]
fn a_failure_keeps_the_indentation_of_its_first_line() {
    let report = whole("<testcase name='a'><failure>\n \n  at one\n  at two\n</failure></testcase>");
    assert_eq!(detail(&report, "a").failures[0].text, "  at one\n  at two");
}

#[test]
fn every_failure_keeps_its_words_and_its_line() {
    let report = whole(
        "<testsuite>\r\n<testcase name='a' file='a.py' line='7'>\r\n\
         <failure message='one&#10;two' type='T'>x &lt; y\r\n<![CDATA[&amp; <z>]]>&#27;[0m</failure>\r\n\
         <rerunError><stackTrace>trace</stackTrace><system-out>noise</system-out></rerunError>\
         </testcase></testsuite>",
    );
    let failure = |kind, retried, [message, type_name, text]: [&str; 3], report_line| Failure {
        kind,
        retried,
        message: message.into(),
        type_name: type_name.into(),
        text: text.into(),
        report_line,
    };
    let detail = detail(&report, "a");
    assert_eq!(lines(&report), ["failed a"]);
    assert_eq!((detail.file.as_deref(), detail.line), (Some("a.py"), Some(7)));
    assert_eq!(
        detail.failures,
        [
            failure(FailureKind::Failure, true, ["one\ntwo", "T", "x < y\n&amp; <z>\u{1b}[0m"], 3),
            failure(FailureKind::Error, false, ["", "", "trace"], 5),
        ]
    );
}

#[test]
fn brief_reading_keeps_little_of_a_huge_failure() {
    let text = "é".repeat(25 << 20);
    let xml = format!("<testcase name='a'><failure><![CDATA[\n{text}]]></failure></testcase>");
    let brief = read(xml.as_bytes(), ReadOptions::default()).unwrap();
    assert_eq!(detail(&brief, "a").failures[0].text, "é".repeat(150));
    assert!(detail(&whole(xml), "a").failures[0].text == text);
}

#[test]
fn cases_are_found_under_prefixes_and_wrappers_but_not_in_output() {
    let report = whole(
        r#"<j:testsuites xmlns:j="urn:x"><j:testsuite><group><j:testcase class="C" name="a"><j:error/></j:testcase></group>
           <testsuite><testcase classname="" class="C" name="b"/></testsuite>
           <system-out><![CDATA[</system-out><testcase name="no"/>]]><testcase name="no"/></system-out>
           <!-- <testcase name="no"/> --><testcase name="c"/></j:testsuite></j:testsuites>"#,
    );
    assert_eq!(lines(&report), ["errored C::a", "passed b", "passed c"]);
    let [a, b, c] = [0, 1, 2].map(|case| report.cases[case].suite);
    assert!(a == c && a != b);
}

#[test]
fn the_worst_sign_of_an_outcome_holds() {
    for (case, outcome) in [
        ("status='FAILED'>", "failed"),
        ("status='passed'><failure/>", "failed"),
        ("status='run' result='skipped'>", "skipped"),
        ("status='notrun' result='completed'>", "skipped"),
        ("ignored='true'>", "skipped"),
        ("><error/><skipped/>", "errored"),
        ("><skipped/><flakyError/>", "failed"),
        ("><flakyFailure/><skipped/>", "failed"),
        ("status='weird'><skipped/>", "skipped"),
        ("status='weird'><flakyFailure/>", "recovered"),
        ("status='weird' result='completed'>", "errored"),
        ("><rerunFailure/>", "failed"),
    ] {
        assert_eq!(lines(&whole(format!("<testcase name='a' {case}</testcase>"))), [format!("{outcome} a")]);
    }
}

#[test]
fn a_status_is_read_by_its_letters_and_an_unknown_one_is_no_pass() {
    let case = |word| whole(format!("<testcase name='a' status='{word}'/>"));
    for (outcome, words) in [
        ("passed", "|0|1|-|OK|SUCCESS|Succeeded| pass "),
        ("skipped", "not run|not_run|notExecuted|blocked|Inconclusive"),
        ("failed", "FAILING|timed_out|Timed-Out|not ok"),
        ("errored", "cancelled|canceled|undefined|échec|失敗"),
    ] {
        for word in words.split('|') {
            assert_eq!(lines(&case(word)), [format!("{outcome} a")], "{word}");
        }
    }
    assert_eq!(detail(&case("odd"), "a").failures[0].message, "its status \"odd\" is no known outcome");
}

#[test]
fn a_suites_own_error_explains_its_counter() {
    let report =
        whole("<testsuite name='s' errors='1'><error>no db\nat x</error><testcase name='a'/></testsuite>");
    assert_eq!(lines(&report), ["passed a", "SuiteFailure: suite \"s\" failed outside any test: no db"]);
    assert_eq!(report.problems[0].text, "no db\nat x");
}

#[test]
fn times_are_read_in_any_locale() {
    let times = [("0,5", 0.5), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("5e-1", 0.5)];
    let unknown = ["", "NaN", "-1", "soon", "inf"].map(|text| (text, None));
    for (text, seconds) in times.map(|(text, seconds)| (text, Some(seconds))).into_iter().chain(unknown) {
        assert_eq!(whole(format!("<testcase name='a' time='{text}'/>")).cases[0].seconds, seconds, "{text}");
    }
}

#[test]
fn entities_of_a_dtd_stay_as_written() {
    let dtd = r#"<!DOCTYPE testcase [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "secret.txt">]>"#;
    let report = whole(format!("{dtd}<testcase name='&a;&b; & &#xE9;&amp;lt;\r\nx'/>"));
    assert_eq!(lines(&report), ["passed &a;&b; & é&lt; x"]);
}

#[test]
fn a_report_reads_the_same_however_it_was_saved() {
    for file in ["runners/jest/mixed.xml", "formats/tap/node-mixed.tap", "formats/xunit/mixed.xml"] {
        let text = String::from_utf8(fixture(file)).unwrap();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let saved = [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
            text.replace("UTF-8", "UTF-16").into_bytes(),
        ];
        saved.iter().for_each(|bytes| assert_eq!(whole(bytes), whole(&text), "{file}"));
        assert_eq!(lines(&whole(format!("\r\n\n{text}\n\n"))), lines(&whole(&text)), "{file}");
    }
}

#[test]
fn the_declared_encoding_is_used() {
    let names: [(&str, &[u8], &str); 4] = [
        ("windows-1252", b"gr\xf6\xdfe", "größe"),
        ("Shift_JIS", b"\x93\xfa\x96\x7b", "日本"),
        ("UTF-8", b"a\xffb\x01", "a\u{fffd}b\u{1}"),
        ("IBM437", b"plain", "plain"),
    ];
    for (label, bytes, name) in names {
        let start = format!("\n<?xml version='1.0' encoding='{label}'?><testcase name='");
        assert_eq!(whole([start.as_bytes(), bytes, b"'/>"].concat()).cases[0].id.name(), name);
    }
}
