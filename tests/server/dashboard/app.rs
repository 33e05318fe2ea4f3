//! Making the GitHub App from its page, and removing it.

use serde_json::Value;

use crate::fake_github::FakeGitHub;
use crate::harness::{Answer, Database, REPO, Server, World, harmless, run_script, sha};

/// A server that can reach the fake GitHub, and has no App yet.
async fn without_app() -> World {
    let (database, github) = (Database::new().await, FakeGitHub::start().await);
    let (api, key) = (format!("{}/api/v3", github.url), "k".repeat(32));
    let settings = [("PLANCAUSE_GITHUB_API_URL", &*api), ("PLANCAUSE_SECRET_KEY", &key)];
    let server = Server::on(&database, &settings).await;
    github.state().webhook_url = format!("{}/webhooks/github", server.url);
    World { token: server.token(REPO), server, github, database }
}

#[tokio::test]
async fn an_app_is_made_in_the_browser_and_replaced_once_it_is_deleted() {
    let world = without_app().await;
    let link = || format!("{}{}", world.server.url, world.server.link(&[]));
    run_script("app.js", &[&link(), "create"]).await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;

    world.github.state().is_app_deleted = true;
    run_script("app.js", &[&link(), "remove", "create"]).await;
    let logged =
        "SELECT action || ' ' || subject FROM audit_log WHERE action LIKE '% app' ORDER BY id";
    let steps = ["create", "remove", "create"].map(|step| format!("{step} app plancause-test"));
    assert_eq!(world.database.texts(logged).await, steps);
    world.upload(&sha(1), "pr=1&expect=default", harmless()).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_command_removes_the_app_from_every_replica_and_its_gates_stay_shut() {
    let world = without_app().await;
    let mut operator = world.server.operator().await;
    let page = operator.submit("/settings/github", &[]).await.expect(200);
    let state = page.between("/settings/apps/new?state=", "\"");
    operator
        .visit(&format!("/settings/github/created?code=good-code&state={state}"))
        .await
        .expect(303);
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    let (replica, user) = (world.server.replica().await, world.sign_in("admin").await);
    assert!(replica.nobody().page("/sign-in").await.contains("Sign in with GitHub"));

    let remove = || world.server.command().args(["app", "remove"]).output().unwrap();
    assert!(remove().status.success());
    for server in [&world.server, &replica] {
        assert!(!server.nobody().page("/sign-in").await.contains("Sign in with GitHub"));
    }
    user.get("/").await.expect(303);
    world.post_delivery("ping", "late", &Value::Null).await.expect(401);
    let gate = format!("/api/v1/gates?repo={REPO}&sha={}", sha(1));
    let gate = world.server.request(reqwest::Method::POST, &gate).bearer_auth(&world.token);
    Answer::to(gate.body(harmless())).await.expect(409);
    assert!(String::from_utf8(remove().stderr).unwrap().contains("no App is stored"));
}

#[tokio::test]
async fn a_deleted_app_that_the_environment_sets_is_not_called_connected() {
    let world = World::new().await;
    let operator = world.server.operator().await;
    assert!(operator.page("/settings").await.contains(">Connected<"));
    world.github.state().is_app_deleted = true;
    let page = operator.page("/settings").await;
    assert!(page.contains(">Refused<") && page.contains("unset <code>PLANCAUSE_GITHUB_APP_ID"));
}

#[tokio::test]
async fn the_operator_makes_the_app_from_a_manifest() {
    let world = without_app().await;
    let World { server, github, .. } = &world;
    assert!(!server.nobody().page("/sign-in").await.contains("Sign in with GitHub"));
    let mut operator = server.operator().await;
    let page = operator.submit("/settings/github", &[("organization", "acme")]).await.expect(200);
    assert!(
        page.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .ends_with(&format!("form-action 'self' {}", github.url))
    );
    let state = page.between(
        &format!("action=\"{}/organizations/acme/settings/apps/new?state=", github.url),
        "\"",
    );
    let manifest: Value =
        serde_json::from_str(&page.between(r#"name="manifest" value=""#, "\"")).unwrap();
    assert_eq!(manifest["callback_urls"][0], format!("{}/sign-in/github/callback", server.url));
    assert_eq!(manifest["default_permissions"]["statuses"], "write", "to be a check's source");
    let back = manifest["redirect_url"].as_str().unwrap().strip_prefix(&server.url).unwrap();

    operator.visit(&format!("{back}?code=good-code&state=other")).await.expect(403);
    operator.visit(&format!("{back}?code=good-code&state={state}")).await.expect(303);
    assert!(
        operator.page("/settings").await.contains("/github-apps/plancause-test/installations/new")
    );
    operator.submit("/settings/github", &[]).await.expect(409);

    let dump = String::from_utf8(world.database.dump(&[])).unwrap();
    for secret in ["PRIVATE KEY", crate::fake_github::WEBHOOK_SECRET] {
        assert!(!dump.contains(secret) && !dump.contains(&hex::encode(secret)));
    }
    world.post_delivery("ping", "first", &Value::Null).await.expect(202);
    assert!(world.sign_in("reviewer").await.page("/").await.contains("reviewer"));
}

#[tokio::test]
async fn nobody_is_sent_to_a_github_that_would_refuse_the_webhooks_address() {
    let (database, github) = (Database::new().await, FakeGitHub::start().await);
    let settings = [
        ("PLANCAUSE_GITHUB_API_URL", &*github.url),
        ("PLANCAUSE_GITHUB_WEB_URL", "https://git.example"),
    ];
    let server = Server::on(&database, &settings).await;
    let page = server.operator().await.submit("/settings/github", &[]).await.expect(422);
    assert!(page.text.contains("set PLANCAUSE_PUBLIC_URL"), "{}", page.text);
}
