//! Keeps secrets out of stored reports.
