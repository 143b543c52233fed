//! What a report says and in which order, apart from its markup. HTML and Markdown both draw it.
//!
//! Every string here is plain text that is not escaped yet. Every list is bounded, and knows how
//! many rows it stands for, so that a format can count what it leaves out.

mod comparison;
mod history;
mod judgement;
mod plan;

use std::fmt::Display;

use crate::judge::{Counts, Verdict};
use crate::model::{Failure, Gate, Problem};
use crate::render::words::{self, OneLine, Step, problem_line};

/// The most rows of a section, and the most of those that carry failure texts.
const ROWS: usize = 1000;
const DETAILED_ROWS: usize = 200;
/// The most characters of a name or a headline.
const LINE_CHARS: usize = 500;
/// The most lines and characters of a panel.
const PANEL_LINES: usize = 200;
const PANEL_CHARS: usize = 16_000;

/// One report.
pub(super) struct Outline {
    /// What kind of report it is.
    pub kind: &'static str,
    /// What it is about.
    pub subject: String,
    pub mark: Mark,
    pub why: String,
    pub step: Option<Step>,
    pub remarks: Vec<String>,
    /// The whole at a glance.
    pub shares: Vec<Share>,
    /// Labelled ids.
    pub facts: Vec<(&'static str, String)>,
    /// The most pressing first. Empty ones are not drawn.
    pub sections: Vec<Section>,
}

impl Outline {
    fn new(kind: &'static str, subject: impl Display, mark: Mark, why: String) -> Self {
        Self {
            kind,
            subject: line(subject),
            mark,
            why,
            step: None,
            remarks: Vec::new(),
            shares: Vec::new(),
            facts: Vec::new(),
            sections: Vec::new(),
        }
    }

    pub fn drawn(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.total > 0)
    }
}

/// A titled list.
pub(super) struct Section {
    pub title: &'static str,
    /// The first of them.
    pub rows: Vec<Row>,
    /// How many there are.
    pub total: usize,
    /// The command that shows them all, in full.
    pub shows_all: String,
    /// It asks nothing of the reader, and starts closed.
    pub folded: bool,
}

impl Section {
    pub fn new<T>(
        title: &'static str,
        shows_all: &str,
        items: impl IntoIterator<Item = T>,
        row: impl FnMut(T) -> Row,
    ) -> Self {
        let mut items = items.into_iter();
        let mut rows: Vec<Row> = items.by_ref().take(ROWS).map(row).collect();
        for row in rows.iter_mut().filter(|row| !row.panels.is_empty()).skip(DETAILED_ROWS) {
            row.panels = Vec::new();
            row.abridged = true;
        }
        Self { title, total: rows.len() + items.count(), rows, shows_all: shows_all.into(), folded: false }
    }

    pub fn folded(self) -> Self {
        Self { folded: true, ..self }
    }

    /// How many of its rows lack some of their panels.
    pub fn abridged(&self) -> usize {
        self.rows.iter().filter(|row| row.abridged).count()
    }

    /// Adds the rows of another list, under this one's title.
    fn and(mut self, other: Self) -> Self {
        self.total += other.total;
        self.rows.extend(other.rows);
        self
    }
}

/// A test, a problem, a commit or the like.
pub(super) struct Row {
    pub mark: Mark,
    pub name: String,
    /// The name is a sentence, not an identifier.
    pub prose: bool,
    /// A few words after the name.
    pub note: String,
    /// The first line of its failure.
    pub headline: String,
    pub shares: Vec<Share>,
    /// Texts to read side by side.
    pub panels: Vec<Panel>,
    /// Some of its panels are left out.
    pub abridged: bool,
}

impl Row {
    pub fn new(mark: Mark, name: impl Display, note: impl Display) -> Self {
        Self {
            mark,
            name: line(name),
            prose: false,
            note: line(note),
            headline: String::new(),
            shares: Vec::new(),
            panels: Vec::new(),
            abridged: false,
        }
    }

    fn sentence(mark: Mark, text: impl Display, note: impl Display) -> Self {
        Self { prose: true, ..Self::new(mark, text, note) }
    }

    fn problem(problem: &Problem) -> Self {
        let mark = Mark::new(Mark::from(problem.kind.gate()).tone, "problem");
        let text = words::without_colour(&problem.text);
        let panel = (!text.trim().is_empty()).then(|| Panel::new(None, "", text.lines()));
        Self { panels: panel.into_iter().collect(), ..Self::sentence(mark, problem_line(problem), "") }
    }

    fn with_headline(self, failure: Option<&Failure>) -> Self {
        Self { headline: headline(failure), ..self }
    }
}

/// One attempt, or one side.
pub(super) struct Panel {
    pub mark: Option<Mark>,
    pub caption: String,
    pub text: String,
    /// The line of the text that says most.
    pub headline: String,
    /// How many more lines there are.
    pub more_lines: usize,
}

impl Panel {
    fn new(mark: Option<Mark>, caption: impl Display, lines: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut lines = lines.into_iter();
        let mut text = String::new();
        for line in lines.by_ref().take(PANEL_LINES) {
            text.extend([&words::clip(line.as_ref(), PANEL_CHARS / 8), "\n"]);
            if text.len() > PANEL_CHARS {
                break;
            }
        }
        text.pop();
        Self { mark, caption: line(caption), text, headline: String::new(), more_lines: lines.count() }
    }

    fn failures(mark: Option<Mark>, caption: impl Display, failures: &[&Failure]) -> Self {
        let texts = failures.iter().map(|failure| words::failure_lines(failure));
        let lines = itertools::intersperse(texts, vec![String::new()]).flatten();
        Self { headline: headline(failures.first().copied()), ..Self::new(mark, caption, lines) }
    }

    /// The text before and after the headline, if it holds that.
    pub fn around_headline(&self) -> Option<(&str, &str)> {
        self.text.split_once(&self.headline).filter(|_| !self.headline.is_empty())
    }
}

/// A word with its colour and sign. No format shows the colour alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    pub tone: Tone,
    pub word: &'static str,
}

impl Mark {
    pub const fn new(tone: Tone, word: &'static str) -> Self {
        Self { tone, word }
    }
}

impl From<Verdict> for Mark {
    fn from(verdict: Verdict) -> Self {
        let tone = match verdict {
            Verdict::Passed => Tone::Good,
            Verdict::Skipped => Tone::Quiet,
            Verdict::Recovered => Tone::Unsteady,
            Verdict::Missing => Tone::Lacking,
            Verdict::Errored => Tone::Broken,
            Verdict::Unresolved | Verdict::Failed => Tone::Bad,
        };
        Self::new(tone, verdict.as_str())
    }
}

impl From<Gate> for Mark {
    fn from(gate: Gate) -> Self {
        let tone = match gate {
            Gate::Pass => Tone::Good,
            Gate::Fail => Tone::Bad,
            Gate::Incomplete => Tone::Lacking,
        };
        Self::new(tone, gate.as_str())
    }
}

/// How a mark looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Bad,
    Broken,
    Lacking,
    Unsteady,
    Quiet,
    Plain,
}

/// A part of a whole.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub mark: Mark,
    pub count: u64,
}

impl Share {
    /// The verdicts that occur, the worst first.
    pub fn of(counts: &Counts, mark: impl Fn(Verdict) -> Mark) -> Vec<Self> {
        let occurring = counts.by_verdict().into_iter().filter(|(_, count)| *count > 0);
        occurring.map(|(verdict, count)| Self { mark: mark(verdict), count }).collect()
    }
}

fn headline(failure: Option<&Failure>) -> String {
    line(failure.map(words::headline).unwrap_or_default())
}

/// One line of bounded length.
pub(super) fn line(text: impl Display) -> String {
    words::clip(&OneLine(text).to_string(), LINE_CHARS).into_owned()
}
