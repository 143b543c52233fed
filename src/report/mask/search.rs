//! Decides what to mask in one plain text, by its role.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Masker;
use super::assignment::looks_random;
use super::edit::{Edit, MASK, settle};
use super::names::Names;
use super::piece::Role;
use super::values::{MIN_SECRET, Values, url_spellings};

/// How many bytes of secrets one report may teach. It bounds the memory of the second search.
const MAX_REMEMBERED: usize = 1 << 20;

/// One search through a report, a command or a text.
pub(super) struct Search<'a> {
    masker: &'a Masker,
    /// What an earlier search of the same report found.
    learned: Option<&'a Values>,
    /// Secrets that would not be recognised where they stand alone.
    remembered: BTreeSet<String>,
    remembered_bytes: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(masker: &'a Masker, learned: Option<&'a Values>) -> Self {
        Self { masker, learned, remembered: BTreeSet::new(), remembered_bytes: 0 }
    }

    pub(super) fn names(&self) -> &'a Names {
        &self.masker.rules.names
    }

    /// The secrets that this search met and that only their surroundings gave away.
    pub(super) fn into_learned(self) -> Option<Values> {
        let spellings = self.remembered.iter().flat_map(|secret| url_spellings(secret, false));
        (!self.remembered.is_empty()).then(|| Values::new(spellings))
    }

    pub(super) fn remember(&mut self, secret: &str) {
        let fits = self.remembered_bytes + secret.len() <= MAX_REMEMBERED;
        if secret.len() >= MIN_SECRET
            && fits
            && !secret.contains(MASK)
            && self.remembered.insert(secret.into())
        {
            self.remembered_bytes += secret.len();
        }
    }

    /// The edits after which `text` holds nothing to mask.
    pub(super) fn edits(&mut self, text: &str, role: Role) -> Vec<Edit> {
        settle(text, |text, edits| match role {
            Role::Name | Role::Fact => {
                self.masker.values.find(text, true, |range| edits.push(Edit::mask(range)));
                if role == Role::Name {
                    self.masker.checkout.find(text, edits);
                }
            }
            Role::Text | Role::Command => self.find(text, role, |range| edits.push(Edit::mask(range))),
            Role::Secret | Role::Hidden => {
                // The value may hold a secret of its own, as the URL of a database does.
                self.find(text, Role::Text, |_| {});
                if role == Role::Secret {
                    self.remember(text.trim());
                }
                let start = text.len() - text.trim_start().len();
                edits.push(Edit::mask(start..start + text.trim().len()));
            }
        })
    }

    fn find(&mut self, text: &str, role: Role, mut found: impl FnMut(Range<usize>)) {
        let masker = self.masker;
        for values in [&masker.values].into_iter().chain(self.learned) {
            values.find(text, false, &mut found);
        }
        masker.rules.find(text, role == Role::Command, |finding| {
            let secret = &text[finding.range.clone()];
            // `password=postgres` in one line is no reason to hide the word in all others.
            if finding.by_context && looks_random(secret, false) {
                self.remember(secret);
            }
            found(finding.range);
        });
        for pattern in &masker.patterns {
            let group = usize::from(pattern.captures_len() > 1);
            pattern.captures_iter(text).filter_map(|groups| groups.get(group)).for_each(|m| found(m.range()));
        }
    }
}
