//! Tests of team.
