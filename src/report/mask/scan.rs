//! Small steps over bytes that the rules share.

/// How many bytes at the start of `text` satisfy `test`.
pub(super) fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !test(byte)).unwrap_or(text.len())
}

/// How many bytes at the end of `text` satisfy `test`.
pub(super) fn run_back(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().position(|&byte| !test(byte)).unwrap_or(text.len())
}

/// The first `length` bytes of `text`, or all of it.
pub(super) fn head(text: &[u8], length: usize) -> &[u8] {
    &text[..length.min(text.len())]
}

/// The last `length` bytes of `text`, or all of it.
pub(super) fn tail(text: &[u8], length: usize) -> &[u8] {
    &text[text.len().saturating_sub(length)..]
}

/// A letter, a digit, `-` or `_`: the alphabet of most tokens.
pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// A character of base64, with its padding.
pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// What stands between the `[` and the `m` of a terminal's colour code.
pub(super) fn is_colour(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b';'
}

/// Whether a new word starts after `before`. The letter that ends `\n`, `%3D` or a colour code is no word.
pub(super) fn at_word_start(before: &[u8]) -> bool {
    match before {
        [.., b'\\', _] | [.., b'%', _, _] => true,
        [code @ .., b'm'] => {
            let code = tail(code, 16);
            code[..code.len() - run_back(code, is_colour)].ends_with(b"[")
        }
        _ => !before.last().copied().is_some_and(is_word),
    }
}
