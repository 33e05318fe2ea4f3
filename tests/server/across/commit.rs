//! The plans of one commit are reviewed together, in whatever order they come.

use super::{case_plan, consumers, queue, users};
use crate::harness::{Solo, World, sha};

#[tokio::test]
async fn the_service_finds_what_the_command_finds_in_either_order() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    for (commit, order) in [(1, ["network", "app", "audit"]), (2, ["audit", "app", "network"])] {
        let mut network = String::new();
        for workspace in order {
            let plan = case_plan("subnet-used-by-another-workspace", workspace);
            let query = format!("pr={commit}&workspace={workspace}");
            let answer = pipeline.upload(commit, &query, plan).await;
            if workspace == "network" {
                assert_eq!(users(&answer.json).len(), usize::from(commit == 2));
                network = answer.id();
            }
        }
        assert_eq!(users(&pipeline.read(&format!("plans/{network}")).await.json), ["app api"]);
    }
}

#[tokio::test]
async fn an_object_that_moves_is_one_cause_in_the_comment() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let send = async |workspace| {
        let query = format!("pr=1&workspace={workspace}&expect=platform,storage");
        world.upload(&sha(1), &query, case_plan("state-split", workspace)).await.id()
    };
    let ids = [send("platform").await, send("storage").await];
    let platform = world.pipeline().read(&format!("plans/{}", ids[0])).await.json;
    assert_eq!(platform["review"]["moved"][0]["workspace"], "storage");
    let storage = world.pipeline().read(&format!("plans/{}", ids[1])).await.json;
    assert!(storage["review"]["notes"][0].as_str().unwrap().contains("takes over 2 objects"));
    assert!(world.comment(1).await.contains("aws_s3_bucket.billing"));
}

#[tokio::test]
async fn plans_that_arrive_at_once_all_see_each_other() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    for commit in 1..6 {
        let send = async |number: u32| {
            let plan = if number == 0 { queue("delete") } else { consumers(&[("a", "no-op")]) };
            pipeline.upload(commit, &format!("pr={commit}&workspace=w{number}"), plan).await.id()
        };
        let ids = futures_util::future::join_all((0..8).map(send)).await;
        assert_eq!(users(&pipeline.read(&format!("plans/{}", ids[0])).await.json).len(), 7);
    }
}

#[tokio::test]
async fn a_review_that_is_behind_never_passes_and_a_job_catches_up() {
    let world = World::with_policy("[approval]\nrisk = \"high\"\n").await;
    world.open(1, &["main.tf"]).await;
    let id = world.upload(&sha(1), "pr=1&expect=default", queue("delete")).await.id();
    world.settle().await;
    let cause = world.pipeline().first_item(1).await;
    assert!(world.say(1, "reviewer", &format!("/plancause approve {cause}")).await);
    // As a crash leaves it, right after the plan was stored.
    world.database.execute("UPDATE plans SET reviewed_among = 0, is_indexed = false").await;
    assert_eq!(world.pipeline().verdict(1).await["outcome"], "pending");
    assert_eq!(
        world.pipeline().read(&format!("plans/{id}/verdict")).await.json["outcome"],
        "pending"
    );
    world
        .database
        .execute(r#"INSERT INTO jobs (job) VALUES ('{"kind":"index","repository":1}')"#)
        .await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_user_that_the_commit_removes_overrules_the_index_and_sets_the_order() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    pipeline.upload(9, "workspace=app", consumers(&[("a", "no-op")])).await;
    let first = pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await;
    assert_eq!(users(&first.json), ["app a"]);
    pipeline.upload(1, "pr=1&workspace=app", consumers(&[("a", "delete")])).await;
    let later = pipeline.read(&format!("plans/{}", first.id())).await;
    assert_eq!(users(&later.json), [""; 0]);
    assert!(later.text.contains("Apply `app` first"), "{}", later.text);
    let repeat = pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await.expect(200);
    assert_eq!(repeat.json["review"], later.json["review"]);
}
