//! What the index knows, and when that changes.

use serde_json::json;

use super::{case_plan, change, consumers, known, made_on, queue, users};
use crate::harness::{REPO, Solo, World, eventually, plan_of, sha};

async fn approve(world: &World) {
    let command = world.suggested_approval(1).await;
    assert!(world.say(1, "reviewer", &command).await);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_pull_request_that_plans_only_the_network_is_told_about_the_app() {
    let world = World::new().await;
    let plan = |workspace| case_plan("subnet-used-by-another-workspace", workspace);
    for workspace in ["app", "audit"] {
        world.upload(&sha(9), &format!("workspace={workspace}"), plan(workspace)).await;
    }
    world.open(1, &["network/main.tf"]).await;
    let answer =
        world.upload(&sha(1), "pr=1&workspace=network&expect=network", plan("network")).await;
    assert_eq!(users(&answer.json), ["app api"]);
    let comment = world.comment(1).await;
    assert!(
        comment.contains("aws_network_interface.api") && comment.contains("as of 20"),
        "{comment}"
    );
}

#[tokio::test]
async fn a_new_user_reopens_the_decision_and_one_fewer_does_not() {
    let world = World::new().await;
    world.upload(&sha(10), "workspace=app", consumers(&[("a", "no-op")])).await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&workspace=queue&expect=queue", queue("delete")).await;
    approve(&world).await;
    world.upload(&sha(11), "workspace=app", consumers(&[("a", "no-op"), ("b", "create")])).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    approve(&world).await;
    world.upload(&sha(12), "workspace=app", consumers(&[("b", "no-op")])).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");

    world.merge(1, 20).await;
    for run in 1..3 {
        let query = format!("workspace=queue&workflow=apply&run={run}");
        assert_eq!(world.pipeline().gate(20, &query, queue("delete")).await, "open");
    }
    world.upload(&sha(21), "workspace=other", consumers(&[("c", "no-op")])).await;
    assert_eq!(world.pipeline().gate(22, "workspace=queue", queue("delete")).await, "waiting");
}

#[tokio::test]
async fn a_late_comment_does_not_approve_a_user_that_came_after_it() {
    let world = World::new().await;
    world.upload(&sha(10), "workspace=app", consumers(&[("a", "no-op")])).await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&workspace=queue&expect=queue", queue("delete")).await;
    let command = world.suggested_approval(1).await;
    let earlier =
        "UPDATE plans SET created_at = now() - interval '9 minutes', damage_changed_at = NULL";
    world.database.execute(earlier).await;
    let mut late = world.github.state().comment_as("reviewer", 1, &command);
    late["comment"]["created_at"] = json!(chrono::Utc::now() - chrono::TimeDelta::minutes(5));
    world.upload(&sha(11), "workspace=app", consumers(&[("a", "no-op"), ("b", "create")])).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");

    world.github.deliver("issue_comment", late).await;
    assert!(world.comment(1).await.contains("when that was written"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));
}

#[tokio::test]
async fn a_known_user_takes_no_second_review() {
    let solo = Solo::new(&[]).await;
    solo.pipeline().upload(1, "workspace=app", consumers(&[("a", "no-op")])).await;
    assert_eq!(known(solo.pipeline()).await, ["app a"]);
    // Any new state has all open pull requests cross-checked.
    let other = change(
        "aws_sns_topic.t",
        "no-op",
        json!({ "arn": "arn:aws:sns:eu-west-1:123456789012:t" }),
    );
    solo.pipeline().upload(2, "workspace=other", plan_of(&[other])).await;
    solo.database.await_lists().await;
    assert_eq!(solo.database.count("plans WHERE revision > 0").await, 0);
}

#[tokio::test]
async fn a_user_that_comes_while_the_plan_is_being_stored_is_found() {
    let solo = Solo::new(&[]).await;
    // Only a pull request's upload writes to this table, and it has looked for users by then.
    let mut obstacle = solo.database.pool.begin().await.unwrap();
    sqlx::query("LOCK TABLE pushes IN SHARE MODE").execute(&mut *obstacle).await.unwrap();
    let meanwhile = async {
        let waiting = "pg_locks WHERE relation = 'pushes'::regclass AND NOT granted
                       AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        eventually("the upload", async || (solo.database.count(waiting).await > 0).then_some(()))
            .await;
        solo.pipeline().upload(1, "workspace=app", consumers(&[("a", "no-op")])).await;
        solo.database.await_lists().await;
        obstacle.commit().await.unwrap();
    };
    assert_eq!(tokio::join!(known(solo.pipeline()), meanwhile).0, ["app a"]);
}

#[tokio::test]
async fn a_verdict_has_a_new_user_before_any_job_has_run() {
    let solo = Solo::new(&[]).await;
    solo.database.execute("CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql
                           AS 'BEGIN NEW.run_at = now() + interval ''1 hour''; RETURN NEW; END';
                           CREATE TRIGGER later BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION later()").await;
    let pipeline = solo.pipeline();
    pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await;
    let plan = pipeline.upload(2, "pr=2&workspace=queue", queue("delete")).await.json;
    pipeline.upload(3, "workspace=app", consumers(&[("a", "no-op")])).await;
    for target in ["pulls/1".into(), format!("plans/{}", plan["id"].as_str().unwrap())] {
        let comment = pipeline.read(&format!("{target}/markdown")).await.text;
        assert!(comment.contains("aws_lambda_event_source_mapping.a"), "{comment}");
    }
}

#[tokio::test]
async fn an_approved_gate_that_nobody_waits_at_is_shut_by_a_new_user() {
    let solo = Solo::new(&[]).await;
    let (pipeline, operator) = (solo.pipeline(), solo.server.operator().await);
    let questions = [
        ("gates/ID", "state", ["open", "waiting"]),
        ("plans/ID/verdict", "outcome", ["pass", "block"]),
    ];
    for (commit, (path, field, [before, after])) in [10, 20].into_iter().zip(questions) {
        let query = format!("workspace=queue{commit}&if_shut=end");
        let id = pipeline.enter_gate(commit, &query, queue("delete")).await.id();
        operator.decide(&format!("/plans/{id}"), "approve", "").await.expect(303);
        let path = path.replace("ID", &id);
        assert_eq!(pipeline.read(&path).await.json[field], before);
        let app = format!("workspace=app{commit}");
        pipeline.upload(commit + 1, &app, consumers(&[("a", "no-op")])).await;
        solo.database.await_lists().await;
        assert_eq!(pipeline.read(&path).await.json[field], after);
    }
}

#[tokio::test]
async fn an_old_pull_request_that_no_job_follows_is_told_of_a_new_user() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await;
    solo.database.execute("UPDATE pull_requests SET updated_at = now() - interval '40 days'").await;
    pipeline.upload(2, "workspace=app", consumers(&[("a", "no-op")])).await;
    solo.database.await_lists().await;
    let comment = pipeline.read("pulls/1/markdown").await.text;
    assert!(comment.contains("aws_lambda_event_source_mapping.a"), "{comment}");
}

#[tokio::test]
async fn a_plan_that_comes_out_of_order_changes_nothing() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    let plan = |name| consumers(&[(name, "no-op")]);
    let steps = [
        ("", made_on(5, plan("a")), "a"),
        ("", made_on(4, plan("b")), "a"),
        ("&workflow=drift&run=7", made_on(6, plan("c")), "c"),
        ("&workflow=drift&run=6&attempt=2", made_on(7, plan("d")), "c"),
        ("&workflow=drift&run=8", plan("e"), "e"),
        ("", made_on(8, plan("f")), "e"),
    ];
    for (commit, (query, plan, user)) in (1..).zip(steps) {
        pipeline.upload(commit, &format!("workspace=app{query}"), plan).await;
        assert_eq!(known(pipeline).await, [format!("app {user}")], "step {commit}");
    }
}

#[tokio::test]
async fn only_whole_plans_of_the_default_branch_and_the_gate_feed_it() {
    let world = World::new().await;
    let (pipeline, plan) = (world.pipeline(), || consumers(&[("a", "no-op")]));
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    pipeline.upload(1, "workspace=proposed&pr=1", plan()).await;
    pipeline.upload(1, "workspace=pushed", plan()).await;
    pipeline.upload(2, "workspace=branch&on_default_branch=false", plan()).await;
    let partial =
        String::from_utf8(plan()).unwrap().replace(r#""complete":true"#, r#""complete":false"#);
    pipeline.upload(3, "workspace=partial", partial.into()).await;
    pipeline.upload(3, "workspace=main", plan()).await;
    pipeline.gate(1, "workspace=gate", plan()).await;
    assert_eq!(known(pipeline).await, ["gate a", "main a"]);
}

#[tokio::test]
async fn a_user_is_gone_once_its_removal_has_passed_the_gate() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    let removal = || consumers(&[("a", "delete"), ("b", "no-op")]);
    let gate = pipeline.enter_gate(1, "workspace=app&if_shut=end", removal()).await;
    assert_eq!(gate.json["state"], "waiting");
    assert_eq!(known(pipeline).await, ["app a", "app b"]);
    let operator = solo.server.operator().await;
    operator.decide(&format!("/plans/{}", gate.id()), "approve", "").await.expect(303);
    assert_eq!(pipeline.gate(1, "workspace=app&if_shut=end", removal()).await, "open");
    assert_eq!(known(pipeline).await, ["app b"]);
    // The apply has failed.
    pipeline.upload(1, "workspace=app", removal()).await;
    assert_eq!(known(pipeline).await, ["app a", "app b"]);
}

#[tokio::test]
async fn only_what_changed_is_written() {
    let solo = Solo::new(&[]).await;
    let rows = async || {
        solo.database.texts("SELECT xmin::text FROM uses ORDER BY xmin::text::bigint").await
    };
    solo.pipeline().upload(1, "", consumers(&[("a", "no-op"), ("b", "create")])).await;
    let first = rows().await;
    solo.pipeline().upload(2, "", consumers(&[("a", "no-op"), ("b", "no-op")])).await;
    assert_eq!(rows().await, first);
    solo.pipeline().upload(3, "", consumers(&[("a", "no-op"), ("c", "no-op")])).await;
    let last = rows().await;
    assert!(last.len() == 2 && last[0] == first[0] && last[1] != first[1]);
}

#[tokio::test]
async fn a_forgotten_workspace_stays_forgotten_until_it_is_planned_again() {
    let solo = Solo::new(&[]).await;
    let (pipeline, plan) = (solo.pipeline(), || consumers(&[("a", "no-op")]));
    pipeline.upload(9, "workspace=app", made_on(5, plan())).await;
    let id = pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await.id();
    let forget = || solo.server.command().args(["repo", "forget", REPO, "app"]).output().unwrap();
    assert!(forget().status.success());
    assert!(String::from_utf8_lossy(&forget().stderr).contains("No workspace `app`"));
    solo.database.await_lists().await;
    assert_eq!(users(&pipeline.read(&format!("plans/{id}")).await.json), [""; 0]);
    pipeline.upload(10, "workspace=app", made_on(6, plan())).await;
    assert_eq!(known(pipeline).await, [""; 0]);
    pipeline.upload(11, "workspace=app", plan()).await;
    assert_eq!(known(pipeline).await, ["app a"]);
}

#[tokio::test]
async fn it_is_filled_from_the_plans_that_were_stored_before_it() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    for (commit, query, name) in [(1, "", "old"), (2, "", "new"), (3, "&pr=3", "proposed")] {
        pipeline
            .upload(commit, &format!("workspace=app{query}"), consumers(&[(name, "no-op")]))
            .await;
    }
    let migration = include_str!("../../../migrations/0006_uses.sql");
    let filling = &migration[migration.find("INSERT INTO states").unwrap()..];
    solo.database.execute(&format!("DELETE FROM states; DELETE FROM uses; {filling}")).await;
    solo.database.await_lists().await;
    assert_eq!(known(pipeline).await, ["app new"]);
}
