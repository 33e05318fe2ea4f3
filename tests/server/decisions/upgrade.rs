//! What an earlier release decided and reviewed, under this one.

use serde_json::Value;

use super::approved;
use crate::harness::{Database, REPO, Server, Solo, cascade, cases, deleting, dumps, sha};

/// Each dump has an approved cause in `prod` and a rejected one in `logs`, both known only by id.
#[tokio::test]
async fn an_approval_of_the_first_release_still_passes_the_check_and_opens_the_gate() {
    still_passes("0.1.0.sql", cascade()).await;
}

/// The release that made the dump had no rule `everything-replaced`.
#[tokio::test]
async fn a_new_rule_about_an_approved_cause_does_not_take_the_approval_back() {
    let plan = cases().with_file_name("damage-cases").join("wrong-variables-file/plan.json");
    still_passes("plan-format-2.sql", std::fs::read(plan).unwrap()).await;
}

async fn still_passes(dump: &str, plan: Vec<u8>) {
    let database = Database::new().await;
    database.restore(&std::fs::read(dumps().join(dump)).unwrap());
    // As if it had been given just now, on a server without the App.
    let now = "UPDATE approvals SET created_at = now(); UPDATE repositories SET github_id = NULL, installation_id = NULL; DELETE FROM github_app";
    database.execute(now).await;
    let server = Server::on(&database, &[]).await;
    let solo = Solo { token: server.token(REPO), server, database };
    solo.pipeline().sweep().await;
    assert_eq!(solo.database.count("plans WHERE pull_request = 1 AND revision = 0").await, 0);

    let verdict = solo.pipeline().verdict(1).await;
    let of = |item: &Value| format!("{} {}", item["workspaces"][0], item["standing"]);
    let items: Vec<String> = verdict["items"].as_array().unwrap().iter().map(of).collect();
    assert_eq!(items, [r#""logs" "rejected""#, r#""prod" "approved""#]);
    assert_eq!(solo.pipeline().gate(1, "workspace=prod", plan).await, "open");
    assert_eq!(solo.pipeline().gate(1, "workspace=logs", deleting(&["0"])).await, "rejected");
}

#[tokio::test]
async fn another_engines_review_is_made_anew_for_an_open_pull_request_and_for_a_repeat() {
    let world = approved(deleting(&["a"])).await;
    let (pipeline, database) = (world.pipeline(), &world.database);
    let cause = pipeline.upload(7, "", cascade()).await.cause();
    // As if another engine had found nothing in either plan.
    let harmless = pipeline.upload(8, "workspace=other", deleting(&[""; 0])).await.id();
    let forget = format!(
        "UPDATE plan_documents SET (review, damage) = (SELECT review, damage FROM plan_documents WHERE plan_id = '{harmless}');
         UPDATE plans SET engine = 'other', risk = 'none'; DELETE FROM items"
    );
    database.execute(&forget).await;
    assert_eq!(pipeline.verdict(1).await["items"], serde_json::json!([]));
    assert_eq!(database.count("plans WHERE revision > 0").await, 0, "reading changes nothing");

    pipeline.sweep().await;
    assert_eq!(pipeline.verdict(1).await["items"][0]["standing"], "approved");
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    assert_eq!(database.count("plans WHERE revision > 0").await, 1);

    let repeat = pipeline.upload(7, "", cascade()).await.expect(200);
    assert_eq!(pipeline.read(&format!("plans/{}", repeat.id())).await.cause(), cause);
}
