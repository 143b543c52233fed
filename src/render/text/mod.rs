//! Results for a terminal: the gate, what is wrong, and the one command to run next.
//!
//! Every line goes through `Page`, which escapes it, so a test's text cannot drive the terminal,
//! nor give a command to the CI provider that reads the log.

mod comparison;
mod history;
mod judgement;
mod plan;

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::words::{self, OneLine, Step};
use crate::judge::Verdict;
use crate::model::{Failure, Gate};

/// The most rows of one list, unless all were asked for.
const ROWS: usize = 20;
/// The most characters of a name or a headline in a row.
const ROW_CHARS: usize = 300;
/// The width of the word that begins a row.
const LABEL: usize = 10;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const PLAIN: Style = Style::new();

/// Writes results as text.
pub struct Page<'a> {
    out: &'a mut dyn Write,
    colour: bool,
    all: bool,
    /// The line that is being put together.
    buffer: String,
}

impl<'a> Page<'a> {
    /// Long lists are capped with a count.
    pub fn new(out: &'a mut dyn Write, colour: bool) -> Self {
        Self { out, colour, all: false, buffer: String::new() }
    }

    /// Whether lists and texts are written whole.
    pub fn all(self, all: bool) -> Self {
        Self { all, ..self }
    }

    /// Sends what is written so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// One line of plain text.
    pub fn say(&mut self, text: impl Display) -> io::Result<()> {
        self.line(&[(PLAIN, &text)])
    }

    /// `next: advice`, with the command to type.
    pub fn step(&mut self, step: &Step) -> io::Result<()> {
        self.say("")?;
        match &step.command {
            Some(command) => {
                self.line(&[(BOLD, &"next: "), (PLAIN, &step.advice), (PLAIN, &": "), (CYAN, command)])
            }
            None => self.line(&[(BOLD, &"next: "), (PLAIN, &step.advice)]),
        }
    }

    fn line(&mut self, parts: &[(Style, &dyn Display)]) -> io::Result<()> {
        self.buffer.clear();
        for (style, text) in parts {
            let style = if self.colour { *style } else { PLAIN };
            write!(self.buffer, "{style}{}{style:#}", OneLine(text)).map_err(io::Error::other)?;
        }
        self.buffer.push('\n');
        self.out.write_all(words::without_commands(&self.buffer).as_bytes())
    }

    fn headline(&mut self, gate: Gate, why: &str) -> io::Result<()> {
        self.line(&[(gate_style(gate).bold(), &gate), (PLAIN, &": "), (PLAIN, &why)])
    }

    /// `  label  text  remark`.
    fn row(&mut self, style: Style, label: &str, text: &str, remark: &str) -> io::Result<()> {
        let gap = if remark.is_empty() { "" } else { "  " };
        let text = self.clip(text);
        self.line(&[
            (style, &format_args!("  {label:LABEL$} ")),
            (PLAIN, &text),
            (PLAIN, &gap),
            (DIM, &remark),
        ])
    }

    /// A failure's first line, under its row.
    fn headline_of(&mut self, failure: Option<&Failure>) -> io::Result<()> {
        let Some(line) = failure.map(words::headline).filter(|line| !line.is_empty()) else {
            return Ok(());
        };
        self.line(&[(PLAIN, &format_args!("  {:LABEL$} ", "")), (DIM, &self.clip(&line))])
    }

    fn clip<'t>(&self, text: &'t str) -> std::borrow::Cow<'t, str> {
        words::clip(text, if self.all { usize::MAX } else { ROW_CHARS })
    }

    /// Writes the first rows of a list, and says how many more there are and what shows them.
    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        shows_all: &str,
        mut row: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut items = items.into_iter();
        items.by_ref().take(if self.all { usize::MAX } else { ROWS }).try_for_each(|item| row(self, item))?;
        match items.count() {
            0 => Ok(()),
            more => self.line(&[(DIM, &format_args!("  … and {} more ({shows_all})", words::number(more)))]),
        }
    }
}

fn gate_style(gate: Gate) -> Style {
    match gate {
        Gate::Pass => GREEN,
        Gate::Fail => RED,
        Gate::Incomplete => YELLOW,
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed => GREEN,
        Verdict::Skipped => DIM,
        Verdict::Recovered | Verdict::Missing => YELLOW,
        Verdict::Unresolved | Verdict::Failed | Verdict::Errored => RED,
    }
}
