//! Every later release must open what this one stored.

use std::path::PathBuf;

use plancause::ids::PlanId;
use plancause::service::{Job, Vault};

use crate::across::{queue, users};
use crate::fake_github::{FakeGitHub, Pull, Run};
use crate::harness::{Answer, Database, Pipeline, REPO, Server, World, sha};
use crate::harness::{cascade, case_file, deleting, dumps, failed, harmless};

const KEY: &str = "the key of the stored-data fixtures";

#[tokio::test]
async fn credentials_under_another_key_stop_the_start() {
    let database = Database::new().await;
    let store = database.store().await;
    store.insert_sealed_app(&Vault::new(KEY).seal(b"credentials").unwrap(), "app").await.unwrap();
    for key in [String::new(), KEY.to_uppercase()] {
        let mut serve = crate::harness::plancause();
        serve.args(["serve", "--listen", "127.0.0.1:0", "--database-url", &database.url]);
        let output = serve.env("PLANCAUSE_SECRET_KEY", key).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("PLANCAUSE_SECRET_KEY"));
    }
}

/// `PLANCAUSE_KEEP_DUMP=NAME` keeps the dump as a fixture. Do that once for each release that
/// changes what is stored, and never edit or remove an older one.
#[tokio::test]
async fn a_dump_made_now_opens_whole() {
    let world = World::with_policy(crate::check::MAP).await;
    let pull = Pull::new(1, &sha(1), &["modules/main.tf"]);
    let run = Run::new(10, &pull).with_plan("prod", &cascade());
    world.open_pull(pull).await;
    world.run(run).await;
    world.upload(&sha(1), "pr=1&workspace=dev", failed()).await;
    let many: Vec<String> = (0..70).map(|number| number.to_string()).collect();
    let rejected = world.upload(&sha(1), "pr=1&workspace=logs", deleting(&many)).await.cause();
    let approved = world.upload(&sha(1), "pr=1&workspace=prod", cascade()).await.cause();
    world.upload(&sha(2), "", case_file("gcp-binding-drops-members", "plan.json")).await;
    world.upload(&sha(2), "workspace=queue", queue("no-op")).await;
    for command in [
        format!("approve {approved} empty"),
        format!("reject {rejected}"),
        "waive dev broken".into(),
    ] {
        assert!(world.say(1, "reviewer", &format!("/plancause {command}")).await);
    }
    world.upload(&sha(3), "pr=404", harmless()).await;
    world.drain().await;
    let store = world.database.store().await;
    store.insert_sealed_app(&Vault::new(KEY).seal(b"credentials").unwrap(), "app").await.unwrap();

    let dump = world.database.dump(&["--no-owner"]);
    opens_whole(&dump).await;
    if let Ok(name) = std::env::var("PLANCAUSE_KEEP_DUMP") {
        // An older psql does not know these lines.
        let lines = str::from_utf8(&dump).unwrap().split_inclusive('\n');
        let kept = lines
            .filter(|line| !line.starts_with("\\restrict ") && !line.starts_with("\\unrestrict "));
        std::fs::write(dumps().join(format!("{name}.sql")), kept.collect::<String>()).unwrap();
    }
}

#[tokio::test]
async fn every_kept_dump_opens_whole() {
    let paths: Vec<PathBuf> =
        std::fs::read_dir(dumps()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        opens_whole(&std::fs::read(path).unwrap()).await;
    }
}

async fn opens_whole(dump: &[u8]) {
    let database = Database::new().await;
    database.restore(dump);
    let store = database.store().await;
    for job in database.texts("SELECT job FROM jobs").await {
        serde_json::from_str::<Job>(&job).unwrap();
    }
    assert_eq!(
        Vault::new(KEY).open(&store.sealed_app().await.unwrap().unwrap()).unwrap(),
        b"credentials"
    );

    assert_eq!(database.count("audit_log").await, 5);

    let mut settings = FakeGitHub::start().await.settings();
    settings.push(("DATABASE_URL", database.url.clone()));
    let server =
        Server::start(settings.into_iter().map(|(name, value)| (name.to_owned(), value))).await;
    let (token, ids) = (server.token(REPO), database.texts("SELECT id::text FROM plans").await);
    // Only the dumps since migration 0009 have this workspace.
    let has_queue = database.count("states WHERE workspace = 'queue'").await == 1;
    assert_eq!(ids.len(), 6 + usize::from(has_queue));
    let verdict = Answer::to(server.get("/api/v1/pulls/1/verdict").bearer_auth(&token))
        .await
        .expect(200)
        .json;
    let items = verdict["items"].as_array().unwrap().iter();
    let decided: Vec<_> = items.map(|item| item["decisions"][0]["kind"].clone()).collect();
    // The approval has expired in an old dump.
    assert!(
        decided == ["rejection", "approval"] || verdict.to_string().contains("has expired"),
        "{verdict}"
    );
    assert!(decided.contains(&"rejection".into()));
    assert_eq!(verdict["workspaces"][0]["waiver"]["reason"], "broken");
    // An open pull request's plans are reviewed again at the start, which may change their items.
    database.await_lists().await;
    let mut withheld = 0;
    for id in ids.iter().map(|id| id.parse::<PlanId>().unwrap()) {
        let read = Answer::to(server.get(&format!("/api/v1/plans/{id}")).bearer_auth(&token))
            .await
            .expect(200);
        let stored = database.texts(&format!("SELECT id FROM items WHERE plan_id = '{id}'")).await;
        assert!(stored.iter().all(|item| read.text.contains(item)));
        assert!(store.redacted_plan(id).await.unwrap().variables.is_empty());
        let addresses =
            format!("SELECT address FROM changes WHERE plan_id = '{id}' ORDER BY position");
        for (position, address) in (0..).zip(database.texts(&addresses).await) {
            let change = store.change(id, position).await.unwrap().unwrap();
            assert_eq!(change.key(), address);
            withheld += change.before().entries().filter(|(_, value)| value.is_withheld()).count();
        }
    }
    assert!(withheld > 0, "the unchanged values of updates are still served");
    if has_queue {
        let pipeline = Pipeline { server: &server, database: &database, token: &token };
        let answer = pipeline.upload(9, "workspace=other", queue("delete")).await;
        assert_eq!(users(&answer.json), ["queue jobs"]);
    }
    database.await_lists().await;
}
