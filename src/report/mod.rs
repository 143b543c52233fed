//! From the bytes of a report to observations, and masking.

pub mod mask;
