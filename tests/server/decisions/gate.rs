//! Which approvals open the gate, and for how long.

use chrono::Utc;
use reqwest::Method;

use super::MERGE;
use crate::fake_github::Trouble;
use crate::harness::{Answer, Database, REPO, Server, World, deleting, failed, harmless, sha};

fn one_bucket() -> Vec<u8> {
    deleting(&["a"])
}

async fn ask(server: &Server, token: &str, commit: u32, query: &str, plan: Vec<u8>) -> Answer {
    let path = format!("/api/v1/gates?repo={REPO}&sha={}&{query}", sha(commit));
    Answer::to(server.request(Method::POST, &path).bearer_auth(token).body(plan)).await
}

fn state(answer: Answer) -> String {
    let answer = answer.expect(200).json;
    assert_eq!(answer["open"], answer["state"] == "open");
    answer["state"].as_str().unwrap().into()
}

async fn gate(world: &World, commit: u32, plan: Vec<u8>) -> String {
    state(ask(&world.server, &world.token, commit, "", plan).await)
}

/// Pull request 1 deletes a bucket, and that is approved. Also gives the cause's id.
async fn approved() -> (World, String) {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let cause = world.upload(&sha(1), "pr=1", one_bucket()).await.cause();
    world.settle().await;
    world
        .sign_in("reviewer")
        .await
        .decide(&format!("/repos/{REPO}/pulls/1"), "approve", "")
        .await
        .expect(303);
    world.settle().await;
    (world, cause)
}

/// No webhook tells of it.
fn merge(world: &World, number: i64, commit: u32) {
    world.github.state().repo().pull(number).merged = Some((sha(commit), Utc::now()));
}

#[tokio::test]
async fn an_unmerged_pull_request_opens_it_for_its_own_head_alone() {
    let (world, _) = approved().await;
    assert_eq!(gate(&world, 1, one_bucket()).await, "open");
    assert_eq!(
        state(ask(&world.server, &world.token, 1, "workspace=other", one_bucket()).await),
        "waiting"
    );
    assert_eq!(state(ask(&world.server, &world.token, 50, "pr=1", one_bucket()).await), "waiting");

    world.github.state().repo().pull(1).push(&sha(2));
    assert_eq!(gate(&world, 1, one_bucket()).await, "waiting");
    assert_eq!(gate(&world, 2, one_bucket()).await, "waiting", "the new head has no reviewed plan");
    world.upload(&sha(2), "pr=1", one_bucket()).await;
    assert_eq!(gate(&world, 2, one_bucket()).await, "open");

    world.github.state().repo().pull(1).closed = true;
    assert_eq!(gate(&world, 2, one_bucket()).await, "waiting");
}

#[tokio::test]
async fn a_merged_approval_lasts_until_a_later_plan_shows_it_applied() {
    let (world, _) = approved().await;
    merge(&world, 1, MERGE);
    assert_eq!(gate(&world, MERGE + 1, one_bucket()).await, "open", "a later commit applies it");
    let own = ask(&world.server, &world.token, MERGE, "", one_bucket()).await;
    assert_eq!(own.json["pull_request"], 1);
    assert_eq!(gate(&world, MERGE, deleting(&["a", "b"])).await, "waiting");
    assert_eq!(gate(&world, MERGE, failed()).await, "failed");
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "open", "neither shows it applied");

    let again = world.server.get(&format!("/api/v1/gates/{}", own.id())).bearer_auth(&world.token);
    assert_eq!(gate(&world, MERGE + 2, harmless()).await, "open");
    assert_eq!(state(Answer::to(again).await), "waiting");
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");
    assert_eq!(world.database.count("audit_log WHERE action = 'pass gate'").await, 3);
    world.settle().await;
}

#[tokio::test]
async fn a_failed_apply_can_be_tried_again_and_a_later_pull_requests_plan_ends_that() {
    let (world, _) = approved().await;
    merge(&world, 1, MERGE);
    for plan in [one_bucket(), failed(), one_bucket()] {
        assert_ne!(gate(&world, MERGE, plan).await, "waiting");
    }
    world.open(2, &["main.tf"]).await;
    world.upload(&sha(2), "pr=2", harmless()).await;
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");
}

#[tokio::test]
async fn plans_from_before_the_merge_do_not_show_it_applied() {
    let (world, _) = approved().await;
    world.open(2, &["README.md"]).await;
    world.open(3, &["main.tf"]).await;
    merge(&world, 2, MERGE - 1);
    merge(&world, 1, MERGE);
    world.announce(1, "closed", "reviewer").await;
    world.settle().await;
    assert_eq!(gate(&world, MERGE - 1, harmless()).await, "open");
    world.upload(&sha(3), "pr=3", harmless()).await;
    // The build of a branch that has no pull request.
    world.upload(&sha(4), "", harmless()).await;
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "open");
}

#[tokio::test]
async fn what_was_dropped_before_the_merge_or_merged_elsewhere_opens_nothing() {
    let (world, _) = approved().await;
    world.push(1, &sha(2), "author").await;
    world.upload(&sha(2), "pr=1", harmless()).await;
    merge(&world, 1, MERGE);
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");

    let (world, _) = approved().await;
    world.github.state().repo().pull(1).base = "experiment".into();
    merge(&world, 1, MERGE);
    assert_eq!(gate(&world, MERGE + 1, one_bucket()).await, "waiting");
}

#[tokio::test]
async fn expiry_revocation_rejection_and_the_policy_shut_it() {
    let (world, cause) = approved().await;
    merge(&world, 1, MERGE);
    let with_policy = async |policy: &str| {
        world.github.state().repo().policy = Some(policy.into());
        gate(&world, MERGE, one_bucket()).await
    };
    assert_eq!(with_policy("[[protect]]\naddress = 'aws_s3_bucket.*'").await, "rejected");
    assert_eq!(with_policy("not a policy").await, "failed");
    world.database.execute("UPDATE approvals SET created_at = now() - interval '2 days'").await;
    assert_eq!(with_policy("[approval]\nexpires_after_days = 1").await, "waiting");
    assert_eq!(with_policy("").await, "open");

    let (reviewer, pull) = (world.sign_in("reviewer").await, format!("/repos/{REPO}/pulls/1"));
    let page =
        format!("/plans/{}", ask(&world.server, &world.token, MERGE, "", one_bucket()).await.id());
    reviewer.decide(&page, "reject", "Not today").await.expect(303);
    let rejected = ask(&world.server, &world.token, MERGE, "", one_bucket()).await;
    assert_eq!(rejected.json["blocking"][0]["id"], cause);
    assert_eq!(state(rejected), "rejected");
    reviewer.end(&page, "Withdraw rejection").await.expect(303);
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "open");
    reviewer.end(&pull, "Revoke").await.expect(303);
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");

    world.sign_in("author").await.decide(&page, "approve", "").await.expect(403);
}

#[tokio::test]
async fn a_waiver_does_not_open_it() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&expect=default", failed()).await;
    assert!(world.say(1, "reviewer", "/plancause waive default it is broken").await);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    merge(&world, 1, MERGE);
    assert_eq!(gate(&world, MERGE, failed()).await, "failed");
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");
}

#[tokio::test]
async fn a_merge_queues_commit_has_the_approvals_of_what_is_in_it() {
    let (world, _) = approved().await;
    assert_eq!(gate(&world, 70, one_bucket()).await, "waiting");
    world.enqueue(1, 70, 0).await;
    assert_eq!(gate(&world, 70, one_bucket()).await, "open");
}

#[tokio::test]
async fn an_author_cannot_approve_a_commit_before_it_is_known_to_be_theirs() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    merge(&world, 1, MERGE);
    let page = format!("/plans/{}", world.upload(&sha(MERGE), "", one_bucket()).await.id());
    world.sign_in("author").await.decide(&page, "approve", "").await.expect(303);
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "waiting");
    world.sign_in("reviewer").await.decide(&page, "approve", "").await.expect(303);
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "open");
}

#[tokio::test]
async fn it_stays_shut_while_github_cannot_answer() {
    let (world, _) = approved().await;
    merge(&world, 1, MERGE);
    for path in ["/pulls", "/pulls/1", ".plancause.toml"] {
        world.github.trouble("GET", path, Trouble::Status(502, Vec::new()));
        ask(&world.server, &world.token, MERGE, "", one_bucket()).await.expect(503);
    }
    assert_eq!(gate(&world, MERGE, one_bucket()).await, "open");
    world.github.state().repo().installed = false;
    world.github.deliver("installation", serde_json::json!({ "action": "deleted" })).await;
    world.drain().await;
    ask(&world.server, &world.token, MERGE, "", one_bucket()).await.expect(409);
}

#[tokio::test]
async fn without_github_a_direct_push_is_approved_on_the_gates_page() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    let (token, reviewer) =
        (server.token(REPO), server.reviewer(&["--reviewer", "reviewer"]).await);
    let first = ask(&server, &token, 7, "", one_bucket()).await;
    let page = first.json["url"].as_str().unwrap().strip_prefix(&server.url).unwrap();
    let inbox_links = async |expected: bool| {
        let probe = async || (reviewer.page("/").await.contains(page) == expected).then_some(());
        crate::harness::eventually("the inbox", probe).await
    };
    inbox_links(true).await;
    reviewer.decide(page, "approve", "").await.expect(303);
    inbox_links(false).await;

    assert_eq!(state(ask(&server, &token, 7, "run=2", one_bucket()).await), "open");
    assert_eq!(state(ask(&server, &token, 8, "", one_bucket()).await), "waiting");
    assert_eq!(state(ask(&server, &token, 7, "", harmless()).await), "open");
    assert_eq!(state(ask(&server, &token, 7, "", one_bucket()).await), "waiting");
}
