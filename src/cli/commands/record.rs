//! `record` and `append`.

use std::path::PathBuf;

use testledger::render::words::{self, plural};
use testledger::{RecordOptions, Recorded, Tested};

use crate::cli::options::Placing;
use crate::cli::{Context, Exit, Failure};

#[derive(clap::Args)]
struct Reports {
    /// Report files, folders or globs; `-` is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The runner's exit status, which shows failures that its report hides
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_status: Option<i32>,
    /// Say that the reports tested this commit, or `worktree`; their age is then not checked
    #[arg(long, value_name = "REV")]
    source: Option<String>,
    #[command(flatten)]
    placing: Placing,
}

impl Reports {
    fn options(&self, context: &Context) -> Result<RecordOptions, Failure> {
        let source = self
            .source
            .clone()
            .map(|name| if name == "worktree" { Tested::WorkingTree } else { Tested::Revision(name) });
        Ok(RecordOptions { exit_status: self.exit_status, source, ..self.placing.options(context)? })
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
It joins the newest run of this source. The same reports again change nothing.

Example: testledger record target/surefire-reports --exit-status $?
Exit: 0 stored, whatever the tests did; 2 bad input, and nothing is stored")]
pub struct RecordArgs {
    #[command(flatten)]
    reports: Reports,
    /// Start a new run instead of joining the newest
    #[arg(long, conflicts_with = "run")]
    new_run: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger append retry.xml
Exit: 0 stored, whatever the tests did; 2 bad input, and nothing is stored")]
pub struct AppendArgs {
    #[command(flatten)]
    reports: Reports,
}

pub fn record(args: RecordArgs, context: &Context) -> Result<Exit, Failure> {
    let options = RecordOptions { new_run: args.new_run, ..args.reports.options(context)? };
    store(context, || context.ledger.record(&args.reports.paths, &options))
}

pub fn append(args: AppendArgs, context: &Context) -> Result<Exit, Failure> {
    let options = args.reports.options(context)?;
    store(context, || context.ledger.append(&args.reports.paths, &options))
}

fn store(context: &Context, work: impl FnOnce() -> testledger::Result<Recorded>) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let recorded = context.working("recording", work)?;
    context.notes(&recorded.notes);
    output.result(&recorded, false, |page| {
        let verb = if recorded.unchanged { "already recorded" } else { "recorded" };
        let shard = words::shard_suffix(recorded.shard.as_ref());
        let attempt =
            if recorded.attempt > 1 { format!(", attempt {}", recorded.attempt) } else { String::new() };
        let what = words::in_environment(Some(&recorded.environment), plural(recorded.reports, "report"));
        page.say(format_args!("{verb} {what}{shard}{attempt}: {}", words::counts(&recorded.counts.into())))?;
        page.problems(&recorded.problems)
    })?;
    Ok(Exit::OK)
}
