//! Exit codes.

use testledger::model::Gate;

/// The status that the process ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    /// Done; for a gate, `pass`.
    pub const OK: Self = Self(0);
    /// The gate is `fail`, or a difference was found.
    pub const FAIL: Self = Self(1);
    /// Bad arguments, bad input or a damaged store. Nothing was written.
    pub const BAD_INPUT: Self = Self(2);
    /// Evidence is missing, or the answer is unknown.
    pub const INCOMPLETE: Self = Self(3);
    /// Tells `git bisect run` that this commit cannot be judged.
    pub const BISECT_SKIP: Self = Self(125);
}

impl From<Gate> for Exit {
    fn from(gate: Gate) -> Self {
        match gate {
            Gate::Pass => Self::OK,
            Gate::Fail => Self::FAIL,
            Gate::Incomplete => Self::INCOMPLETE,
        }
    }
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        exit.0.into()
    }
}
