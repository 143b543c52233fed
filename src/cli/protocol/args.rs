//! The subcommands, and their help.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use testledger::protocol::{Budget, DEFAULT_MAX_TESTS, Mode};

use super::source::Source;

#[derive(clap::Args)]
#[command(after_help = "\
A model is a deterministic Mealy machine in JSON or DOT: a file, REV:path, or - for standard input.

Example: testledger protocol compare main:session.json session.json --mode backward
Exit: 0 no difference, or a report; 1 a difference; 2 bad input; 3 unknown, as a budget ran out")]
pub struct Args {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Find a shortest word on which two models differ
    #[command(after_help = "\
Example: testledger protocol compare main:session.json session.json --mode backward
Exit: 0 equivalent or compatible, 1 different, 2 bad input, 3 unknown")]
    Compare {
        #[command(flatten)]
        models: Models,
        /// Give up past this many pairs of states
        #[arg(long, value_name = "N", default_value_t = Budget::default().max_pairs)]
        #[arg(value_parser = value_parser!(u64).range(1..))]
        max_pairs: u64,
        /// Give up past this many steps; a step is one symbol, tried on one pair
        #[arg(long, value_name = "N", default_value_t = Budget::default().max_steps)]
        #[arg(value_parser = value_parser!(u64).range(1..))]
        max_steps: u64,
    },
    /// Check by simulation that a word tells two models apart
    #[command(after_help = "\
Example: testledger protocol verify-difference old.dot new.dot connect ping
Exit: 0 it does, 1 it does not, 2 bad input")]
    VerifyDifference {
        #[command(flatten)]
        models: Models,
        /// The inputs, one argument each
        word: Vec<String>,
    },
    /// Drop unreachable states and merge equivalent ones
    #[command(after_help = "\
Formats: text, json, dot. The last two can be read back as a model.

Example: testledger protocol minimize learned.dot --format dot > minimal.dot
Exit: 0 done, 2 bad input")]
    Minimize {
        /// A file, or REV:path
        model: Source,
    },
    /// Show what a model does with a word
    #[command(after_help = "\
Example: testledger protocol run session.json connect send close
Exit: 0 accepted or rejected, 2 bad input")]
    Run {
        /// A file, or REV:path
        model: Source,
        /// The inputs, one argument each
        word: Vec<String>,
    },
    /// Show the reachable states, and a shortest word to each
    #[command(after_help = "\
Formats: text, json, dot (the model, for Graphviz).

Example: testledger protocol analyze session.json
Exit: 0 done, 2 bad input, 3 the words are too long to list")]
    Analyze {
        /// A file, or REV:path
        model: Source,
    },
    /// List a test for each reachable transition
    #[command(after_help = "\
Formats: text, json, plan.

Example: testledger protocol suite session.json --format plan | testledger plan import -
Exit: 0 complete, 2 bad input, 3 unknown, as the suite is too large")]
    Suite(SuiteArgs),
    /// Show which transitions your own tests cover
    #[command(after_help = "\
Example: testledger protocol audit-suite session.json tests.json
Exit: 0 whatever they cover, 2 bad input")]
    AuditSuite {
        /// A file, or REV:path
        model: Source,
        /// A JSON array of words, such as `[["connect", "send"]]`, or what `suite --format json` prints
        tests: Source,
    },
    /// Run the suite against an implementation, and write JUnit XML
    #[command(after_help = "\
COMMAND is started once for each test. For each step it reads the input, a JSON string on one line, and prints \
the output as one line of JSON. When its input ends, it exits with 0.

Example: testledger run -- testledger protocol check session.json --report protocol.xml -- ./adapter
Exit: 0 every test passed, 1 one did not, 2 bad input, 3 the suite is too large or was interrupted")]
    Check(CheckArgs),
    /// Answer one JSON request, as Moon ProtocolDiff does
    #[command(after_help = "\
Example: testledger protocol request - < request.json
Exit: 0 no difference, or a report; 2 a difference or an invalid witness; 3 unknown; 64 a bad request")]
    Request {
        /// The request; `-` is standard input
        file: Source,
    },
}

#[derive(clap::Args)]
pub(super) struct Models {
    /// The old model: a file, or REV:path
    pub old: Source,
    /// The new model
    pub new: Source,
    /// What counts as a difference
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
}

#[derive(clap::Args)]
pub(super) struct SuiteArgs {
    /// A file, or REV:path
    pub model: Source,
    /// Give up past this many tests
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TESTS, value_parser = value_parser!(u64).range(1..))]
    pub max_tests: u64,
    /// The tests' class name, in the plan and the report [default: protocol.<the model's stem>]
    #[arg(long, value_name = "NAME")]
    classname: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct CheckArgs {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Write the JUnit XML here, in place of an earlier report
    #[arg(long, value_name = "FILE")]
    pub report: PathBuf,
    /// How long to wait for each answer, and for the command to exit
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// The implementation, with its arguments
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

impl Command {
    /// The inputs that were given as arguments.
    pub fn word(&self) -> Vec<&str> {
        match self {
            Self::VerifyDifference { word, .. } | Self::Run { word, .. } => {
                word.iter().map(String::as_str).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl SuiteArgs {
    pub fn classname(&self) -> String {
        self.classname.clone().unwrap_or_else(|| format!("protocol.{}", self.model.stem()))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it is a number of seconds above 0, such as 2.5")
}
