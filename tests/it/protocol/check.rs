//! Implementations that behave and misbehave, as shell scripts.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::json;
use testledger::protocol::{CheckError, Fault, Implementation, suite};

use super::{SESSION, parse, single};

/// Long enough for any machine. Tests that wait for it to pass use `HASTY`.
const PATIENT: Duration = Duration::from_secs(120);
const HASTY: Duration = Duration::from_millis(200);
static NEVER: AtomicBool = AtomicBool::new(false);

fn shell(script: &str, timeout: Duration) -> Implementation<'static> {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    Implementation { command, timeout, stop: &NEVER }
}

/// Checks a script against a model that answers `ping` with `1`.
fn fault(script: &str, timeout: Duration) -> Option<Fault> {
    let machine = parse(&single("s", "ping", &json!(1)));
    shell(script, timeout).check(&suite(&machine, 1)).unwrap().tests.remove(0).fault
}

#[test]
fn only_the_right_answer_and_a_clean_exit_pass() {
    let failure = |message: &str| Some(Fault::Failure(message.into()));
    let error = |message: &str| Some(Fault::Error(message.into()));
    for (script, expected) in [
        (r#"read -r line; [ "$line" = '"ping"' ] && printf '\n1.0\r\n\n'"#, None),
        ("printf 1", None),
        ("echo 1; sleep 1000 &", None),
        ("head -c 1000000 /dev/zero >&2; echo 1", None),
        ("echo 2", failure("step 1 of 1, ping: expected 1, got 2")),
        ("echo 1; echo 1", failure("after the last answer it also printed: 1")),
        ("echo 1; exit 4", error("after the last answer the process exited with status 4")),
        ("exit 0", error("step 1 of 1, ping: no answer; the process exited with status 0")),
        (r"printf '\033[2Jhi\n'", error(r"step 1 of 1, ping: the answer is not one JSON value: \u001b[2Jhi")),
        ("cat /dev/zero", error("step 1 of 1, ping: the answer is over 16777216 bytes long")),
    ] {
        assert_eq!(fault(script, PATIENT), expected, "{script}");
    }
}

#[test]
fn a_hung_or_chatty_process_is_ended() {
    for script in [
        "sleep 1000",
        "trap '' TERM; yes >&2",
        "yes ''",
        "yes 1",
        "echo 1; sleep 1000",
        "exec >&-; sleep 1000",
    ] {
        assert!(fault(script, HASTY).is_some(), "{script}");
    }
    assert!(fault("sleep 1000", HASTY).unwrap().message().contains("no answer within 200ms"));
}

#[test]
fn the_children_of_a_process_end_with_it() {
    // The pipe ends only once every process that holds it has ended.
    let dir = tempfile::tempdir().unwrap();
    let pipe = dir.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let script = format!("exec 3>'{}'; echo started >&3; sleep 100000 & echo 2; wait", pipe.display());
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    assert!(matches!(fault(&script, PATIENT), Some(Fault::Failure(_))));
    assert_eq!(reader.join().unwrap(), "started\n");
}

#[test]
fn nothing_is_reported_for_a_part_of_a_suite() {
    let (session, stuck) = (parse(SESSION), parse("digraph { a; __start0 -> a }"));
    let refusal = |mut implementation: Implementation<'_>, suite| implementation.check(&suite).unwrap_err();
    assert!(matches!(refusal(shell("cat", PATIENT), suite(&session, 2)), CheckError::Incomplete(_)));
    assert!(matches!(refusal(shell("cat", PATIENT), suite(&stuck, 2)), CheckError::Empty));
    let stopped = Implementation { stop: &AtomicBool::new(true), ..shell("sleep 1000", PATIENT) };
    assert!(matches!(refusal(stopped, suite(&session, 3)), CheckError::Interrupted));
}
