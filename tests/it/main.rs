//! The integration tests, in one crate so that they are linked once.

mod corpus;
mod masking;
mod protocol;
mod real_runners;
mod rendering;
mod source_id;
mod support;
