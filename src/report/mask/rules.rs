//! The built-in rules, each behind the literals that start it.
//!
//! [`Rules::find`] takes plain text. [`Rules::suspects`] takes a report as it is written, and errs only
//! towards suspicion: wherever `find` would match once the text is unescaped, it names a place.

use std::ops::Range;

use super::escapes::{CDATA_CLOSE, CDATA_OPEN, reference};
use super::literals::Literals;
use super::names::Names;
use super::shapes::{self, Body};
use super::values::is_never_escaped;
use super::{assignment, xml};

#[derive(Clone, Copy)]
enum Rule {
    Token(Body),
    Bearer,
    PrivateKey,
    Url,
    CurlUser,
    Assignment,
    /// The rest are about markup. An element that gives a name a value.
    Property,
    /// A numeric reference, which could hide a literal of any rule.
    Reference,
    /// The marks of a CDATA section, which could split one.
    SectionStart,
    SectionEnd,
}

/// A secret that a rule found.
pub(super) struct Finding {
    pub(super) range: Range<usize>,
    /// Only its surroundings gave it away, so it would not be recognised elsewhere.
    pub(super) by_context: bool,
}

pub(super) struct Rules {
    pub(super) names: Names,
    /// Each rule with the number of its literal.
    literals: Literals<(usize, Rule)>,
}

impl Rules {
    pub(super) fn new(names: Names) -> Self {
        let cases =
            |word: &&str| [word.to_string(), word[..1].to_uppercase() + &word[1..], word.to_uppercase()];
        let words = assignment::WORDS.iter().flat_map(cases).map(|word| (word, Rule::Assignment));
        let tokens = shapes::TOKENS.iter().map(|&(prefix, body)| (prefix, Rule::Token(body)));
        let properties = xml::PROPERTY_CLUES.iter().map(|&clue| (clue, Rule::Property));
        let others = [
            ("Bearer ", Rule::Bearer),
            ("-----BEGIN", Rule::PrivateKey),
            ("://", Rule::Url),
            (" -u ", Rule::CurlUser),
            (" --user ", Rule::CurlUser),
            ("&#", Rule::Reference),
            (CDATA_OPEN, Rule::SectionStart),
            (CDATA_CLOSE, Rule::SectionEnd),
        ];
        let exact = tokens.chain(properties).chain(others).map(|(literal, rule)| (literal.to_owned(), rule));
        let all = words.chain(exact).enumerate().map(|(number, (literal, rule))| (literal, (number, rule)));
        Self { names, literals: Literals::new(all) }
    }

    /// Reports the secrets in plain text.
    pub(super) fn find(&self, text: &str, in_command: bool, mut found: impl FnMut(Finding)) {
        let bytes = text.as_bytes();
        self.each_literal(bytes, 0..bytes.len(), |at, rule| {
            let range = match rule {
                Rule::Token(body) => shapes::token(bytes, at, body),
                Rule::Bearer => shapes::bearer(bytes, at),
                Rule::PrivateKey => shapes::private_key(bytes, at),
                Rule::Url => shapes::url_password(bytes, at),
                Rule::CurlUser => {
                    shapes::curl_user(bytes, at).and_then(|user| shapes::after_user(bytes, user))
                }
                Rule::Assignment => assignment::value(text, at, &self.names, in_command),
                Rule::Property | Rule::Reference | Rule::SectionStart | Rule::SectionEnd => None,
            }?;
            let end = range.end;
            found(Finding { range, by_context: !matches!(rule, Rule::Token(_) | Rule::PrivateKey) });
            Some(end)
        });
    }

    /// Adds the places within `block` of a report that need a closer look.
    pub(super) fn suspects(&self, report: &str, block: Range<usize>, suspects: &mut Vec<usize>) {
        let bytes = report.as_bytes();
        self.each_literal(bytes, block, |at, rule| {
            let (start, mut end) = (at.start, at.end);
            let is_suspect = match rule {
                Rule::Token(body) => {
                    shapes::token(bytes, at, body).inspect(|token| end = token.end).is_some()
                }
                Rule::Bearer => shapes::bearer(bytes, at).is_some(),
                Rule::PrivateKey => shapes::private_key_header(bytes, at).is_some(),
                Rule::Url => shapes::may_have_userinfo(bytes, at),
                Rule::CurlUser => true,
                Rule::Assignment => assignment::is_possible(report, at, &self.names),
                Rule::Property => xml::may_be_hidden_property(report, at, &self.names),
                Rule::Reference => reference(&report[start..]).is_some_and(|(c, _)| is_never_escaped(c)),
                Rule::SectionStart => !bytes[..start].trim_ascii_end().ends_with(b">"),
                Rule::SectionEnd => !bytes[end..].trim_ascii_start().starts_with(b"</"),
            };
            is_suspect.then(|| {
                suspects.push(start);
                end
            })
        });
    }

    /// Calls `visit` for each literal. If it returns an offset, the same literal is passed over up to
    /// there, so that a long secret which repeats its own prefix is read once.
    fn each_literal(
        &self,
        text: &[u8],
        starts: Range<usize>,
        mut visit: impl FnMut(Range<usize>, Rule) -> Option<usize>,
    ) {
        let mut covered: Vec<usize> = Vec::new();
        self.literals.find(text, starts, |at, (number, rule)| {
            if covered.get(number).is_none_or(|&end| at.start >= end)
                && let Some(end) = visit(at, rule)
            {
                covered.resize(covered.len().max(number + 1), 0);
                covered[number] = end;
            }
        });
    }
}
