//! A workspace's own objects, which the index keeps in batches and a stored summary leaves out.

use serde_json::{Value, json};

use super::{QUEUE, change, known, queue, users};
use crate::harness::{Database, Pipeline, REPO, Server, Solo, plan_of};

const KEYS: &str = "managed, unnest(keys)";

/// A workspace with so many queues of its own, and one that the workspace `queue` has too.
fn sharing(own: impl Iterator<Item = usize>, action: &str) -> Vec<u8> {
    let own = own.map(|it| {
        let value = json!({ "name": format!("q{it}"), "arn": format!("{QUEUE}-{it}") });
        change(&format!("aws_sqs_queue.q{it}"), "no-op", value)
    });
    let shared = change("aws_sqs_queue.same", action, json!({ "name": "jobs", "arn": QUEUE }));
    plan_of(&Vec::from_iter(own.chain([shared])))
}

#[tokio::test]
async fn an_object_that_another_workspace_has_too_is_told_alike_from_the_index_and_the_commit() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    let finding = async |id: &str| -> Value {
        let answer = pipeline.read(&format!("plans/{id}")).await.json;
        assert_eq!(users(&answer), ["app same"]);
        answer["review"]["findings"][0].clone()
    };
    let first = pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await.id();
    pipeline.upload(1, "pr=1&workspace=app", sharing(0..300, "no-op")).await;
    pipeline.upload(2, "pr=2&workspace=app", sharing(0..300, "no-op")).await;
    let last = pipeline.upload(2, "pr=2&workspace=queue", queue("delete")).await.id();
    pipeline.upload(3, "workspace=app", sharing(0..300, "no-op")).await;
    let alone = pipeline.upload(4, "pr=4&workspace=queue", queue("delete")).await.id();

    let (planned, mut indexed) = (finding(&first).await, finding(&alone).await);
    assert_eq!(finding(&last).await, planned);
    indexed["users"][0].as_object_mut().unwrap().remove("as_of").unwrap();
    assert_eq!((&indexed["id"], &indexed["users"]), (&planned["id"], &planned["users"]));
    assert_eq!(indexed["risk"], "high");
}

#[tokio::test]
async fn a_new_object_rewrites_only_its_own_batch() {
    let solo = Solo::new(&[]).await;
    let (pipeline, database) = (solo.pipeline(), &solo.database);
    pipeline.upload(1, "", sharing((0..600).filter(|it| *it != 300), "no-op")).await;
    let first = database.texts("SELECT DISTINCT xmin::text FROM managed").await.remove(0);
    let is_new = format!("managed WHERE xmin::text <> '{first}'");
    pipeline.upload(2, "", sharing((0..600).filter(|it| *it != 300), "no-op")).await;
    assert_eq!(database.count(&is_new).await, 0);
    pipeline.upload(3, "", sharing(0..600, "no-op")).await;
    assert!((1..=2).contains(&database.count(&is_new).await));
    assert!((5..60).contains(&database.count("managed").await));
    assert_eq!(database.count(KEYS).await, 601);
}

#[tokio::test]
async fn an_object_is_gone_once_its_delete_has_passed_the_gate_or_its_workspace_is_forgotten() {
    let solo = Solo::new(&[]).await;
    let (pipeline, query) = (solo.pipeline(), "workspace=app&if_shut=end");
    let gate = pipeline.enter_gate(1, query, sharing(0..40, "delete")).await;
    assert_eq!(known(pipeline).await, ["app same"]);
    let operator = solo.server.operator().await;
    operator.decide(&format!("/plans/{}", gate.id()), "approve", "").await.expect(303);
    assert_eq!(pipeline.gate(1, query, sharing(0..40, "delete")).await, "open");
    assert_eq!(known(pipeline).await, [""; 0]);
    assert!(solo.database.count("managed").await > 0);

    pipeline.upload(2, "workspace=app", sharing(0..40, "no-op")).await;
    assert_eq!(known(pipeline).await, ["app same"]);
    let forgot = solo.server.command().args(["repo", "forget", REPO, "app"]).output().unwrap();
    assert!(forgot.status.success());
    assert_eq!(solo.database.count("managed").await, 0);
}

#[tokio::test]
async fn the_objects_that_had_a_row_each_are_kept_without_their_plan() {
    let database = Database::new().await;
    sqlx::migrate!().run_to(8, &database.pool).await.unwrap();
    // `hash` is the store's: the first eight bytes of SHA-256, with the lowest first.
    let rows = format!(
        r#"CREATE FUNCTION hash(text) RETURNS bigint RETURN (
               SELECT bit_or(get_byte(sha256(convert_to($1, 'UTF8')), at)::bigint << 8 * at) FROM generate_series(0, 7) at);
           INSERT INTO repositories (name) VALUES ('{REPO}');
           INSERT INTO states (repository_id, workspace, plan_id, as_of, digest) VALUES (1, 'app', gen_random_uuid(), now(), 7);
           INSERT INTO uses SELECT 1, hash(key), hash(key), hash(address), NULL, false, convert_to(format(
               '{{"key":"%s","address":"%s","type":"aws_sqs_queue","attribute":"arn","how":"manages","loses":"data","tense":"stays"}}',
               key, address), 'UTF8')
           FROM (SELECT '{QUEUE}-' || n, 'aws_sqs_queue.q' || n FROM generate_series(1, 200) n
                 UNION VALUES ('{QUEUE}-long', 'aws_sqs_queue.' || repeat('long', 40000)), ('{QUEUE}', 'aws_sqs_queue.same'), ('{QUEUE}-odd', 'aws_sqs_queue.odd[\"\\u0000\u0000\"]')) own (key, address)"#
    );
    database.execute(&rows).await;

    let server = Server::on(&database, &[]).await;
    let token = server.token(REPO);
    let pipeline = Pipeline { server: &server, database: &database, token: &token };
    let answer = pipeline.upload(1, "pr=1&workspace=queue", queue("delete")).await.json;
    assert_eq!(users(&answer), ["app same"]);
    assert_eq!(answer["review"]["findings"][0]["risk"], "high");
    assert_eq!((database.count(KEYS).await, database.count("uses").await), (203, 0));
    let odd = ["long", "odd", "200"].map(|it| {
        change(&format!("aws_sqs_queue.{it}"), "delete", json!({ "arn": format!("{QUEUE}-{it}") }))
    });
    let found = users(&pipeline.upload(3, "pr=3&workspace=queue", plan_of(&odd)).await.json);
    assert!(found.contains(&format!("app {}", "long".repeat(40000))));
    assert!(found.len() == 3 && found.contains(&"app q200".into()));
    pipeline.upload(2, "workspace=app", sharing(1..201, "no-op")).await;
    assert_eq!(database.count(KEYS).await, 201);
}
