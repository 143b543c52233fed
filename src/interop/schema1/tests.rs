use serde_json::{Value, json};

use super::*;
use crate::model::Skip;

fn report(id: &str, environment: &str, shard: &str, attempt: u32, names: &[&str]) -> Value {
    let cases: Vec<_> = names.iter().map(|name| json!({"classname": "cart", "name": name})).collect();
    json!({"id": id, "environment": environment, "shard": shard, "attempt": attempt, "cases": cases})
}

fn plan_text(reports: &[Value]) -> String {
    json!({"schema": 1, "run_id": "r7", "revision": "abc", "reports": reports}).to_string()
}

fn usual_reports() -> Vec<Value> {
    vec![
        report("pay-2", "linux", "pay", 2, &["b"]),
        report("pay-1", "linux", "pay", 1, &["c", "b"]),
        report("ship-1", "linux", "ship", 1, &["a"]),
        report("mac-1", "mac", "pay", 1, &[]),
    ]
}

fn usual_plan() -> Plan {
    Plan::parse(plan_text(&usual_reports()).as_bytes()).unwrap()
}

const BUNDLE: &str = r#"{"schema":1,"documents":[{"id":"pay-1","run_id":"r7","revision":"abc",
"environment":"linux","shard":"pay","attempt":1,"path":"pay.xml"}]}"#;

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn the_digest_follows_content_and_not_order_or_layout() {
    let plan = usual_plan();
    let pretty = format!("\u{feff}{}\r\n", serde_json::to_string_pretty(&plan).unwrap());
    let utf16: Vec<_> = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Plan::parse(&utf16).unwrap(), plan);
    let mut other = plan.clone();
    other.reports[0].cases.reverse();
    other.reports.reverse();
    assert_eq!(other.digest(), plan.digest());
    other.reports[1].cases.clear();
    assert_ne!(other.digest(), plan.digest());
}

#[test]
fn each_environment_demands_its_first_attempts() {
    let demands = usual_plan().demands();
    let names =
        |lines: &Vec<crate::model::PlanLine>| lines.iter().map(|line| line.id.name()).collect::<String>();
    assert_eq!(demands.values().map(names).collect::<Vec<_>>(), ["abc", ""]);
    assert!(demands.values().flatten().all(|line| line.skip == Some(Skip::Allowed)));
}

#[test]
fn a_plan_that_contradicts_itself_is_refused() {
    for (added, expected) in [
        (report("pay-1", "win", "pay", 1, &[]), r#"the id "pay-1" stands twice"#),
        (report(" ", "win", "pay", 1, &[]), "`reports[4].id` is empty"),
        (report("x", "", "pay", 1, &[]), "the environment is empty at line 1"),
        (report("x", "win", "pay", 0, &[]), "attempts count from 1"),
        (report("x", "win", "pay", 2, &[]), "has no attempt 1"),
        (report("x", "linux", "pay", 4, &["b"]), "has no attempt 3"),
        (report("x", "linux", "pay", 3, &["z"]), r#""x" retries the case "cart"::"z""#),
        (report("x", "linux", "pay", 3, &["a"]), r#""x" retries the case "cart"::"a""#),
        (report("x", "linux", "ship", 2, &["b"]), "in two shards"),
        (
            report("x", "linux", "tax", 1, &["a"]),
            r#"in two shards of one environment, in reports "ship-1" and "x""#,
        ),
        (report("x", "linux", "pay", 2, &["b"]), "twice in one attempt"),
        (report("x", "win", "pay", 1, &["a", "b", "a"]), r#""x" lists the case "cart"::"a" twice"#),
    ] {
        assert_fault(Plan::parse(plan_text(&[usual_reports(), vec![added]].concat()).as_bytes()), expected);
    }
}

#[test]
fn every_object_of_every_file_refuses_unknown_and_repeated_keys() {
    type Parse = fn(&[u8]) -> Result<(), Error>;
    let files: [(&str, Parse); 3] = [
        (&plan_text(&usual_reports()), |bytes| Plan::parse(bytes).map(drop)),
        (BUNDLE, |bytes| Bundle::parse(bytes).map(drop)),
        (r#"{"schema":1,"files":[{"id":"a","path":"a.xml"}]}"#, |bytes| Collection::parse(bytes).map(drop)),
    ];
    for (text, parse) in files {
        parse(text.as_bytes()).unwrap();
        for (at, _) in text.match_indices('{') {
            let (before, after) = text.split_at(at + 1);
            assert_fault(parse(format!(r#"{before}"extra":1,{after}"#).as_bytes()), "unknown field `extra`");
            let (key, value) = after.split_once(':').unwrap();
            let value =
                serde_json::Deserializer::from_str(value).into_iter::<Value>().next().unwrap().unwrap();
            assert_fault(parse(format!("{before}{key}:{value},{after}").as_bytes()), "duplicate field");
        }
        assert_fault(
            parse(text.replace(r#""schema":1"#, r#""new":0,"schema":2"#).as_bytes()),
            "it has schema 2",
        );
        assert_fault(
            parse(text.replace(r#""schema":1"#, r#""schema":"1""#).as_bytes()),
            r#"it has schema "1""#,
        );
        assert_fault(parse(&text.as_bytes()[..text.len() - 1]), "EOF while parsing");
    }
}

#[test]
fn a_document_must_be_bound_as_planned() {
    let check = |text: &str| Bundle::parse(text.as_bytes())?.check_against(&usual_plan());
    check(BUNDLE).unwrap();
    for (from, to, expected) in [
        ("pay-1", "pay-9", r#"the report "pay-9" is not in the plan"#),
        ("r7", "r8", r#"document "pay-1" has run_id "r8", but the plan has "r7""#),
        ("abc", "abd", "has revision"),
        ("linux", "mac", "has environment"),
        (r#""pay""#, r#""ship""#, "has shard"),
        (r#""attempt":1"#, r#""attempt":2"#, "has attempt"),
        ("pay.xml", "", "`documents[0].path` is empty"),
    ] {
        assert_fault(check(&BUNDLE.replace(from, to)), expected);
    }
}

#[test]
fn a_collection_is_bound_by_the_plan_and_captures_it_again() {
    let plan = usual_plan();
    let collect = |ids: &[&str]| {
        let files: Vec<_> = ids.iter().map(|id| json!({"id": id, "path": "a.xml"})).collect();
        Collection::parse(json!({"schema": 1, "files": files}).to_string().as_bytes())?.into_bundle(&plan)
    };
    assert_fault(collect(&["pay-1", "other"]), "is not in the plan");
    assert_fault(collect(&["pay-1", "pay-1"]), "stands twice in `files`");
    let bundle = collect(&["pay-1", "pay-2", "ship-1", "mac-1"]).unwrap();
    bundle.check_against(&plan).unwrap();
    let repeated = plan.reports.iter().map(|report| [report.cases.clone(), report.cases.clone()].concat());
    let mut documents: Vec<_> = bundle.documents.into_iter().zip(repeated).rev().collect();
    assert_eq!(Plan::capture(documents.clone()).unwrap(), plan);
    documents[1].0.revision = "other".into();
    assert_fault(Plan::capture(documents), "has revision");
    assert_fault(Plan::capture(Vec::new()), "`documents` is empty");
}

#[test]
fn only_a_regular_file_under_the_root_is_opened() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path();
    std::fs::create_dir(root.join("out")).unwrap();
    std::fs::write(root.join("out/a.xml"), "report").unwrap();
    assert_eq!(io::read_to_string(open_under(root, "./out/a.xml").unwrap().unwrap()).unwrap(), "report");
    assert!(open_under(root, "gone/a.xml").unwrap().is_none());
    assert_fault(open_under(root, "gone/../out/a.xml"), "may leave its folder");
    assert_fault(open_under(root, root.join("out/a.xml").to_str().unwrap()), "may leave its folder");
    assert_fault(open_under(root, "out"), "is not a regular file");
    assert_fault(open_under(&root.join("gone"), "a.xml"), "cannot be read");
    #[cfg(unix)]
    for (link, target, path) in
        [("b.xml", "out/a.xml", "b.xml"), ("in", "out", "in/a.xml"), ("c", "gone", "c")]
    {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        assert_fault(open_under(root, path), "goes through a link");
    }
}
