//! `plancause upload`: what it sends, and what it prints.

use plancause::review::refusal;
use serde_json::{Value, json};

use crate::common::{PAGE, failed};
use crate::runner::{CASCADE, Runner, case, project, stored};
use crate::stacks::STACK;

const UPLOAD: &str = "plancause upload plan.json $COMMIT";

#[test]
fn no_secret_of_any_sample_leaves_the_runner() {
    let runner = Runner::new();
    let mut checked = 0;
    for folder in project("samples/cases").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let expected = std::fs::read(folder.join("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let secrets = expected["secrets"].as_array().unwrap();
        if secrets.is_empty() || !folder.join("plan.json").exists() {
            continue;
        }
        runner.sh(&format!("plancause upload '{}/plan.json' $COMMIT", folder.display())).exits(0);
        let body = runner.received().remove(0).body;
        assert!(body.contains("plancause_format"));
        assert!(
            secrets.iter().all(|secret| !body.contains(secret.as_str().unwrap())),
            "{folder:?}"
        );
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn a_saved_plan_of_either_tool_is_named_after_its_folder_and_workspace() {
    for tool in ["terraform", "tofu"] {
        let runner = Runner::new();
        runner.write("envs/prod/main.tf", STACK);
        runner.sh(&format!("cd envs/prod && {tool} init && {tool} plan -out=tfplan")).exits(0);
        runner.sh("plancause upload envs/prod/tfplan $COMMIT").exits(0).says(PAGE);
        let request = runner.received().remove(0);
        assert_eq!([&request.query["workspace"], &request.query["dir"]], ["envs/prod"; 2]);
        assert!(
            request.body.contains(r#""file":"main.tf","line":6"#)
                && !request.body.contains("correct-horse")
        );

        let plan = format!("cd envs/prod && {tool} workspace new blue && {tool} plan -out=tfplan");
        runner.sh(&format!("{plan} && plancause upload tfplan $COMMIT")).exits(0);
        assert_eq!(runner.sent("workspace"), ["envs/prod@blue"]);
    }
}

#[test]
fn the_log_stands_in_for_a_plan_that_was_never_written() {
    let runner = Runner::new();
    runner.write("main.tf", "output \"a\" { value = var.absent }");
    runner.sh("terraform plan -out=tfplan >plan.log 2>&1").exits(1);
    runner.reply(201, stored(failed("")));
    runner.sh("plancause upload tfplan --log plan.log $COMMIT").exits(1).says("The run failed");
    assert!(runner.received()[0].body.contains("undeclared input variable"));

    runner.write("plan.log", "Initializing...");
    runner.sh("plancause upload tfplan --log plan.log $COMMIT").exits(2).says("tfplan is missing");
}

#[test]
fn a_folder_is_sent_whole_or_not_at_all() {
    let runner = Runner::new();
    for file in ["plans/prod.json", "plans/eu/dev.tfplan.json", "plans/.terraform/old.json"] {
        runner.write(file, case(CASCADE, "plan.json"));
    }
    runner.sh("plancause upload plans --only $COMMIT").exits(0);
    let [first, _] = &runner.received()[..] else { panic!("not two requests") };
    assert_eq!(first.query["expect"], "eu/dev,prod");

    runner.write("plans/test.json", &case(CASCADE, "plan.json")[..500]);
    runner.sh("plancause upload plans $COMMIT").exits(2).says("plans/test.json").says("cut off");
    runner.sh("mkdir empty && plancause upload empty $COMMIT").exits(2).says("holds no");
    assert!(runner.received().is_empty());
}

#[test]
fn it_repeats_the_same_bytes_while_the_server_is_busy_and_never_after_a_refusal() {
    let runner = Runner::new();
    runner.reply(502, json!(null)).reply(429, json!(null));
    runner.sh(UPLOAD).exits(0).says("trying again");
    let requests = runner.received();
    assert!(requests.len() == 3 && requests.iter().all(|request| request.body == requests[0].body));

    runner.reply(503, json!(null)).reply(503, json!(null));
    runner.sh(&format!("{UPLOAD} --retries 1")).exits(2).says("503");
    runner.reply(403, json!({"detail": "this token is for another repository"}));
    runner.sh(UPLOAD).exits(2).says("another repository");
    runner.reply(302, json!(null));
    runner.sh(UPLOAD).exits(2).says("check PLANCAUSE_URL");
    assert_eq!(runner.received().len(), 4);
}

#[test]
fn a_plan_past_the_budget_of_work_exits_with_2_once_the_others_are_sent() {
    let runner = Runner::new();
    runner.sh("mkdir plans; cp plan.json plans/large.json; cp plan.json plans/small.json").exits(0);
    runner.reply(201, stored(refusal(&Default::default())));
    runner
        .sh("plancause upload plans $COMMIT --summary summary.md")
        .exits(2)
        .says("cannot review large")
        .says("budget of work");
    assert_eq!(runner.sent("workspace"), ["large", "small"]);
    assert!(runner.read("summary.md").contains("The plan was not reviewed"));
}

#[test]
fn out_writes_inside_its_folder_and_over_nothing_but_its_own_files() {
    let runner = Runner::new();
    for _ in 0..2 {
        runner.sh("plancause upload plan.json --out kept --workspace envs/prod").exits(0);
    }
    assert_eq!(runner.read("kept/envs/prod.json"), runner.sh("plancause redact plan.json").stdout);
    runner.sh("plancause upload plan.json --out kept --workspace ../up").exits(2);
    runner
        .sh("plancause upload plan.json --out . --workspace plan")
        .exits(2)
        .says("no redacted plan");
    assert!(runner.received().is_empty());
}
