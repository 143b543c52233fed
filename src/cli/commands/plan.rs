//! `plan review`, `plan accept`, `plan import` and `plan capture`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use testledger::AcceptOptions;
use testledger::model::Environment;
use testledger::render::words::{self, plural};
use testledger::render::{json, markdown};

use crate::cli::options::Deciding;
use crate::cli::{Context, Exit, Failure, Format};

#[derive(clap::Args)]
#[command(after_help = "\
Recording only ever adds to the plan. Asking less takes `plan accept`, and shows in the pull request.

Example: testledger plan review
Exit: 0 done, 2 bad input or refused")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the change that the newest run asks for, or what this branch changed since BASE
    #[command(after_help = "\
Formats: text, json, markdown.

Example: testledger plan review main --format markdown
Exit: 0 whatever changed, 2 bad input")]
    Review {
        /// Compare with where this branch left BASE
        #[arg(conflicts_with_all = ["environments", "origin", "run"])]
        base: Option<String>,
        #[command(flatten)]
        deciding: Deciding,
        /// List every addition and rename
        #[arg(long)]
        all: bool,
        /// Write to this new file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Apply the change that the newest run asks for
    #[command(after_help = "\
It is refused for a run that crashed, owes a report or was filtered.

Example: testledger plan accept --reason \"needs a GPU\"
Exit: 0 applied; 2 refused, or not confirmed by a terminal, a token or --yes")]
    Accept {
        /// The token that `plan review` printed; refused if the change is no longer that one
        token: Option<String>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
        /// Keep this on the line of each newly allowed skip
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        deciding: Deciding,
        /// List every addition and rename
        #[arg(long)]
        all: bool,
    },
    /// Add the tests of a runner's list, so that even a first run can be incomplete
    #[command(after_help = "\
It takes `pytest --collect-only -q`, `cargo nextest list --message-format json`, plan lines, or a schema-1 plan.

Example: pytest --collect-only -q | testledger plan import -
Exit: 0 imported, 2 bad input")]
    Import {
        /// The list; `-` is standard input
        file: PathBuf,
        /// The environment to plan them for [default: $TESTLEDGER_ENV, else default]
        #[arg(long = "env", value_name = "NAME")]
        environment: Option<Environment>,
    },
    /// Print the schema-1 plan that a bundle's reports meet
    #[command(after_help = "\
Example: testledger plan capture bundle.json --output plan.json
Exit: 0 printed, 2 bad input")]
    Capture {
        /// A schema-1 bundle
        bundle: PathBuf,
        /// Write to this new file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit, Failure> {
    let ledger = &context.ledger;
    match args.command {
        Command::Review { base, deciding, all, output } => {
            let output = context.output_to(output.as_deref(), &[Format::Markdown])?.paged();
            let selection = deciding.selection(context)?;
            let review = context.working("reviewing", || {
                base.map_or_else(|| ledger.review_request(&selection), |base| ledger.review_since(&base))
            })?;
            match output.format {
                Format::Markdown => output.write(|out| markdown::plan_review(out, &review))?,
                _ => output.result(&review, all, |page| {
                    page.plan_review(&review)?;
                    words::accept_step(&review).map_or(Ok(()), |step| page.step(&step))
                })?,
            }
        }
        Command::Accept { token, yes, reason, deciding, all } => {
            let options = AcceptOptions { selection: deciding.selection(context)?, token, reason };
            accept(options, yes, all, context)?;
        }
        Command::Import { file, environment } => {
            let output = context.output(&[])?;
            let imported = ledger.import_plan(&file, &context.environment(environment.as_ref())?)?;
            context.notes(&imported.notes);
            let line = format!(
                "imported {}, {} of them new to the plan",
                plural(imported.tests, "test"),
                words::number(imported.added)
            );
            output.result(&imported, false, |page| page.say(line))?;
        }
        Command::Capture { bundle, output } => {
            let output = context.output_to(output.as_deref(), &[])?;
            let plan = context.working("reading reports", || ledger.capture(&bundle))?;
            output.write(|out| json::line(out, &plan))?;
        }
    }
    Ok(Exit::OK)
}

fn accept(mut options: AcceptOptions, yes: bool, all: bool, context: &Context) -> Result<(), Failure> {
    let output = context.output(&[])?;
    let asks = options.token.is_none() && !yes;
    if asks {
        if !io::stdin().is_terminal() || !output.is_terminal() || output.format == Format::Json {
            let failure = Failure::usage("there is no terminal to confirm the change on");
            return Err(failure.hint("pass the token that `testledger plan review` prints, or --yes"));
        }
        let review = context.ledger.review_request(&options.selection)?;
        if !review.is_empty() && review.objections.is_empty() {
            output.page(all, |page| page.plan_review(&review))?;
            confirm()?;
        }
        options.token = review.token;
    }
    let review = context.ledger.accept(&options)?;
    output.result(&review, all, |page| {
        if !asks || review.is_empty() {
            page.plan_review(&review)?;
        }
        if review.is_empty() { Ok(()) } else { page.say("accepted; commit .testledger/plan with the change") }
    })
}

fn confirm() -> Result<(), Failure> {
    io::stderr().write_all(b"Accept? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::new("declined", "not accepted; the plan is unchanged")),
    }
}
