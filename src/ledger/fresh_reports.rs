//! Finds the reports that the command of `run` wrote.

use std::collections::BTreeMap;

use super::command_line::CommandLine;
use super::gather::Gathered;
use super::workspace::Workspace;
use super::{Result, RunOptions};
use crate::host::{self, SearchHints, Started};
use crate::interop;
use crate::model::{Digest, Problem, ProblemKind};

const SEARCH_MEMORY: &str = "search.json";
/// For how many commands the places of their reports are remembered.
const REMEMBERED_COMMANDS: usize = 32;

impl Workspace<'_> {
    /// The reports written since `started`, and a problem for each place that should have one and has not.
    pub fn fresh_reports(
        &self,
        options: &RunOptions,
        started: &Started,
        command: &CommandLine,
    ) -> Result<(Gathered, Vec<Problem>)> {
        let mut gathered =
            if options.reports.is_empty() { self.search(started, command)? } else { Gathered::default() };
        let mut problems = Vec::new();
        for path in &options.reports {
            let mut found = self.ledger.gather(path).unwrap_or_default();
            found
                .inputs
                .retain(|input| input.metadata.as_ref().is_some_and(|metadata| started.is_fresh(metadata)));
            if found.inputs.is_empty() {
                let (name, _) = self.names(Some(&self.ledger.absolute(path)));
                problems.push(Problem::new(
                    ProblemKind::NoReport,
                    format!("the command wrote no report to {name}"),
                ));
            }
            gathered.extend(found);
        }
        if gathered.inputs.is_empty() && problems.is_empty() {
            problems.push(Problem::new(ProblemKind::NoReport, "the command wrote no report"));
        }
        Ok((gathered.sorted(), problems))
    }

    /// What to do if the command, which exited with `status`, left no readable report.
    pub fn report_advice(
        &self,
        options: &RunOptions,
        command: &CommandLine,
        status: i32,
        problems: &[Problem],
    ) -> Option<&'static str> {
        const NO_REPORT: &str = "have the runner write JUnit XML; if it does, see whether it stopped at an error, \
                                 or name the file with --report: only .xml, .trx and .tap in the working tree are searched";
        const UNREADABLE: &str =
            "run the tests again, to the end; if that file is no report, name the reports with --report";

        let has = |kind| problems.iter().any(|problem| problem.kind == kind);
        if has(ProblemKind::Interrupted) {
            None
        } else if !has(ProblemKind::NoReport) {
            (has(ProblemKind::UnreadableReport) && options.reports.is_empty()).then_some(UNREADABLE)
        } else if status != 0 && self.has_found_reports_of(command) {
            Some("the command failed before it wrote its report; fix the error that it printed")
        } else {
            interop::report_hint(&command.unmasked).or(Some(NO_REPORT))
        }
    }

    /// Whether a search has ever found a report of the command.
    fn has_found_reports_of(&self, command: &CommandLine) -> bool {
        self.recall::<BTreeMap<Digest, SearchHints>>(SEARCH_MEMORY).contains_key(&command.digest)
    }

    /// Searches the whole working tree, ignored folders too.
    fn search(&self, started: &Started, command: &CommandLine) -> Result<Gathered> {
        // Another working tree inside this one has other code, and its own runs.
        let others = self.repo.nested_work_dirs();
        let find = |hints: &mut SearchHints| {
            let mut found = host::find_fresh(self.root, started, hints)?;
            found.retain(|path| !others.iter().any(|other| path.starts_with(other)));
            Gathered::among(found)
        };
        let mut memory: BTreeMap<Digest, SearchHints> = self.recall(SEARCH_MEMORY);
        let known = memory.get(&command.digest).cloned().unwrap_or_default();
        let mut hints = known.clone();
        let mut gathered = find(&mut hints)?;
        if gathered.inputs.is_empty() && known != SearchHints::default() {
            hints = SearchHints::default();
            gathered = find(&mut hints)?;
        }
        hints.learn(
            self.root,
            &gathered.inputs.iter().filter_map(|input| input.path.clone()).collect::<Vec<_>>(),
        );
        if hints != known {
            while memory.len() >= REMEMBERED_COMMANDS {
                memory.pop_first();
            }
            memory.insert(command.digest, hints);
            // The next search is only slower without it.
            let _ = self.remember(SEARCH_MEMORY, &memory);
        }
        Ok(Gathered { passed_over: 0, ..gathered })
    }
}
