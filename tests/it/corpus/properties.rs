//! No bytes make the reader panic, and no depth changes what it concludes.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use testledger::report::{Depth, ReadOptions, SNIFF_BYTES, Sniff, read, sniff};

use super::{all_fixtures, lines};

fn check(bytes: &[u8]) {
    let [brief, full] =
        [Depth::Brief, Depth::Full].map(|depth| read(bytes, ReadOptions { depth, exit_status: Some(0) }));
    assert_eq!(brief.as_ref().map(lines), full.as_ref().map(lines));
    let sniffed = sniff(&bytes[..bytes.len().min(SNIFF_BYTES)]);
    let Ok(brief) = brief else { return };
    assert!(sniffed == Sniff::Empty || sniffed == Sniff::Report(brief.format), "{sniffed:?}");
    for case in brief.cases {
        let failures = case.detail.iter().flat_map(|detail| &detail.failures);
        assert!(failures.clone().all(|failure| failure.message.len() + failure.text.len() <= 300));
        assert!(case.outcome > testledger::model::Outcome::Passed || failures.count() == 0);
    }
}

#[test]
fn every_fixture_reads_alike_at_both_depths() {
    all_fixtures().iter().for_each(|(_, bytes)| check(bytes));
}

#[test]
fn no_damage_makes_the_reader_panic() {
    let pieces: &[&str] = &[
        "<",
        ">",
        "/>",
        "\"",
        "&",
        "&#",
        ";",
        "<![CDATA[",
        "]]>",
        "<!--",
        "<!DOCTYPE a [",
        "<?",
        "é",
        "🚀",
        "\x1b",
        "[",
        "\0",
        " status='é'",
        "\u{feff}",
        "\u{a0}",
        "\r",
        "\n",
        "\n    ",
        "\nok ",
        "\nnot ok 1 {\n    ",
        "\n}\n",
        "\n1..",
        "\n  ---\n",
        "#",
        " # ",
        "\\",
        ":",
        "<failure/>",
        "<skipped/>",
        "<testcase name='a'/>",
        "<testsuite>",
        "</testsuite>",
        "",
    ];
    let piece = prop_oneof![
        4 => select(pieces).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => prop::collection::vec(any::<u8>(), 0..6),
    ];
    let edits =
        prop::collection::vec((any::<Index>(), prop_oneof![3 => Just(0), 1 => 0..200_usize], piece), 1..6);
    let fixtures = all_fixtures();
    let mut config = Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() };
    config.cases = config.cases.max(3000);
    let result = TestRunner::new(config).run(&(any::<Index>(), edits), |(fixture, edits)| {
        let mut bytes = fixture.get(&fixtures).1.clone();
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..(at + removed).min(bytes.len()), piece);
        }
        check(&bytes);
        Ok(())
    });
    result.unwrap();
}
