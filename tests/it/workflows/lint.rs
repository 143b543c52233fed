//! actionlint and ShellCheck, on the guide's files and on the project's own.

use itertools::Itertools;

use super::{FILES, list, text, yaml};
use crate::support::Sandbox;

#[test]
#[ignore = "needs actionlint and ShellCheck: .ci/install-linters"]
fn the_linters_find_nothing() {
    let tools = std::env::var_os("TESTLEDGER_LINTERS")
        .map_or_else(|| std::env::temp_dir().join("testledger-linters"), Into::into);
    let repo =
        Sandbox::new().with([("TOOLS", tools.to_str().unwrap()), ("OURS", env!("CARGO_MANIFEST_DIR"))]);
    FILES.iter().for_each(|(path, text)| repo.write(path, text));
    for (name, job) in yaml(".gitlab-ci.yml").as_object().unwrap() {
        let lines = ["before_script", "script", "after_script"].into_iter().flat_map(|key| list(&job[key]));
        repo.write(format!("gitlab/{name}.sh"), format!("#!/bin/bash\n{}\n", lines.map(text).join("\n")));
    }
    let script = r#"
        PATH=$TOOLS/bin:$PATH
        shellcheck ci/record.sh .git/hooks/pre-push gitlab/*.sh "$OURS/.ci/install-linters"
        actionlint .github/workflows/*.yml "$OURS"/.github/workflows/*.yml"#;
    repo.sh(script).exits(0);
}
