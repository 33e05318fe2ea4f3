//! What a decision is worth once its pull request is merged.

use std::process::Command;

use serde_json::json;

use super::{MERGE, after_push, approved, edited};
use crate::harness::{World, cascade, cases, deleting, failed, harmless, plan_of, plancause};
use crate::harness::{sha, third_bucket};

#[tokio::test]
async fn what_is_merged_and_approved_does_not_block_the_next_pull_request() {
    let world = approved(cascade()).await;
    world.open(2, &["other.tf"]).await;
    world.upload(&sha(2), "pr=2&expect=default", cascade()).await;
    assert_eq!(world.conclusion(&sha(2)).await, "failure", "it is not merged yet");
    world.merge(1, MERGE).await;
    assert_eq!(world.conclusion(&sha(2)).await, "success");
    assert!(world.comment(2).await.contains("By `reviewer` in #1, which brought it"));

    // The first was applied without the gate, and another edit replaces the new bucket.
    let again = edited(&cascade(), |changes| {
        let account = changes.iter_mut().find(|it| it["type"] == "google_service_account").unwrap();
        account["change"]["before"]["display_name"] =
            account["change"]["after"]["display_name"].take();
        account["change"]["after"]["display_name"] = "A third name".into();
    });
    world.open(3, &["other.tf"]).await;
    world.upload(&sha(3), "pr=3&expect=default", again).await;
    assert_eq!(world.conclusion(&sha(3)).await, "failure");

    let cause = world.pipeline().first_item(1).await;
    assert!(world.say(1, "reviewer", &format!("/plancause revoke {cause}")).await);
    assert_eq!(world.conclusion(&sha(2)).await, "failure");
}

#[tokio::test]
async fn an_object_that_is_planned_anew_uses_up_the_approval_of_its_delete() {
    let delete = || plan_of(&[third_bucket("logs")]);
    let world = approved(delete()).await;
    world.merge(1, MERGE).await;
    let create = edited(&delete(), |changes| {
        changes[0]["change"] =
            json!({ "actions": ["create"], "before": null, "after": { "bucket": "logs" } });
    });
    for (number, plan, conclusion) in [
        (2, harmless(), None),
        (3, delete(), Some("success")),
        (4, create, None),
        (5, delete(), Some("failure")),
    ] {
        world.open(number, &["main.tf"]).await;
        world.upload(&sha(number as u32), &format!("pr={number}&expect=default"), plan).await;
        let found = world.conclusion(&sha(number as u32)).await;
        assert!(conclusion.is_none_or(|it| it == found), "{number}: {found}");
    }
}

#[tokio::test]
async fn a_rejection_at_the_gate_outlasts_the_commit() {
    let world = approved(deleting(&["a"])).await;
    world.merge(1, MERGE).await;
    let gate =
        world.pipeline().enter_gate(MERGE, "if_shut=end&together=true", deleting(&["a"])).await;
    world
        .sign_in("colleague")
        .await
        .decide(&format!("/plans/{}", gate.id()), "reject", "")
        .await
        .expect(303);
    assert_eq!(world.pipeline().gate(MERGE + 1, "", deleting(&["a"])).await, "rejected");
}

#[tokio::test]
async fn a_merged_rejection_holds_unless_the_last_plan_shows_it_mended() {
    for (last, state) in [(harmless(), "waiting"), (failed(), "rejected")] {
        let world = World::new().await;
        world.open(1, &["main.tf"]).await;
        let cause = world.upload(&sha(1), "pr=1&expect=default", deleting(&["a"])).await.cause();
        assert!(world.say(1, "reviewer", &format!("/plancause reject {cause}")).await);
        after_push(&world, 2, last).await;
        world.merge(1, MERGE).await;
        assert_eq!(world.pipeline().gate(MERGE, "", deleting(&["a"])).await, state);
    }
}

#[tokio::test]
async fn a_stale_branch_and_an_older_commit_leave_a_half_done_apply_its_approval() {
    let world = World::new().await;
    world.open(2, &["other.tf"]).await;
    world.merge(2, MERGE - 1).await;
    world.open(3, &["other.tf"]).await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&expect=default", deleting(&["a", "b"])).await;
    super::approve_all(&world, 1).await;
    world.merge(1, MERGE).await;
    let pipeline = world.pipeline();
    assert_eq!(pipeline.gate(MERGE, "", deleting(&["a", "b"])).await, "open");
    world.upload(&sha(3), "pr=3&expect=default", harmless()).await;
    assert_eq!(pipeline.gate(MERGE - 1, "", harmless()).await, "open");
    assert_eq!(pipeline.gate(MERGE, "", deleting(&["b"])).await, "open");
}

/// The sample's plan, and the same as `upload --base` sends it.
fn with_and_without_base() -> [Vec<u8>; 2] {
    let (case, checkout) = (cases().join("dynamodb-hash-key-change"), tempfile::tempdir().unwrap());
    let script = r#"cp -R "$0"/before/. . && git init -q && git add . &&
        git -c user.name=test -c user.email=test@example.com commit -qm base && cp -R "$0"/after/. ."#;
    let mut git = Command::new("sh");
    assert!(git.args(["-c", script]).arg(&case).current_dir(&checkout).status().unwrap().success());
    let mut redact = plancause();
    redact.arg("redact").arg(case.join("plan.json")).args(["--source", ".", "--base", "HEAD"]);
    [
        redact.current_dir(&checkout).output().unwrap().stdout,
        std::fs::read(case.join("plan.json")).unwrap(),
    ]
}

#[tokio::test]
async fn a_change_that_brings_merged_damage_back_answers_for_it_at_the_gate_too() {
    let [based, alone] = with_and_without_base();
    let world = approved(alone.clone()).await;
    world.merge(1, MERGE).await;
    world.open(2, &["main.tf"]).await;
    world.upload(&sha(2), "pr=2&expect=default", based).await;
    assert_eq!(world.conclusion(&sha(2)).await, "failure");
    assert_eq!(world.pipeline().gate(2, "", alone.clone()).await, "waiting");
    world.merge(2, MERGE + 1).await;
    assert_eq!(world.pipeline().gate(MERGE + 1, "", alone.clone()).await, "waiting");
    assert_eq!(world.pipeline().gate(MERGE, "", alone).await, "open");
}

#[tokio::test]
async fn a_replacement_that_leaves_no_trace_waits_at_an_open_pull_requests_gate_as_its_check_does()
{
    let plan = edited(&plan_of(&[third_bucket("logs")]), |changes| {
        changes[0]["action_reason"] = "replace_by_request".into();
        changes[0]["change"]["actions"] = json!(["delete", "create"]);
        changes[0]["change"]["after"] = json!({ "bucket": "logs" });
    });
    let world = approved(plan.clone()).await;
    world.merge(1, MERGE).await;
    world.open(2, &["main.tf"]).await;
    world.upload(&sha(2), "pr=2&expect=default", plan.clone()).await;
    assert_eq!(world.conclusion(&sha(2)).await, "failure");
    assert_eq!(world.pipeline().gate(2, "", plan.clone()).await, "waiting");
    assert_eq!(world.pipeline().gate(MERGE, "", plan).await, "open");
}
