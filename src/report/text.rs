//! Small readings of text that every format needs: lines, headlines and times.

/// The most bytes that a headline keeps.
const HEADLINE_BYTES: usize = 300;

/// Gives the line of an offset, counting only from the offset that was last asked for.
pub(super) struct Lines<'a> {
    text: &'a [u8],
    at: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), at: 0, line: 1 }
    }

    pub fn of(&mut self, at: usize) -> u32 {
        let between = memchr::memchr_iter(b'\n', &self.text[at.min(self.at)..at.max(self.at)]).count();
        self.line = if at < self.at { self.line - between } else { self.line + between };
        self.at = at;
        u32::try_from(self.line).unwrap_or(u32::MAX)
    }
}

/// The start of the first line that is not blank.
pub(super) fn headline(text: &str) -> &str {
    let text = text.trim_start();
    text[..text.floor_char_boundary(HEADLINE_BYTES)].lines().next().unwrap_or_default().trim_end()
}

/// A time in any locale's digits: `0.5`, `0,5`, `1,234.5`, `1.234,5`. The last separator is the point.
#[inline]
pub(super) fn seconds(text: &str) -> Option<f32> {
    let localised = || {
        let text = text.trim().trim_end_matches('s');
        let (whole, fraction) = text.rsplit_once(['.', ',']).unwrap_or((text, ""));
        let whole = whole.replace(['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}'], "");
        format!("{whole}.{fraction}").parse().ok()
    };
    text.parse().ok().or_else(localised).filter(|time: &f32| time.is_finite() && *time >= 0.0)
}

/// From the first line that is not blank, with its indentation.
pub(super) fn without_leading_blank_lines(text: &str) -> &str {
    let Some(first) = text.find(|c: char| !c.is_whitespace()) else { return "" };
    &text[text[..first].rfind(['\n', '\r']).map_or(0, |end| end + 1)..]
}

/// The lines of `text`, each with its ending. A lone CR ends one only if no LF does: elsewhere it is a
/// progress bar's, and must not make a line of its own.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' })
}
