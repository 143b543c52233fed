//! Any bytes are a protocol model or are refused, and a model written as DOT behaves the same.

#![no_main]

use testledger::protocol::{Budget, Finding, Machine, Mode, compare};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(machine) = Machine::parse(bytes) else { return };
    let again = Machine::parse(machine.to_dot().to_string().as_bytes()).unwrap();
    assert_eq!(again.transition_count(), machine.transition_count());
    assert!(!matches!(
        compare(&machine, &again, Mode::Backward, Budget::default()).finding,
        Finding::Different(_)
    ));
});
