//! The `testledger` command: a thin wrapper around the library.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
