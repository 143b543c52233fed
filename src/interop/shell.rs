//! Words as one line for a POSIX shell. Tests choose their own names, so no word can run a command or
//! put a control character on the terminal.

use std::borrow::Cow;

use itertools::Itertools;

/// Quotes and joins the arguments. A NUL, which no argument can hold, is left out.
pub fn shell_words(args: &[String]) -> String {
    args.iter().map(|word| quote(&word.replace('\0', ""))).join(" ")
}

fn quote(word: &str) -> String {
    if !word.contains(char::is_control) {
        return quote_plain(word).into_owned();
    }
    // Every shell has `printf`. But `$(…)` drops final newlines, which need the newer `$'…'`.
    let body = word.trim_end_matches('\n');
    let escape = |character: char| match character {
        '\\' => r"\\".into(),
        _ if character.is_control() => {
            character.to_string().bytes().map(|byte| format!(r"\0{byte:03o}")).join("")
        }
        _ => character.to_string(),
    };
    let escaped: String = body.chars().map(escape).collect();
    format!("\"$(printf %b {})\"{}", quote_plain(&escaped), r"$'\n'".repeat(word.len() - body.len()))
}

fn quote_plain(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).expect("only a NUL cannot be quoted")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_the_words() {
        let alphabet: Vec<_> = "a1 -'\"\\$`()[]{}*?~#!^&|;<>=%é日\n\r\t\u{1b}\u{7f}\u{9b}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let word = |_| {
            let word: String = (0..random.usize(..8)).filter_map(|_| random.choice(&alphabet)).collect();
            word.trim_end_matches('\n').to_owned()
        };
        let words: Vec<_> = (0..300).map(word).collect();
        let line = shell_words(&words);
        assert!(!line.contains(char::is_control));
        let output =
            std::process::Command::new("sh").arg("-c").arg(format!(r"printf '%s\0' {line}")).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert_eq!(printed.split_terminator('\0').collect::<Vec<_>>(), words);
    }

    #[test]
    fn plain_words_stay_plain_and_a_final_newline_stays() {
        let words = ["-E", "a b", "", "x\n"].map(String::from);
        assert_eq!(shell_words(&words), r#"-E 'a b' '' "$(printf %b x)"$'\n'"#);
    }
}
