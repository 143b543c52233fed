//! The pipeline for GitLab.

use std::cell::Cell;

use itertools::Itertools;
use serde_json::Value;

use super::project::{Project, bash, copy_into};
use super::{list, text, yaml};
use crate::support::Ended;

struct Pipeline<'a> {
    project: &'a Project,
    file: Value,
    commit: String,
    last_job: Cell<u32>,
}

impl<'a> Pipeline<'a> {
    fn new(project: &'a Project, commit: &str) -> Self {
        Self { project, file: yaml(".gitlab-ci.yml"), commit: commit.into(), last_job: Cell::new(0) }
    }

    /// Runs a job with more variables. Jobs of the stage `gate` get the artifacts of the stage `test`.
    fn job(&self, name: &str, variables: &[(&'static str, &str)]) -> Ended {
        let definition = &self.file[name];
        self.last_job.set(self.last_job.get() + 1);
        let job = self.project.workspace().with(variables.iter().copied()).with([
            ("GITLAB_CI", "true"),
            ("GITLAB_USER_NAME", "Test"),
            ("GITLAB_USER_EMAIL", "test@example.com"),
            ("CI_PIPELINE_ID", "71"),
            ("CI_JOB_ID", &self.last_job.get().to_string()),
            ("CI_JOB_NAME", &format!("{name}: {variables:?}")),
            ("CI_COMMIT_SHA", &self.commit),
            ("CI_COMMIT_BRANCH", "main"),
            ("CI_REPOSITORY_URL", &self.project.url()),
        ]);
        self.project.check_out(
            &job,
            &self.commit,
            definition["variables"]["GIT_DEPTH"].as_str().unwrap_or("20"),
        );
        let artifacts = |stage: &str| job.outside("artifacts").join(stage);
        if definition["stage"] == "gate" {
            copy_into(&job, &artifacts("test"), &job.path("packs"));
        }

        let lines = |script| list(script).iter().map(|line| line.as_str().unwrap()).join("\n");
        let ended = bash(
            &job,
            &[&self.file["default"]["before_script"], &definition["script"]].map(lines).join("\n"),
        );
        bash(&job, &lines(&definition["after_script"]));
        if ended.code == 0 || definition["artifacts"]["when"] == "always" {
            for path in list(&definition["artifacts"]["paths"]) {
                copy_into(&job, &job.path(text(path)), &artifacts(name));
            }
        }
        ended
    }

    /// Runs the jobs of the matrix whose `ENVIRONMENT-SHARD` is picked.
    fn matrix(&self, failing: &str, pick: impl Fn(&str) -> bool) {
        let axis = |name| list(&self.file["test"]["parallel"]["matrix"][0][name]).iter().map(text);
        for (environment, shard) in axis("TESTLEDGER_ENV").cartesian_product(axis("SHARD")) {
            let name = format!("{environment}-{shard}");
            if pick(&name) {
                let variables = [("TESTLEDGER_ENV", &*environment), ("SHARD", &shard), ("FAILING", failing)];
                self.job("test", &variables).exits(i32::from(name == failing));
            }
        }
    }
}

#[test]
fn committed_evidence_is_checked_against_the_head_in_both_kinds_of_pipeline() {
    for (with_evidence, code) in [(true, 0), (false, 3)] {
        let project = Project::new();
        let (head, merge) = project.pull_request(with_evidence);
        let variable = "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA";
        Pipeline::new(&project, &merge).job("evidence", &[(variable, &head)]).exits(code);
        Pipeline::new(&project, &head).job("evidence", &[(variable, "")]).exits(code);
    }
}

#[test]
fn the_gate_sees_dead_and_failed_jobs_and_comments_if_it_has_a_token() {
    let project = Project::new();
    let pipeline = Pipeline::new(&project, &project.pull_request(false).0);
    assert_eq!(pipeline.file["gate"]["when"], "always");
    pipeline.job("gate", &[]).exits(2);

    pipeline.matrix("sqlite-1", |job| job != "mysql-3");
    pipeline.job("gate", &[("CI_MERGE_REQUEST_IID", "7")]).exits(3).says("shard 3/3 has no recording");
    assert_eq!(project.sent(), "");
    assert!(project.dev.read("../artifacts/gate/report.html").contains("3/3"));

    pipeline.matrix("", |job| job == "mysql-3");
    pipeline.job("gate", &[("CI_MERGE_REQUEST_IID", "7"), ("COMMENT_TOKEN", "stand-in")]).exits(1);
    assert!(
        project.sent().contains("/merge_requests/7/notes") && project.sent().contains("t1"),
        "{}",
        project.sent()
    );
}

#[test]
fn a_merge_commit_gets_its_evidence_although_main_moves_on() {
    let project = Project::new();
    let pipeline = Pipeline::new(&project, &project.merge_into_main());
    pipeline.matrix("", |_| true);
    pipeline.job("gate", &[]).exits(0);
    project.prepare_race();
    pipeline.job("record", &[]).exits(0);
    project.assert_recorded(&pipeline.commit, "Win the race");
}
