//! Numbers, times and lists that read at a glance.

use std::borrow::Cow;
use std::fmt::Display;

use itertools::Itertools;

/// At most `limit` characters, and `…` if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    text.char_indices().nth(limit).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// `12,345`.
pub fn number(count: impl TryInto<u64>) -> String {
    let digits = count.try_into().unwrap_or(u64::MAX).to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `1 test`, `2,000 tests`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `a, b and 3 more`, naming at most `named` items.
pub fn some_of(items: &[impl Display], named: usize) -> String {
    crate::judge::some_of(items.iter().take(named), items.len())
}

/// `12 ms`, `3.4 s`, `2 min 5 s`, `1 h 30 min`.
pub fn duration(seconds: impl Into<f64>) -> String {
    match seconds.into() {
        seconds if seconds < 0.9995 => format!("{:.0} ms", seconds * 1000.0),
        seconds if seconds < 60.0 => format!("{seconds:.1} s"),
        seconds => match seconds.round() as u64 {
            seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
            seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
        },
    }
}

/// `2 renamed, 1 asking more`: those that occur.
pub fn tallies<'a>(parts: impl IntoIterator<Item = (u64, &'a str)>) -> String {
    parts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", number(count)))
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_at_a_glance() {
        assert_eq!(plural(1_234_567, "test"), "1,234,567 tests");
        assert_eq!(
            [0.0124, 3.44, 119.7, 49_695.0].map(duration),
            ["12 ms", "3.4 s", "2 min 0 s", "13 h 48 min"]
        );
    }
}
