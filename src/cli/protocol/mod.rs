//! `protocol`.

use super::{Context, Exit, Failure};

#[derive(clap::Args)]
#[command(after_help = "Example: testledger protocol compare old.dot new.dot\nExit: 2")]
pub struct Args {}

pub fn run(_: Args, _: &Context) -> Result<Exit, Failure> {
    Err(Failure::usage("the protocol commands are not wired up yet"))
}
