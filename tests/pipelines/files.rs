//! The files of one plan are read whole, and must come from one run.

use serde_json::json;

use crate::runner::{CASCADE, Runner, case};
use crate::stacks::{edited, field};

#[test]
fn stale_json_beside_a_fresh_saved_plan_is_an_error() {
    let runner = edited("terraform", "");
    runner.sh("cd prod && terraform plan -out=tfplan && cp ../old.json plan.json").exits(0);
    runner.sh("plancause redact old.json >redacted.json").exits(0);
    let ways = ["prod", "old.json --source prod/tfplan", "redacted.json --source prod/tfplan"];
    for way in ways {
        for command in ["review", "redact", "fix", "upload $COMMIT", "gate $COMMIT"] {
            runner.sh(&format!("plancause {command} {way}")).exits(2).says("different changes");
        }
    }
    assert!(runner.received().is_empty());

    runner.sh("cd prod && terraform show -json tfplan >plan.json").exits(0);
    assert_eq!(field(&runner, "prod", "/counts/replace"), json!([1]));
    runner.sh("cd prod && sleep 1 && terraform plan -out=tfplan").exits(0);
    runner.sh("plancause review prod").exits(2).says("different times");
}

#[test]
fn a_compressed_plan_reads_as_a_plain_one() {
    let runner = Runner::new();
    runner.write("tfplan.zst", zstd::encode_all(&case(CASCADE, "tfplan")[..], 1).unwrap());
    runner.write("tfplan", case(CASCADE, "tfplan"));
    let packed = runner.sh("gzip <plan.json | plancause review - --source tfplan.zst").exits(0);
    assert_eq!(packed.stdout, runner.sh("plancause review plan.json --source tfplan").stdout);
}

#[test]
fn a_plan_that_is_rewritten_meanwhile_is_read_whole_or_refused() {
    let runner = Runner::new();
    runner.write("large.json", [case(CASCADE, "plan.json"), vec![b' '; 4 << 20]].concat());
    let rewrite =
        "cp large.json plan.json; (until [ -e done ]; do cat large.json >plan.json; done) &";
    let review =
        "for _ in 1 2 3 4 5 6 7 8; do plancause review plan.json >/dev/null; echo $?; done";
    let statuses = runner.sh(&format!("{rewrite} {review}; touch done; wait")).stdout;
    assert_eq!(statuses.lines().filter(|status| matches!(*status, "0" | "2")).count(), 8);
}

#[test]
fn a_log_that_destroys_more_than_its_plan_is_from_another_run() {
    let runner = edited("terraform", "");
    let plan = "terraform plan -out=tfplan >../new.txt && terraform show -json tfplan >../new.json";
    runner.sh(&format!("cd prod && {plan} && terraform plan -json >../new.jsonl")).exits(0);
    for log in ["new.txt", "new.jsonl"] {
        runner
            .sh(&format!("plancause review old.json --log {log}"))
            .exits(2)
            .says("different runs");
        assert_eq!(field(&runner, &format!("new.json --log {log}"), "/counts/replace"), json!([1]));
    }
    runner.sh("plancause review old.json --log new.json").exits(2).says("a plan itself");
    runner.sh("mkdir all && cp old.json all && cp new.txt all/output.txt").exits(0);
    runner.sh("plancause review all").exits(2).says("output.txt says 1 to destroy");
}
