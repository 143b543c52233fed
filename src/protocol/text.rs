//! A model's text on its way in and out. What is written holds no character that a terminal, DOT or XML acts on.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::ModelError;
use crate::model::MAX_FILE_BYTES;
use crate::render::words::is_unsafe;

/// Bytes as text. Invalid bytes are refused: replacing them could make two different outputs equal.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ModelError> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(ModelError::TooLarge { what: "bytes", limit: MAX_FILE_BYTES });
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if memchr::memchr(0, text.as_bytes()).is_none() => Ok(text),
        _ => Err(ModelError::Encoding),
    }
}

/// The characters that a terminal acts on, and those that XML forbids.
pub(super) fn is_hidden(c: char) -> bool {
    is_unsafe(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Writes hidden characters as JSON escapes, so that compact JSON keeps its value.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_hidden(c) {
            write!(shown, "\\u{:04x}", u32::from(c)).expect("a string takes any text");
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// A JSON string without hidden characters.
pub(super) fn quote(text: &str) -> String {
    visible(&serde_json::to_string(text).expect("a string is JSON")).into_owned()
}

/// Shows the name of a state or a symbol as one word: bare if it is plain, else as a JSON string.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a>(pub &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() || self.0.contains(|c: char| c == '"' || c.is_whitespace() || is_hidden(c)) {
            f.pad(&quote(self.0))
        } else {
            f.pad(self.0)
        }
    }
}
