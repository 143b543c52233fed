//! `audit`.

use std::path::PathBuf;

use testledger::AuditOptions;

use crate::cli::options::listing;
use crate::cli::{Context, Exit, Failure};

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger audit plan.json bundle.json --output audit.zip
Exit: 0 pass, 1 fail, 2 bad input or something unplanned, 3 a report or case is absent")]
pub struct Args {
    /// The schema-1 plan
    plan: PathBuf,
    /// The schema-1 bundle, whose paths start at its own folder; with --collect, the list of files
    bundle: PathBuf,
    /// Read only the listed files, under ROOT, and follow no link
    #[arg(long, value_name = "ROOT")]
    collect: Option<PathBuf>,
    /// Fail if a test passed only on a retry; the pack keeps this policy
    #[arg(long)]
    deny_recovered: bool,
    /// Also write this new pack
    #[arg(long, short, value_name = "PACK")]
    output: Option<PathBuf>,
    /// List every test
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let options = AuditOptions {
        collect: args.collect,
        deny_recovered: args.deny_recovered,
        output: args.output,
        listing: listing(args.all),
    };
    let (judgement, notes) =
        context.working("auditing", || context.ledger.audit(&args.plan, &args.bundle, &options))?;
    context.notes(&notes);
    output.result(&judgement, args.all, |page| {
        page.findings(&judgement, "--all")?;
        judgement.context.digest.map_or(Ok(()), |digest| page.say(format_args!("digest: {digest}")))
    })?;
    Ok(judgement.gate.into())
}
