//! `plancause gate`, against a scripted server.

use serde_json::{Value, json};

use crate::common::PAGE;
use crate::runner::{CASCADE, Runner, case};

const GATE: &str = "plancause gate plan.json $COMMIT --retries 0";

fn answer(state: &str) -> Value {
    let item = json!({"id": "a1", "risk": "high", "title": "1 bucket goes", "summary": "Why.", "rejected": false});
    let blocking = if state == "open" { vec![] } else { vec![item] };
    json!({
        "id": uuid::Uuid::nil(), "url": PAGE, "state": state, "open": state == "open",
        "summary": "Summary.", "pull_request": null, "blocking": blocking,
    })
}

#[test]
fn only_a_plain_yes_opens_it() {
    let runner = Runner::new();
    runner.reply(200, answer("open")).sh(GATE).exits(0).says("is open");
    runner.reply(200, answer("waiting")).sh(GATE).exits(1).says("1 bucket goes").says(PAGE);
    runner.reply(200, answer("rejected")).sh(&format!("{GATE} --wait")).exits(1);
    runner.reply(200, json!({"status": "ok"})).sh(GATE).exits(2).says("shut");
    runner.reply(503, answer("open")).sh(GATE).exits(2).says("shut");
    runner.reply(307, answer("open")).sh(GATE).exits(2).says("shut");
    assert_eq!(runner.received().len(), 6);
}

#[test]
fn waiting_outlasts_an_outage() {
    let runner = Runner::new();
    runner.reply(200, answer("waiting")).reply(503, json!(null));
    runner.reply(200, json!({ "gates": [answer("open")] }));
    runner.sh(&format!("{GATE} --wait")).exits(0).says("still waiting");
}

#[test]
fn every_plan_of_a_folder_must_be_approved() {
    let runner = Runner::new();
    runner.write("plans/a.json", case(CASCADE, "plan.json"));
    runner.write("plans/b.json", case(CASCADE, "plan.json"));
    runner.reply(200, answer("waiting")).reply(200, answer("open"));
    runner.reply(200, json!({ "gates": [answer("waiting"), answer("open")] }));
    runner.sh("plancause gate plans $COMMIT").exits(1);
}
