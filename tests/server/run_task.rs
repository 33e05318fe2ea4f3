//! HCP Terraform's run task, from the signed request to the callback.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::api::decide;
use crate::fake_hcp::{FakeHcp, KEY, TOKEN, deliver};
use crate::harness::{Database, REPO, World, cascade, deleting, harmless, sha};

async fn start() -> (World, FakeHcp) {
    let hcp = FakeHcp::start().await;
    (World::with(Database::new().await, &hcp.settings()).await, hcp)
}

fn outcomes(result: &Value) -> &[Value] {
    result["relationships"]["outcomes"]["data"].as_array().unwrap()
}

#[tokio::test]
async fn a_pull_requests_run_gets_one_outcome_a_cause_and_its_approval_carries_to_the_apply() {
    let (world, hcp) = start().await;
    world.open(1, &["envs/prod/main.tf"]).await;
    hcp.runs().troubles.extend([StatusCode::NO_CONTENT, StatusCode::BAD_GATEWAY]);
    let task = hcp.task("first", &sha(1), Some(1), cascade());
    for _ in 0..2 {
        deliver(&world.server, KEY, &task).await.expect(200);
    }
    let result = hcp.result("first", "failed").await;
    let [outcome] = outcomes(&result) else { panic!("{result:#}") };
    let id = outcome["attributes"]["outcome-id"].as_str().unwrap();
    assert!(
        outcome["attributes"]["body"].as_str().unwrap().contains("google_service_account.ingest")
    );
    assert!(world.comment(1).await.contains(id));
    assert_eq!(world.database.count("plans").await, 1);
    assert_eq!(world.database.count("run_tasks WHERE request IS NOT NULL").await, 0);

    assert!(world.say(1, "reviewer", &format!("/plancause approve {id}")).await);
    world.github.state().repo().pull(1).merged = Some((sha(9), chrono::Utc::now()));
    deliver(&world.server, KEY, &hcp.task("apply", &sha(9), None, cascade())).await.expect(200);
    hcp.result("apply", "passed").await;
}

#[tokio::test]
async fn a_run_waits_for_its_approval_across_a_restart_and_keeps_no_readable_token() {
    let (mut world, hcp) = start().await;
    deliver(&world.server, KEY, &hcp.task("run", &sha(9), None, deleting(&["a"])))
        .await
        .expect(200);
    let page = hcp.result("run", "running").await["attributes"]["url"].take();
    let dump = String::from_utf8(world.database.dump(&[])).unwrap();
    assert!(![TOKEN.into(), hex::encode(TOKEN)].iter().any(|text: &String| dump.contains(text)));
    world.server.kill();
    world.start_again().await;

    let plan = page.as_str().unwrap().rsplit('/').next().unwrap();
    let items = world.database.texts("SELECT id FROM items").await;
    decide(
        &world,
        "reviewer",
        json!({"repo": REPO, "plan": plan, "action": "approve", "items": items}),
    )
    .await
    .expect(204);
    assert_eq!(outcomes(&hcp.result("run", "passed").await).len(), 1);
    assert!(!world.server.log().contains(TOKEN));
}

#[tokio::test]
async fn what_cannot_be_reviewed_fails_and_what_is_harmless_passes() {
    let (world, hcp) = start().await;
    world.github.state().repo().policy = Some("[[protect]]\naddress = '*'".into());
    let cases = [
        (json!({}), harmless(), "passed", "Nothing needs approval"),
        (json!({"vcs_repo_url": null, "vcs_commit_url": null}), harmless(), "passed", "Nothing"),
        (json!({}), deleting(&["a"]), "failed", "protected"),
        (
            json!({"stage": "pre_plan", "plan_json_api_url": null}),
            harmless(),
            "failed",
            "post-plan",
        ),
        (json!({}), harmless()[..90].into(), "failed", "cut off"),
        (
            json!({"vcs_repo_url": null, "task_result_enforcement_level": "advisory"}),
            cascade(),
            "failed",
            "needs approval",
        ),
    ];
    for (number, (changes, plan, status, words)) in cases.into_iter().enumerate() {
        let id = format!("task-{number}");
        let mut task = hcp.task(&id, &sha(9), None, plan);
        task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        deliver(&world.server, KEY, &task).await.expect(200);
        let result = hcp.result(&id, status).await;
        assert!(result["attributes"]["message"].as_str().unwrap().contains(words), "{result}");
    }
}

#[tokio::test]
async fn it_takes_only_signed_requests_and_calls_only_the_configured_host() {
    let ((world, hcp), other) = (start().await, FakeHcp::start().await);
    let task = hcp.task("run", &sha(9), None, harmless());
    deliver(&world.server, "another key", &task).await.expect(401);
    let ping = json!({"access_token": "test-token", "stage": "test", "task_result_callback_url": other.url});
    deliver(&world.server, KEY, &ping).await.expect(200);
    for field in ["plan_json_api_url", "task_result_callback_url"] {
        let mut astray = task.clone();
        astray[field] = other.task("run", &sha(9), None, harmless())[field].take();
        deliver(&world.server, KEY, &astray).await.expect(422);
    }
    assert_eq!(world.database.count("run_tasks").await, 0);

    hcp.runs().storage = other.url.clone();
    deliver(&world.server, KEY, &task).await.expect(200);
    hcp.result("run", "failed").await;
    assert_eq!(other.runs().calls, 0);

    let keyless = World::with(
        Database::new().await,
        &[("PLANCAUSE_HCP_HMAC_KEY", ""), ("PLANCAUSE_HCP_URL", &hcp.url)],
    )
    .await;
    deliver(&keyless.server, "", &task).await.expect(401);
}
