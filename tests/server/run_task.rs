//! HCP Terraform's run task, from the signed request to the callback.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::api::decide;
use crate::fake_hcp::{FakeHcp, KEY, TOKEN, deliver};
use crate::harness::{Answer, CASCADE, Database, REPO, World};
use crate::harness::{cascade, cases, deleting, harmless, packed, sha};

async fn start() -> (World, FakeHcp) {
    let hcp = FakeHcp::start().await;
    (World::with(Database::new().await, &hcp.settings()).await, hcp)
}

fn changed(mut task: Value, changes: &Value) -> Value {
    task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    task
}

fn outcomes(result: &Value) -> &[Value] {
    result["relationships"]["outcomes"]["data"].as_array().unwrap()
}

#[tokio::test]
async fn a_pull_requests_run_gets_one_outcome_a_cause_and_its_approval_carries_to_the_apply() {
    let (world, hcp) = start().await;
    world.open(1, &["envs/prod/main.tf"]).await;
    // Each attempt asks for the configuration, and then for the plan.
    let troubles = [StatusCode::NO_CONTENT, StatusCode::BAD_GATEWAY];
    hcp.runs().troubles.extend(troubles.into_iter().flat_map(|status| [status; 2]));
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
        let task = changed(hcp.task(&id, &sha(9), None, plan), &changes);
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

#[tokio::test]
async fn a_preview_passes_with_its_outcomes_and_no_run_that_counts_does() {
    let (world, hcp) = start().await;
    world.open(1, &["envs/prod/main.tf"]).await;
    let from_cli = json!({"vcs_repo_url": null, "vcs_commit_url": null});
    let cases = [
        (changed(from_cli.clone(), &json!({"is_speculative": true})), None, "passed"),
        (json!({"is_speculative": true, "vcs_commit_url": null}), None, "passed"),
        (json!({"is_speculative": true}), None, "failed"),
        (json!({"vcs_commit_url": null}), Some(1), "failed"),
        (from_cli, None, "running"),
    ];
    for (number, (changes, pull_request, status)) in cases.into_iter().enumerate() {
        world.settle().await;
        let id = format!("task-{number}");
        let task = changed(hcp.task(&id, &sha(9), pull_request, cascade()), &changes);
        deliver(&world.server, KEY, &task).await.expect(200);
        let result = hcp.result(&id, status).await;
        let message = result["attributes"]["message"].as_str().unwrap();
        assert!(message.contains("needs approval"), "{message}");
        if status == "passed" {
            assert!(message.contains("cannot be applied") && outcomes(&result).len() == 1);
        }
    }
}

#[tokio::test]
async fn runs_from_any_host_are_reviewed_and_those_of_one_commit_stay_together() {
    let (world, hcp) = start().await;
    let commits = [
        ("https://gitlab.example/acme/platform/infra", format!("-/commit/{}", sha(9))),
        (
            "https://azure.example/acme/platform/_git/infra",
            format!("commit/{}?refName=a/b", sha(9)),
        ),
        ("https://bitbucket.example/projects/A/repos/infra", "commits/0123456789ab".into()),
    ];
    for (number, (repository, commit)) in commits.iter().cycle().take(6).enumerate() {
        let id = format!("task-{number}");
        let links =
            json!({"vcs_repo_url": repository, "vcs_commit_url": format!("{repository}/{commit}")});
        let task = changed(hcp.task(&id, &sha(9), Some(7), harmless()), &links);
        deliver(&world.server, KEY, &task).await.expect(200);
        hcp.result(&id, "passed").await;
    }
    world.settle().await;
    let filed =
        "SELECT DISTINCT name || ' ' || sha FROM plans JOIN repositories r ON r.id = repository_id";
    let filed = world.database.texts(filed).await;
    assert!(filed.len() == 2 && filed.contains(&format!("hcp.acme/prod {}", sha(9))), "{filed:?}");
}

#[tokio::test]
async fn the_runs_configuration_is_the_source_and_the_review_can_do_without_it() {
    let (hcp, other) = (FakeHcp::start().await, FakeHcp::start().await);
    let settings = [hcp.settings(), vec![("PLANCAUSE_MAX_PLAN_MIB", "1")]].concat();
    let world = World::with(Database::new().await, &settings).await;
    let at = |directory| packed(directory, &cases().join(CASCADE).join("after"));
    let mut bomb = flate2::write::GzEncoder::new(at("envs/prod"), flate2::Compression::fast());
    std::io::Write::write_all(&mut bomb, &vec![0; 2 << 20]).unwrap();
    let elsewhere = other.task("elsewhere", &sha(9), None, Vec::new());
    let link = "configuration_version_download_url";
    let archives = [
        (Some(at("envs/prod")), json!({}), None),
        (Some(at(".")), json!({"workspace_working_directory": null}), None),
        (Some(at("envs/dev")), json!({}), Some("lacks the working directory")),
        (Some(b"no archive at all".into()), json!({}), Some("gzip")),
        (Some(bomb.finish().unwrap()), json!({}), Some("unpacks to over 1 MiB")),
        (None, json!({}), Some("answered 404")),
        (None, json!({link: null}), Some("no link")),
        (None, json!({link: elsewhere[link]}), Some("not the configured")),
    ];
    for (number, (archive, changes, complaint)) in (1..).zip(archives) {
        let (id, logged) = (format!("task-{number}"), world.server.log().len());
        hcp.runs().objects.extend(archive.map(|archive| (format!("cv-{id}"), archive)));
        let task = changed(hcp.task(&id, &sha(number), None, cascade()), &changes);
        let task = changed(task, &json!({"task_result_enforcement_level": "advisory"}));
        deliver(&world.server, KEY, &task).await.expect(200);
        let page = hcp.result(&id, "failed").await["attributes"]["url"].take();
        let plan = page.as_str().unwrap().rsplit('/').next().unwrap();
        let request = world.server.get(&format!("/api/v1/plans/{plan}")).bearer_auth(&world.token);
        let cause = Answer::to(request).await.expect(200).json["review"]["causes"][0].take();
        assert_eq!(cause["kind"], "deferred_read");
        assert_eq!(cause["chain"].to_string().contains("main.tf:"), complaint.is_none(), "{id}");
        let log = &world.server.log()[logged..];
        assert!(complaint.is_none_or(|words| log.contains(words)), "{log}");
    }
    assert_eq!(other.runs().calls, 0);
}
