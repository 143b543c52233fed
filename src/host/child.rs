//! Runs the user's command. Its streams are this process's own, so its output is never touched.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use same_file::Handle;

#[cfg(unix)]
use super::signals::run;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ended {
    /// Its exit status, or 128 plus the signal that ended it.
    pub status: i32,
    /// The signal that ended it, or else one that asked this process to stop meanwhile.
    pub signal: Option<i32>,
}

/// Runs a program with its arguments in `dir`, and waits for it.
///
/// Meanwhile SIGHUP, SIGINT, SIGQUIT and SIGTERM reach the command, once each, and do not end this
/// process. Afterwards they act as they did before.
///
/// # Errors
/// If the command is empty or cannot be started.
pub fn run_command(command: &[OsString], dir: &Path, stdout_to_stderr: bool) -> io::Result<Ended> {
    let mut command = prepare_command(command, dir)?;
    if stdout_to_stderr {
        command.stdout(io::stderr());
    }
    run(&mut command)
}

/// A program with its arguments, ready to start in `dir`.
///
/// # Errors
/// If the command is empty.
pub fn prepare_command(command: &[OsString], dir: &Path) -> io::Result<Command> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the command is empty"));
    };
    // By itself, Windows finds only `.exe`, and so neither `npm.cmd` nor `gradlew.bat`.
    #[cfg(windows)]
    let program = which::which_in(program, std::env::var_os("PATH"), dir).unwrap_or_else(|_| program.into());
    let mut command = Command::new(program);
    command.args(arguments).current_dir(dir);
    Ok(command)
}

/// The console sends Ctrl-C to each of its processes, so there is nothing to pass on.
#[cfg(not(unix))]
fn run(command: &mut Command) -> io::Result<Ended> {
    Ok(Ended { status: command.status()?.code().unwrap_or(1), signal: None })
}

/// The regular files that standard output and standard error are redirected to.
pub fn redirected_outputs() -> Vec<Handle> {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().filter(is_file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_runs_in_its_folder_and_gives_its_status() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("settings"), "").unwrap();
        let git = |action: &[&str]| {
            let words = ["git", "config", "--file", "settings"].iter().chain(action);
            run_command(&words.map(OsString::from).collect::<Vec<_>>(), dir.path(), false).unwrap()
        };
        assert_eq!(git(&["--get", "a.b"]), Ended { status: 1, signal: None });
        assert_eq!(git(&["a.b", "two words"]), Ended { status: 0, signal: None });
        assert!(std::fs::read_to_string(dir.path().join("settings")).unwrap().contains("two words"));
    }

    #[test]
    fn a_command_that_cannot_start_is_an_error() {
        let fault = |command: &[OsString]| run_command(command, Path::new("."), false).unwrap_err().kind();
        assert_eq!(fault(&["no-such-test-runner".into()]), io::ErrorKind::NotFound);
        assert_eq!(fault(&[]), io::ErrorKind::InvalidInput);
    }
}
