//! Other tools' files: schema-1 inventories, runners' test lists and selectors.
