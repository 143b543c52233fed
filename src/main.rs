//! The `testledger` command: a thin wrapper around the library.

mod cli;

/// Asks the system for memory in large pages, which a run of many tests otherwise spends a fifth of its time on.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
