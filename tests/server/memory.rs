//! Webhook bodies and downloads, which must stay within the memory that is set aside for them.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::sleep;

use crate::fake_github::{Pull, Run, zip};
use crate::fake_hcp::{FakeHcp, KEY, deliver};
use crate::harness::{Database, Server, World, eventually, harmless, sha};
use crate::limits::{begin_upload, padded, status};

const LARGE: usize = 3 << 20;
const SCARCE: [(&str, &str); 2] =
    [("PLANCAUSE_MAX_IN_FLIGHT_MIB", "4"), ("PLANCAUSE_CLIENT_TIMEOUT", "120")];
/// Ample for a download that does not wait to be reviewed.
const A_WHILE: Duration = Duration::from_secs(3);

/// A delivery of 2 MiB with a wrong signature, which stops after `sent` bytes.
async fn stall(server: &Server, sent: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&server.url["http://".len()..]).await.unwrap();
    let head = "POST /webhooks/github HTTP/1.1\r\nhost: plancause\r\n\
                x-hub-signature-256: sha256=00\r\ncontent-length: 2097152\r\n\r\n";
    stream.write_all(&[head.as_bytes(), &vec![b' '; sent]].concat()).await.unwrap();
    stream
}

#[tokio::test]
async fn stalled_webhook_requests_hold_up_no_delivery() {
    let world = World::new().await;
    let mut stalled = Vec::new();
    for sent in [[(2 << 20) - 1; 40], [0; 40]].concat() {
        stalled.push(stall(&world.server, sent).await);
    }
    world.post_delivery("ping", "sound", &Value::Null).await.expect(202);
    assert!(stalled[79].read_u8().now_or_never().is_none(), "the newest has yet to time out");

    let mut answer = String::new();
    stalled[0].read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains("needed the room"), "{answer}");
}

/// Takes all the room for large uploads, until it is finished.
struct Holder(TcpStream);

impl Holder {
    async fn begin(world: &World) -> Self {
        let mut stream = begin_upload(&world.server, &world.token, LARGE).await;
        assert_eq!(status(&mut stream).await, 100);
        Self(stream)
    }

    async fn finish(mut self) {
        self.0.write_all(&padded(LARGE)).await.unwrap();
        assert_eq!(status(&mut self.0).await, 201);
    }
}

#[tokio::test]
async fn a_run_tasks_plan_waits_for_room_like_an_upload() {
    let hcp = FakeHcp::start().await;
    let world = World::with(Database::new().await, &[&hcp.settings()[..], &SCARCE].concat()).await;
    let holder = Holder::begin(&world).await;
    deliver(&world.server, KEY, &hcp.task("run", &sha(9), None, padded(LARGE))).await.expect(200);
    eventually("the download", async || (hcp.runs().calls >= 3).then_some(())).await;
    sleep(A_WHILE).await;
    assert_eq!(world.database.count("plans").await, 0);
    holder.finish().await;
    hcp.result("run", "passed").await;
}

#[tokio::test]
async fn large_artifacts_are_downloaded_in_turn() {
    let world = World::with(Database::new().await, &SCARCE).await;
    let holder = Holder::begin(&world).await;
    // The first keeps its zip while its plan waits. The second's plan is small, and need not wait.
    for (number, plan) in [(1, padded(LARGE)), (2, harmless())] {
        let pull = Pull::new(number, &sha(number as u32), &["main.tf"]);
        let mut run = Run::new(number, &pull);
        let large_zip = [vec![0; LARGE], zip(&[("prod.json".into(), &plan)])].concat();
        run.artifacts.push(("plancause".into(), large_zip));
        world.open_pull(pull).await;
        world.run(run).await;
        let is_asked_for =
            || !world.github.state().times_of("GET", &format!("/storage/0/{number}000")).is_empty();
        eventually("the download", async || is_asked_for().then_some(())).await;
        sleep(A_WHILE).await;
    }
    assert_eq!(world.database.count("plans").await, 0);
    holder.finish().await;
    world.settle().await;
    assert_eq!(world.database.count("plans WHERE origin = 'artifact'").await, 2);
}
