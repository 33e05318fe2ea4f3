//! Two replicas take uploads while they are killed, Postgres crashes, and GitHub fails and stalls.
//!
//! `PLANCAUSE_FAULT_UPLOADS=1000` makes it a long run, and `PLANCAUSE_FAULT_SEED` another one.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use nix::sys::signal::{Signal, kill};

use crate::fake_github::Pull;
use crate::harness::{Answer, Database, REPO, World, deleting, eventually, harmless, sha};
use crate::private_database::{closed_folder, postgres_process, serve_in};

const WORKSPACES: u32 = 10;
const UPLOADS_BETWEEN_FAULTS: u32 = 12;

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// In every other pull request, one workspace deletes a bucket.
fn is_dangerous(number: u32, workspace: u32) -> bool {
    number.is_multiple_of(2) && workspace == number % WORKSPACES
}

#[tokio::test]
async fn no_acknowledged_upload_is_lost_and_every_pull_request_ends_right() {
    let pulls = setting("PLANCAUSE_FAULT_UPLOADS", 60).div_ceil(WORKSPACES);
    let mut random = fastrand::Rng::with_seed(setting("PLANCAUSE_FAULT_SEED", 1).into());
    let folder = closed_folder();
    // It only keeps Postgres, and starts it again after each crash.
    let _keeper = serve_in(folder.path()).await;
    let mut world =
        World::with(Database::create_in(folder.path()).await, &[("PLANCAUSE_GITHUB_TIMEOUT", "2")])
            .await;
    let mut replica = world.server.replica().await;
    for number in 1..=pulls {
        world
            .github
            .state()
            .repo()
            .pulls
            .insert(number.into(), Pull::new(number.into(), &sha(number), &["main.tf"]));
    }
    world.github.state().chaos = Some(random.fork());

    let mut uploads: Vec<(u32, u32)> =
        (1..=pulls).flat_map(|number| (0..WORKSPACES).map(move |it| (number, it))).collect();
    uploads.chunks_mut(3 * WORKSPACES as usize).for_each(|nearby| random.shuffle(nearby));
    let (urls, token) =
        (RefCell::new([world.server.url.clone(), replica.url.clone()]), world.token.clone());
    let (acknowledged, faults) = (Cell::new(0), Cell::new(0));
    let sending = stream::iter(&uploads).map(async |&(number, workspace)| {
        // Uploads keep pace with the faults, so that each fault meets some.
        let has_room = async || {
            (acknowledged.get() < (faults.get() + 2) * UPLOADS_BETWEEN_FAULTS).then_some(())
        };
        eventually("the next fault", has_room).await;
        let id = upload_until_acknowledged(&urls, &token, number, workspace).await;
        acknowledged.set(acknowledged.get() + 1);
        id
    });
    let breaking = async {
        while (faults.get() + 1) * UPLOADS_BETWEEN_FAULTS <= pulls * WORKSPACES {
            let is_due = async || {
                (acknowledged.get() >= (faults.get() + 1) * UPLOADS_BETWEEN_FAULTS).then_some(())
            };
            eventually("more uploads", is_due).await;
            faults.set(faults.get() + 1);
            tokio::time::sleep(Duration::from_millis(random.u64(..700))).await;
            let servers = [&mut world.server, &mut replica];
            let place = faults.get() as usize % 3;
            if let Some(server) = servers.into_iter().nth(place) {
                server.kill();
                server.start_again().await;
                urls.borrow_mut()[place] = server.url.clone();
            } else {
                let crashed = postgres_process(folder.path());
                kill(crashed.unwrap(), Signal::SIGQUIT).unwrap();
                eventually("Postgres to return", async || {
                    postgres_process(folder.path()).filter(|now| Some(*now) != crashed)?;
                    sqlx::query("SELECT").execute(&world.database.pool).await.ok()
                })
                .await;
            }
        }
    };
    let (ids, ()) = tokio::join!(sending.buffer_unordered(6).collect::<Vec<String>>(), breaking);
    world.github.state().chaos = None;
    world.settle().await;

    for id in &ids {
        Answer::to(replica.get(&format!("/api/v1/plans/{id}")).bearer_auth(&token))
            .await
            .expect(200);
    }
    assert_eq!(world.database.count("plans").await, ids.len() as i64);
    for number in 1..=pulls {
        let (comment, check) =
            (world.comment(number.into()).await, world.check(&sha(number)).await);
        let is_blocked = number.is_multiple_of(2);
        assert_eq!(check.conclusion.unwrap(), if is_blocked { "failure" } else { "success" });
        assert_eq!(world.github.state().repo().has_ever_passed(&sha(number)), !is_blocked);
        assert_eq!(comment.contains("aws_s3_bucket.data"), is_blocked);
        assert!(
            comment.ends_with(check.summary.trim_end()) && !comment.contains("no plan yet"),
            "{comment}"
        );
    }
    println!(
        "{} uploads, {} faults, {} calls to GitHub",
        ids.len(),
        faults.get(),
        world.github.state().calls.len()
    );
}

/// As a pipeline does, against whichever replica answers.
async fn upload_until_acknowledged(
    urls: &RefCell<[String; 2]>,
    token: &str,
    number: u32,
    workspace: u32,
) -> String {
    let all: Vec<String> = (0..WORKSPACES).map(|it| it.to_string()).collect();
    let query = format!(
        "repo={REPO}&sha={}&pr={number}&workspace={workspace}&expect={}",
        sha(number),
        all.join(",")
    );
    let plan = if is_dangerous(number, workspace) { deleting(&["logs"]) } else { harmless() };
    let (client, mut turn) =
        (reqwest::Client::builder().no_proxy().build().unwrap(), workspace as usize);
    eventually("an upload to be taken", async || {
        turn += 1;
        let request = client.post(format!("{}/api/v1/plans?{query}", urls.borrow()[turn % 2]));
        let answer = Answer::try_to(request.bearer_auth(token).body(plan.clone())).await.ok()?;
        assert!(matches!(answer.status, 200 | 201 | 503), "{}", answer.text);
        (answer.status != 503).then(|| answer.id())
    })
    .await
}
