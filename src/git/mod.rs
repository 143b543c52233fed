//! Source ids, revisions and history.
