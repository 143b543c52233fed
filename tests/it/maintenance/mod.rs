//! Tests of maintenance.
