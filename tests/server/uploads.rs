//! `POST` and `GET /api/v1/plans`, on a server without GitHub.

use std::io::Write;

use reqwest::Method;
use reqwest::multipart::{Form, Part};

use crate::harness::{
    Answer, CASCADE, REPO, Solo, cascade, case_file, deleting, failed, harmless, sha,
};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn the_same_plan_is_one_plan_however_it_is_sent() {
    let Solo { server, database, token } = Solo::new(&[]).await;
    let upload = || server.upload(&token, &sha(1), "pr=1");
    let first = Answer::to(upload().body(cascade())).await.expect(201);
    assert_eq!(first.json["url"], format!("{}/plans/{}", server.url, first.id()));

    let zstd = zstd::encode_all(&cascade()[..], 3).unwrap();
    let repeats = [
        upload().header("content-encoding", "gzip").body(gzip(&cascade())),
        upload().header("content-encoding", "zstd").body(zstd.clone()),
        upload().body(zstd),
        upload().multipart(Form::new().part("plan", Part::bytes(gzip(&cascade())))),
    ];
    for repeat in repeats {
        assert_eq!(Answer::to(repeat).await.expect(200).json, first.json);
    }
    let elsewhere = server.upload(&token, &sha(1), "pr=1&workspace=prod").body(cascade());
    assert_ne!(Answer::to(elsewhere).await.expect(201).id(), first.id());
    assert_eq!(database.count("plans").await, 2);
    assert_eq!(database.count("jobs WHERE repository_id IS NOT NULL").await, 0);
}

#[tokio::test]
async fn repeats_that_race_make_one_plan() {
    let Solo { server, database, token } = Solo::new(&[]).await;
    let upload = |_| Answer::to(server.upload(&token, &sha(1), "pr=1&expect=a,b").body(cascade()));
    let answers = futures_util::future::join_all((0..12).map(upload)).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 201).count(), 1);
    assert!(answers.iter().all(|answer| answer.id() == answers[0].id()));
    assert_eq!(database.count("changes WHERE cause_id IS NOT NULL").await, 6);
}

#[tokio::test]
async fn the_source_gives_locations_and_a_log_fails_the_plan() {
    let Solo { server, token, .. } = Solo::new(&[]).await;
    let send = async |parts: Vec<(&'static str, Vec<u8>)>| {
        let form = parts
            .into_iter()
            .fold(Form::new(), |form, (name, bytes)| form.part(name, Part::bytes(bytes)));
        Answer::to(server.upload(&token, &sha(1), "").multipart(form)).await
    };
    let located =
        send(vec![("source", case_file(CASCADE, "tfplan")), ("plan", cascade())]).await.expect(201);
    assert!(located.json["review"]["causes"][0]["location"].as_str().unwrap().contains(".tf:"));
    for parts in [vec![("log", failed())], vec![("plan", harmless()), ("log", failed())]] {
        assert_eq!(send(parts).await.expect(201).json["review"]["status"], "failed");
    }
    send(vec![("plan", cascade()), ("plan", harmless())]).await.expect(400);
    send(vec![("plans", cascade())]).await.expect(400);
    send(vec![("plan", cascade()), ("source", harmless())]).await.expect(422);
    send(vec![("plan", harmless()), ("source", case_file(CASCADE, "tfplan"))]).await.expect(422);
    let encrypted = br#"{"meta":{},"encrypted_data":"AA=="}"#.to_vec();
    send(vec![("plan", cascade()), ("source", encrypted)]).await.expect(201);
}

#[tokio::test]
async fn a_token_reaches_its_own_repository_alone_until_it_is_revoked() {
    let Solo { server, database, token } = Solo::new(&[]).await;
    let id = Answer::to(server.upload(&token, &sha(1), "").body(cascade())).await.expect(201).id();
    let (path, other) = (format!("/api/v1/plans/{id}"), server.token("acme/other"));
    Answer::to(server.get(&path)).await.expect(401);
    Answer::to(server.get(&path).bearer_auth("plancause_guess")).await.expect(401);
    Answer::to(server.get(&path).bearer_auth(&other)).await.expect(404);
    Answer::to(server.get("/api/v1/plans/1").bearer_auth(&token)).await.expect(404);
    Answer::to(server.upload(&other, &sha(1), "").body(cascade())).await.expect(403);
    Answer::to(server.get(&path).bearer_auth(&token)).await.expect(200);

    let run = |arguments: &[&str]| {
        server.command().arg("token").args(arguments).args(["--repo", REPO]).output().unwrap()
    };
    let listed = String::from_utf8(run(&["list"]).stdout).unwrap();
    assert!(listed.starts_with("1\tpipeline\t") && listed.contains("last used"), "{listed}");
    assert_eq!(run(&["revoke", "2"]).status.code(), Some(2));
    assert!(run(&["revoke", "1"]).status.success());
    Answer::to(server.get(&path).bearer_auth(&token)).await.expect(401);
    assert!(!String::from_utf8_lossy(&database.dump(&[])).contains(&token["plancause_".len()..]));
}

#[tokio::test]
async fn bad_requests_get_problem_details_and_store_nothing() {
    let Solo { server, database, token } = Solo::new(&[]).await;
    let with_query = |query| server.upload(&token, &sha(1), query).body(harmless());
    let with_body = |body: &[u8]| server.upload(&token, &sha(1), "").body(body.to_vec());
    let requests = [
        (422, with_body(b"")),
        (422, with_body(b"{}")),
        (422, with_body(br#"{"version": 4, "serial": 1, "lineage": "x", "resources": []}"#)),
        (422, with_body(&cascade()[..2000])),
        (422, with_body(&[harmless(), cascade()].concat())),
        (422, with_body(&case_file(CASCADE, "tfplan"))),
        (400, with_body(&gzip(&cascade())[..500])),
        (415, with_body(b"{}").header("content-encoding", "br")),
        (400, server.upload(&token, "main", "").body(harmless())),
        (400, with_query("pr=0")),
        (400, with_query("pr=one")),
        (400, with_query("workspace=")),
        (400, with_query("workspace=a%00b")),
        (400, with_query("expect=a%0Ab")),
        (400, with_query("dir=../up")),
        (400, with_query("run_url=javascript:alert(1)")),
        (405, server.request(Method::DELETE, "/api/v1/plans")),
        (404, server.get("/api/v1/nothing")),
    ];
    for (status, request) in requests {
        let answer = Answer::to(request).await.expect(status);
        assert_eq!(answer.headers["content-type"], "application/problem+json");
        assert_eq!(answer.json["status"], status);
        assert!(
            answer.json["detail"].as_str().is_some_and(|detail| detail.len() > 10),
            "{}",
            answer.text
        );
    }
    assert_eq!(database.count("plans").await, 0);
}

#[tokio::test]
async fn any_address_can_be_stored() {
    let Solo { server, database, token } = Solo::new(&[]).await;
    let mut random = fastrand::Rng::with_seed(1);
    let long: String =
        std::iter::repeat_with(|| random.char('\u{10000}'..'\u{20000}')).take(3000).collect();
    let plan = String::from_utf8(deleting(&["NUL", "'); DROP TABLE plans; --", &long])).unwrap();
    let upload = server.upload(&token, &sha(1), "").body(plan.replace("NUL", "\\u0000"));
    Answer::to(upload).await.expect(201);
    assert_eq!(database.count("changes").await, 3);
}

#[tokio::test]
async fn health_metrics_and_the_description_need_no_token() {
    let Solo { server, token, .. } = Solo::new(&[]).await;
    Answer::to(server.upload(&token, &sha(1), "").body(cascade())).await.expect(201);
    Answer::to(server.get("/healthz")).await.expect(200);
    Answer::to(server.get("/readyz")).await.expect(200);
    let metrics = Answer::to(server.get("/metrics")).await.expect(200).text;
    assert!(
        metrics.contains(r#"plancause_plans_total{risk="high"} 1"#) && !metrics.contains(REPO),
        "{metrics}"
    );

    let description = Answer::to(server.get("/api/openapi.json")).await.expect(200);
    assert!(description.json["paths"]["/api/v1/plans"]["post"]["responses"]["201"].is_object());
    for link in description.text.split(r##""$ref":"#"##).skip(1) {
        let link = link.split('"').next().unwrap();
        assert!(description.json.pointer(link).is_some(), "{link} leads nowhere");
    }
}
