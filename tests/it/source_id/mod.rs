//! Tests of source_id.
