//! What the pages show.

use serde_json::{Value, json};

use crate::harness::{Answer, CASCADE, Database, REPO, Server, Solo, Visitor, World};
use crate::harness::{cascade, case_file, cases, deleting, harmless, sha};

const BUCKET: &str = "module.ingest.google_storage_bucket.landing";

#[track_caller]
pub fn assert_shows(page: &str, expected: &[&str], unexpected: &[&str]) {
    expected.iter().for_each(|text| assert!(page.contains(text), "no {text} in {page}"));
    unexpected.iter().for_each(|text| assert!(!page.contains(text), "{text} in {page}"));
}

async fn caught_up(world: &World) {
    world.settle().await;
    world.database.await_lists().await;
}

/// The pull requests in the inbox, in order.
async fn inbox(visitor: &Visitor, query: &str) -> Vec<String> {
    let page = visitor.page(&format!("/?{query}")).await;
    page.split(">Change ").skip(1).map(|rest| rest.split('<').next().unwrap().into()).collect()
}

#[tokio::test]
async fn a_cascade_is_one_card_with_its_source_after_a_restart() {
    let mut world = World::new().await;
    world.open(1, &["envs/prod/main.tf"]).await;
    let part = |file| reqwest::multipart::Part::bytes(case_file(CASCADE, file));
    let form = reqwest::multipart::Form::new()
        .part("plan", part("plan.json"))
        .part("source", part("tfplan"));
    let upload = world.server.upload(&world.token, &sha(1), "pr=1&dir=envs/prod").multipart(form);
    let url = format!("/plans/{}", Answer::to(upload).await.expect(201).id());
    world.settle().await;
    world.server.kill();
    world.start_again().await;

    let reviewer = world.sign_in("reviewer").await;
    let page = reviewer.page(&url).await;
    assert_eq!(page.matches("Deferred read").count(), 1);
    let source = format!("{}/{REPO}/blob/{}/envs/prod/main.tf#L11", world.github.url, sha(1));
    assert_shows(
        &page,
        &["<code>google_service_account.ingest</code>", &source, "forces replacement"],
        &["style=", "<script>"],
    );

    let diff = reviewer.page(&format!("{url}/diff?address={BUCKET}")).await;
    assert_shows(
        &diff,
        &[r#"<p class="changed in0 forces"><b>~</b><span>name = "#, "(known after apply)"],
        &["<html"],
    );
    assert_shows(
        &reviewer.page(&format!("{url}/changes?q=BUCKET.land")).await,
        &["bucket.landing"],
        &["topic"],
    );
    assert_shows(
        &reviewer.page(&format!("{url}/changes?action=update")).await,
        &["account.ingest"],
        &["landing"],
    );
    reviewer.get(&format!("{url}/diff?address=nothing")).await.expect(404);
    reviewer.get(&format!("{url}/changes?q=%00")).await.expect(400);
}

#[tokio::test]
async fn the_inbox_follows_uploads_decisions_pushes_and_the_policy() {
    let world = World::new().await;
    let images = case_file("newer-image-replaces-instances", "plan.json");
    for (number, workspace, plan) in
        [(1, "data", cascade()), (2, "web", images), (3, "web", harmless())]
    {
        world.open(number, &["main.tf"]).await;
        world
            .upload(&sha(number as u32), &format!("pr={number}&workspace={workspace}"), plan)
            .await;
    }
    caught_up(&world).await;
    let reviewer = world.sign_in("reviewer").await;
    assert_eq!(inbox(&reviewer, &format!("repo={REPO}")).await, ["1", "2"]);
    for query in ["workspace=web", "risk=medium", "kind=data_changed", "q=AWS_instance.no"] {
        assert_eq!(inbox(&reviewer, query).await, ["2"], "{query}");
    }
    assert_eq!(inbox(&reviewer, "repo=acme/other").await, [""; 0]);
    assert_shows(
        &reviewer.page("/search?q=Landing").await,
        &["bucket.landing"],
        &["aws_instance.node"],
    );

    reviewer.decide(&format!("/repos/{REPO}/pulls/1"), "approve", "").await.expect(303);
    caught_up(&world).await;
    assert_eq!(inbox(&reviewer, "").await, ["2"]);

    world.github.state().repo().policy = Some("[approval]\nrisk = 'high'".into());
    reviewer.end(&format!("/repos/{REPO}/pulls/1"), "Revoke").await.expect(303);
    caught_up(&world).await;
    assert_eq!(inbox(&reviewer, "").await, ["1"]);

    world.push(1, &sha(9), "author").await;
    caught_up(&world).await;
    assert_eq!(inbox(&reviewer, "").await, [""; 0]);
}

#[tokio::test]
async fn a_pull_request_shows_its_workspaces_and_pushes_and_approves_only_what_it_showed() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let old = world.upload(&sha(1), "pr=1&workspace=a", deleting(&["x"])).await;
    world.push(1, &sha(2), "author").await;
    world.upload(&sha(2), "pr=1&workspace=a&expect=a,b,c", cascade()).await;
    world.settle().await;
    let (reviewer, url) = (world.sign_in("reviewer").await, format!("/repos/{REPO}/pulls/1"));
    let early = reviewer.get(&url).await.expect(200);
    assert_shows(
        &early.text,
        &["In 1 of 3 workspaces", "New in this push", ">Gone<", "Awaited"],
        &[],
    );
    assert_shows(
        &reviewer.page(&format!("/plans/{}", old.id())).await,
        &["A later push"],
        &["Approve</button>"],
    );

    world.upload(&sha(2), "pr=1&workspace=b", cascade()).await;
    world.upload(&sha(2), "pr=1&workspace=c", harmless()).await;
    reviewer.decide_on(&early, "approve", "").await.expect(409);
    world.sign_in("author").await.decide(&url, "approve", "").await.expect(403);
    assert_eq!(world.conclusion(&sha(2)).await, "failure");
    reviewer.decide(&url, "approve", "").await.expect(303);
    assert_eq!(world.conclusion(&sha(2)).await, "success");

    world.upload(&sha(3), "workspace=a", cascade()).await;
    assert_shows(
        &reviewer.page(&format!("/repos/{REPO}")).await,
        &["2 ×", "Deferred read", "4 high risk"],
        &["aws_s3"],
    );
    let history = reviewer.page(&format!("/repos/{REPO}/resource?address={BUCKET}")).await;
    assert_eq!(history.matches("Deferred read").count(), 3);
}

#[tokio::test]
async fn the_causes_on_a_page_can_be_approved_together() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    for (workspace, plan) in [("a", cascade()), ("b", deleting(&["x"])), ("c", deleting(&["y"]))] {
        world.upload(&sha(1), &format!("pr=1&workspace={workspace}&expect=a,b,c"), plan).await;
    }
    let reviewer = world.sign_in("reviewer").await;
    let mut page = reviewer.get(&format!("/repos/{REPO}/pulls/1")).await.expect(200);
    page.text = page.text.split_off(page.text.find("The 3 above").unwrap());
    reviewer.decide_on(&page, "approve", "").await.expect(303);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn the_losses_add_up_to_the_destroys() {
    let solo = Solo::new(&[]).await;
    let plan = case_file("rename-without-moved", "plan.json");
    let id = solo.pipeline().upload(1, "", plan).await.id();
    let page = solo.server.operator().await.page(&format!("/plans/{id}")).await;
    assert_shows(&page, &["2 destroys", "data lost · 1", "harmless · 1"], &[]);
}

#[tokio::test]
async fn every_case_has_a_page_without_its_secrets() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    let (token, operator) = (server.token(REPO), server.operator().await);
    for folder in std::fs::read_dir(cases())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let read = |file| std::fs::read(folder.join(file));
        let plan = read("plan.json").or_else(|_| read("log.jsonl")).unwrap();
        let uploaded = Answer::to(server.upload(&token, &sha(1), "").body(plan)).await;
        let mut shown = operator.page(&format!("/plans/{}", uploaded.id())).await;
        let causes = uploaded.json["review"]["causes"].as_array().unwrap();
        assert!(causes.iter().all(|cause| shown.contains(cause["id"].as_str().unwrap())));
        for rest in shown.clone().split("data-diff=\"").skip(1) {
            shown += &operator.page(rest.split('"').next().unwrap()).await;
        }
        let expected: Value = serde_json::from_slice(&read("expected.json").unwrap()).unwrap();
        for secret in expected["secrets"].as_array().into_iter().flatten() {
            assert!(!shown.contains(secret.as_str().unwrap()), "{secret} in {folder:?}");
        }
    }
}

#[tokio::test]
async fn any_text_stays_text_and_any_size_stays_small() {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    let (token, operator) = (server.token(REPO), server.operator().await);
    let hostile = "<img src=x>\"'`&\u{202e}\n";
    let keys: Vec<String> = (0..3000).map(|number| format!("{hostile}{number}")).collect();
    let mut plan: Value = serde_json::from_slice(&deleting(&keys)).unwrap();
    let wide: serde_json::Map<_, _> =
        (0..5000).map(|number| (format!("{hostile}{number}"), json!(hostile))).collect();
    for change in &mut plan["resource_changes"].as_array_mut().unwrap()[..2] {
        change["change"]["before"] = json!({ "a": hostile.repeat(100_000), "tags": wide });
    }
    let upload =
        server.upload(&token, &sha(1), "pr=1&workspace=%3Cimg%20src=x%3E").body(plan.to_string());
    let uploaded = Answer::to(upload).await.expect(201);
    let (url, pull) = (format!("/plans/{}", uploaded.id()), format!("/repos/{REPO}/pulls/1"));
    operator.decide(&url, "reject", hostile).await.expect(303);
    let address =
        plancause::github::escape(plan["resource_changes"][0]["address"].as_str().unwrap());
    let cause = format!("{url}/causes/{}", uploaded.cause());
    database.await_lists().await;
    let of_address =
        [format!("{url}/change"), format!("{url}/diff"), format!("/repos/{REPO}/resource")];
    let others = [
        &url,
        &pull,
        &cause,
        &format!("{url}/changes"),
        "/plans",
        "/search?q=%3Cimg",
        "/settings/audit",
    ];
    for path in of_address
        .map(|path| format!("{path}?address={address}"))
        .into_iter()
        .chain(others.map(String::from))
    {
        let page = operator.page(&path).await;
        assert!(page.len() < 500_000, "{path} has {} bytes", page.len());
        assert_shows(&page, &["&#60;img src=x&#62;"], &["<img", "\u{202e}"]);
    }
    assert_shows(&operator.page(&format!("{cause}?page=29")).await, &["Previous"], &["Next"]);
    assert_shows(
        &operator.page(&format!("{cause}?page=4000000000")).await,
        &["Previous"],
        &["Next"],
    );
    let whole = operator.page(&format!("{url}/change.txt?address={address}")).await;
    assert_eq!(whole.lines().count(), 100_000 + 5000 + 2);
}
