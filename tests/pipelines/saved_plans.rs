//! What real Terraform and OpenTofu save.

use serde_json::json;

use crate::runner::Runner;
use crate::stacks::{edited, field};

const ENCRYPTION: &str = r#"terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "words that open the test's plan"
      iterations = 200000
    }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.key }
    plan { method = method.aes_gcm.main }
    state { method = method.aes_gcm.main }
  }
}"#;

#[test]
fn a_plan_that_leaves_changes_out_is_partial() {
    let ways = [
        ("terraform", "-refresh-only"),
        ("tofu", "-refresh-only"),
        ("tofu", "-exclude=terraform_data.db"),
    ];
    for (tool, flag) in ways {
        let runner = edited(tool, "");
        let plan = format!("{tool} plan {flag} -out=tfplan && {tool} show -json tfplan >plan.json");
        runner.sh(&format!("cd prod && {plan}")).exits(0);
        for way in ["prod/tfplan", "prod/plan.json", "prod"] {
            assert_eq!(field(&runner, way, "/status"), json!(["partial"]), "{tool} {flag} {way}");
        }
        assert_eq!(field(&runner, "old.json", "/status"), json!(["complete"]));
    }

    // With another object planned, only the saved plan tells.
    let runner = edited("tofu", r#"resource "terraform_data" "other" {}"#);
    runner.sh("cd prod && tofu plan -exclude=terraform_data.db -out=tfplan").exits(0);
    assert_eq!(field(&runner, "prod/tfplan", "/status"), json!(["partial"]));
}

#[test]
fn an_encrypted_plan_goes_through_show_and_its_folder_is_the_source() {
    let runner = edited("tofu", ENCRYPTION);
    runner.sh("cd prod && tofu plan -out=tfplan && grep -q encrypted_data tfplan").exits(0);
    let is_located =
        |way| assert_eq!(field(&runner, way, "/causes/0/location"), json!(["main.tf:1"]));
    is_located("prod/tfplan");
    runner.sh("cd prod && tofu show -json tfplan >plan.json").exits(0);
    is_located("prod");
    runner.sh("plancause review old.json --source prod/tfplan").exits(2).says("not one plan");

    let closed = "PLANCAUSE_TERRAFORM=false plancause review";
    runner
        .sh(&format!("{closed} prod/plan.json --source prod/tfplan"))
        .exits(0)
        .says("cannot be opened");
    runner.sh(&format!("{closed} prod/tfplan")).exits(2).says("could not read it");
}

/// The stand-in copies what it prints to the step's outputs, as `setup-terraform`'s wrapper does.
#[test]
fn a_bookmark_goes_through_show_and_a_wrapper_keeps_nothing() {
    let runner = Runner::new();
    runner.write("tfplan", r#"{"remote_plan_format":1,"run_id":"run-1","hostname":"localhost"}"#);
    runner.write(
        "wrapper",
        "#!/bin/sh\ngrep -q run-1 \"$4\" && tee -a \"$GITHUB_OUTPUT\" <plan.json",
    );
    let variables = "GITHUB_OUTPUT=$PWD/outputs PLANCAUSE_TERRAFORM=$PWD/wrapper";
    let script =
        format!("chmod +x wrapper && touch outputs && {variables} plancause review tfplan");
    assert_eq!(runner.sh(&script).exits(0).stdout, runner.sh("plancause review plan.json").stdout);
    assert_eq!(runner.read("outputs"), "");
}

#[test]
fn a_saved_plan_is_named_after_the_workspace_that_it_was_made_in() {
    let runner = edited("terraform", "");
    let plan = "terraform workspace new blue && terraform plan -out=tfplan";
    runner.sh(&format!("cd prod && {plan} && terraform workspace select default")).exits(0);
    assert_eq!(field(&runner, "prod/tfplan", "/workspace"), json!(["prod@blue"]));
}
