//! What an approval covers, when it ends, and that every surface says the same.

mod damage;
mod gate;
mod heads;
mod inbox;
mod merged;
mod model;
mod pages;
mod upgrade;
mod waiting;

use serde_json::Value;

use crate::harness::{REPO, World, sha};

const MERGE: u32 = 100;
const ENCRYPT: (&str, &str, &str) = ("storage_encrypted", "false", "true");

/// The conclusion of pull request 1 once this plan is pushed to it.
async fn after_push(world: &World, commit: u32, plan: Vec<u8>) -> String {
    world.push(1, &sha(commit), "author").await;
    world.upload(&sha(commit), "pr=1&expect=default", plan).await;
    world.conclusion(&sha(commit)).await
}

fn edited(plan: &[u8], edit: impl FnOnce(&mut Vec<Value>)) -> Vec<u8> {
    let mut plan: Value = serde_json::from_slice(plan).unwrap();
    edit(plan["resource_changes"].as_array_mut().unwrap());
    plan.to_string().into()
}

fn pull_page(number: i64) -> String {
    format!("/repos/{REPO}/pulls/{number}")
}

/// Pull request 1 has this plan for the workspace `default`, and all of it is approved.
async fn approved(plan: Vec<u8>) -> World {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1&expect=default", plan).await;
    approve_all(&world, 1).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    world
}

async fn approve_all(world: &World, number: i64) {
    world.settle().await;
    let verdict = world.pipeline().verdict(number).await;
    let ids = verdict["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap());
    let command = format!("/plancause approve {}", Vec::from_iter(ids).join(" "));
    assert!(world.say(number, "reviewer", &command).await);
}
