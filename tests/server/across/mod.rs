//! Reviews among the other workspaces: those of the commit, and those that the index knows.

mod commit;
mod index;
mod managed;
mod pages;
mod readers;

use serde_json::{Value, json};

use crate::harness::{Pipeline, cases, plan_of};

const QUEUE: &str = "arn:aws:sqs:eu-west-1:123456789012:jobs";

fn case_plan(case: &str, workspace: &str) -> Vec<u8> {
    let plans = cases().with_file_name("workspace-cases").join(case).join("plans");
    std::fs::read(plans.join(format!("{workspace}.json"))).unwrap()
}

fn change(address: &str, action: &str, value: Value) -> Value {
    let (resource_type, name) = address.split_once('.').unwrap();
    let side = |absent_in| if action == absent_in { Value::Null } else { value.clone() };
    json!({
        "address": address, "mode": "managed", "type": resource_type, "name": name,
        "change": { "actions": [action], "before": side("create"), "after": side("delete") },
    })
}

/// The workspace that has the queue.
pub fn queue(action: &str) -> Vec<u8> {
    plan_of(&[change("aws_sqs_queue.jobs", action, json!({ "name": "jobs", "arn": QUEUE }))])
}

/// A workspace with a function for each name, and what its plan does to that function's tie to the queue.
fn consumers(names: &[(&str, &str)]) -> Vec<u8> {
    let mapping = |(name, action): &(&str, &str)| {
        let value = json!({ "function_name": name, "event_source_arn": QUEUE });
        change(&format!("aws_lambda_event_source_mapping.{name}"), action, value)
    };
    let kept = change("terraform_data.kept", "no-op", json!({ "id": "kept" }));
    plan_of(&Vec::from_iter(names.iter().map(mapping).chain([kept])))
}

/// The same plan, as made on this day of January 2026.
fn made_on(day: u8, plan: Vec<u8>) -> Vec<u8> {
    let mut plan: Value = serde_json::from_slice(&plan).unwrap();
    plan["timestamp"] = format!("2026-01-{day:02}T09:00:00Z").into();
    plan.to_string().into()
}

/// `WORKSPACE NAME` of each user that the review of an answer names.
pub fn users(answer: &Value) -> Vec<String> {
    let findings = answer["review"]["findings"].as_array().unwrap().iter();
    let users = findings.filter_map(|finding| finding["users"].as_array()).flatten();
    let name = |user: &Value| {
        let address = user["address"].as_str().unwrap();
        format!("{} {}", user["workspace"].as_str().unwrap(), address.rsplit('.').next().unwrap())
    };
    users.map(name).collect()
}

/// The users that a new pull request which deletes the queue is told of.
async fn known(pipeline: Pipeline<'_>) -> Vec<String> {
    let number = 1000 + pipeline.database.count("plans").await as u32;
    let query = format!("pr={number}&workspace=queue");
    users(&pipeline.upload(number, &query, queue("delete")).await.json)
}
