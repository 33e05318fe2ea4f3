//! Tokens, the policy in force and the audit log, from their pages.

use serde_json::json;

use crate::harness::{Answer, Database, REPO, Server, World, cascade, deleting, run_script, sha};

#[tokio::test]
async fn an_admin_makes_and_revokes_a_token_and_exports_the_log() {
    let world = World::with_policy("[approval]\nexpires_after_days = 3").await;
    world.open(1, &["main.tf"]).await;
    world.settle().await;
    let (mut admin, base) = (world.sign_in("admin").await, format!("/repos/{REPO}"));
    let made = admin.submit(&format!("{base}/tokens"), &[("name", "=nightly()")]).await.expect(200);
    let token = made.between(r#"<pre tabindex="0"><code>"#, "<");
    let upload = || Answer::to(world.server.upload(&token, &sha(1), "pr=1").body(cascade()));
    upload().await.expect(201);

    let page = admin.get(&format!("{base}/settings")).await.expect(200);
    assert!(
        page.text.contains("Used <time")
            && page.text.contains("3 days")
            && !page.text.contains(&token)
    );
    let readers_page = world.sign_in("reviewer").await.page(&format!("{base}/settings")).await;
    assert!(readers_page.contains("3 days") && !readers_page.contains("nightly"));
    let id = page.between(r#"name="id" value=""#, "\"");
    world.server.token("acme/other");
    world
        .server
        .operator()
        .await
        .submit("/repos/acme/other/tokens/revoke", &[("id", &id)])
        .await
        .expect(404);
    admin.submit(&format!("{base}/tokens/revoke"), &[("id", &id)]).await.expect(303);
    upload().await.expect(401);

    let many = "INSERT INTO audit_log (repository_id, actor, action, subject, workspaces, reason, detail)
                SELECT repository_id, 'someone', 'approve', n, '{}', E'a,\"b\"\\nc', 'Deletes `<b>`.'
                FROM plans, generate_series(1, 2500) n";
    world.database.execute(many).await;
    let log = admin.page(&format!("{base}/audit")).await;
    assert!(log.contains("Deletes <code>&#60;b&#62;</code>."), "{log}");
    let export = admin.page(&format!("{base}/audit.csv")).await;
    let rows: Vec<_> =
        csv::Reader::from_reader(export.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 2503);
    assert_eq!(&rows[0][9], "a,\"b\"\nc");
    assert_eq!(&rows[0][10], "Deletes `<b>`.");
    assert_eq!(
        [&rows[2500][4], &rows[2500][6], &rows[2500][7]],
        ["admin", "revoke token", &format!("'=nightly() ({id})")]
    );
}

#[tokio::test]
async fn a_double_click_makes_one_token_and_one_link_and_signs_in() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    server.token(REPO);
    let link = format!("{}{}", server.url, server.link(&[]));
    let shown = run_script("double_click.js", &[&link, REPO]).await;
    assert_eq!(database.count("tokens WHERE name = 'nightly'").await, 1);
    Answer::to(server.upload(shown.trim(), &sha(1), "").body(cascade())).await.expect(201);
    assert_eq!(database.count("sign_in_links WHERE reviewer IS NOT NULL").await, 1);
    assert_eq!(database.count("sessions WHERE kind = 'reviewer'").await, 1);
    let logged = database.texts("SELECT action FROM audit_log WHERE id > 1 ORDER BY id").await;
    assert_eq!(logged, ["create token", "revoke token", "invite reviewer"]);
}

#[tokio::test]
async fn a_form_shows_its_token_again_only_at_once_and_only_to_its_sender() {
    let world = World::new().await;
    let (path, nonce) = (format!("/repos/{REPO}/tokens"), "1".repeat(64));
    let form = [("name", "nightly"), ("nonce", &nonce)];
    let token = |made: Answer| made.expect(200).between(r#"<pre tabindex="0"><code>"#, "<");
    let (mut first, mut second) = (world.server.operator().await, world.server.operator().await);
    let made = token(first.submit(&path, &form).await);
    assert_eq!(token(first.submit(&path, &form).await), made);
    assert_ne!(token(second.submit(&path, &form).await), made);
    world.database.execute("UPDATE tokens SET created_at = now() - interval '2 minutes'").await;
    assert!(!first.submit(&path, &form).await.expect(409).text.contains(&made));
}

const LENIENT: &str = "[approval]\nrisk = 'high'\n[[risk]]\ntype = '*'\nrisk = 'low'";

#[tokio::test]
async fn installing_the_app_reads_the_policy_for_plans_outside_a_pull_request() {
    let world = World::with_policy(LENIENT).await;
    world.github.state().repo().installed = false;
    let plan = world.upload(&sha(1), "", deleting(&["a"])).await.id();
    let outcome = async || {
        world.settle().await;
        let request = world.server.get(&format!("/api/v1/plans/{plan}/verdict"));
        Answer::to(request.bearer_auth(&world.token)).await.expect(200).json["outcome"].take()
    };
    assert_eq!(outcome().await, "block");

    // The second time, the policy has changed while the App was away.
    for (policy, expected) in [(LENIENT, "pass"), ("", "block")] {
        world.github.state().repo().policy = Some(policy.into());
        for is_installed in [false, true] {
            world.github.state().repo().installed = is_installed;
            world.github.deliver("installation_repositories", json!({})).await;
            world.settle().await;
        }
        assert_eq!(outcome().await, expected);
    }
}

#[tokio::test]
async fn the_page_shows_the_policy_or_says_why_none_is_read() {
    let path = format!("/repos/{REPO}/settings");
    let alone = Server::on(&Database::new().await, &[]).await;
    alone.token(REPO);
    let page = alone.operator().await.page(&path).await;
    assert!(page.contains("only through its GitHub App, and it has none"), "{page}");
    assert!(!page.contains(".plancause.toml"));

    let world = World::with_policy("[approval]\nexpires_after_days = 3").await;
    let operator = world.server.operator().await;
    world.github.state().repo().installed = false;
    let page = operator.page(&path).await;
    assert!(page.contains("not installed on this repository") && !page.contains(".plancause.toml"));

    // No webhook tells of this installation.
    world.github.state().repo().installed = true;
    let page = operator.page(&path).await;
    assert!(page.contains("3 days") && !page.contains("These are the defaults"), "{page}");
}

#[tokio::test]
async fn the_log_tells_a_named_reviewer_from_the_github_user_of_that_name() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let plan = format!("/plans/{}", world.upload(&sha(1), "pr=1", cascade()).await.id());
    world.settle().await;
    let named = world.server.reviewer(&["--reviewer", "admin", "--repo", REPO]).await;
    named.decide(&plan, "approve", "").await.expect(303);
    let mut admin = world.sign_in("admin").await;
    admin.submit(&format!("/repos/{REPO}/tokens"), &[("name", "nightly")]).await.expect(200);

    let log = admin.page(&format!("/repos/{REPO}/audit")).await;
    let row = |action: &str| log.split("<tr>").find(|row| row.contains(action)).unwrap();
    assert!(row(">approve<").contains("named reviewer") && !row(">approve<").contains("GitHub"));
    assert!(row("nightly").contains("GitHub user"));
    let with_ids = "SELECT action FROM audit_log WHERE actor = 'admin' AND github_user_id > 0";
    assert_eq!(world.database.texts(with_ids).await, ["create token"]);
}
