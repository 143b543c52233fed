//! A lockfile and a ledger for your tests.

pub mod git;
pub mod host;
pub mod interop;
pub mod judge;
pub mod model;
pub mod protocol;
pub mod render;
pub mod report;
