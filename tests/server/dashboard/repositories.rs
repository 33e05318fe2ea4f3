//! Removing a repository.

use serde_json::json;

use crate::harness::{Answer, Database, REPO, Server, World, cascade, deleting, run_script, sha};

const MISTYPED: &str = "acme/infar";
/// The tables that hold something of a repository's, and must let go of it.
const TABLES: &str = "SELECT DISTINCT table_name::text FROM information_schema.columns
    WHERE table_schema = 'public' AND column_name IN ('repository_id', 'plan_id')
    AND table_name <> 'audit_log'";

#[tokio::test]
async fn a_mistyped_repository_is_removed_on_its_page() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    run_script("repository.js", &[&format!("{}{}", server.url, server.link(&[])), MISTYPED]).await;
    assert_eq!(database.count("repositories").await, 0);
}

#[tokio::test]
async fn commands_say_that_they_add_a_repository_and_remove_it_again() {
    let server = Server::on(&Database::new().await, &[]).await;
    let run = |words: &[&str]| {
        let output = server.command().args(words).output().unwrap();
        let [out, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (output.status.success(), out, said)
    };
    let create = ["token", "create", "--repo", MISTYPED];
    assert!(run(&create).2.contains(&format!("plancause repo remove {MISTYPED}")));
    assert_eq!(run(&create).2, "");
    Answer::to(server.upload(&server.token(REPO), &sha(1), "").body(cascade())).await.expect(201);

    assert!(run(&["repo", "remove", MISTYPED]).0);
    assert!(run(&["repo", "remove", MISTYPED]).2.contains("there is no repository"));
    assert!(run(&["repo", "remove", REPO]).2.contains("--with-plans"));
    assert_eq!(run(&["repo", "list"]).1, format!("{REPO}\n"));
    assert!(run(&["repo", "remove", REPO, "--with-plans"]).0);
    assert_eq!(run(&["repo", "list"]).1, "");
}

#[tokio::test]
async fn removal_takes_all_that_is_the_repositorys_and_leaves_its_log() {
    let world = World::new().await;
    let World { server, database, .. } = &world;
    let elsewhere = format!("/api/v1/plans?repo=acme/other&sha={}", sha(5));
    let elsewhere = server.request(reqwest::Method::POST, &elsewhere);
    let elsewhere = elsewhere.bearer_auth(server.token("acme/other")).body(deleting(&["a"]));
    let kept = format!("/plans/{}", Answer::to(elsewhere).await.expect(201).id());
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&expect=default", cascade()).await;
    assert!(world.say(1, "reviewer", &world.suggested_approval(1).await).await);
    let only_here = server.reviewer(&["--reviewer", "one", "--repo", REPO]).await;
    let both =
        server.reviewer(&["--reviewer", "two", "--repo", REPO, "--repo", "acme/other"]).await;

    let mut operator = server.operator().await;
    let (path, form) = ("/settings/repositories/remove", [("name", REPO), ("confirmation", REPO)]);
    assert!(operator.submit(path, &form).await.expect(409).text.contains("Uninstall"));
    world.github.state().repo().installed = false;
    world.github.deliver("installation_repositories", json!({ "action": "removed" })).await;
    world.settle().await;
    operator.submit(path, &form[..1]).await.expect(400);
    operator.submit(path, &form).await.expect(303);
    world.settle().await;

    let removal = include_str!("../../../src/store/removal.rs");
    for table in database.texts(TABLES).await {
        assert!(removal.contains(&format!("DELETE FROM {table} ")), "removal leaves out {table}");
        let orphans = format!(
            "{table} t WHERE (to_jsonb(t) ->> 'repository_id')::bigint NOT IN (SELECT id FROM repositories)
             OR (to_jsonb(t) ->> 'plan_id')::uuid NOT IN (SELECT id FROM plans)"
        );
        assert_eq!(database.count(&orphans).await, 0, "{table}");
    }
    Answer::to(server.upload(&world.token, &sha(1), "").body(cascade())).await.expect(401);
    only_here.get("/").await.expect(303);
    assert!(both.page(&kept).await.contains("aws_s3_bucket"));
    let log = operator.page("/settings/audit.csv").await;
    for action in [",approve,", ",remove repository,"] {
        assert!(log.lines().any(|line| line.contains(action) && line.contains(REPO)), "{log}");
    }
}

#[tokio::test]
async fn a_repository_can_be_removed_once_the_environment_no_longer_sets_its_app() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    let server = Server::on(&world.database, &[]).await;
    let mut operator = server.operator().await;
    assert!(operator.page(&format!("/repos/{REPO}/settings")).await.contains("Remove repository"));
    let form = [("name", REPO), ("confirmation", REPO)];
    operator.submit("/settings/repositories/remove", &form).await.expect(303);
    assert_eq!(world.database.count("repositories").await, 0);
}
