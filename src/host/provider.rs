//! The CI providers, in one table. `docs/providers.md` explains each row.
//!
//! A recording with the same job name and a greater order is a later attempt, and may turn a
//! failure into a recovery. So where a provider does not tell, jobs get an equal order: their
//! recordings then conflict, which is never green.

use itertools::Itertools;

use super::Host;
use crate::model::{Job, Origin, RunId};

/// A job of a recognised CI provider.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ci {
    /// The provider.
    pub origin: Origin,
    /// The provider's own id: the same for all jobs of a pipeline, and when one of them is run again.
    pub run: RunId,
    /// Which job this is, and which try of it.
    pub job: Job,
}

struct Provider {
    origin: Origin,
    /// One of these is set in each of its jobs.
    markers: &'static [&'static str],
    run: fn(&Host) -> Option<String>,
    /// Those that are set make the job's name.
    name: &'static [&'static str],
    order: Order,
}

/// Where a job's order comes from.
enum Order {
    /// Its tries, from 1.
    Attempt(&'static str),
    /// Its tries before this one.
    Retries(&'static str),
    /// A number that grows with every job that the provider starts, whichever job that is.
    Serial(&'static str),
    /// The provider does not tell.
    Untold,
}

const PROVIDERS: [Provider; 6] = [
    Provider {
        origin: Origin::GithubActions,
        markers: &["GITHUB_ACTIONS"],
        run: |host| first_set(host, &["GITHUB_RUN_ID"]),
        name: &["GITHUB_JOB", "RUNNER_OS", "RUNNER_ARCH"],
        order: Order::Attempt("GITHUB_RUN_ATTEMPT"),
    },
    Provider {
        origin: Origin::Gitlab,
        markers: &["GITLAB_CI"],
        run: |host| first_set(host, &["CI_PIPELINE_ID"]),
        name: &["CI_JOB_NAME"],
        order: Order::Serial("CI_JOB_ID"),
    },
    Provider {
        origin: Origin::Buildkite,
        markers: &["BUILDKITE"],
        run: |host| first_set(host, &["BUILDKITE_BUILD_ID"]),
        name: &["BUILDKITE_LABEL", "BUILDKITE_STEP_ID", "BUILDKITE_PARALLEL_JOB"],
        order: Order::Retries("BUILDKITE_RETRY_COUNT"),
    },
    Provider {
        origin: Origin::Circleci,
        markers: &["CIRCLECI"],
        // "Rerun from failed" starts a new workflow, which keeps the first one's workspace.
        run: |host| first_set(host, &["CIRCLE_WORKFLOW_WORKSPACE_ID", "CIRCLE_WORKFLOW_ID"]),
        name: &["CIRCLE_JOB", "CIRCLE_NODE_INDEX"],
        order: Order::Serial("CIRCLE_BUILD_NUM"),
    },
    Provider {
        origin: Origin::AzurePipelines,
        markers: &["TF_BUILD"],
        run: |host| first_set(host, &["BUILD_BUILDID"]),
        name: &["SYSTEM_STAGENAME", "SYSTEM_PHASENAME", "SYSTEM_JOBNAME"],
        order: Order::Attempt("SYSTEM_JOBATTEMPT"),
    },
    Provider {
        origin: Origin::Jenkins,
        markers: &["JENKINS_URL", "JENKINS_HOME"],
        run: jenkins_run,
        name: &["JOB_NAME", "STAGE_NAME"],
        order: Order::Untold,
    },
];

fn first_set(host: &Host, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| host.variable(name)).map(str::to_owned)
}

/// Each Jenkins job counts its own builds. The legs of a multi-configuration project are jobs named
/// `project/axis=value`, which share their project's build.
fn jenkins_run(host: &Host) -> Option<String> {
    let job = host.variable("JOB_NAME")?;
    let project =
        job.rsplit_once('/').filter(|(_, leg)| leg.contains('=')).map_or(job, |(project, _)| project);
    Some(format!("{project}#{}", host.variable("BUILD_NUMBER")?))
}

impl Provider {
    fn read(&self, host: &Host) -> Option<Ci> {
        let says_yes = |value: &str| value != "0" && !value.eq_ignore_ascii_case("false");
        self.markers.iter().find(|marker| host.variable(marker).is_some_and(says_yes))?;
        let run = (self.run)(host)?.parse().ok()?;
        let name = self.name.iter().filter_map(|name| host.variable(name)).join(" ");
        let number = |name| host.variable(name)?.trim().parse::<u64>().ok();
        let order = match self.order {
            Order::Attempt(variable) => number(variable),
            Order::Retries(variable) => number(variable).map(|retries| retries.saturating_add(1)),
            // Without its name, any later job would pass for this one run again.
            Order::Serial(variable) => host.variable(self.name[0]).and(number(variable)),
            Order::Untold => None,
        };
        Some(Ci { origin: self.origin, run, job: Job { name, order: order.unwrap_or(1) } })
    }
}

/// The first provider whose marker and run id are both set.
pub(super) fn recognise(host: &Host) -> Option<Ci> {
    PROVIDERS.iter().find_map(|provider| provider.read(host))
}

#[cfg(test)]
mod tests {
    use super::super::tests::host;
    use super::*;

    /// A job, and what changes when it is run again, in another leg, and in another pipeline.
    const JOBS: [(Origin, &str, [&str; 3]); 6] = [
        (
            Origin::GithubActions,
            "GITHUB_ACTIONS=true;GITHUB_RUN_ID=71;GITHUB_RUN_ATTEMPT=1;GITHUB_JOB=test;RUNNER_OS=Linux",
            ["GITHUB_RUN_ATTEMPT=2;RUNNER_NAME=other", "RUNNER_OS=Windows", "GITHUB_RUN_ID=72"],
        ),
        (
            Origin::Gitlab,
            "GITLAB_CI=true;CI_PIPELINE_ID=71;CI_JOB_ID=900;CI_JOB_NAME=test: [3.12]",
            ["CI_JOB_ID=1000", "CI_JOB_ID=901;CI_JOB_NAME=test: [3.13]", "CI_PIPELINE_ID=72"],
        ),
        (
            Origin::Buildkite,
            "BUILDKITE=true;BUILDKITE_BUILD_ID=b1;BUILDKITE_RETRY_COUNT=0;BUILDKITE_STEP_ID=s1",
            ["BUILDKITE_RETRY_COUNT=1;BUILDKITE_JOB_ID=j2", "BUILDKITE_STEP_ID=s2", "BUILDKITE_BUILD_ID=b2"],
        ),
        (
            Origin::Circleci,
            "CIRCLECI=true;CIRCLE_WORKFLOW_ID=w1;CIRCLE_WORKFLOW_WORKSPACE_ID=w1;CIRCLE_BUILD_NUM=9;CIRCLE_JOB=t",
            [
                "CIRCLE_WORKFLOW_ID=w2;CIRCLE_BUILD_NUM=14",
                "CIRCLE_JOB=t-3.13;CIRCLE_BUILD_NUM=10",
                "CIRCLE_WORKFLOW_ID=w3;CIRCLE_WORKFLOW_WORKSPACE_ID=w3",
            ],
        ),
        (
            Origin::AzurePipelines,
            "TF_BUILD=True;BUILD_BUILDID=71;SYSTEM_JOBATTEMPT=1;SYSTEM_PHASENAME=test;SYSTEM_JOBNAME=linux",
            ["SYSTEM_JOBATTEMPT=2;SYSTEM_JOBID=other", "SYSTEM_JOBNAME=mac", "BUILD_BUILDID=72"],
        ),
        (
            Origin::Jenkins,
            "JENKINS_URL=http://ci.example/;JOB_NAME=shop/main/os=linux;BUILD_NUMBER=7",
            ["NODE_NAME=other", "JOB_NAME=shop/main/os=mac", "JOB_NAME=shop/PR-3/os=linux"],
        ),
    ];

    #[test]
    fn a_job_run_again_differs_from_another_leg_and_another_pipeline() {
        for (origin, job, changes) in JOBS {
            let first = host(job).ci().unwrap();
            let [again, leg, pipeline] = changes.map(|change| host(&format!("{job};{change}")).ci().unwrap());
            assert_eq!(first.origin, origin);
            assert_eq!((&again.run, &again.job.name), (&first.run, &first.job.name), "{origin}");
            assert_eq!(again.job.order > first.job.order, origin != Origin::Jenkins, "{origin}");
            assert!(leg.run == first.run && leg.job.name != first.job.name, "{origin}");
            assert_ne!(pipeline.run, first.run, "{origin}");
        }
    }

    #[test]
    fn a_provider_needs_its_marker_and_its_run_id() {
        for local in
            ["CI=true", "GITHUB_ACTIONS=true", "GITHUB_RUN_ID=7", "GITHUB_ACTIONS=false;GITHUB_RUN_ID=7"]
        {
            assert_eq!(host(local).ci(), None, "{local}");
        }
    }

    #[test]
    fn a_nameless_job_is_no_later_try_of_another() {
        let job = |id| host(&format!("GITLAB_CI=true;CI_PIPELINE_ID=7;CI_JOB_ID={id}")).ci().unwrap().job;
        assert_eq!(job(900), job(901));
    }

    #[test]
    fn the_docs_name_every_variable() {
        let docs = include_str!("../../docs/providers.md");
        for provider in PROVIDERS {
            let order = match provider.order {
                Order::Attempt(name) | Order::Retries(name) | Order::Serial(name) => Some(name),
                Order::Untold => None,
            };
            for name in provider.markers.iter().chain(provider.name).chain(&order) {
                assert!(docs.contains(&format!("`{name}`")), "{name}");
            }
        }
    }
}
