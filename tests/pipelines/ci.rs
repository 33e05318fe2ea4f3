//! What the commands learn from the CI system that runs them.

use serde_json::json;

use crate::common::{SHA, harmless};
use crate::runner::{Runner, stored};

const MERGE: &str = "2222222222222222222222222222222222222222";

/// The repository, commit and pull request that an upload names under these `NAME=VALUE` words.
fn detected(runner: &Runner, variables: &str) -> String {
    runner.sh(&format!("{variables} plancause upload plan.json")).exits(0);
    let query = runner.received().remove(0).query;
    format!("{} {} {}", query["repo"], query["sha"], query.get("pr").map_or("-", String::as_str))
}

#[test]
fn each_system_gives_the_head_and_not_the_merge_commit() {
    let runner = Runner::new();
    let event = json!({"pull_request": {"number": 7, "head": {"sha": SHA}}});
    runner.write("event.json", event.to_string());
    let systems = [
        "GITHUB_ACTIONS=true GITHUB_REPOSITORY=acme/infra GITHUB_SHA={merge} \
         GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=event.json",
        "GITLAB_CI=true CI_PROJECT_PATH=mirror/infra CI_COMMIT_SHA={merge} CI_EXTERNAL_PULL_REQUEST_IID=7 \
         CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY=acme/infra CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_SHA={head}",
        "GITLAB_CI=true CI_PROJECT_PATH=acme/infra CI_MERGE_REQUEST_IID=7 CI_COMMIT_SHA={head} \
         CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=",
        "BUILDKITE=true BUILDKITE_REPO=git@github.com:acme/infra.git BUILDKITE_PULL_REQUEST=7 BUILDKITE_COMMIT={head}",
        "CIRCLECI=true CIRCLE_PROJECT_USERNAME=acme CIRCLE_PROJECT_REPONAME=infra CIRCLE_SHA1={head} \
         CIRCLE_PULL_REQUEST=https://github.com/acme/infra/pull/7",
        "JENKINS_URL=x CHANGE_URL=https://github.com/acme/infra/pull/7 CHANGE_ID=7 GIT_COMMIT={head}",
        "JENKINS_URL=x GIT_URL=ssh://git@github.com:22/acme/infra.git ghprbPullId=7 ghprbActualCommit={head} GIT_COMMIT={merge}",
        "TF_BUILD=True BUILD_REPOSITORY_NAME=acme/infra SYSTEM_PULLREQUEST_PULLREQUESTNUMBER=7 \
         SYSTEM_PULLREQUEST_PULLREQUESTID=99 SYSTEM_PULLREQUEST_SOURCECOMMITID={head} BUILD_SOURCEVERSION={merge}",
        "TF_BUILD=True SYSTEM_TEAMPROJECT=acme BUILD_REPOSITORY_NAME=infra SYSTEM_PULLREQUEST_PULLREQUESTID=7 \
         SYSTEM_PULLREQUEST_SOURCECOMMITID={head} BUILD_SOURCEVERSION={merge}",
        "BITBUCKET_BUILD_NUMBER=3 BITBUCKET_REPO_FULL_NAME=acme/infra BITBUCKET_PR_ID=7 BITBUCKET_COMMIT={head}",
        "ATLANTIS_TERRAFORM_VERSION=1.11.4 BASE_REPO_OWNER=acme BASE_REPO_NAME=infra HEAD_REPO_OWNER=fork \
         PULL_NUM=7 HEAD_COMMIT={head}",
    ];
    for system in systems {
        let variables = system.replace("{head}", SHA).replace("{merge}", MERGE);
        assert_eq!(detected(&runner, &variables), format!("acme/infra {SHA} 7"), "{system}");
    }
}

#[test]
fn the_checkout_answers_where_the_variables_mislead() {
    let runner = Runner::new();
    let head = runner.commit();
    runner.sh("git update-ref refs/remotes/origin/PR-7 HEAD").exits(0);
    let checked_out = runner.commit();

    let buildkite = "BUILDKITE=true BUILDKITE_REPO=https://github.com/acme/infra \
                     BUILDKITE_PULL_REQUEST=false BUILDKITE_COMMIT=HEAD";
    assert_eq!(detected(&runner, buildkite), format!("acme/infra {checked_out} -"));

    let jenkins = "JENKINS_URL=x CHANGE_URL=https://github.com/acme/infra/pull/7 CHANGE_ID=7";
    assert_eq!(
        detected(&runner, &format!("{jenkins} GIT_COMMIT={checked_out}")),
        format!("acme/infra {head} 7")
    );
    runner
        .sh("git branch -r -D origin/PR-7 && git update-ref refs/remotes/origin/PR-7-merge HEAD~1")
        .exits(0);
    assert_eq!(
        detected(&runner, &format!("{jenkins} BRANCH_NAME=PR-7-merge GIT_COMMIT={checked_out}")),
        format!("acme/infra {head} 7")
    );

    runner.write(
        "event.json",
        json!({"pull_request": {"number": 7, "head": {"sha": SHA}}}).to_string(),
    );
    let target = "GITHUB_ACTIONS=true GITHUB_REPOSITORY=acme/infra GITHUB_EVENT_PATH=event.json \
                  GITHUB_EVENT_NAME=pull_request_target";
    assert_eq!(detected(&runner, target), format!("acme/infra {checked_out} 7"));
}

#[test]
fn outside_any_ci_the_commit_is_that_of_a_checkout_without_edits() {
    let (runner, other) = (Runner::new(), Runner::new());
    runner.write("main.tf", "# planned");
    runner.write(".terraform.lock.hcl", "");
    runner.sh("git add main.tf .terraform.lock.hcl").exits(0);
    let (head, upload) = (runner.commit(), "plancause upload --repo acme/infra");
    runner.write(".terraform/modules/vpc/main.tf", "");
    runner.write(".terraform.lock.hcl", "# another platform's hash");
    runner.sh(&format!("{upload} plan.json")).exits(0);
    assert_eq!(runner.sent("sha"), [head]);

    other.sh("git checkout -q -b other && git add plan.json").exits(0);
    let head = other.commit();
    runner.sh(&format!("{upload} {}", other.path("plan.json").display())).exits(0);
    assert_eq!(runner.sent("sha"), [head]);

    for file in ["more.auto.tfvars", "main.tf"] {
        runner.write(file, "# not committed");
        runner.sh(&format!("{upload} plan.json")).exits(2).says(file).says("--sha");
    }
}

#[test]
fn what_cannot_be_found_is_asked_for() {
    let runner = Runner::new();
    runner.sh("plancause upload plan.json").exits(2).says("--repo OWNER/NAME");
    runner.sh("plancause upload plan.json --repo acme/infra").exits(2).says("--sha");
    runner
        .sh("plancause upload plan.json --repo acme/infra --sha 1a2b3c4")
        .exits(2)
        .says("full commit");
    runner.sh("PLANCAUSE_TOKEN= plancause upload plan.json $COMMIT").exits(2).says("token create");
    runner
        .sh("PLANCAUSE_URL=example.com plancause upload plan.json $COMMIT")
        .exits(2)
        .says("https://");
    runner
        .sh("PLANCAUSE_TOKEN= GITHUB_ACTIONS=true plancause upload plan.json $COMMIT")
        .exits(2)
        .says("id-token: write");
    assert!(runner.received().is_empty());
}

#[test]
fn actions_trades_its_request_token_for_one_meant_for_the_server() {
    let mut runner = Runner::new();
    let issuer = format!("{}/token?api-version=2.0", runner.url);
    runner.set(&[("PLANCAUSE_TOKEN", ""), ("ACTIONS_ID_TOKEN_REQUEST_URL", &issuer)]);
    runner.set(&[("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "request-token")]);
    let issued = json!({"value": "jwt"});
    runner.reply(200, issued.clone()).reply(201, stored(harmless())).reply(200, issued);
    runner.sh("PLANCAUSE_URL=$PLANCAUSE_URL/ plancause upload plan.json $COMMIT").exits(0);
    let [asked, uploaded, ..] = &runner.received()[..] else { panic!("too few requests") };
    assert_eq!((&*asked.bearer, &asked.query["audience"]), ("request-token", &runner.url));
    assert_eq!(asked.query["api-version"], "2.0");
    assert_eq!((&*uploaded.bearer, &*uploaded.path), ("jwt", "/api/v1/plans"));
}

#[test]
fn a_run_says_which_attempt_it_is() {
    let runner = Runner::new();
    let actions = "GITHUB_ACTIONS=true GITHUB_WORKFLOW=Plan GITHUB_RUN_ID=40 GITHUB_RUN_ATTEMPT=2";
    let identity = |flags: &str| {
        runner.sh(&format!("{actions} plancause upload plan.json $COMMIT {flags}")).exits(0);
        let query = runner.received().remove(0).query;
        ["workflow", "run", "attempt"].map(|name| query.get(name).cloned().unwrap_or_default())
    };
    assert_eq!(identity(""), ["Plan", "40", "2"]);
    assert_eq!(identity("--workflow nightly --run 9"), ["nightly", "9", ""]);
}
