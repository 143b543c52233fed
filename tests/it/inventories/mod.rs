//! `audit`, `plan capture` and `plan import`, on schema-1 files and with no repository.

mod collecting;
mod packing;
mod rules;

use serde_json::{Value, json};

use crate::support::{Ended, Sandbox, junit};

/// A planned report of `linux`, whose id is `SHARD-ATTEMPT`.
fn report(shard: &str, attempt: u32, cases: &str) -> Value {
    let cases: Vec<_> =
        cases.split_whitespace().map(|name| json!({"classname": "t", "name": name})).collect();
    json!({"id": format!("{shard}-{attempt}"), "environment": "linux", "shard": shard, "attempt": attempt, "cases": cases})
}

fn plan(reports: &[Value]) -> Value {
    json!({"schema": 1, "run_id": "r7", "revision": "abc", "reports": reports})
}

/// Writes the report `in/SHARD-ATTEMPT.xml`, and returns its document.
fn document(folder: &Sandbox, shard: &str, attempt: u32, tests: &str) -> Value {
    let id = format!("{shard}-{attempt}");
    folder.write(format!("in/{id}.xml"), junit(tests));
    json!({
        "id": id, "run_id": "r7", "revision": "abc", "environment": "linux", "shard": shard,
        "attempt": attempt, "path": format!("{id}.xml"),
    })
}

fn write_bundle(folder: &Sandbox, documents: &[Value]) {
    folder.write("in/bundle.json", json!({"schema": 1, "documents": documents}).to_string());
}

fn audit(folder: &Sandbox, plan: &Value, documents: &[Value], options: &str) -> Ended {
    folder.write("plan.json", plan.to_string());
    write_bundle(folder, documents);
    folder.run(&format!("audit plan.json in/bundle.json {options}"))
}

/// The value, with one field set.
fn changed(value: &Value, field: &str, new: impl Into<Value>) -> Value {
    let mut value = value.clone();
    value[field] = new.into();
    value
}
