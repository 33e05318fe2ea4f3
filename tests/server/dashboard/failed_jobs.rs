//! The lists of failed deliveries, and retrying and dismissing them.

use plancause::ids::{PullNumber, RepositoryId};
use plancause::service::Job;

use crate::doctor::faults;
use crate::fake_github::Trouble;
use crate::harness::{Answer, REPO, World, cascade, eventually, harmless, run_script, sha};

const SETTINGS: &str = "/repos/acme/infra/settings";

async fn give_up(world: &World, repository: i64, numbers: std::ops::RangeInclusive<i64>) {
    let row = |number| {
        let job =
            Job::PullRequest { repository: RepositoryId(repository), number: PullNumber(number) };
        format!("('{}', {repository}, 300, 'GitHub answered 502', now())", job.row().job)
    };
    let rows = numbers.map(row).collect::<Vec<_>>().join(", ");
    let insert = "INSERT INTO jobs (job, repository_id, attempts, last_error, failed_at)";
    world.database.execute(&format!("{insert} VALUES {rows}")).await;
}

fn first_id(page: &Answer) -> String {
    page.between(r#"<button class="small" name="id" value=""#, "\"")
}

async fn world_with_a_pull_request() -> World {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    world
}

#[tokio::test]
async fn an_upload_from_a_repository_without_the_app_is_no_failure() {
    let world = World::new().await;
    world.github.state().repo().installed = false;
    for query in ["pr=1", ""] {
        world.upload(&sha(1), query, harmless()).await;
    }
    world.settle().await;
    assert_eq!(faults(&world, &[]).await, "");
}

#[tokio::test]
async fn an_admin_has_their_own_failures_however_many_others_there_are() {
    let world = world_with_a_pull_request().await;
    world.server.token("acme/other");
    let other = world.database.texts("SELECT max(id)::text FROM repositories").await;
    give_up(&world, 1, 1..=1).await;
    give_up(&world, other[0].parse().unwrap(), 1001..=1250).await;

    let mut admin = world.sign_in("admin").await;
    let page = admin.page(SETTINGS).await;
    assert!(page.contains("Comment on pull request 1<") && !page.contains("1250"), "{page}");
    let all = world.server.operator().await.get("/settings").await.expect(200);
    assert!(all.text.contains("And 201 older ones"));
    for step in ["retry", "dismiss"] {
        let path = format!("/repos/{REPO}/deliveries/{step}");
        admin.submit(&path, &[("id", &first_id(&all))]).await.expect(303);
    }
    assert_eq!(world.database.count("jobs WHERE failed_at IS NOT NULL").await, 251);
}

#[tokio::test]
async fn an_admin_retries_a_failed_command_and_dismisses_what_is_given_up() {
    let world = world_with_a_pull_request().await;
    world.upload(&sha(1), "pr=1&expect=default", cascade()).await;
    let command = world.suggested_approval(1).await;
    world.github.state().forbidden = Some("/permission");
    let comment = world.github.state().comment_as("reviewer", 1, &command);
    world.github.deliver("issue_comment", comment.clone()).await;
    eventually("the command to be given up", async || {
        let hurry =
            "UPDATE jobs SET run_at = now() WHERE last_error IS NOT NULL AND run_at > now()";
        world.database.execute(hurry).await;
        (world.database.count("jobs WHERE failed_at IS NOT NULL").await == 1).then_some(())
    })
    .await;
    world.github.state().forbidden = None;
    give_up(&world, 1, 404..=404).await;
    assert!(faults(&world, &[]).await.contains("retry or dismiss"));

    world.github.state().users.at_the_browser = "admin".into();
    run_script(
        "failed_jobs.js",
        &[&format!("{}/sign-in/github?next={SETTINGS}", world.server.url)],
    )
    .await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    assert_eq!(faults(&world, &[]).await, "");

    // GitHub may deliver the same comment again, too.
    world.github.deliver("issue_comment", comment).await;
    world.settle().await;
    let logged = "SELECT actor || ' ' || action FROM audit_log WHERE id > 1 ORDER BY 1";
    assert_eq!(world.database.texts(logged).await, ["admin dismiss job", "reviewer approve"]);
}

#[tokio::test]
async fn a_retry_during_a_rate_limit_says_when_it_will_run() {
    let world = world_with_a_pull_request().await;
    let mut admin = world.sign_in("admin").await;
    give_up(&world, 1, 1..=1).await;
    let form = [("id", &*first_id(&admin.get(SETTINGS).await))];
    let retry = format!("/repos/{REPO}/deliveries/retry");
    let limit = Trouble::Status(429, vec![("retry-after", "3000".into())]);
    world.github.trouble("GET", "/pulls/1", limit);
    admin.submit(&retry, &form).await.expect(303);
    let is_held = "jobs WHERE last_error LIKE '%rate limit%'";
    eventually("the limit", async || (world.database.count(is_held).await == 1).then_some(()))
        .await;

    let back = admin.submit(&retry, &form).await.expect(303);
    let page = admin.page(back.location()).await;
    assert!(page.contains("when GitHub lifts the limit") && !page.contains("Retry now"), "{page}");
    world.database.execute("UPDATE repositories SET paused_until = now()").await;
    world.settle().await;
    assert!(!admin.page(SETTINGS).await.contains("rate limit"));
}
