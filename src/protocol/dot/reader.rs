//! Reads DOT's statements into a draft. Subgraphs are counted, not entered, so nesting costs no stack.

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use super::lexer::{Lexer, Token};
use super::{INPUT_JSON, OUTPUT_JSON, START, label};
use crate::protocol::draft::Draft;
use crate::protocol::machine::Edge;
use crate::protocol::{Machine, ModelError, Place};

pub(in crate::protocol) fn read(text: &str) -> Result<Machine, ModelError> {
    let mut reader = Reader { lexer: Lexer::new(text)?, draft: Draft::new(Place::Line) };
    reader.graph()?;
    reader.draft.finish()
}

struct Reader<'a> {
    lexer: Lexer<'a>,
    draft: Draft,
}

/// The attributes that have a meaning on an edge.
#[derive(Default)]
struct Attributes<'a> {
    label: Option<Token<'a>>,
    input_json: Option<Cow<'a, str>>,
    output_json: Option<Cow<'a, str>>,
}

impl<'a> Reader<'a> {
    fn graph(&mut self) -> Result<(), ModelError> {
        if self.lexer.token.is_keyword("strict") {
            self.lexer.next()?;
        }
        if !self.lexer.token.is_keyword("digraph") {
            return Err(self.lexer.expected("`digraph` (DOT) or `{` (JSON)"));
        }
        self.open()?;
        let mut depth = 1usize;
        while depth > 0 {
            if self.lexer.eat(b'}')? {
                depth -= 1;
            } else if self.lexer.eat(b'{')? {
                depth += 1;
            } else if self.lexer.token.is_keyword("subgraph") {
                self.open()?;
                depth += 1;
            } else if ["node", "edge", "graph"].iter().any(|keyword| self.lexer.token.is_keyword(keyword)) {
                self.lexer.next()?;
                self.attributes()?;
            } else if !self.lexer.eat(b';')? {
                self.statement()?;
            }
        }
        self.lexer.eat(b';')?;
        if self.lexer.token == Token::End {
            Ok(())
        } else {
            Err(self.lexer.expected("nothing after the graph"))
        }
    }

    /// Passes a keyword, the name that may follow it, and `{`.
    fn open(&mut self) -> Result<(), ModelError> {
        self.lexer.next()?;
        if matches!(self.lexer.token, Token::Bare(_) | Token::Quoted(_)) {
            self.text("a name")?;
        }
        if self.lexer.eat(b'{')? { Ok(()) } else { Err(self.lexer.expected("`{`")) }
    }

    /// A setting of the graph, a list of nodes, or a chain of edges.
    fn statement(&mut self) -> Result<(), ModelError> {
        let line = self.lexer.line;
        let mut nodes: SmallVec<[_; 2]> = smallvec![self.node("a state, an edge or `}`")?];
        if self.lexer.eat(b'=')? {
            return self.value().map(drop);
        }
        if self.lexer.token != Token::Arrow {
            while self.lexer.eat(b',')? {
                nodes.push(self.node("a state")?);
            }
            if self.lexer.token == Token::Arrow {
                return Err(self.lexer.expected("one state before each `->`"));
            }
            for node in nodes.iter().filter(|node| *node != START) {
                self.draft.states.declare(node, Place::Line(line))?;
            }
            return self.attributes().map(drop);
        }
        while self.lexer.token == Token::Arrow {
            self.lexer.next()?;
            nodes.push(self.node("one state after `->`")?);
        }
        let attributes = self.attributes()?;
        nodes.windows(2).try_for_each(|pair| self.edge(&pair[0], &pair[1], &attributes, line))
    }

    fn edge(
        &mut self,
        from: &str,
        to: &str,
        attributes: &Attributes<'_>,
        line: u32,
    ) -> Result<(), ModelError> {
        let place = Place::Line(line);
        let malformed = |reason: &str| ModelError::Malformed { place, reason: reason.into() };
        let draft = &mut self.draft;
        if to == START {
            return Err(malformed("`__start0` is no state, and no edge may enter it"));
        }
        if from == START {
            // This edge declares nothing: a mistyped name would otherwise be a model that rejects everything.
            let initial = draft.states.refer(to, place)?;
            let ambiguous = draft.initial.replace(initial).is_some_and(|other| other != initial);
            return if ambiguous {
                Err(malformed("`__start0` points at a second initial state"))
            } else {
                Ok(())
            };
        }
        if from.starts_with("__start") && attributes.label.is_none() {
            return Err(ModelError::NoInitialState);
        }
        let (from, _) = draft.states.declare(from, place)?;
        let (to, _) = draft.states.declare(to, place)?;
        let add = |draft: &mut Draft, input: &str, output| {
            let (input, _) = draft.symbols.declare(input, place)?;
            draft.push(from, Edge { input, output, to }, line)
        };
        match attributes {
            Attributes { input_json: Some(input), output_json: Some(output), .. } => {
                let input: String = serde_json::from_str(input)
                    .map_err(|_| malformed("`input_json` is not a JSON string"))?;
                let output = draft.outputs.json(output, place)?;
                add(draft, &input, output)
            }
            Attributes { input_json: Some(_), .. } | Attributes { output_json: Some(_), .. } => {
                Err(malformed("an edge needs both `input_json` and `output_json`, or neither"))
            }
            Attributes { label: Some(Token::Quoted(label)), .. } => {
                let (input, output) = label::split_quoted(label).map_err(malformed)?;
                let output = draft.outputs.string(output);
                add(draft, input, output)
            }
            Attributes { label: Some(Token::Html(label)), .. } => {
                let (inputs, output) = label::split_html(label).map_err(malformed)?;
                let output = draft.outputs.string(&output);
                inputs.iter().try_for_each(|input| add(draft, input, output))
            }
            _ => Err(malformed("the edge needs a label, as in [label=\"input / output\"]")),
        }
    }

    /// A node's id, without its port.
    #[inline]
    fn node(&mut self, expected: &str) -> Result<Cow<'a, str>, ModelError> {
        let id = self.text(expected)?;
        while self.lexer.eat(b':')? {
            self.text("a port")?;
        }
        Ok(id)
    }

    fn attributes(&mut self) -> Result<Attributes<'a>, ModelError> {
        let mut found = Attributes::default();
        while self.lexer.eat(b'[')? {
            while !self.lexer.eat(b']')? {
                let key = self.text("an attribute or `]`")?;
                if !self.lexer.eat(b'=')? {
                    return Err(self.lexer.expected("`=`"));
                }
                match &*key {
                    "label" => found.label = Some(self.value()?),
                    INPUT_JSON => found.input_json = Some(self.text("a quoted string")?),
                    OUTPUT_JSON => found.output_json = Some(self.text("a quoted string")?),
                    _ => drop(self.value()?),
                }
                let _ = self.lexer.eat(b',')? || self.lexer.eat(b';')?;
            }
        }
        Ok(found)
    }

    /// An attribute's value, as [`Token::Html`] or [`Token::Quoted`].
    #[inline]
    fn value(&mut self) -> Result<Token<'a>, ModelError> {
        match self.lexer.token {
            Token::Html(_) => self.lexer.next(),
            _ => self.text("a value").map(Token::Quoted),
        }
    }

    /// A bare word, or quoted strings joined by `+`.
    #[inline]
    fn text(&mut self, expected: &str) -> Result<Cow<'a, str>, ModelError> {
        let mut text = self.piece(expected)?;
        while self.lexer.eat(b'+')? {
            text.to_mut().push_str(&self.piece("a quoted string after `+`")?);
        }
        Ok(text)
    }

    #[inline]
    fn piece(&mut self, expected: &str) -> Result<Cow<'a, str>, ModelError> {
        let piece = match &mut self.lexer.token {
            Token::Bare(word) => Cow::Borrowed(*word),
            Token::Quoted(text) => std::mem::take(text),
            _ => return Err(self.lexer.expected(expected)),
        };
        self.lexer.next()?;
        Ok(piece)
    }
}
