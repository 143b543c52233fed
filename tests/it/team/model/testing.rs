//! What a member does in the working tree.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::oracle::{Event, Outcome};
use super::{SECRET, TESTS, Team};
use crate::support::junit;

impl Team {
    /// There are few sources, so that the team often comes back to one.
    pub(super) fn edit(&mut self) {
        let test = self.random.choice(TESTS).unwrap();
        let path = self.here().path(format!("src/{test}"));
        if test != "a" && path.exists() && self.one_in(4) {
            std::fs::remove_file(path).unwrap();
        } else {
            self.here().write(path, format!("{test} {}\n", self.random.u32(..3)));
        }
    }

    pub(super) fn change(&mut self) {
        self.edit();
        self.record();
        if self.expected().gate == "incomplete" {
            self.accept();
        }
        self.commit();
    }

    /// Now and then a test fails, skips or vanishes, or a shard dies.
    pub(super) fn record(&mut self) {
        let mut tests = BTreeMap::new();
        for line in self.source() {
            let outcome = match self.random.u32(..30) {
                0 if !tests.is_empty() => continue,
                1 => Outcome::Skip,
                2..7 => Outcome::Fail,
                _ => Outcome::Pass,
            };
            tests.insert(line[..1].to_owned(), outcome);
        }
        let half = self.one_in(15);
        self.give(if half { "record --new-run --shard 1/2" } else { "record --new-run" }, tests, half);
    }

    pub(super) fn retry(&mut self) {
        let before = self.folders();
        let ended = self.run("retry");
        if ended.code == 2 {
            return assert_eq!(self.expected().gate, "incomplete", "{ended}");
        }
        let owed = ended.json()["tests"].as_array().unwrap().clone();
        let mut outcome = || if self.one_in(4) { Outcome::Fail } else { Outcome::Pass };
        let tests: BTreeMap<_, _> =
            owed.iter().map(|it| (it["name"].as_str().unwrap().into(), outcome())).collect();
        for folder in self.folders().difference(&before) {
            let run = self.evidence_in(&before).into_iter().max_by_key(|it| it.time).unwrap().run.clone();
            let (source, attempt) = (self.source(), owed[0]["attempt"].as_u64().unwrap());
            let event = Event {
                source,
                time: self.time,
                run,
                attempt,
                owed: true,
                half: false,
                tests: tests.clone(),
            };
            self.learn(folder, event);
        }
        if !tests.is_empty() && !self.one_in(4) {
            self.give("append", tests, false);
        }
    }

    /// Whether it is refused or not, the plan never drops a test that the newest run has.
    pub(super) fn accept(&mut self) {
        let before = self.plan();
        let ended = self.run("plan accept --yes");
        let (after, evidence) = (self.plan(), self.evidence());
        assert!(ended.code == 0 || after == before, "{ended}");
        for test in before.keys().filter(|test| !after.contains_key(*test)) {
            let ran = |it: &&Event| it.tests.get(test).is_some_and(|it| *it != Outcome::Skip);
            assert!(!evidence.is_empty() && !evidence.iter().any(ran), "{test} was dropped: {ended}");
        }
    }

    fn learn(&mut self, folder: &str, event: Event) {
        let id = folder.split('/').next().unwrap();
        for (other, known) in &self.events {
            assert_eq!(other.starts_with(id), known.source == event.source, "an id names one content");
        }
        self.events.insert(folder.into(), event);
        self.members[0].pending.insert(folder.into());
        self.time += 1;
    }

    fn give(&mut self, command: &str, tests: BTreeMap<String, Outcome>, half: bool) {
        let word = |(name, outcome): (&String, &Outcome)| format!("{name}={outcome:?}").to_lowercase();
        // The same seed gives the same bytes, and so the same pairs in Git's search for renames.
        let plain = junit(&tests.iter().map(word).join(" "));
        let suites = plain.split_once('\n').unwrap().1;
        let report =
            format!("<testsuites id=\"{}\">\n<system-out>{SECRET}</system-out>\n{suites}", self.time);
        let here = self.here();
        here.write(here.outside("report.xml"), &report);
        let (before, plan, source) = (self.folders(), self.plan(), self.source());
        let recorded: Value = self.run(&format!("{command} ../report.xml")).exits(0).json();

        let after = self.folders();
        let folder = after.iter().filter(|folder| !self.events.contains_key(*folder)).exactly_one().unwrap();
        let (run, attempt) =
            (recorded["run"].as_str().unwrap().into(), recorded["attempt"].as_u64().unwrap());
        let binding: Value =
            serde_json::from_str(&here.read(format!(".testledger/runs/{folder}/binding.json"))).unwrap();
        self.reports.insert(folder.clone(), binding["reports"][0]["digest"].as_str().unwrap().into());
        let planned = self.plan();
        assert!(tests.keys().all(|test| planned.contains_key(test)), "the plan follows the tests");
        for test in plan.keys().filter(|test| !planned.contains_key(*test)) {
            let committed = self.git("show HEAD:.testledger/plan/default.jsonl");
            assert!(!committed.contains(&format!("\"name\":\"{test}\"")), "{test} left the plan by itself");
        }
        self.learn(
            folder,
            Event { source: source.clone(), time: self.time, run, attempt, owed: false, half, tests },
        );

        for folder in &self.members[0].pending {
            assert!(
                self.events[folder].source != source || after.contains(folder),
                "{folder} did not come back"
            );
        }
        let parked: BTreeSet<_> =
            before.difference(&after).map(|folder| &self.events[folder].source).collect();
        if !parked.is_empty() {
            let commits = self.git("rev-list --all").replace('\n', " ");
            let lines = self.git(&format!("grep . {commits} -- src"));
            let files = lines.lines().filter_map(|line| line.split(':').collect_tuple());
            let sources = files.map(|(commit, _, content)| (commit, content.to_owned())).into_group_map();
            for (commit, source) in sources {
                assert!(!parked.contains(&BTreeSet::from_iter(source)), "the runs of {commit} were parked");
            }
        }
    }
}
