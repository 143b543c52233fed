//! Words as one line for a POSIX shell. Tests choose their own names, so no word can run a command.
//! The line needs no further escape for a terminal or a log, which would change the words.

use std::borrow::Cow;

use itertools::Itertools;

use super::{is_unsafe, without_commands};

/// Quotes and joins the words. A NUL, which no argument can hold, is left out.
pub fn quoted(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(&word.as_ref().replace('\0', ""))).join(" ")
}

fn quote(word: &str) -> String {
    if !word.contains(is_unsafe) && without_commands(word) == word {
        return quote_plain(word).into_owned();
    }
    // Every shell has `printf`. But `$(…)` drops final newlines, which need the newer `$'…'`.
    let body = word.trim_end_matches('\n');
    let escape = |character: char| match character {
        '\\' => r"\\".into(),
        _ if is_unsafe(character) || character == '#' => {
            character.to_string().bytes().map(|byte| format!(r"\0{byte:03o}")).join("")
        }
        _ => character.to_string(),
    };
    let escaped: String = body.chars().map(escape).collect();
    format!("\"$(printf %b {})\"{}", quote_plain(&escaped), r"$'\n'".repeat(word.len() - body.len()))
}

fn quote_plain(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./=:,@+".contains(&b)) {
        return word.into();
    }
    shlex::try_quote(word).expect("only a NUL cannot be quoted")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_the_words() {
        let alphabet: Vec<_> =
            "a1 -'\"\\$`()[]{}*?~#!^&|;<>=%é日\n\r\t\u{1b}\u{7f}\u{9b}\u{202e}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let word = |_| {
            let word: String = (0..random.usize(..8)).filter_map(|_| random.choice(&alphabet)).collect();
            word.trim_end_matches('\n').to_owned()
        };
        let commands = ["::error::x", "a[##[error]]", "##vso[a.b]"].map(String::from);
        let words: Vec<_> = commands.into_iter().chain((0..300).map(word)).collect();
        let line = quoted(&words);
        assert_eq!(super::super::Safe(&line).to_string(), line);
        let output =
            std::process::Command::new("sh").arg("-c").arg(format!(r"printf '%s\0' {line}")).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert_eq!(printed.split_terminator('\0').collect::<Vec<_>>(), words);
    }

    #[test]
    fn plain_words_stay_plain_and_a_final_newline_stays() {
        let words = ["--xml=r.xml", "a b", "", "x\n"];
        assert_eq!(quoted(words), r#"--xml=r.xml 'a b' '' "$(printf %b x)"$'\n'"#);
    }
}
