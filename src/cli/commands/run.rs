//! `run`.

use std::ffi::OsString;
use std::path::PathBuf;

use testledger::{RecordOptions, RunOptions};

use crate::cli::options::{Placing, listing};
use crate::cli::{Context, Exit, Failure, Format};

#[derive(clap::Args)]
#[command(after_help = "\
It starts a new run, unless it is a retry, a shard that the newest run lacks, or part of a CI pipeline.
With --format json, the command's standard output goes to standard error.

Example: testledger run -- pytest --junitxml=report.xml
Exit: the gate of its environment, or of its shard alone: 0 pass, 1 fail, 3 incomplete; 2 bad input")]
pub struct Args {
    /// The test command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Take reports only from this file, folder or glob; repeatable [default: search the working tree]
    #[arg(long = "report", value_name = "PATH")]
    reports: Vec<PathBuf>,
    /// Record it as the next attempt of the newest run
    #[arg(long, conflicts_with_all = ["if_needed", "new_run"])]
    retry: bool,
    /// Skip the command if it already passed on this source, environment and shard
    #[arg(long)]
    if_needed: bool,
    /// Start a new run even within a CI pipeline
    #[arg(long, conflicts_with = "run")]
    new_run: bool,
    #[command(flatten)]
    placing: Placing,
    /// Fail if a test passed only on a retry
    #[arg(long)]
    deny_recovered: bool,
    /// List every test
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let ran = context.ledger.run(&RunOptions {
        command: args.command,
        reports: args.reports,
        record: RecordOptions { new_run: args.new_run, ..args.placing.options(context)? },
        retry: args.retry,
        if_needed: args.if_needed,
        deny_recovered: args.deny_recovered,
        stdout_to_stderr: output.format == Format::Json,
        listing: listing(args.all),
    })?;
    context.notes(&ran.notes);
    output.result(&ran, args.all, |page| {
        if let Some(run) = &ran.relies_on {
            page.say(format_args!("skipped: this command already passed on this source, in run {run}"))?;
        }
        page.verdict(&ran.judgement)
    })?;
    Ok(ran.judgement.gate.into())
}
