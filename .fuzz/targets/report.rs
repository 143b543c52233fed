//! Any bytes are read or refused, and the depth of reading changes no outcome.

#![no_main]

use testledger::report::{Depth, ReadOptions, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let exit_status = [None, Some(0), Some(1)][bytes.len() % 3];
    let reading = |depth| {
        let report = read(bytes, ReadOptions { depth, exit_status }).map_err(|error| error.to_string())?;
        let cases: Vec<_> =
            report.cases.into_iter().map(|case| (case.id, case.outcome, case.invented)).collect();
        let problems: Vec<_> = report.problems.into_iter().map(|problem| problem.kind).collect();
        Ok::<_, String>((cases, problems))
    };
    assert_eq!(reading(Depth::Brief), reading(Depth::Full));
});
