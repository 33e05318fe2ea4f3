//! Plans that arrive as a workflow run's artifacts.

use crate::check::MAP;
use crate::fake_github::{Pull, Run, zip};
use crate::harness::{CASCADE, World, cascade, cases, harmless, plancause, sha};

#[tokio::test]
async fn a_forks_plan_arrives_by_webhook_and_always_needs_approval() {
    let world = World::with_policy(MAP).await;
    let pull =
        Pull { fork: true, author: "outsider".into(), ..Pull::new(1, &sha(1), &["prod/main.tf"]) };
    let run = Run::new(10, &pull).with_plan("prod", &harmless());
    world.open_pull(pull).await;
    world.run(run).await;
    assert!(world.comment(1).await.contains("fork"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));
    assert!(world.say(1, "reviewer", &world.suggested_approval(1).await).await);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_run_has_not_ended_until_its_artifacts_are_in() {
    let world = World::new().await;
    let redacted = plancause()
        .arg("redact")
        .arg(cases().join(CASCADE).join("plan.json"))
        .output()
        .unwrap()
        .stdout;
    let pull = Pull::new(1, &sha(1), &["main.tf"]);
    let mut run = Run::new(10, &pull).with_plan("envs/prod", &redacted);
    run.artifacts.push(("coverage".into(), b"no zip".to_vec()));
    // Its event never arrives.
    world.github.state().repo().runs.insert(10, run.clone());
    world.upload(&sha(1), "workspace=dev", harmless()).await;
    world.open_pull(pull).await;
    assert!(world.comment(1).await.contains("envs/prod"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));

    run.attempt = 2;
    run.artifacts.push(("plancause-0".into(), zip(&[("envs/prod.json".into(), &harmless())])));
    world.run(run).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_fork_that_copies_a_commit_cannot_speak_for_its_pull_request() {
    let world = World::with_policy(MAP).await;
    let own = Pull::new(1, &sha(1), &["prod/main.tf"]);
    let copy = Pull { number: 2, fork: true, author: "outsider".into(), ..own.clone() };
    let runs = [
        Run::new(10, &own).with_plan("prod", &cascade()),
        Run::new(11, &copy).with_plan("prod", &harmless()),
    ];
    world.open_pull(own).await;
    world.open_pull(copy).await;
    for run in runs {
        world.run(run).await;
    }
    world.settle().await;
    world.github.state().repo().pull(2).closed = true;
    world.announce(2, "closed", "outsider").await;
    assert!(world.comment(1).await.contains("google_service_account.ingest"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(1)));
}

#[tokio::test]
async fn an_unusable_artifact_is_named_and_blocks() {
    let world =
        World::with(crate::harness::Database::new().await, &[("PLANCAUSE_MAX_PLAN_MIB", "1")])
            .await;
    let crowd: Vec<(String, &[u8])> =
        (0..1001).map(|number| (format!("{number}.json"), &b"{}"[..])).collect();
    let artifacts = [
        (b"no zip".to_vec(), "zip cannot be read"),
        (zip(&[("prod.json".into(), b"{}")]), "of no use"),
        (zip(&[("tfplan".into(), &harmless())]), "WORKSPACE.json"),
        (zip(&[("prod.json".into(), &vec![b' '; 8 << 20])]), "1 MiB"),
        (zip(&crowd), "1000 files"),
    ];
    for (number, (artifact, complaint)) in (1..).zip(artifacts) {
        let pull = Pull::new(number, &sha(number as u32), &["main.tf"]);
        let mut run = Run::new(number, &pull).with_plan("dev", &harmless());
        run.artifacts.push(("plancause".into(), artifact));
        world.open_pull(pull).await;
        world.run(run).await;
        let comment = world.comment(number).await;
        assert!(comment.contains(complaint), "{comment}");
        assert_eq!(world.conclusion(&sha(number as u32)).await, "failure");
    }
}

#[tokio::test]
async fn no_attempt_of_a_run_from_before_a_new_base_counts() {
    let world = World::with_policy(MAP).await;
    let pull = Pull::new(1, &sha(1), &["prod/main.tf"]);
    let old = Run::new(10, &pull).with_plan("prod", &harmless());
    world.open_pull(pull.clone()).await;
    world.settle().await;
    world.retarget(1, "production").await;
    for attempt in [1, 2] {
        world.run(Run { attempt, ..old.clone() }).await;
        assert_eq!(world.conclusion(&sha(1)).await, "failure");
    }
    world.run(Run::new(11, &pull).with_plan("prod", &harmless())).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}
