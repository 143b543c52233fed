//! Many commands at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::{Sandbox, junit};

const WRITERS: usize = 16;

/// Records a shard of two tests from each of many processes, and runs `read` until they have ended.
fn record_at_once(repo: &Sandbox, read: impl Fn() + Sync) {
    for shard in 1..=WRITERS {
        repo.write(format!("../{shard}.xml"), junit(&format!("a{shard} b{shard}")));
    }
    let ended = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !ended.load(Ordering::Relaxed) {
                read();
            }
        });
        let record = |shard| move || repo.run(&format!("record --shard {shard}/{WRITERS} ../{shard}.xml"));
        let writers: Vec<_> = (1..=WRITERS).map(|shard| scope.spawn(record(shard))).collect();
        let results: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        ended.store(true, Ordering::Relaxed);
        results.into_iter().for_each(|result| drop(result.unwrap().exits(0)));
    });
    assert_eq!(repo.json("verify", 0)["counts"]["passed"], 2 * WRITERS);
    assert_eq!(repo.plan("default").len(), 2 * WRITERS);
    repo.run("fsck").exits(0);
}

/// A reader sees whole recordings with their plan lines, and green only once all are there.
fn verify_whole(repo: &Sandbox) {
    let ended = repo.run("--format json verify");
    let counts = &ended.json()["counts"];
    let is_complete = counts["passed"] == 2 * WRITERS;
    ended.exits(if is_complete { 0 } else { 3 });
}

#[test]
fn sixteen_recordings_at_once_lose_no_test_and_no_plan_line() {
    let repo = Sandbox::new();
    repo.run("init").exits(0);
    record_at_once(&repo, || {
        verify_whole(&repo);
        repo.run("fsck").exits(0);
    });
}

#[test]
fn sixteen_recordings_at_once_create_one_store() {
    let repo = Sandbox::new();
    record_at_once(&repo, || verify_whole(&repo));
}
