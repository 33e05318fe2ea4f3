//! Random histories against the real service. After each step every surface must agree, and nothing
//! may pass whose damage nobody approved.
//!
//! Histories run side by side in one repository, each with its own workspaces and pull requests.
//! `PLANCAUSE_HISTORIES=0..2000` runs more of them.

mod checks;
mod decisions;
mod estate;
mod steps;

use std::collections::BTreeMap;
use std::sync::Mutex;

use fastrand::Rng;
use futures_util::StreamExt;
use serde_json::Value;

use self::estate::{Config, Estate, Harm};
use crate::harness::{Database, Pipeline, Solo, Visitor, World};

const STEPS: usize = 12;
const SIDE_BY_SIDE: usize = 20;
const AT_ONCE: usize = 4;
/// Of an approval, under the default policy.
const LIFETIME_DAYS: u32 = 14;
const SETTINGS: [(&str, &str); 2] =
    [("PLANCAUSE_RETENTION_DAYS", "30"), ("PLANCAUSE_UPLOADS_A_MINUTE", "10000000")];

/// The server that histories share.
struct Stage<'a> {
    pipeline: Pipeline<'a>,
    /// `None` without the App.
    world: Option<&'a World>,
    person: Visitor,
    /// How often each kind of step and of answer has come up.
    tally: &'a Mutex<BTreeMap<String, usize>>,
}

impl Stage<'_> {
    fn count(&self, what: impl Into<String>) {
        *self.tally.lock().unwrap().entry(what.into()).or_default() += 1;
    }

    async fn settle(&self) {
        match self.world {
            Some(world) => world.hurry().await,
            None => self.pipeline.database.await_lists().await,
        }
    }
}

/// A plan as it was sent.
#[derive(Clone)]
struct Sent {
    id: String,
    commit: u32,
    workspace: usize,
    query: String,
    body: Vec<u8>,
    harms: Vec<Harm>,
    review: Value,
    is_removed: bool,
    /// Its age in days.
    days: u32,
}

struct Push {
    commit: u32,
    config: Config,
    attempts: u32,
}

struct Pull {
    number: i64,
    pushes: Vec<Push>,
    plans: Vec<Sent>,
    is_merged: bool,
}

struct Gate {
    plan: Sent,
    /// Whether it was told to wait when it was sent.
    waits: bool,
}

/// One row of decisions that nobody has ended.
struct Decided {
    id: i64,
    is_approval: bool,
    harms: Vec<Harm>,
    pull_request: Option<i64>,
    commit: u32,
    days: u32,
    /// Whether a later plan lacked one of its objects while it was young.
    may_be_applied: bool,
}

struct History {
    seed: u32,
    random: Rng,
    estate: Estate,
    main: Push,
    commits: u32,
    pulls: Vec<Pull>,
    gates: Vec<Gate>,
    decisions: Vec<Decided>,
    /// What has happened, for the message of a failure.
    log: Vec<String>,
}

impl History {
    fn new(seed: u32) -> Self {
        let main = Push { commit: seed * 100 + 100, config: Estate::FIRST, attempts: 1 };
        let (pulls, gates, decisions, log) = Default::default();
        let (random, estate) = (Rng::with_seed(seed.into()), Estate::new());
        Self { seed, random, estate, commits: main.commit, main, pulls, gates, decisions, log }
    }

    fn plans(&mut self) -> impl Iterator<Item = &mut Sent> {
        let gates = self.gates.iter_mut().map(|it| &mut it.plan);
        self.pulls.iter_mut().flat_map(|it| &mut it.plans).chain(gates)
    }

    fn workspace(&self, workspace: usize) -> String {
        format!("h{}-{workspace}", self.seed)
    }

    #[track_caller]
    fn require(&self, holds: bool, what: impl FnOnce() -> String) {
        assert!(holds, "history {}: {}\nafter:\n{}", self.seed, what(), self.log.join("\n"));
    }
}

async fn play(stage: Stage<'_>, seeds: &[u32]) {
    let mut histories: Vec<History> = seeds.iter().copied().map(History::new).collect();
    for _ in 0..STEPS {
        let steps = futures_util::stream::iter(&mut histories);
        steps.for_each_concurrent(AT_ONCE, |history| history.step(&stage)).await;
        // A sweep passes over the plans that another job holds.
        if histories.iter_mut().flat_map(History::plans).any(|it| it.days > 30 && !it.is_removed) {
            stage.settle().await;
            stage.pipeline.sweep().await;
        }
        stage.settle().await;
        let kept = stage.pipeline.database.texts("SELECT id::text FROM plans").await;
        let plans = histories.iter_mut().flat_map(History::plans);
        plans.for_each(|plan| plan.is_removed = !kept.contains(&plan.id));
        let checks = futures_util::stream::iter(&histories);
        checks.for_each_concurrent(AT_ONCE, |history| history.check(&stage)).await;
    }
}

/// Every other history is played with the App.
async fn play_all(has_app: bool) {
    let range = std::env::var("PLANCAUSE_HISTORIES").unwrap_or("0..24".into());
    let (first, end) = range.split_once("..").expect("write FIRST..END");
    let seeds = first.parse::<u32>().unwrap()..end.parse().unwrap();
    let seeds: Vec<u32> = seeds.filter(|seed| (seed % 2 == 0) == has_app).collect();
    let tally = &Mutex::default();
    for seeds in seeds.chunks(SIDE_BY_SIDE) {
        if has_app {
            let world = &World::with(Database::new().await, &SETTINGS).await;
            world.github.deliver("installation", serde_json::json!({ "action": "created" })).await;
            world.settle().await;
            let person = world.sign_in("reviewer").await;
            play(Stage { pipeline: world.pipeline(), world: Some(world), person, tally }, seeds)
                .await;
        } else {
            let solo = Solo::new(&SETTINGS).await;
            let person = solo.server.operator().await;
            play(Stage { pipeline: solo.pipeline(), world: None, person, tally }, seeds).await;
        }
        println!(
            "up to history {}, App {has_app}: {:?}",
            seeds[seeds.len() - 1],
            tally.lock().unwrap()
        );
    }
    // A run in which nothing passes or nothing is held back would prove nothing.
    for what in ["pass by approval", "block", "gate open by approval", "gate waiting"] {
        assert!(seeds.len() < 12 || tally.lock().unwrap().contains_key(what), "never {what}");
    }
}

#[tokio::test]
async fn with_the_app_all_surfaces_agree_and_only_approved_damage_passes() {
    play_all(true).await;
}

#[tokio::test]
async fn without_the_app_all_surfaces_agree_and_only_approved_damage_passes() {
    play_all(false).await;
}
