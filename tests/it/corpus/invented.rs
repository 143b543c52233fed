//! Exactly the testcases that runners made up are marked, and their own retries are folded.

use testledger::model::Outcome;
use testledger::report::{ReadOptions, read};

use super::{all_fixtures, detail, fixture, lines, whole};

#[test]
fn these_cases_are_invented_and_no_others() {
    let mut found = Vec::new();
    for (file, bytes) in all_fixtures() {
        let cases = read(&bytes, ReadOptions::default()).unwrap_or_default().cases;
        let invented = cases.iter().filter(|case| case.invented);
        found.extend(invented.map(|case| format!("{file}: {} {:?}", case.outcome, case.id.name())));
    }
    found.sort();
    insta::assert_snapshot!(found.join("\n"));
}

#[test]
fn real_tests_that_look_invented_stay_real() {
    let reports = [
        r#"<testsuite name="a.bats"><testcase name="x"/><testcase name="begin 2 transactions"/></testsuite>"#,
        r#"<testsuite name="c"><testcase classname="c" name="c"><failure/></testcase></testsuite>"#,
        r#"<testcase classname="test" name="loads app.js"><failure message="test failed"/></testcase>"#,
        r#"<testcase name='"before all" hooks run first'><failure/></testcase>"#,
        r#"<testcase name="a"><skipped/><system-out>message="collection skipped"</system-out></testcase>"#,
        r#"<testsuite><property name="go.version"/>
           <testcase name="TestMain"><failure>=== RUN   TestMain</failure></testcase></testsuite>"#,
        r#"<testsuite name="a.test.js"><testcase classname="a.test.js" name="s > a" time="2"/>
           <testcase classname="a.test.js" name="s" time="1"><failure/></testcase></testsuite>"#,
    ];
    for report in reports {
        assert!(whole(report).cases.iter().all(|case| !case.invented), "{report}");
    }
}

#[test]
fn a_go_rerun_keeps_its_failure() {
    let options = ReadOptions { exit_status: Some(0), ..ReadOptions::default() };
    let report = read(&fixture("runners/gotestsum/flaky.xml"), options).unwrap();
    assert_eq!(
        lines(&report),
        ["recovered example.com/app/a::TestFlaky", "passed example.com/app/a::TestOk"]
    );
    assert!(matches!(&detail(&report, "TestFlaky").failures[..], [failure] if failure.retried));
}

#[test]
fn a_pytest_rerun_is_seen_under_any_suite_name() {
    let text = String::from_utf8(fixture("runners/pytest/flaky.xml")).unwrap();
    let report = whole(text.replace("name=\"pytest", "name=\"shop"));
    assert_eq!(
        lines(&report),
        ["passed tests.test_flaky::test_ok", "recovered tests.test_flaky::test_flaky"]
    );
}

#[test]
fn a_pytest_failure_that_is_rerun_into_a_skip_has_not_passed() {
    let report = r#"<testsuite name="pytest" tests="1"><testcase name="a"/><testcase name="a"><skipped/></testcase></testsuite>"#;
    assert_eq!(lines(&whole(report)), ["failed a"]);
}

#[test]
fn a_pytest_failure_that_stands_comes_before_its_reruns() {
    let report = whole(
        r#"<testsuite name="pytest" tests="1"><testcase name="a"/>
           <testcase name="a"><failure message="assert 900 == 899"/></testcase></testsuite>"#,
    );
    let failures = &detail(&report, "a").failures;
    assert_eq!((failures[0].headline(), failures[1].retried), ("assert 900 == 899", true));
}

#[test]
fn one_name_rerun_many_times_is_one_case() {
    let cases = "<testcase name='a'/>\n".repeat(20_000);
    let report = whole(format!("<testsuite name='pytest' tests='1'>{cases}</testsuite>"));
    assert_eq!((report.cases.len(), report.cases[0].outcome), (1, Outcome::Recovered));
    assert!(detail(&report, "a").failures.iter().map(|failure| failure.report_line).eq(1..20_000));
}
