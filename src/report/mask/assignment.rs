//! A secret name with its value, in running text: `-Ddb.password=x`, `'api_key': 'x'`, `Authorization: Basic x`,
//! `--token x`, `<password>x</password>`.
//!
//! Source listings and messages use the same words, so the looser the syntax, the more the value has to
//! look like a secret.

use std::ops::Range;

use super::names::{Names, Secrecy};
use super::scan::{head, is_colour, is_word, run, run_back, tail};

/// The parts of a name that make it worth a look. Each is looked for in small letters, capitalised and
/// in capitals.
pub(super) const WORDS: &[&str] =
    &["pass", "token", "secret", "credential", "auth", "cookie", "key", "pwd", "sig"];

/// How far a name is followed to either side of such a part.
const MAX_NAME: usize = 64;
/// The shortest value that is taken for a token.
const MIN_TOKEN: usize = 8;
/// The shortest word after a colon that is taken for a password, not for a type.
const MIN_PASSWORD: usize = 6;
/// A value this long is a secret whatever it looks like. So no long text is read in vain, name after name.
const LONG: usize = 256;
/// Values that say there is none.
const NO_VALUE: &[&str] = &["false", "nil", "none", "null", "true", "undefined"];
/// The schemes of an `Authorization` header, which stay readable.
const SCHEMES: &[&str] =
    &["apikey", "aws4-hmac-sha256", "basic", "bearer", "digest", "negotiate", "ntlm", "oauth", "token"];

/// How a name is tied to what follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// `name=value`
    Tight,
    /// `--name value`
    Flag,
    /// `name: value`
    Colon,
    /// `name = value`, `name => value`
    Spaced,
    /// `("name", "value")`
    Comma,
    /// `<name>value`
    Element,
}

/// A name that is followed by something.
struct Key<'a> {
    name: &'a str,
    /// It begins with a dash.
    is_flag: bool,
    /// `None` if an escape follows the name, which may stand for a tie.
    tie: Option<Tie>,
    /// Where the value starts.
    value: usize,
}

/// Whether the escaped text may hold an assignment whose name has the part at `word`.
pub(super) fn is_possible(text: &str, word: Range<usize>, names: &Names) -> bool {
    key(text, word).is_some_and(|key| names.in_text(key.name).is_some())
}

/// The secret value of the name that has the part at `word`. In a command, any value is one.
pub(super) fn value(text: &str, word: Range<usize>, names: &Names, in_command: bool) -> Option<Range<usize>> {
    let key = key(text, word)?;
    let (tie, secrecy) = (key.tie?, names.in_text(key.name)?);
    let bytes = text.as_bytes();
    let is_header = matches!(secrecy, Secrecy::Authorization | Secrecy::Cookie);
    let quoted = quoted(bytes, key.value);
    let is_quoted = quoted.is_some();
    let is_listed = !is_quoted && bytes[key.value..].starts_with(b"[");
    let range = match quoted {
        Some(range) => range,
        _ if tie == Tie::Comma => return None,
        _ if tie == Tie::Element => {
            key.value..key.value + run(&bytes[key.value..], |byte| !matches!(byte, b'<' | b'>'))
        }
        _ if is_header => header(text, key.value, secrecy)?,
        _ if is_listed => bare(bytes, key.value + 1)?,
        _ => bare(bytes, key.value)?,
    };
    let value = &text[range.clone()];
    let is_sure = matches!(tie, Tie::Tight | Tie::Flag | Tie::Element);
    // As in YAML, or in Go's `{Password:x}`.
    let stands_apart = || ends_line(&bytes[range.end..]) || bytes[range.start - 1] == b':';
    let is_secret = match secrecy {
        _ if NO_VALUE.iter().any(|word| value.eq_ignore_ascii_case(word)) => false,
        _ if tie == Tie::Element && !bytes[range.end..].starts_with(b"</") => false,
        Secrecy::Authorization => return Some(range.start + scheme(value).unwrap_or(0)..range.end),
        _ if value.len() >= LONG => true,
        _ if tie == Tie::Flag && value.starts_with('-') => false,
        Secrecy::Cookie => value.contains('='),
        // Not `["password", "created_at"]` or `password=[PROTECTED]`.
        _ if tie == Tie::Comma || is_listed => looks_random(value, false),
        _ if in_command => true,
        Secrecy::Password if is_quoted || key.is_flag => true,
        // `login(password=password)` is source code.
        _ if !is_quoted && value.rsplit('.').next() == Some(key.name) => false,
        Secrecy::Password if is_sure => true,
        Secrecy::Password if tie == Tie::Colon && value.len() >= MIN_PASSWORD && stands_apart() => true,
        // Runners print `PASS: name`.
        _ if !is_quoted && tie == Tie::Colon && key.name.eq_ignore_ascii_case("pass") => false,
        _ if is_sure => value.len() >= MIN_TOKEN,
        _ => looks_random(value, is_quoted),
    };
    is_secret.then_some(range)
}

/// Whether a value is more like a token than like a word or an identifier.
pub(super) fn looks_random(value: &str, is_quoted: bool) -> bool {
    let has_marks = value.contains(['.', '_', '-']);
    let is_odd = if is_quoted { has_marks || value.len() >= 16 } else { !has_marks && value.len() >= 16 };
    value.len() >= MIN_TOKEN
        && !value.contains(' ')
        && (is_odd || value.len() >= LONG || value.bytes().any(|byte| byte.is_ascii_digit()))
}

fn key(text: &str, word: Range<usize>) -> Option<Key<'_>> {
    let bytes = text.as_bytes();
    let is_name = |byte| is_word(byte) || byte == b'.';
    let end = word.end + run(head(&bytes[word.end..], MAX_NAME), is_name);

    // A closing quote, perhaps escaped, and the bracket of `headers["name"]`.
    let quotes = run(head(&bytes[end..], 8), |byte| matches!(byte, b'"' | b'\'' | b'\\'));
    let closed = end + quotes + usize::from(quotes > 0 && bytes.get(end + quotes) == Some(&b']'));
    let blanks = |at: usize| at + blank(head(&bytes[at..], MAX_NAME));
    let sign = blanks(closed);
    let start = || word.start - run_back(tail(&bytes[..word.start], MAX_NAME), is_name);
    let (tie, value) = match bytes[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'&', ..] => (None, sign),
        [b'=', b'>', ..] | [b':', b'=', ..] => (Some(Tie::Spaced), blanks(sign + 2)),
        [b'=', ..] if sign == end => (Some(Tie::Tight), sign + 1),
        [b'=', ..] => (Some(Tie::Spaced), blanks(sign + 1)),
        [b':', ..] => (Some(Tie::Colon), blanks(sign + 1)),
        [b',', ..] if quotes > 0 => (Some(Tie::Comma), blanks(sign + 1)),
        [b'>', ..] if sign == end => (Some(Tie::Element), sign + 1),
        _ if quotes == 0 && sign > end && bytes[start()] == b'-' => (Some(Tie::Flag), sign),
        _ => return None,
    };
    let start = start();
    // `//auth:8080` is a host and `src/token:12` is a place.
    if tie == Some(Tie::Colon) && bytes[..start].ends_with(b"/") {
        return None;
    }
    let name = &text[start..end];
    let bare_name = name.strip_prefix("-D").unwrap_or(name).trim_start_matches('-');
    Some(Key { name: bare_name, is_flag: bare_name.len() < name.len(), tie, value })
}

/// The length of the spaces and colour codes that `text` starts with.
fn blank(text: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match &text[at..] {
            [b' ' | b'\t', ..] => 1,
            [0x1b, b'[', code @ ..] => 2 + code.len().min(run(code, is_colour) + 1),
            _ => return at,
        };
    }
}

/// What stands in the quotes that open at `at`, up to the end of the line if they never close.
fn quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    // A list of one, Python's `b'…'`, and the backslashes of JSON inside a string.
    let at = at + usize::from(text.get(at) == Some(&b'['));
    let at = at + usize::from(matches!(text.get(at), Some(b'b' | b'u' | b'r')));
    let escapes = run(head(&text[at..], 8), |byte| byte == b'\\');
    let quote = *text.get(at + escapes).filter(|byte| matches!(byte, b'"' | b'\'' | b'`'))?;
    let start = at + escapes + 1;
    for end in memchr::memchr3_iter(quote, b'\n', b'\r', &text[start..]).map(|offset| start + offset) {
        if text[end] != quote {
            return Some(start..end);
        }
        // Each level of quoting doubles the backslashes of the value, and adds one to its quotes.
        if run_back(&text[start..end], |byte| byte == b'\\') % (2 * escapes + 2) == escapes {
            return Some(start..end - escapes);
        }
    }
    Some(start..text.len())
}

/// A value without quotes. It ends at a space, or where the next `name=` of a query or a list begins.
fn bare(text: &[u8], start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let identifier = run(rest, |byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.'));
    // A call, an index, an object or a structure is source code or a container.
    if matches!(rest.get(identifier), Some(b'(' | b'[' | b'{'))
        && (identifier == 0 || is_code(&rest[identifier..]))
    {
        return None;
    }
    let ends = |at: usize| match rest[at..] {
        [b'"' | b'\'' | b'`', ..] | [b'\\', b'n' | b'r' | b'"' | b'\'', ..] | [b'<', b'/', ..] => true,
        [b'&' | b';' | b',', ..] => {
            let next = head(&rest[at + 1..], MAX_NAME);
            let name = run(next, |byte| is_word(byte) || matches!(byte, b'.' | b' '));
            name > 0 && next.get(name) == Some(&b'=')
        }
        [b'<', ..] => at == 0,
        _ => rest[at] <= b' ',
    };
    let value = &rest[..(0..rest.len()).find(|&at| ends(at)).unwrap_or(rest.len())];
    Some(
        start..start + value.len() - run_back(value, |byte| matches!(byte, b')' | b']' | b'}' | b',' | b';')),
    )
}

/// Whether the bracket that `text` starts with is closed, or holds a string, as one in source code is.
fn is_code(text: &[u8]) -> bool {
    let inside = head(&text[1..], MAX_NAME);
    let length = run(inside, |byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.'));
    matches!(inside.get(length), None | Some(b')' | b']' | b'"' | b'\'' | b',' | b'\n' | b'\r'))
}

/// The unquoted value of an `Authorization` or `Cookie` header.
fn header(text: &str, start: usize, secrecy: Secrecy) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let start = start + usize::from(bytes.get(start) == Some(&b'['));
    let scheme = scheme(&text[start..]);
    let word = bare(bytes, start + scheme.unwrap_or(0))?;
    let first = &text[word.clone()];
    // A list of `name=value`, unlike base64, has something after its first `=`.
    let is_list = first.trim_end_matches('=').contains('=') || bytes[word.end..].starts_with(b"\"");
    if is_list && first.contains('=') {
        let rest = &bytes[start..];
        let ends =
            |at: usize| matches!(rest[at..], [b'\n' | b'\r' | b'\'' | b']', ..] | [b'\\', b'n' | b'r', ..]);
        return Some(start..start + (0..rest.len()).find(|&at| ends(at)).unwrap_or(rest.len()));
    }
    if scheme.is_some() || secrecy == Secrecy::Cookie || looks_random(first, false) {
        return Some(start..word.end);
    }
    // A scheme of a vendor's own.
    let second = bare(bytes, word.end + usize::from(bytes.get(word.end) == Some(&b' ')))?;
    looks_random(&text[second.clone()], false).then_some(second)
}

/// The length of the scheme and the space that `value` starts with.
fn scheme(value: &str) -> Option<usize> {
    let length = run(head(value.as_bytes(), MAX_NAME), is_word);
    let is_scheme = SCHEMES.iter().any(|scheme| value[..length].eq_ignore_ascii_case(scheme));
    (is_scheme && value[length..].starts_with(' ')).then_some(length + 1)
}

fn ends_line(rest: &[u8]) -> bool {
    matches!(rest, [] | [b'\n' | b'\r', ..] | [b'\\', b'n', ..])
}
