//! The verdict depends on neither the order of tests and reports nor the number of threads.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::support::{Sandbox, junit};

/// More than two of the batches in which tests are folded and judged.
const TESTS: usize = 9000;

/// A test's outcome in the first attempt and in the second, if it ran there, and its verdict.
const STORIES: [(Option<&str>, Option<&str>, &str); 8] = [
    (Some("pass"), None, "passed"),
    (Some("pass"), Some("skip"), "passed"),
    (Some("pass"), Some("error"), "errored"),
    (Some("fail"), None, "failed"),
    (Some("fail"), Some("pass"), "recovered"),
    (Some("fail"), Some("skip"), "unresolved"),
    (Some("skip"), None, "missing"),
    (None, None, "missing"),
];

#[test]
fn any_order_and_thread_count_give_the_verdicts_of_the_rules() {
    let mut random = fastrand::Rng::with_seed(1);
    // Most tests pass, as in a real suite.
    let mut story = || STORIES[if random.u8(..4) == 0 { random.usize(..STORIES.len()) } else { 0 }];
    let mut tests: Vec<_> = (0..TESTS).map(|number| (format!("n{number}"), story())).collect();
    let not_passed = tests.iter().filter(|(_, story)| story.2 != "passed");
    let expected: BTreeMap<_, _> = not_passed.map(|(name, story)| (name.clone(), story.2)).collect();
    let class = |name: &str| format!("c{}", &name[name.len() - 1..]);

    for (threads, reports) in [(1, 1), (3, 7), (8, 40)] {
        let repo = Sandbox::new().with([("RAYON_NUM_THREADS", threads)]);
        repo.run("init").exits(0);
        random.shuffle(&mut tests);
        let line = |name: &str| format!("{{\"classname\":\"{}\",\"name\":\"{name}\"}}\n", class(name));
        repo.write(".testledger/plan/default.jsonl", tests.iter().map(|(name, _)| line(name)).join(""));

        for command in ["record", "append"] {
            random.shuffle(&mut tests);
            for (number, share) in tests.chunks(TESTS.div_ceil(reports)).enumerate() {
                let ran = share.iter().filter_map(|(name, story)| {
                    Some(format!("{name}={}", if command == "record" { story.0 } else { story.1 }?))
                });
                let classed = |line: &str| match line.split('"').nth(3) {
                    Some(name) => line.replacen("\"t\"", &format!("\"{}\"", class(name)), 1),
                    None => line.to_owned(),
                };
                let report = junit(&ran.format(" ").to_string()).lines().map(classed).join("\n");
                repo.write(format!("{command}/{number}.xml"), report);
            }
            repo.run(&format!("{command} {command}")).exits(0);
        }

        let result = repo.json("verify", 3);
        let listed = result["tests"].as_array().unwrap();
        let text = |test: &'_ serde_json::Value, key: &str| test[key].as_str().unwrap().to_owned();
        let found: BTreeMap<_, _> =
            listed.iter().map(|test| (text(test, "name"), test["verdict"].as_str().unwrap())).collect();
        assert!(found == expected, "{threads} threads, {reports} reports");
        assert_eq!(result["counts"]["passed"], TESTS - listed.len());
        assert!(listed.is_sorted_by_key(|test| (text(test, "classname"), text(test, "name"))));
    }
}
