//! A real plan's cause reaches the API, the page and the comment, after a crash too.

use crate::harness::{Answer, World, cascade, sha};

#[tokio::test]
async fn a_cascade_survives_a_restart_as_one_cause_in_the_api_on_the_page_and_in_one_comment() {
    let mut world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let uploaded = world.upload(&sha(1), "pr=1", cascade()).await;
    world.server.kill();
    world.start_again().await;

    let read =
        world.server.get(&format!("/api/v1/plans/{}", uploaded.id())).bearer_auth(&world.token);
    let read = Answer::to(read).await.expect(200);
    assert_eq!(read.json, uploaded.json);
    let [cause] = &read.json["review"]["causes"].as_array().unwrap()[..] else {
        panic!("{}", read.text)
    };
    assert_eq!(cause["roots"][0], "google_service_account.ingest");

    let page = world.sign_in("reviewer").await.page(&format!("/plans/{}", uploaded.id())).await;
    assert!(page.contains("google_service_account.ingest") && page.contains(&read.cause()));

    let comment = world.comment(1).await;
    assert!(
        comment.contains("google_service_account.ingest") && comment.contains(&read.cause()),
        "{comment}"
    );
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
}
