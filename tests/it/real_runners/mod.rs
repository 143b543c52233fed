//! Tests of real_runners.
