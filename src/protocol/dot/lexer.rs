//! Splits DOT into tokens, in one pass and without recursion.

use std::borrow::Cow;

use crate::protocol::{ModelError, Name, Place};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name, a number or a keyword.
    Bare(&'a str),
    /// A quoted string, unescaped.
    Quoted(Cow<'a, str>),
    /// What stands between an HTML string's outer angle brackets.
    Html(&'a str),
    Arrow,
    /// One of `{}[]=;,:+`.
    Mark(u8),
    End,
}

impl Token<'_> {
    pub fn is_keyword(&self, keyword: &str) -> bool {
        matches!(self, Token::Bare(word) if word.eq_ignore_ascii_case(keyword))
    }
}

/// The text, with one token of lookahead.
pub(super) struct Lexer<'a> {
    rest: &'a str,
    pub token: Token<'a>,
    /// The line on which `token` starts.
    pub line: u32,
    /// Line breaks within `token`.
    breaks: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Result<Self, ModelError> {
        let mut lexer = Self { rest: text, token: Token::End, line: 1, breaks: 0 };
        lexer.next()?;
        Ok(lexer)
    }

    /// Takes the current token.
    #[inline]
    pub fn next(&mut self) -> Result<Token<'a>, ModelError> {
        self.line += std::mem::take(&mut self.breaks);
        let following = self.scan()?;
        Ok(std::mem::replace(&mut self.token, following))
    }

    /// Takes the current token if it is this mark.
    #[inline]
    pub fn eat(&mut self, mark: u8) -> Result<bool, ModelError> {
        let found = matches!(self.token, Token::Mark(next) if next == mark);
        if found {
            self.next()?;
        }
        Ok(found)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> ModelError {
        let found = match &self.token {
            Token::Bare(word) => format!("`{}`", Name(&word[..word.floor_char_boundary(40)])),
            Token::Quoted(_) => "a quoted string".into(),
            Token::Html(_) => "an HTML string".into(),
            Token::Arrow => "`->`".into(),
            Token::Mark(mark) => format!("`{}`", char::from(*mark)),
            Token::End => "the end of the file".into(),
        };
        self.fault(&format!("expected {what}, found {found}"))
    }

    #[cold]
    fn fault(&self, reason: &str) -> ModelError {
        ModelError::Malformed { place: Place::Line(self.line), reason: reason.into() }
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn scan(&mut self) -> Result<Token<'a>, ModelError> {
        loop {
            let blank = match self.rest.as_bytes() {
                [] => return Ok(Token::End),
                [b' ' | b'\t', ..] | [b'\r', b'\n', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    self.line += 1;
                    1
                }
                [mark @ (b'{' | b'}' | b'[' | b']' | b'=' | b';' | b',' | b':' | b'+'), ..] => {
                    self.take(1);
                    return Ok(Token::Mark(*mark));
                }
                [b'-', b'>', ..] => {
                    self.take(2);
                    return Ok(Token::Arrow);
                }
                [b'"', ..] => return self.quoted(),
                [b'<', b'<', b'<', ..] => {
                    return Err(self.fault("this is a conflict marker, left by a merge"));
                }
                [b'<', ..] => return self.html(),
                [b'-', b'-', ..] => {
                    return Err(self.fault("`--` has no direction; a transition is written `->`"));
                }
                [b'#', ..] | [b'/', b'/', ..] => self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => {
                    let length = self.rest[2..]
                        .find("*/")
                        .ok_or_else(|| self.fault("this comment is never closed"))?;
                    self.line += count_breaks(&self.rest[2..][..length]);
                    length + 4
                }
                _ => {
                    let sign = usize::from(matches!(self.rest.as_bytes(), [b'-', b'0'..=b'9' | b'.', ..]));
                    let length =
                        self.rest[sign..].find(|c| !in_name(c)).map_or(self.rest.len(), |at| sign + at);
                    if length > 0 {
                        return Ok(Token::Bare(self.take(length)));
                    }
                    match self.rest.chars().next() {
                        Some(c) if c.is_whitespace() => c.len_utf8(),
                        c => {
                            let c = c.unwrap_or_default();
                            return Err(self
                                .fault(&format!("in DOT, {c:?} may stand only within \"straight quotes\"")));
                        }
                    }
                }
            };
            self.take(blank);
        }
    }

    fn quoted(&mut self) -> Result<Token<'a>, ModelError> {
        let bytes = self.rest.as_bytes();
        let (mut at, mut escaped) = (1, false);
        loop {
            match bytes.get(at) {
                None => return Err(self.fault("this quote is never closed")),
                Some(b'"') => break,
                Some(b'\\' | b'\n' | b'\r') => {
                    escaped = true;
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                Some(_) => at += 1,
            }
        }
        let body = &self.take(at + 1)[1..at];
        if !escaped {
            return Ok(Token::Quoted(body.into()));
        }
        self.breaks = count_breaks(body);
        Ok(Token::Quoted(unescape(body).into()))
    }

    fn html(&mut self) -> Result<Token<'a>, ModelError> {
        let mut depth = 0usize;
        for at in memchr::memchr2_iter(b'<', b'>', self.rest.as_bytes()) {
            depth = if self.rest.as_bytes()[at] == b'<' { depth + 1 } else { depth - 1 };
            if depth == 0 {
                let body = &self.take(at + 1)[1..at];
                self.breaks = count_breaks(body);
                return Ok(Token::Html(body));
            }
        }
        Err(self.fault("this `<` is never closed"))
    }
}

#[inline]
fn in_name(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric() || matches!(c, '_' | '.')
    } else {
        !c.is_whitespace() && !matches!(c, '“' | '”' | '\u{feff}')
    }
}

fn count_breaks(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// `\"` is a quote, `\\` a backslash, and a backslash before a line break joins the lines. Others stay.
fn unescape(body: &str) -> String {
    let body = body.replace("\r\n", "\n");
    let mut text = String::with_capacity(body.len());
    let mut chars = body.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '\\' && matches!(next, '"' | '\\' | '\n')) {
            Some('\n') => {}
            escaped => text.push(escaped.unwrap_or(c)),
        }
    }
    text
}
