//! Tests of the HTML, Markdown and export formats.
