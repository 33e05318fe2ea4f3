//! The variables of each CI system.

use anyhow::{Context, Result};
use serde_json::Value;

use super::context::RunContext;
use crate::cli::git;

pub const ATLANTIS: &str = "ATLANTIS_TERRAFORM_VERSION";

pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy)]
pub enum System {
    Atlantis,
    Actions,
    GitLab,
    Buildkite,
    CircleCi,
    Azure,
    Bitbucket,
    Jenkins,
}

impl System {
    pub fn of(var: Variables) -> Option<Self> {
        let signs = [
            (ATLANTIS, Self::Atlantis),
            ("GITHUB_ACTIONS", Self::Actions),
            ("GITLAB_CI", Self::GitLab),
            ("BUILDKITE", Self::Buildkite),
            ("CIRCLECI", Self::CircleCi),
            ("TF_BUILD", Self::Azure),
            ("BITBUCKET_BUILD_NUMBER", Self::Bitbucket),
            ("JENKINS_URL", Self::Jenkins),
        ];
        signs.into_iter().find(|(sign, _)| var(sign).is_some()).map(|(_, system)| system)
    }
}

pub fn detect(var: Variables) -> Result<RunContext> {
    let context = match System::of(var) {
        Some(System::Atlantis) => atlantis(var),
        Some(System::Actions) => actions(var)?,
        Some(System::GitLab) => gitlab(var),
        Some(System::Buildkite) => buildkite(var),
        Some(System::CircleCi) => circleci(var),
        Some(System::Azure) => azure(var),
        Some(System::Bitbucket) => bitbucket(var),
        Some(System::Jenkins) => jenkins(var),
        None => RunContext::default(),
    };
    Ok(RunContext {
        on_default_branch: is_on_default_branch(var).filter(|_| context.pr.is_none()),
        ..context
    })
}

/// Whether the run is for the default branch, where the system's variables tell.
fn is_on_default_branch(var: Variables) -> Option<bool> {
    let is = |branch, default| Some(var(branch) == Some(var(default)?));
    match System::of(var)? {
        // Other events may check out any commit.
        System::Actions if var("GITHUB_EVENT_NAME")? == "push" => {
            let event = actions_event(var).ok()?;
            let default = event["repository"]["default_branch"].as_str()?;
            Some(event["ref"] == format!("refs/heads/{default}"))
        }
        System::GitLab => is("CI_COMMIT_BRANCH", "CI_DEFAULT_BRANCH"),
        System::Buildkite => is("BUILDKITE_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
        System::Jenkins => var("BRANCH_IS_PRIMARY").map(|_| true),
        _ => None,
    }
}

fn atlantis(var: Variables) -> RunContext {
    RunContext {
        repo: joined(var("BASE_REPO_OWNER"), var("BASE_REPO_NAME")),
        sha: var("HEAD_COMMIT"),
        pr: number(var("PULL_NUM")),
        run_url: None,
        workflow: Some("atlantis".into()),
        // Atlantis numbers no runs, and plans a project only once at a time.
        run: chrono::Utc::now().timestamp().try_into().ok(),
        ..RunContext::default()
    }
}

pub fn actions_event(var: Variables) -> Result<Value> {
    let Some(path) = var("GITHUB_EVENT_PATH") else { return Ok(Value::Null) };
    std::fs::read(&path)
        .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
        .with_context(|| format!("cannot read the workflow's event from {path}"))
}

fn actions(var: Variables) -> Result<RunContext> {
    let event = actions_event(var)?;
    let pull_request = &event["pull_request"];
    let sha = match var("GITHUB_EVENT_NAME").as_deref() {
        // These check out the default branch unless told otherwise, and a plan of that branch
        // must not pass for the pull request's.
        Some("pull_request_target" | "issue_comment" | "workflow_run") => git::commit("HEAD"),
        // Here GITHUB_SHA is a merge commit that belongs to no branch.
        Some(name) if name.starts_with("pull_request") => {
            pull_request["head"]["sha"].as_str().map(String::from)
        }
        _ => var("GITHUB_SHA"),
    };
    let commented = event["issue"].get("pull_request").and(event["issue"]["number"].as_u64());
    let repo = var("GITHUB_REPOSITORY");
    let run = joined(Some("actions/runs".into()), var("GITHUB_RUN_ID"));
    let run_url = joined(joined(var("GITHUB_SERVER_URL"), repo.clone()), run);
    Ok(RunContext {
        repo,
        sha,
        pr: pull_request["number"].as_u64().or(commented),
        run_url,
        workflow: var("GITHUB_WORKFLOW"),
        run: number(var("GITHUB_RUN_ID")),
        attempt: number(var("GITHUB_RUN_ATTEMPT")),
        ..RunContext::default()
    })
}

fn gitlab(var: Variables) -> RunContext {
    RunContext {
        repo: var("CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY").or_else(|| var("CI_PROJECT_PATH")),
        sha: var("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_SHA")
            .or_else(|| var("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"))
            .or_else(|| var("CI_COMMIT_SHA")),
        pr: number(var("CI_EXTERNAL_PULL_REQUEST_IID").or_else(|| var("CI_MERGE_REQUEST_IID"))),
        run_url: var("CI_JOB_URL"),
        workflow: var("CI_JOB_NAME"),
        run: number(var("CI_JOB_ID")),
        ..RunContext::default()
    }
}

fn buildkite(var: Variables) -> RunContext {
    RunContext {
        repo: var("BUILDKITE_REPO").and_then(|url| repository_in(&url)),
        sha: var("BUILDKITE_COMMIT").filter(|sha| sha != "HEAD").or_else(|| git::commit("HEAD")),
        pr: number(var("BUILDKITE_PULL_REQUEST")),
        run_url: var("BUILDKITE_BUILD_URL"),
        workflow: var("BUILDKITE_PIPELINE_SLUG"),
        run: number(var("BUILDKITE_BUILD_NUMBER")),
        attempt: number(var("BUILDKITE_RETRY_COUNT")).map(|retries| retries + 1),
        ..RunContext::default()
    }
}

fn circleci(var: Variables) -> RunContext {
    let linked = || Some(var("CIRCLE_PULL_REQUEST")?.rsplit('/').next()?.into());
    RunContext {
        repo: joined(var("CIRCLE_PROJECT_USERNAME"), var("CIRCLE_PROJECT_REPONAME")),
        sha: var("CIRCLE_SHA1"),
        pr: number(var("CIRCLE_PR_NUMBER").or_else(linked)),
        run_url: var("CIRCLE_BUILD_URL"),
        workflow: var("CIRCLE_JOB"),
        run: number(var("CIRCLE_BUILD_NUM")),
        ..RunContext::default()
    }
}

fn azure(var: Variables) -> RunContext {
    // The number is set only where it differs from the id, as it does on GitHub.
    let id = || var("SYSTEM_PULLREQUEST_PULLREQUESTID");
    let pr = number(var("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER").or_else(id));
    // In Azure Repos a name has no owner, and both it and its project's name may have spaces.
    let repo = var("BUILD_REPOSITORY_NAME").and_then(|name| match name.contains('/') {
        true => Some(name),
        false => joined(var("SYSTEM_TEAMPROJECT"), Some(name)).map(|name| name.replace(' ', "-")),
    });
    let run_url = || {
        let (collection, project) = (var("SYSTEM_COLLECTIONURI")?, var("SYSTEM_TEAMPROJECTID")?);
        Some(format!("{collection}{project}/_build/results?buildId={}", var("BUILD_BUILDID")?))
    };
    RunContext {
        repo,
        // For a pull request, BUILD_SOURCEVERSION is the merge commit.
        sha: var("SYSTEM_PULLREQUEST_SOURCECOMMITID")
            .or_else(|| var("BUILD_SOURCEVERSION").filter(|_| pr.is_none())),
        pr,
        run_url: run_url(),
        workflow: var("SYSTEM_DEFINITIONID"),
        run: number(var("BUILD_BUILDID")),
        attempt: number(var("SYSTEM_JOBATTEMPT")),
        ..RunContext::default()
    }
}

fn bitbucket(var: Variables) -> RunContext {
    let (repo, run) = (var("BITBUCKET_REPO_FULL_NAME"), number(var("BITBUCKET_BUILD_NUMBER")));
    let link = |(repo, run)| format!("https://bitbucket.org/{repo}/pipelines/results/{run}");
    RunContext {
        run_url: repo.as_ref().zip(run).map(link),
        repo,
        // For a pull request the id may be abbreviated.
        sha: var("BITBUCKET_COMMIT").map(|sha| git::commit(&sha).unwrap_or(sha)),
        pr: number(var("BITBUCKET_PR_ID")),
        workflow: Some("bitbucket".into()),
        run,
        attempt: number(var("BITBUCKET_STEP_RUN_NUMBER")),
        ..RunContext::default()
    }
}

/// Where Jenkins fetches a pull request's head to: `PR-7`, or `PR-7-head` and `PR-7-merge` when it
/// builds both. GIT_COMMIT may be a merge that it made itself.
pub fn jenkins_head(var: Variables) -> Option<String> {
    let change = var("CHANGE_ID")?;
    let name = var("BRANCH_NAME").unwrap_or_else(|| format!("PR-{change}"));
    Some(format!("refs/remotes/origin/{name}"))
}

fn jenkins(var: Variables) -> RunContext {
    let change = number(var("CHANGE_ID"));
    let fetched = || git::commit(&jenkins_head(var)?);
    let url = var("CHANGE_URL").or_else(|| var("ghprbPullLink")).or_else(|| var("GIT_URL"));
    RunContext {
        repo: url.and_then(|url| repository_in(&url)),
        sha: var("ghprbActualCommit").or_else(fetched).or_else(|| var("GIT_COMMIT")),
        pr: change.or_else(|| number(var("ghprbPullId"))),
        run_url: var("BUILD_URL"),
        workflow: var("JOB_NAME"),
        run: number(var("BUILD_NUMBER")),
        ..RunContext::default()
    }
}

fn number(text: Option<String>) -> Option<u64> {
    text?.trim().parse().ok()
}

fn joined(first: Option<String>, second: Option<String>) -> Option<String> {
    Some(format!("{}/{}", first?, second?))
}

/// `OWNER/NAME` from a clone URL, in either syntax, or from a link to a pull request.
fn repository_in(url: &str) -> Option<String> {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':')?.1,
    };
    let mut parts = path.split('/').filter(|part| !part.is_empty());
    let (owner, name) = (parts.next()?, parts.next()?);
    Some(format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(name)))
}
