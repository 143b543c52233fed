//! Keeps someone else's text from acting on a terminal, an XML reader or a CI provider's log.

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};

/// Anywhere in a line, these begin a command to GitHub Actions, Azure Pipelines and TeamCity.
const COMMAND_MARKS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// A control character, one that reorders the text around it, or one that XML forbids.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Displays a value as one line that neither a terminal nor a CI provider acts on.
#[derive(Clone, Copy, Debug)]
pub struct Safe<T>(pub T);

impl<T: Display> Display for Safe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_commands(&OneLine(&self.0).to_string()))
    }
}

/// Displays a value on one line, with each [unsafe](is_unsafe) character as an escape such as `\u{1b}`.
pub struct OneLine<T>(pub T);

impl<T: Display> Display for OneLine<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Escaping<'a, 'b>(&'a mut fmt::Formatter<'b>);
        impl fmt::Write for Escaping<'_, '_> {
            fn write_str(&mut self, mut text: &str) -> fmt::Result {
                while let Some((at, c)) = text.char_indices().find(|(_, c)| is_unsafe(*c)) {
                    write!(self.0, "{}{}", &text[..at], c.escape_default())?;
                    text = &text[at + c.len_utf8()..];
                }
                self.0.write_str(text)
            }
        }
        write!(Escaping(f), "{}", self.0)
    }
}

/// As [`OneLine`], but line breaks and tabs stay.
pub fn safe_lines(text: &str) -> Cow<'_, str> {
    let escaped = |c: char| is_unsafe(c) && !matches!(c, '\n' | '\t');
    if !text.contains(escaped) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if escaped(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

/// Writes [unsafe](is_unsafe) characters as JSON escapes, so that compact JSON keeps its value.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) {
            write!(shown, "\\u{:04x}", u32::from(c)).expect("a string takes any text");
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// A whole line, with a backslash in whatever a CI provider would take for a command.
pub fn without_commands(line: &str) -> Cow<'_, str> {
    let mut line = Cow::from(line);
    if line.contains('#') {
        for mark in COMMAND_MARKS {
            line = line.replace(mark, &mark.replace('[', r"\[")).into();
        }
    }
    // GitHub's newer form counts only at the start, after any white space.
    if line.trim_start().starts_with("::") {
        line = line.replacen("::", r"\::", 1).into();
    }
    line
}

/// A runner's output without its colours, which would only show as noise once escaped.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{1b}') {
        return text.into();
    }
    let mut parts = text.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain += rest,
            None => plain.extend(["\u{1b}[", part]),
        }
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(Safe("a\u{1b}]0;x\u{7}\nb\u{202e}é").to_string(), "a\\u{1b}]0;x\\u{7}\\nb\\u{202e}é");
        assert_eq!(without_colour("\u{1b}[1;31mred\u{1b}[0m\u{1b}[2J"), "red\u{1b}[2J");
    }

    #[test]
    fn only_what_would_be_a_command_gets_a_backslash() {
        assert_eq!(without_commands(" \u{a0}:::error::x"), " \u{a0}\\:::error::x");
        assert_eq!(
            Safe("a ###[error] ##vso[task.complete]").to_string(),
            r"a ###\[error] ##vso\[task.complete]"
        );
        let ordinary = "  | ::std::mem t::a #[test] ## [x]";
        assert_eq!(without_commands(ordinary), ordinary);
    }
}
