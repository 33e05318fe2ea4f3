//! Publishing while GitHub fails, limits and stalls.

use std::time::Duration;

use serde_json::json;

use crate::fake_github::{FakeGitHub, Pull, Run, Trouble};
use crate::harness::{Answer, Database, REPO, World, cascade, eventually, harmless, sha};

async fn ends_with_one_comment_and_one_check(world: &World) {
    let cause = world.upload(&sha(1), "pr=1&expect=default", cascade()).await.cause();
    assert!(world.comment(1).await.contains(&cause));
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    assert_eq!(world.github.state().repo().checks.len(), 1);
}

/// GitHub has pull request 1, and has sent no event.
async fn unannounced(settings: &[(&str, &str)]) -> World {
    let world = World::with(Database::new().await, settings).await;
    world.github.state().repo().pulls.insert(1, Pull::new(1, &sha(1), &["main.tf"]));
    world
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_not_repeated() {
    let world = unannounced(&[]).await;
    world.github.trouble("POST", "/comments", Trouble::LostReply);
    world.github.trouble("POST", "/check-runs", Trouble::LostReply);
    ends_with_one_comment_and_one_check(&world).await;
    assert_eq!(world.github.state().times_of("POST", "/comments").len(), 1);
}

#[tokio::test]
async fn errors_and_revoked_tokens_are_outlasted() {
    let world = unannounced(&[]).await;
    let failing = [
        ("POST", "/access_tokens", 502),
        ("GET", "/files", 502),
        ("POST", "/comments", 403),
        ("POST", "/check-runs", 502),
    ];
    for (method, path, status) in failing {
        world.github.trouble(method, path, Trouble::Status(status, Vec::new()));
    }
    ends_with_one_comment_and_one_check(&world).await;
    world.github.state().installation_tokens.clear();
    world.upload(&sha(1), "pr=1&workspace=second", cascade()).await;
    assert!(world.comment(1).await.contains("2 workspaces"));
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    for status in [403, 429] {
        let world = unannounced(&[]).await;
        let (started, reset) = (std::time::Instant::now(), chrono::Utc::now().timestamp() + 5);
        let headers = match status {
            403 => vec![
                ("x-ratelimit-remaining", "0".into()),
                ("x-ratelimit-reset", reset.to_string()),
            ],
            _ => vec![("retry-after", "4".into())],
        };
        world.github.trouble("GET", "/pulls/1", Trouble::Status(status, headers));
        world.upload(&sha(1), "pr=1&workspace=first", cascade()).await;
        eventually("the limit", async || {
            (world.database.count("jobs WHERE last_error LIKE '%limit%'").await > 0).then_some(())
        })
        .await;
        ends_with_one_comment_and_one_check(&world).await;
        assert!(
            world.github.state().times_of("GET", "/pulls/1")[1] - started >= Duration::from_secs(4)
        );
    }
}

#[tokio::test]
async fn a_comment_that_lands_after_its_repeat_is_removed() {
    let world = unannounced(&[("PLANCAUSE_GITHUB_TIMEOUT", "3")]).await;
    world.github.trouble("POST", "/comments", Trouble::Stall(Duration::from_secs(6)));
    ends_with_one_comment_and_one_check(&world).await;
}

#[tokio::test]
async fn a_killed_replicas_job_is_taken_over() {
    let mut world = unannounced(&[]).await;
    world.github.trouble("GET", "/comments", Trouble::Stall(Duration::from_secs(3600)));
    world.upload(&sha(1), "pr=1", cascade()).await;
    eventually("the job to hang", async || (world.github.state().stalled == 1).then_some(())).await;
    let _replica = world.server.replica().await;
    world.server.kill();
    world.github.state().stalled = 0;
    assert!(world.comment(1).await.contains("google_service_account.ingest"));
}

#[tokio::test]
async fn a_job_that_cannot_succeed_is_kept_for_the_operator_to_retry() {
    let world = unannounced(&[]).await;
    world.upload(&sha(2), "pr=2", cascade()).await;
    world.drain().await;
    let store = world.database.store().await;
    let [job] = &store.failed_jobs(None, 10).await.unwrap()[..] else {
        panic!("not one failed job")
    };
    assert_eq!(job.last_error, "acme/infra has no pull request 2");

    world.github.state().repo().pulls.insert(2, Pull::new(2, &sha(2), &["main.tf"]));
    store.retry_job(None, job.id).await.unwrap();
    assert_eq!(world.conclusion(&sha(2)).await, "failure");
}

#[tokio::test]
async fn looking_again_at_what_has_not_changed_costs_no_quota() {
    let world = World::with_policy("[workspaces]\ndefault = '.'").await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1", cascade()).await;
    let runs = (1..=40).map(|id| (id, Run::new(id, &Pull::new(1, &sha(1), &[]))));
    world.github.state().repo().runs.extend(runs);
    let mut used = Vec::new();
    for _ in 0..2 {
        world.settle().await;
        world.announce(1, "edited", "author").await;
        world.settle().await;
        used.push(world.github.state().quota_used);
    }
    assert_eq!(used[0], used[1]);
}

#[tokio::test]
async fn a_repository_that_drops_out_of_reach_keeps_its_policy() {
    let world = World::with_policy("[approval]\nrisk = 'low'").await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    world.github.state().repo().installed = false;
    let gate = format!("/api/v1/gates?repo={REPO}&sha={}", sha(2));
    let gate = world.server.request(reqwest::Method::POST, &gate).bearer_auth(&world.token);
    Answer::to(gate.body(harmless())).await.expect(503);
    assert_eq!(world.database.count("repositories WHERE policy IS NOT NULL").await, 1);
}

#[tokio::test]
async fn every_call_goes_through_the_proxy() {
    // The fake answers whatever host a request names, and so serves as a proxy.
    let (proxy, origin) = (FakeGitHub::start().await, FakeGitHub::start().await);
    let api = format!("{}/api/v3", origin.url);
    let mut world = World::with(
        Database::new().await,
        &[("PLANCAUSE_GITHUB_API_URL", &api), ("HTTP_PROXY", &proxy.url)],
    )
    .await;
    proxy.state().webhook_url = format!("{}/webhooks/github", world.server.url);
    proxy.state().url = origin.url.clone();
    world.github = proxy;
    let pull = Pull::new(1, &sha(1), &["main.tf"]);
    let run = Run::new(10, &pull).with_plan("prod", &cascade());
    world.open_pull(pull).await;
    world.run(run).await;
    assert!(world.comment(1).await.contains("google_service_account.ingest"));
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    assert_eq!(origin.state().calls, []);
}

#[tokio::test]
async fn a_call_that_gets_no_answer_says_why() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let world = unannounced(&[("HTTP_PROXY", &proxy)]).await;
    world.announce(1, "opened", "author").await;
    let failures = "SELECT last_error FROM jobs WHERE last_error IS NOT NULL";
    let why = eventually("a failure", async || world.database.texts(failures).await.pop()).await;
    assert!(why.to_lowercase().contains("connection"), "{why}");
}

#[tokio::test]
async fn a_re_run_completes_the_suite_even_if_nothing_has_changed() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&expect=default", cascade()).await;
    for event in ["check_run", "check_suite"] {
        let before = world.check(&sha(1)).await;
        world.github.state().repo().queued_suites.push(sha(1));
        let payload = json!({ "action": "rerequested", event: { "head_sha": sha(1) } });
        world.github.deliver(event, payload).await;
        let after = world.check(&sha(1)).await;
        assert_eq!(world.github.state().repo().queued_suites, [""; 0]);
        assert_ne!(after.id, before.id);
        assert_eq!((after.conclusion, after.summary), (before.conclusion, before.summary));
    }
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));
}

/// The calls that count for twelve workflow runs without plans, from their start to their end.
async fn quota_for_runs(world: &World, pull: &Pull) -> usize {
    world.settle().await;
    let before = world.github.state().quota_used;
    for id in 1..=12 {
        for conclusion in [None, Some("success")] {
            world.run(Run { conclusion, ..Run::new(id, pull) }).await;
            world.settle().await;
        }
    }
    world.github.state().quota_used - before
}

#[tokio::test]
async fn runs_cost_little_where_no_plan_is_owed_and_a_plan_from_one_still_counts() {
    let world = World::new().await;
    let pull = Pull::new(1, &sha(1), &["settings.yaml"]);
    world.open_pull(pull.clone()).await;
    assert_eq!(quota_for_runs(&world, &pull).await, 2 * 12);
    assert_eq!(world.conclusion(&sha(1)).await, "success");

    world.run(Run { conclusion: None, ..Run::new(13, &pull) }).await;
    world.run(Run::new(14, &pull).with_plan("dev", &harmless())).await;
    assert_eq!(world.conclusion(&sha(1)).await, "pending");
    world.run(Run::new(13, &pull).with_plan("prod", &cascade())).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
}
