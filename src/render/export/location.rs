//! Where in the repository a test failed.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::entries::{Entry, trace};

/// The most frames of a failure that are looked up.
const FRAMES: usize = 200;

/// A path and a line number, as stack traces and assertions write them.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          File\ "(?<quoted>[^"\n]+)",\ line\ (?<quoted_line>[0-9]+)       # Python
        | (?: (?<method>[A-Za-z0-9_$.]+) \( )?                            # the JVM's frames name a package
          (?<path> (?:file://)? /? (?:[A-Za-z]:[/\\])? [^\s:()<>"'`,\[\]]+ \. [A-Za-z][A-Za-z0-9+]* )
          (?: : | \( | ,?\ line\ | :line\ | \ on\ line\ )                 # most; MSVC; Bats, Perl; .NET; PHP
          (?<line>[0-9]+)
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) type Locate<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The file and line that the report's attributes give; else the first frame that is in the
/// repository, and in the test's own file if the report names that.
pub(super) fn location(entry: &Entry<'_>, locate: Locate<'_>) -> Option<(String, Option<u32>)> {
    let text = entry.test?.failure().map(trace).unwrap_or_default();
    let mut frames = frames(&text, entry.id.classname(), locate);
    match entry.place().and_then(|(file, line)| Some((locate(file)?, line))) {
        Some((file, Some(line))) => Some((file, Some(line))),
        Some((file, None)) => {
            let line = frames.find(|frame| frame.0 == file).map(|frame| frame.1);
            Some((file, line))
        }
        None => frames.next().map(|(file, line)| (file, Some(line))),
    }
}

fn frames(text: &str, classname: &str, locate: Locate<'_>) -> impl Iterator<Item = (String, u32)> {
    FRAME.captures_iter(text).take(FRAMES).filter_map(move |frame| {
        let line = frame.name("line").or(frame.name("quoted_line"))?.as_str().parse().ok()?;
        Some((file(&frame, classname, locate)?, line))
    })
}

fn file(frame: &Captures<'_>, classname: &str, locate: Locate<'_>) -> Option<String> {
    let path = frame.name("path").or(frame.name("quoted"))?.as_str();
    if let Some(path) = path.strip_prefix("file://") {
        return locate(&percent_decode_str(path).decode_utf8_lossy());
    }
    // A bare name may fit several files. A JVM frame names its package; Go's class is the package.
    locate(path).or_else(|| {
        let folder = match frame.name("method") {
            Some(method) => method.as_str().rsplitn(3, '.').nth(2)?.replace('.', "/"),
            None => path.ends_with(".go").then(|| classname.to_owned())?,
        };
        locate(&format!("{folder}/{path}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_frame_in_the_repository_is_found_in_each_language() {
        let cases = [
            ("E   assert 1 == 2\n\ntests/test_a.py:12: AssertionError", "tests/test_a.py"),
            (
                "  File \"/usr/lib/x.py\", line 3, in f\n  File \"/ci/my app/a.py\", line 12, in g",
                "/ci/my app/a.py",
            ),
            ("thread 'a' (53) panicked at src/lib.rs:12:118:\nboom", "src/lib.rs"),
            (
                "at new Promise (node:internal/x.js:1:2)\n at no (/ci/test/a.test.js:12:20)",
                "/ci/test/a.test.js",
            ),
            ("at no (file:///ci/my%20app/a.mjs:12:20)", "/ci/my app/a.mjs"),
            (" ❯ no test/a.test.mjs:12:20", "test/a.test.mjs"),
            ("at org.junit.Assert.fail(Assert.java:89)\n\tat app.AppTest.f(AppTest.java:12)", "AppTest.java"),
            ("\tat com.shop.CartTest.adds(CartTest.java:12)", "com/shop/CartTest.java"),
            ("=== RUN   TestB\n    a_test.go:12: no", "a_test.go"),
            ("    b_test.go:12: no", "example.com/app/b/b_test.go"),
            ("t.cc:12\nExpected equality", "t.cc"),
            ("C:\\ci\\t.cpp(12): error: no", "C:\\ci\\t.cpp"),
            ("at Shop.Adds() in C:\\ci\\Cart.cs:line 12", "C:\\ci\\Cart.cs"),
            ("(in test file test/a/x.bats, line 12)", "test/a/x.bats"),
            ("#   at t/basic.t line 12.", "t/basic.t"),
        ];
        for (text, known) in cases {
            let locate = |path: &str| (path == known).then(|| "found".to_owned());
            assert_eq!(
                frames(text, "example.com/app/b", &locate).next(),
                Some(("found".into(), 12)),
                "{text}"
            );
        }
    }
}
