//! An approval covers the damage that it showed: no other, and all of that.

use serde_json::{Value, json};

use super::{ENCRYPT, MERGE, after_push, approved, edited};
use crate::harness::{CASCADE, World, cascade, case_file, database, deleting, harmless};
use crate::harness::{plan_of, sha, third_bucket};

#[tokio::test]
async fn another_object_at_the_approved_address_needs_approval() {
    let world = approved(plan_of(&[third_bucket("scratch")])).await;
    let invoices = || plan_of(&[third_bucket("invoices")]);
    assert_eq!(after_push(&world, 2, invoices()).await, "failure");
    assert!(world.comment(1).await.contains("have changed since"));
    assert_eq!(world.pipeline().gate(2, "", invoices()).await, "waiting");
}

fn deleted(resource_type: &str, before: Value, marks: Value) -> Vec<u8> {
    plan_of(&[json!({
        "address": format!("{resource_type}.a"), "mode": "managed", "type": resource_type, "name": "a",
        "action_reason": "delete_because_no_resource_config",
        "change": { "actions": ["delete"], "before": before, "before_sensitive": marks, "after": null },
    })])
}

#[tokio::test]
async fn an_object_is_more_than_its_id_and_its_name() {
    let password = |user: &str| {
        let before = json!({ "id": "none", "length": 20, "keepers": { "user": user } });
        deleted("random_password", before, json!({}))
    };
    let table = |account: &str| {
        let arn = format!("arn:aws:dynamodb:eu-west-1:{account}:table/orders");
        deleted(
            "aws_dynamodb_table",
            json!({ "id": "orders", "name": "orders", "arn": arn }),
            json!({}),
        )
    };
    for (shown, other) in
        [(password("test"), password("admin")), (table("111111111111"), table("222222222222"))]
    {
        let world = approved(shown.clone()).await;
        assert_eq!(after_push(&world, 2, other).await, "failure");
        assert_eq!(after_push(&world, 3, shown).await, "success");
    }
}

#[tokio::test]
async fn an_object_with_a_sensitive_name_is_approved_for_one_push_and_its_merge() {
    let bucket = |name: &str| {
        deleted("aws_s3_bucket", json!({ "id": name, "bucket": name }), json!({ "bucket": true }))
    };
    let world = approved(bucket("scratch-bucket")).await;
    assert_eq!(after_push(&world, 2, bucket("invoice-bucket")).await, "failure");
    assert!(world.comment(1).await.contains("Its name is sensitive"));
    super::approve_all(&world, 1).await;
    world.merge(1, MERGE).await;
    assert_eq!(world.pipeline().gate(MERGE, "", bucket("invoice-bucket")).await, "open");
    assert_eq!(world.pipeline().gate(MERGE + 1, "", bucket("another-bucket")).await, "waiting");
}

#[tokio::test]
async fn a_replacement_that_loses_its_snapshot_or_its_backups_is_worse() {
    let plan = |snapshot: Option<&str>, deletes_backups: bool| {
        let mut change = database("main", "db-OLD", ENCRYPT);
        change["change"]["before"]["delete_automated_backups"] = deletes_backups.into();
        if let Some(snapshot) = snapshot {
            change["change"]["after"]["snapshot_identifier"] = snapshot.into();
            let paths = change["change"]["replace_paths"].as_array_mut().unwrap();
            paths.push(json!(["snapshot_identifier"]));
        }
        plan_of(&[change])
    };
    let world = approved(plan(Some("copy"), false)).await;
    assert_eq!(after_push(&world, 2, plan(None, false)).await, "failure");
    assert_eq!(after_push(&world, 3, plan(Some("copy"), true)).await, "failure");
    assert_eq!(after_push(&world, 4, plan(Some("copy"), false)).await, "success");
}

#[tokio::test]
async fn the_commit_that_passed_may_finish_a_cascade_whose_first_step_is_done() {
    let rest = || {
        edited(&cascade(), |changes| changes.retain(|it| it["type"] != "google_service_account"))
    };
    let world = approved(cascade()).await;
    assert_eq!(after_push(&world, 2, rest()).await, "failure");
    assert!(world.comment(1).await.contains("may have been applied"));
    assert_eq!(after_push(&world, 3, cascade()).await, "success");
    world.merge(1, MERGE).await;
    assert_eq!(world.pipeline().gate(MERGE, "", cascade()).await, "open");
    assert_eq!(world.pipeline().gate(MERGE, "", rest()).await, "open");
}

#[tokio::test]
async fn a_late_comment_approves_only_the_object_that_it_was_written_about() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let scratch =
        world.upload(&sha(1), "pr=1&expect=default", plan_of(&[third_bucket("scratch")])).await;
    world.database.execute("UPDATE plans SET created_at = now() - interval '9 minutes'").await;
    let mut late = world.github.state().comment_as(
        "reviewer",
        1,
        &format!("/plancause approve {}", scratch.cause()),
    );
    late["comment"]["created_at"] = json!(chrono::Utc::now() - chrono::TimeDelta::minutes(5));
    after_push(&world, 2, plan_of(&[third_bucket("invoices")])).await;
    world.github.deliver("issue_comment", late).await;
    assert!(world.comment(1).await.contains("when that was written"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(2)));
}

#[tokio::test]
async fn a_lost_guard_or_another_value_needs_approval_and_less_damage_does_not() {
    let plan = |is_guarded: bool, key: &str| {
        let mut change = database("main", "db-OLD", ("kms_key_id", "a", key));
        for side in ["before", "after"] {
            change["change"][side]["deletion_protection"] = false.into();
            change["change"][side]["skip_final_snapshot"] = (!is_guarded).into();
        }
        plan_of(&[change])
    };
    let world = approved(plan(true, "b")).await;
    assert_eq!(after_push(&world, 2, plan(false, "b")).await, "failure");
    assert_eq!(after_push(&world, 3, plan(true, "c")).await, "failure");
    assert_eq!(after_push(&world, 4, plan(true, "b")).await, "success");
    let world = approved(plan(false, "b")).await;
    assert_eq!(after_push(&world, 2, plan(true, "b")).await, "success");
}

#[tokio::test]
async fn the_next_replacement_of_the_new_object_waits() {
    let plan = |id| plan_of(&[database("main", id, ENCRYPT)]);
    let world = approved(plan("db-OLD")).await;
    world.merge(1, MERGE).await;
    let pipeline = world.pipeline();
    assert_eq!(pipeline.gate(MERGE, "", plan("db-OLD")).await, "open");
    assert_eq!(
        pipeline.gate(MERGE + 1, "", plan("db-OLD")).await,
        "open",
        "it is still the old one"
    );
    for commit in [MERGE + 2, MERGE] {
        assert_eq!(pipeline.gate(commit, "", plan("db-NEW")).await, "waiting");
    }
}

#[tokio::test]
async fn where_the_new_object_looks_like_the_old_one_only_one_commit_passes() {
    let world = approved(cascade()).await;
    world.merge(1, MERGE).await;
    let pipeline = world.pipeline();
    assert_eq!(pipeline.gate(MERGE, "", cascade()).await, "open");
    assert_eq!(
        pipeline.gate(MERGE, "run=2", cascade()).await,
        "open",
        "a failed apply is tried again"
    );
    assert_eq!(pipeline.gate(MERGE + 1, "", cascade()).await, "waiting");
}

#[tokio::test]
async fn the_rest_of_a_half_done_apply_passes_and_what_was_done_does_not_come_back() {
    let world = approved(deleting(&["a", "b", "c"])).await;
    world.merge(1, MERGE).await;
    let pipeline = world.pipeline();
    assert_eq!(pipeline.gate(MERGE, "", deleting(&["a", "b", "c"])).await, "open");
    assert_eq!(pipeline.gate(MERGE, "", deleting(&["b", "c"])).await, "open");
    assert_eq!(pipeline.gate(MERGE + 1, "", deleting(&["c"])).await, "open");
    assert_eq!(pipeline.gate(MERGE + 2, "", deleting(&["a", "c"])).await, "waiting");
}

#[tokio::test]
async fn the_rest_may_have_values_that_were_unknown_or_be_deposed() {
    let known = database("replica", "db-R", ("kms_key_id", "key-1", "key-2"));
    let mut unknown = known.clone();
    unknown["change"]["after_unknown"]["kms_key_id"] = true.into();
    unknown["change"]["after"] = json!({ "identifier": "replica" });
    let mut deposed = known.clone();
    deposed["deposed"] = "00000001".into();
    deposed["change"] =
        json!({ "actions": ["delete"], "before": known["change"]["before"], "after": null });

    let world = approved(plan_of(std::slice::from_ref(&unknown))).await;
    assert_eq!(world.pipeline().gate(1, "", plan_of(std::slice::from_ref(&known))).await, "open");
    assert_eq!(world.pipeline().gate(1, "", plan_of(&[deposed])).await, "open");
    let world = approved(plan_of(&[known])).await;
    assert_eq!(world.pipeline().gate(1, "", plan_of(&[unknown])).await, "waiting");
}

#[tokio::test]
async fn the_same_damage_passes_however_it_is_grouped() {
    let blind = || {
        let mut plan: Value = serde_json::from_slice(&case_file(CASCADE, "plan.json")).unwrap();
        plan["configuration"] = json!({ "root_module": {} });
        plan["relevant_attributes"] = json!([]);
        edited(plan.to_string().as_bytes(), |changes| changes.retain(|it| it["mode"] == "managed"))
    };
    let world = approved(cascade()).await;
    let approved = world.pipeline().first_item(1).await;
    assert_eq!(after_push(&world, 2, blind()).await, "success");
    assert_ne!(world.pipeline().first_item(1).await, approved);
    assert_eq!(world.pipeline().gate(2, "", blind()).await, "open");
}

#[tokio::test]
async fn a_mistyped_second_id_refuses_the_command() {
    let world = approved(deleting(&["a"])).await;
    let id = world.pipeline().first_item(1).await;
    assert!(!world.say(1, "colleague", &format!("/plancause reject {id} 3f9c2a71d0b4e68")).await);
    assert!(world.comment(1).await.contains("looks like an id"));
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn an_empty_state_is_high_once_the_workspace_has_had_objects() {
    let world = World::new().await;
    let first = edited(&plan_of(&[third_bucket("logs")]), |changes| {
        changes[0]["change"] =
            json!({ "actions": ["create"], "before": null, "after": { "bucket": "logs" } });
    });
    assert_eq!(world.upload(&sha(1), "", first.clone()).await.json["review"]["risk"], "low");
    world.upload(&sha(2), "", harmless()).await;
    assert_eq!(world.upload(&sha(3), "", first.clone()).await.json["review"]["risk"], "high");
    assert_eq!(world.upload(&sha(3), "workspace=new", first).await.json["review"]["risk"], "low");
}

#[tokio::test]
async fn ten_thousand_approved_causes_pass_the_gate_and_are_used_up() {
    let changes = (0..10_000).map(|number| {
        database(
            &format!("d{number}"),
            &format!("db-{number}"),
            ("engine", "a", &number.to_string()),
        )
    });
    let plan = plan_of(&Vec::from_iter(changes));
    let world = World::new().await;
    let gate = world.pipeline().enter_gate(MERGE, "if_shut=end", plan.clone()).await;
    let verdict = world.pipeline().read(&format!("plans/{}/verdict", gate.id())).await.json;
    let ids: Vec<&Value> =
        verdict["items"].as_array().unwrap().iter().map(|it| &it["id"]).collect();
    assert_eq!(ids.len(), 10_000);
    let request = json!({ "repo": crate::harness::REPO, "plan": gate.id(), "action": "approve", "items": ids });
    crate::api::decide(&world, "reviewer", request).await.expect(204);
    assert_eq!(world.pipeline().gate(MERGE, "", plan).await, "open");
    assert_eq!(world.pipeline().gate(MERGE + 1, "", harmless()).await, "open");
    assert_eq!(world.database.count("approvals WHERE applied_at IS NOT NULL").await, 10_000);
}
