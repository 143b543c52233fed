//! `completions` and `man`, both from the one definition of the command line.

use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;
use testledger::render::json;

use crate::cli::{Cli, Context, Exit, Failure, Format};

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger completions bash > ~/.local/share/bash-completion/completions/testledger
Exit: 0 printed, 2 unknown shell")]
pub struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn completions(args: CompletionsArgs, context: &Context) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "testledger", &mut script);
    print(context, "script", &script)
}

/// The text as it is, or as a field of a JSON object.
fn print(context: &Context, field: &str, text: &[u8]) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    output.write(|out| match output.format {
        Format::Json => json::write(out, &json!({ field: String::from_utf8_lossy(text) })),
        _ => out.write_all(text),
    })?;
    Ok(Exit::OK)
}

#[derive(clap::Args)]
#[command(after_help = "\
Example: testledger man ~/.local/share/man/man1
Exit: 0 written, 2 the folder cannot be written")]
pub struct ManArgs {
    /// The folder for a page of each command [default: print the main page]
    folder: Option<PathBuf>,
}

pub fn man(args: ManArgs, context: &Context) -> Result<Exit, Failure> {
    let output = context.output(&[])?;
    let Some(folder) = args.folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        return print(context, "page", &page);
    };
    let path = context.ledger.dir().join(&folder);
    fs_err::create_dir_all(&path)?;
    clap_mangen::generate_to(Cli::command(), path)?;
    let folder = folder.display().to_string();
    output.result(&json!({ "folder": folder }), false, |page| {
        page.say(format_args!("wrote the man pages to {folder}"))
    })?;
    Ok(Exit::OK)
}
