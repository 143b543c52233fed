//! Models learned from real TLS servers and MQTT brokers, with answers from two other implementations.

use std::path::PathBuf;

use serde_json::Value;
use testledger::protocol::{Budget, Finding, Machine, Mode, compare, minimize, verify_difference};

#[test]
#[ignore = "needs the corpus, as $TESTLEDGER_CORPUS"]
fn every_expected_row_holds() {
    let root =
        PathBuf::from(std::env::var_os("TESTLEDGER_CORPUS").expect("TESTLEDGER_CORPUS")).join("protocols");
    let load =
        |name: &Value| Machine::parse(&std::fs::read(root.join(name.as_str().unwrap())).unwrap()).unwrap();
    let rows = std::fs::read_to_string(root.join("expected.jsonl")).unwrap();
    assert_eq!(rows.lines().count(), 30);
    for row in rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        if row.get("model").is_some() {
            let machine = load(&row["model"]);
            let minimized = minimize(&machine);
            assert_eq!(row["states"], machine.states().len(), "{row}");
            assert_eq!(row["transitions"], machine.transition_count(), "{row}");
            assert_eq!(row["minimal_states"], minimized.machine.states().len(), "{row}");
            assert!(minimized.equivalence_verified, "{row}");
            continue;
        }
        let (old, new) = (load(&row["old"]), load(&row["new"]));
        let finding = compare(&old, &new, Mode::Equivalence, Budget::default()).finding;
        assert_eq!(row["equivalent"], finding == Finding::Equivalent, "{row}");
        if finding != Finding::Equivalent {
            let Finding::Different(difference) = finding else { panic!("{row}: {finding:?}") };
            assert_eq!(row["shortest_length"], difference.word.len(), "{row}");
            assert!(verify_difference(&old, &new, &difference.word, Mode::Equivalence).valid, "{row}");
        }
    }
}
