//! The `testledger` command.

fn main() {}
