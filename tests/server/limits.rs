//! Sizes, rates and slow clients.

use std::io::Write;

use futures_util::stream;
use reqwest::multipart::{Form, Part};
use serde_json::{Map, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::check::FROM_ACTIONS;
use crate::harness::{Answer, REPO, Server, Solo, World, deleting, eventually, harmless, sha};
use crate::uploads::gzip;

/// A harmless plan of this many bytes.
pub fn padded(size: usize) -> Vec<u8> {
    let mut plan = harmless();
    plan.resize(size, b' ');
    plan
}

/// An upload that has sent its headers and nothing else.
pub async fn begin_upload(server: &Server, token: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    let head = format!(
        "POST /api/v1/plans?repo={REPO}&sha={} HTTP/1.1\r\nhost: plancause\r\nexpect: 100-continue\r\n\
         authorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n",
        sha(1)
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

/// The status of the next reply.
pub async fn status(stream: &mut TcpStream) -> u16 {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8_lossy(&head[9..12]).parse().unwrap()
}

#[tokio::test]
async fn the_size_limit_holds_to_the_byte_however_the_body_comes() {
    let Solo { server, token, .. } = Solo::new(&[("PLANCAUSE_MAX_PLAN_MIB", "3")]).await;
    for (size, is_taken) in [(3 << 20, true), ((3 << 20) + 1, false), (20 << 20, false)] {
        let plan = padded(size);
        let chunks: Vec<std::io::Result<Vec<u8>>> =
            plan.chunks(1 << 16).map(|it| Ok(it.to_vec())).collect();
        let bodies =
            [gzip(&plan).into(), plan.into(), reqwest::Body::wrap_stream(stream::iter(chunks))];
        for body in bodies {
            let status = Answer::to(server.upload(&token, &sha(1), "").body(body)).await.status;
            assert_eq!(
                status,
                if is_taken { status.clamp(200, 201) } else { 413 },
                "for {size} bytes"
            );
        }
    }
    assert_eq!(status(&mut begin_upload(&server, &token, 1 << 40).await).await, 413);
}

#[tokio::test]
async fn a_compression_bomb_is_refused_without_being_held() {
    let Solo { server, token, .. } = Solo::new(&[]).await;
    let mut frame = zstd::Encoder::new(Vec::new(), 1).unwrap();
    frame.write_all(&vec![b' '; 64 << 20]).unwrap();
    // A terabyte.
    let bomb = frame.finish().unwrap().repeat(16 << 10);
    Answer::to(server.upload(&token, &sha(1), "").body(bomb)).await.expect(413);

    #[cfg(target_os = "linux")]
    {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.process_id())).unwrap();
        let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
        assert!(peak.parse::<usize>().unwrap() < 256 << 10, "it took {peak} KiB");
    }
}

#[tokio::test]
async fn a_saved_plan_counts_by_its_unpacked_size() {
    let Solo { server, token, .. } = Solo::new(&[("PLANCAUSE_MAX_PLAN_MIB", "1")]).await;
    let with_state_of = |size: usize| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let state = " ".repeat(size);
        for (name, text) in
            [("tfplan", ""), ("tfconfig/modules.json", "[]"), ("tfstate-prev", &*state)]
        {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    };
    let large = with_state_of(2 << 20);
    assert!(large.len() < 10_000);
    for (source, status) in [(gzip(&large), 413), (large, 413), (with_state_of(1000), 201)] {
        let form =
            Form::new().part("plan", Part::bytes(harmless())).part("source", Part::bytes(source));
        Answer::to(server.upload(&token, &sha(1), "").multipart(form)).await.expect(status);
    }
}

/// Each instance of a module has as many calls inside it. Nothing is destroyed.
fn past_the_budget() -> Vec<u8> {
    let calls = Map::from_iter((0..500).map(|at| (format!("m{at}"), json!({"module": {}}))));
    let entry = |at| json!({"address": format!("module.all[{at}].a_b.c"), "change": {"actions": ["create"]}});
    let plan = json!({
        "format_version": "1.2", "complete": true, "resource_changes": Vec::from_iter((0..500).map(entry)),
        "configuration": {"root_module": {"module_calls": {"all": {"module": {"module_calls": calls}}}}},
    });
    plan.to_string().into()
}

#[tokio::test]
async fn a_plan_past_the_budget_of_work_fails_the_check() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    let query = format!("pr=1&expect=default&{FROM_ACTIONS}");
    let answer = world.upload(&sha(1), &query, past_the_budget()).await;
    assert_eq!(answer.json["review"]["failure"]["rule"], "over-budget");
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));
    let comment = world.comment(1).await;
    assert!(comment.contains("budget of work") && comment.contains("1 plan was not reviewed"));
    world.database.await_lists().await;
    let operator = world.server.operator().await;
    let plan = format!("/plans/{}", answer.json["id"].as_str().unwrap());
    for path in ["/", "/plans", &plan, &format!("/repos/{REPO}/pulls/1")] {
        let page = operator.page(path).await;
        let has_failed = ["run failed", "It failed", ">Failed<"].iter().any(|it| page.contains(it));
        assert!(page.contains("was not reviewed") && !has_failed, "{path}: {page}");
    }
}

#[tokio::test]
async fn a_plan_past_the_budget_of_work_is_in_the_inbox_until_it_is_waived_or_replaced() {
    let world = World::new().await;
    let operator = world.server.operator().await;
    let inbox = async |query: &str| {
        world.database.await_lists().await;
        operator.page(&format!("/?{query}")).await
    };
    let listed = "The plan was not reviewed in <code>large</code>";
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&workspace=large", past_the_budget()).await;
    let alone = inbox("workspace=large&risk=high").await;
    assert!(alone.contains(listed) && alone.contains(">Not reviewed<"), "{alone}");
    assert!(!inbox("kind=removed").await.contains(listed));

    world.upload(&sha(1), "pr=1&workspace=small", deleting(&["a"])).await;
    let both = inbox("").await;
    assert!(both.contains(listed) && both.contains("1 change needs approval"), "{both}");
    assert!(world.say(1, "reviewer", "/plancause waive large I have read it").await);
    let waived = inbox("").await;
    assert!(!waived.contains(listed) && waived.contains("1 change needs approval"), "{waived}");

    world.upload(&sha(2), "workspace=large", past_the_budget()).await;
    assert!(inbox("").await.contains(listed));
    world.upload(&sha(3), "workspace=large", harmless()).await;
    assert!(!inbox("").await.contains(listed));
}

#[tokio::test]
async fn deep_nesting_is_refused() {
    let Solo { server, token, .. } = Solo::new(&[]).await;
    let plan = String::from_utf8(crate::harness::deleting(&["a"])).unwrap();
    let nested = |open: &str, close: &str| open.repeat(100_000) + "{}" + &close.repeat(100_000);
    let value = plan.replace(r#""data-a""#, &nested("[", "]"));
    let modules = nested(r#"{"module_calls":{"a":{"module":"#, "}}}");
    let modules = plan.replace(r#""root_module":{}"#, &format!(r#""root_module":{modules}"#));
    Answer::to(server.upload(&token, &sha(1), "").body(value)).await.expect(422);
    Answer::to(server.upload(&token, &sha(1), "").body(modules)).await.expect(422);
}

#[tokio::test]
async fn large_uploads_take_turns_and_small_ones_pass_them() {
    let Solo { server, token, .. } =
        Solo::new(&[("PLANCAUSE_MAX_IN_FLIGHT_MIB", "4"), ("PLANCAUSE_CLIENT_TIMEOUT", "4")]).await;
    let large = padded(4 << 20);
    let mut holder = begin_upload(&server, &token, large.len()).await;
    assert_eq!(status(&mut holder).await, 100);
    holder.write_all(&large[..3 << 20]).await.unwrap();
    let mut rest = large[3 << 20..].iter();
    let trickle = async {
        loop {
            holder.write_u8(*rest.next().unwrap()).await.unwrap();
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };
    let others = async {
        Answer::to(server.upload(&token, &sha(2), "").body(harmless())).await.expect(201);
        let refused =
            Answer::to(server.upload(&token, &sha(3), "").body(large.clone())).await.expect(429);
        assert!(refused.headers.contains_key("retry-after"));
    };
    tokio::select! { () = trickle => {}, () = others => {} }
    holder.write_all(rest.as_slice()).await.unwrap();
    assert_eq!(status(&mut holder).await, 201);
    Answer::to(server.upload(&token, &sha(3), "").body(large)).await.expect(201);
}

#[tokio::test]
async fn each_token_has_its_own_rate() {
    let Solo { server, token, .. } = Solo::new(&[("PLANCAUSE_UPLOADS_A_MINUTE", "1")]).await;
    let other = server.token(REPO);
    let send = |token| Answer::to(server.upload(token, &sha(1), "").body(harmless()));
    send(&token).await.expect(201);
    let wait: u64 =
        send(&token).await.expect(429).headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=61).contains(&wait));
    send(&other).await.expect(200);
}

#[tokio::test]
async fn silent_clients_are_let_go() {
    let Solo { server, token, .. } = Solo::new(&[("PLANCAUSE_CLIENT_TIMEOUT", "2")]).await;
    let mut mute = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    let mut stalled = begin_upload(&server, &token, 1000).await;
    assert_eq!(status(&mut stalled).await, 100);
    assert_eq!(status(&mut stalled).await, 408);
    assert!(mute.read_u8().await.is_err());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_client_that_stops_reading_is_let_go() {
    let Solo { server, .. } = Solo::new(&[("PLANCAUSE_CLIENT_TIMEOUT", "2")]).await;
    let mut deaf = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    let request = b"GET /static/style.css HTTP/1.1\r\nHost: localhost\r\n\r\n";
    deaf.write_all(&request.repeat(1000)).await.unwrap();
    eventually("the reset", async || deaf.write_all(request).await.err()).await;
}

#[tokio::test]
async fn a_stop_lets_an_open_upload_finish() {
    let Solo { mut server, token, .. } = Solo::new(&[]).await;
    let mut upload = begin_upload(&server, &token, harmless().len()).await;
    assert_eq!(status(&mut upload).await, 100);
    server.ask_to_stop();
    eventually("the stop to begin", async || server.log().contains("stopping").then_some(())).await;
    upload.write_all(&harmless()).await.unwrap();
    assert_eq!(status(&mut upload).await, 201);
    assert!(server.stop().await.success());
}
