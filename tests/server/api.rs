//! Lists, verdicts, Markdown and approvals.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    Answer, Database, REPO, Server, World, cascade, deleting, failed, harmless, sha,
};

async fn read(server: &Server, token: &str, path: &str) -> Answer {
    Answer::to(server.get(&format!("/api/v1/{path}")).bearer_auth(token)).await
}

async fn decide_with(world: &World, token: &str, request: Value) -> Answer {
    let post = world.server.request(Method::POST, "/api/v1/approvals");
    Answer::to(post.bearer_auth(token).json(&request)).await
}

pub async fn decide(world: &World, login: &str, request: Value) -> Answer {
    let token = world.github.state().user_token(login);
    decide_with(world, &token, request).await
}

fn column(page: &Answer, field: &str) -> Vec<String> {
    let items = page.json["items"].as_array().unwrap();
    items.iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn plans_are_listed_by_filter_and_page_for_their_own_repository_only() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    let (token, stranger) = (server.token(REPO), server.token("acme/other"));
    let plans =
        [("a", 1, harmless()), ("b", 1, cascade()), ("c", 2, deleting(&["x"])), ("d", 2, failed())];
    let mut id = String::new();
    for (name, number, plan) in plans {
        let upload = server.upload(&token, &sha(number), &format!("pr={number}&workspace={name}"));
        id = Answer::to(upload.body(plan)).await.expect(201).id();
    }
    let filters = [
        ("", "dcba"),
        ("workspace=b", "b"),
        ("workspace=%00", ""),
        ("pr=1", "ba"),
        (&format!("sha={}", sha(2)), "dc"),
        ("risk=low&status=complete", "cb"),
        ("kind=deferred_read", "b"),
        ("address=aws_s3_bucket.data[%22x%22]", "c"),
    ];
    for (filter, names) in filters {
        let page = read(&server, &token, &format!("plans?{filter}")).await.expect(200);
        assert_eq!(column(&page, "workspace").concat(), names, "{filter}");
    }
    let first = read(&server, &token, "plans?limit=2").await;
    let second = read(
        &server,
        &token,
        &format!("plans?limit=2&after={}", first.json["next"].as_str().unwrap()),
    )
    .await;
    assert_eq!(
        [column(&first, "workspace"), column(&second, "workspace")],
        [["d", "c"], ["b", "a"]]
    );
    assert!(second.json["next"].is_null());

    for query in ["limit=0", "limit=201", "risk=severe", "worksapce=a", "after=1"] {
        read(&server, &token, &format!("plans?{query}")).await.expect(400);
    }
    assert!(column(&read(&server, &stranger, "plans").await, "id").is_empty());
    for subject in [format!("plans/{id}"), "pulls/2".into()] {
        for form in ["verdict", "markdown"] {
            read(&server, &token, &format!("{subject}/{form}")).await.expect(200);
            read(&server, &stranger, &format!("{subject}/{form}")).await.expect(404);
        }
    }
    let markdown = read(&server, &token, "pulls/1/markdown").await.text;
    assert!(
        markdown.starts_with("<!-- plancause -->")
            && markdown.contains("google_service_account.ingest")
    );
    assert!(!markdown.contains("/plancause approve"), "another host hears no commands");
}

#[tokio::test]
async fn a_person_approves_under_the_usual_rules_and_a_pipeline_cannot() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let id = world.upload(&sha(1), "pr=1&expect=default", cascade()).await.cause();
    let request =
        |action| json!({"repo": REPO, "pr": 1, "action": action, "items": [id], "reason": "empty"});
    let outcome =
        async || read(&world.server, &world.token, "pulls/1/verdict").await.json["outcome"].take();

    decide_with(&world, &world.token, request("approve")).await.expect(403);
    assert!(world.github.state().times_of("GET", "/user").is_empty(), "our token stays with us");
    decide_with(&world, "ghp_unknown", request("approve")).await.expect(401);
    decide(&world, "stranger", request("approve")).await.expect(404);
    decide(&world, "author", request("approve")).await.expect(403);
    world.github.state().repo().private = false;
    decide(&world, "stranger", request("approve")).await.expect(403);
    assert_eq!(outcome().await, "block");

    decide(&world, "reviewer", request("approve")).await.expect(204);
    assert_eq!(outcome().await, "pass");
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    decide(&world, "colleague", request("reject")).await.expect(204);
    assert_eq!(outcome().await, "block");
    decide(&world, "colleague", request("revoke")).await.expect(204);
    assert_eq!(outcome().await, "pass");

    let listed = read(&world.server, &world.token, &format!("approvals?pr=1&item={id}")).await;
    assert_eq!(column(&listed, "actor"), ["colleague", "reviewer"]);
    assert!(listed.json["items"][0]["revoked_at"].is_string());
    let others = read(&world.server, &world.server.token("acme/other"), "approvals").await;
    assert!(column(&others, "actor").is_empty());
}
