use std::fs;

use super::*;

const REPORT: &str = r#"<testsuite name="s"><testcase classname="c" name="n"/></testsuite>"#;
const COVERAGE: &str = r#"<coverage line-rate="1"><packages/></coverage>"#;

struct Project {
    root: tempfile::TempDir,
    hints: SearchHints,
}

impl Project {
    fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), hints: SearchHints::default() }
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Folders enough to use up the budget.
    fn add_bulk(&self, folder: &str) {
        for package in 0..60 {
            for part in 0..25 {
                fs::create_dir_all(self.root.path().join(format!("{folder}/p{package}/d{part}"))).unwrap();
            }
        }
    }

    /// Writes the files as a command would, and returns those that are found.
    fn run(&mut self, files: &[&str]) -> Vec<String> {
        let root = self.root.path();
        let started = Started::mark(root).unwrap();
        for file in files {
            self.write(file, if file.ends_with("coverage.xml") { COVERAGE } else { REPORT });
        }
        let found = find_fresh(root, &started, &mut self.hints).unwrap();
        let reports = found.iter().filter(|path| is_report(path)).cloned().collect_vec();
        self.hints.learn(root, &reports);
        found.iter().map(|path| plain_names(path.strip_prefix(root).unwrap()).unwrap().join("/")).collect()
    }
}

#[test]
fn only_fresh_files_with_a_reports_extension_are_found() {
    let mut project = Project::new();
    project.write("old.xml", REPORT);
    let written = ["z.xml", "build/a.trx", "notes.md", ".git/a.xml", "sub/.git/a.xml", ".testledger/a.xml"];
    for _ in 0..2 {
        assert_eq!(project.run(&written), ["build/a.trx", "z.xml"]);
    }
    assert_eq!(project.run(&[]), [""; 0]);
}

#[test]
fn a_new_place_is_found_beside_heavy_folders() {
    let mut project = Project::new();
    project.add_bulk("node_modules");
    project.add_bulk("target/debug");
    let known = ["cart/target/surefire-reports/TEST-a.xml", "target/nextest/default/junit.xml"];
    assert_eq!(project.run(&known), known);
    let more = [
        known[0],
        "cart/target/surefire-reports/TEST-b.xml",
        "pay/api/target/surefire-reports/TEST-c.xml",
        "target/new/a/b/c/d/report.xml",
        known[1],
    ];
    assert_eq!(project.run(&more), more);
}

#[test]
fn the_bulk_is_listed_only_while_no_report_is_found() {
    let mut project = Project::new();
    project.add_bulk("node_modules");
    let buried =
        (0..60).map(|package| format!("node_modules/p{package}/d7/deep/report.xml")).sorted().collect_vec();
    let with = |other| buried.iter().map(String::as_str).chain([other]).sorted().collect_vec();
    assert_eq!(project.run(&["report.xml"]), ["report.xml"]);
    let known = project.hints.clone();
    assert!(project.run(&with("report.xml")).len() < buried.len());
    project.hints = known;
    assert_eq!(project.run(&with("coverage.xml")), with("coverage.xml"));
    assert_eq!(project.run(&with("report.xml")), with("report.xml"));
}

#[test]
fn a_folder_of_many_new_reports_is_listed_to_its_end() {
    let mut project = Project::new();
    project.run(&["out/0.xml"]);
    let many = (0..7000).map(|number| format!("out/{number}.xml")).collect_vec();
    assert_eq!(project.run(&many.iter().map(String::as_str).collect_vec()).len(), many.len());
}

#[test]
fn hints_stay_inside_the_root_and_follow_the_files() {
    let mut project = Project::new();
    project.run(&["out/a.xml", "b.xml"]);
    fs::remove_dir_all(project.root.path().join("out")).unwrap();
    let outside = ["../c.xml".into(), std::env::temp_dir().join("d.xml"), ".git/e.xml".into()];
    project.hints.learn(project.root.path(), &outside);
    assert_eq!(project.hints.reports.len(), 2);
    project.run(&["b.xml"]);
    assert_eq!(serde_json::to_string(&project.hints).unwrap(), r#"{"reports":["b.xml"]}"#);
}

#[test]
#[cfg(unix)]
fn a_link_brings_no_report_twice_and_no_folder() {
    use std::os::unix::fs::symlink;
    let (mut project, elsewhere) = (Project::new(), tempfile::tempdir().unwrap());
    let root = project.root.path().to_owned();
    project.run(&["out/a.xml"]);
    fs::remove_dir_all(root.join("out")).unwrap();
    symlink(elsewhere.path(), root.join("out")).unwrap();
    symlink("real.xml", root.join("latest.xml")).unwrap();
    symlink(elsewhere.path().join("b.xml"), root.join("outside.xml")).unwrap();
    assert_eq!(project.run(&["out/a.xml", "real.xml", "outside.xml"]), ["outside.xml", "real.xml"]);
}
