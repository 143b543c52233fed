//! Deterministic partial Mealy machines. This module knows nothing of the store.
