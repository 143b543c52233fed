//! The machine: its clock, its CI provider and child processes.
