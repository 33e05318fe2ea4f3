//! What the database holds: no secret, no more than retention allows, and nothing that a backup loses.

use std::path::Path;
use std::process::Command;

use reqwest::multipart::{Form, Part};
use serde_json::Value;

use crate::harness::{Answer, Database, REPO, Server, World, postgres_program, sha};
use crate::harness::{cascade, case_file, cases, deleting, harmless};
use crate::private_database::{closed_folder, serve_in};

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
async fn no_secret_of_the_cases_is_stored_logged_or_sent_to_github() {
    let world = World::with(Database::new().await, &[("PLANCAUSE_LOG", "debug")]).await;
    world.open(1, &["main.tf"]).await;
    let (mut secrets, mut outputs) = (Vec::new(), String::new());
    for case in std::fs::read_dir(cases()).unwrap().map(|entry| entry.unwrap().path()) {
        let expected = std::fs::read(case.join("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let own: Vec<String> = serde_json::from_value(expected["secrets"].clone()).unwrap();
        let all_parts = [("plan", "plan.json"), ("log", "log.jsonl"), ("source", "tfplan")];
        for parts in [&all_parts[..], &all_parts[..2]].into_iter().filter(|_| !own.is_empty()) {
            let files = parts
                .iter()
                .filter_map(|(name, file)| Some((*name, std::fs::read(case.join(file)).ok()?)));
            let form =
                files.fold(Form::new(), |form, (name, bytes)| form.part(name, Part::bytes(bytes)));
            let query =
                format!("pr=1&workspace={}-{}", case.file_name().unwrap().display(), parts.len());
            outputs +=
                &Answer::to(world.server.upload(&world.token, &sha(1), &query).multipart(form))
                    .await
                    .expect(201)
                    .text;
        }
        secrets.extend(own);
    }
    // A parser's complaint could quote what it was reading.
    let whole = case_file("secret-canaries", "plan.json");
    for end in (1..20).map(|step| whole.len() * step / 20) {
        outputs +=
            &Answer::to(world.server.upload(&world.token, &sha(1), "").body(whole[..end].to_vec()))
                .await
                .expect(422)
                .text;
    }
    outputs +=
        &(world.comment(1).await + &world.check(&sha(1)).await.summary + &world.server.log());

    let dump = String::from_utf8(world.database.dump(&[])).unwrap();
    let columns =
        dump.split(['\t', '\n']).filter_map(|field| hex::decode(field.strip_prefix(r"\\x")?).ok());
    let unpacked = columns.map(|bytes| {
        String::from_utf8_lossy(&zstd::decode_all(&bytes[..]).unwrap_or(bytes)).into_owned()
    });
    let everything = unpacked.collect::<String>() + &dump + &outputs;
    assert!(secrets.len() > 10 && everything.contains("plancause_format"));
    secrets.extend([
        world.token.clone(),
        crate::fake_github::WEBHOOK_SECRET.into(),
        "PRIVATE KEY-----\nMII".into(),
    ]);
    secrets.extend(world.github.state().installation_tokens.clone());
    for secret in secrets {
        let escaped = Value::from(secret.as_str()).to_string();
        assert!(
            !everything.contains(&secret) && !everything.contains(escaped.trim_matches('"')),
            "{secret}"
        );
    }
}

#[tokio::test]
async fn retention_is_off_unless_set_and_spares_open_heads_approvals_and_the_audit_log() {
    let mut world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let old = world.upload(&sha(1), "pr=1", cascade()).await;
    assert!(world.say(1, "reviewer", &format!("/plancause approve {}", old.cause())).await);
    world.push(1, &sha(2), "author").await;
    let head = world.upload(&sha(2), "pr=1", deleting(&["logs"])).await.id();
    world.upload(&sha(4), "", deleting(&["logs", "old"])).await;
    world.settle().await;

    assert!(world.database.count("resources").await > 2);
    let before = world.database.texts("SELECT id::text FROM plans ORDER BY id").await;
    world.database.execute("UPDATE plans SET received_at = now() - interval '31 days'").await;
    let recent = world.upload(&sha(3), "", harmless()).await.id();

    let all = [before, vec![recent.clone()]].concat();
    for (days, kept) in [(None, &all[..]), (Some("30"), &[head, recent][..])] {
        world.server.kill();
        world
            .server
            .settings
            .extend(days.map(|days| ("PLANCAUSE_RETENTION_DAYS".into(), days.into())));
        world.start_again().await;
        world.settle().await;
        assert_eq!(world.database.texts("SELECT id::text FROM plans ORDER BY id").await, kept);
    }
    for table in ["plan_documents", "items", "changes", "change_batches"] {
        assert_eq!(world.database.count(&format!("{table} WHERE plan_id = '{}'", all[0])).await, 0);
    }
    let searchable = world.database.texts("SELECT address FROM resources").await;
    assert_eq!(searchable, [r#"aws_s3_bucket.data["logs"]"#]);
    assert_eq!(world.database.count("approvals").await, 1);
    assert_eq!(world.database.count("audit_log WHERE action = 'approve'").await, 1);
}

/// The steps of docs/operating.md.
#[tokio::test]
async fn the_private_database_comes_back_from_a_dump_and_from_a_copy() {
    let _for_its_programs = Database::new().await;
    let (original, restored, copies) = (closed_folder(), closed_folder(), closed_folder());
    let mut server = serve_in(original.path()).await;
    let token = server.token(REPO);
    let uploaded = Answer::to(server.upload(&token, &sha(1), "").body(cascade())).await.expect(201);
    let has_the_plan = async |server: &Server| {
        let read = server.get(&format!("/api/v1/plans/{}", uploaded.id())).bearer_auth(&token);
        assert_eq!(Answer::to(read).await.expect(200).json["review"], uploaded.json["review"]);
    };
    let client = |program, data_dir: &Path| {
        let mut command = Command::new(postgres_program(program));
        command.env_clear().arg("-h").arg(data_dir.join("postgres")).args([
            "-U",
            "plancause",
            "-d",
            "postgres",
        ]);
        command
    };
    let dump = copies.path().join("plancause.dump");
    run(client("pg_dump", original.path()).args(["-Fc", "-f"]).arg(&dump));

    let mut fresh = serve_in(restored.path()).await;
    // Its Postgres goes on.
    fresh.kill();
    run(client("pg_restore", restored.path())
        .args(["--clean", "--if-exists", "--single-transaction"])
        .arg(&dump));
    fresh.start_again().await;
    has_the_plan(&fresh).await;

    server.stop().await;
    run(Command::new("cp").arg("-R").arg(original.path()).arg(copies.path().join("data")));
    has_the_plan(&serve_in(&copies.path().join("data")).await).await;
}
