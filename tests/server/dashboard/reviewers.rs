//! Named reviewers: what each link reaches, and what it ends.

use crate::harness::{Answer, Database, REPO, Server, Visitor, run_script};

const OTHER: &str = "acme/other";
const NAME: &str = "auditor";

async fn start() -> (Server, Database) {
    let database = Database::new().await;
    let server = Server::on(&database, &[]).await;
    for repository in [REPO, OTHER] {
        server.token(repository);
    }
    (server, database)
}

/// The status of each repository's page.
async fn reach(visitor: &Visitor) -> [u16; 2] {
    let status = async |name| visitor.get(&format!("/repos/{name}")).await.status;
    [status(REPO).await, status(OTHER).await]
}

fn token_of(link: &str) -> &str {
    link.split_once('=').unwrap().1
}

#[tokio::test]
async fn the_form_has_no_default_reach_and_its_link_names_reviewer_and_reach() {
    let (server, _database) = start().await;
    run_script("reviewers.js", &[&format!("{}{}", server.url, server.link(&[])), REPO, OTHER])
        .await;
}

#[tokio::test]
async fn a_new_link_sets_the_reach_and_no_session_gains_a_repository() {
    let (server, _database) = start().await;
    let invite =
        async |options: &[&str]| server.reviewer(&[&["--reviewer", NAME], options].concat()).await;
    let first = invite(&["--repo", REPO]).await;
    let mut operator = server.operator().await;
    operator.submit("/settings/reviewers", &[("name", NAME), ("repo", "")]).await.expect(200);
    let second = invite(&[]).await;
    assert_eq!([reach(&first).await, reach(&second).await], [[200, 404]; 2]);

    let wide = invite(&["--all-repos"]).await;
    assert_eq!([reach(&first).await, reach(&wide).await], [[303; 2], [200; 2]]);
    invite(&["--repo", OTHER]).await;
    assert_eq!(reach(&wide).await, [404, 200]);
    assert_eq!(reach(&invite(&["--repo", REPO, "--repo", OTHER]).await).await, [200; 2]);
    assert_eq!(reach(&wide).await, [303; 2]);

    operator.submit("/settings/reviewers", &[("name", "newcomer")]).await.expect(400);
    assert_eq!(reach(&server.reviewer(&["--reviewer", "newcomer"]).await).await, [200; 2]);
}

#[tokio::test]
async fn a_new_link_ends_the_older_ones_and_no_form_brings_one_back() {
    let (server, _database) = start().await;
    let (mut operator, nonce) = (server.operator().await, "1".repeat(64));
    let form = [("name", NAME), ("repo", "*"), ("nonce", &nonce)];
    let made = operator.submit("/settings/reviewers", &form).await.expect(200);
    let older = made.between(&format!("<code>{}", server.url), "<");
    server.nobody().get(&older).await.expect(200);

    let reviewer = server.reviewer(&["--reviewer", NAME, "--repo", REPO]).await;
    operator.submit("/settings/reviewers", &form).await.expect(409);
    server.nobody().submit("/sign-in/link", &[("token", token_of(&older))]).await.expect(403);
    assert_eq!(reach(&reviewer).await, [200, 404]);
}

#[tokio::test]
async fn only_the_form_that_used_a_link_gets_its_session_again_and_only_at_once() {
    let (server, database) = start().await;
    let link = server.link(&["--reviewer", NAME, "--repo", REPO]);
    let nonce = async || server.nobody().get(&link).await.between(r#"name="nonce" value=""#, "\"");
    let (own, other) = (nonce().await, nonce().await);
    let form = |nonce| [("token", token_of(&link)), ("nonce", nonce)];

    let send = async || Answer::to(server.nobody().form("/sign-in/link", &form(&own))).await;
    let (first, second) = tokio::join!(send(), send());
    assert_eq!(first.expect(303).headers["set-cookie"], second.expect(303).headers["set-cookie"]);
    let mut reviewer = server.nobody();
    for _ in 0..2 {
        reviewer.submit("/sign-in/link", &form(&own)).await.expect(303);
        assert_eq!(reach(&reviewer).await, [200, 404]);
    }
    for nonce in [other.as_str(), ""] {
        server.nobody().submit("/sign-in/link", &form(nonce)).await.expect(403);
    }
    database.execute("UPDATE sessions SET checked_at = now() - interval '2 minutes'").await;
    send().await.expect(403);
}

#[tokio::test]
async fn a_repositorys_log_has_the_coming_and_going_of_its_own_reviewers() {
    let (server, _database) = start().await;
    let mut operator = server.operator().await;
    for (name, repo) in [("here", REPO), ("elsewhere", OTHER), ("everywhere", "*")] {
        operator.submit("/settings/reviewers", &[("name", name), ("repo", repo)]).await.expect(200);
        operator.submit("/settings/reviewers/remove", &[("name", name)]).await.expect(303);
    }
    for repo in [REPO, OTHER] {
        server.link(&["--reviewer", "moved", "--repo", repo]);
    }
    let log = operator.page(&format!("/repos/{REPO}/audit.csv")).await;
    let rows = csv::Reader::from_reader(log.as_bytes()).into_records().map(Result::unwrap);
    let rows = rows.map(|row| format!("{} {}", &row[6], &row[7]));
    let expected = ["moved", "everywhere", "here"]
        .map(|name| ["remove", "invite"].map(|step| format!("{step} reviewer {name}")));
    assert_eq!(rows.filter(|row| row.contains("reviewer")).collect::<Vec<_>>(), expected.concat());
}
