//! `init`, `run`, `record`, `append` and `cat`, and what every command shares.

mod hints;
mod record;
mod refusals;
#[cfg(unix)]
mod run;
mod secrets;
mod surface;
