//! `review --policy`: a verdict without a server.

use serde_json::Value;

use crate::runner::Runner;

#[test]
fn a_policy_decides_the_exit_status() {
    let runner = Runner::new();
    let review = "plancause review plan.json --policy policy.toml";
    runner.write("policy.toml", "");
    runner.sh(review).exits(1).says("Needs approval");
    runner.write("policy.toml", "[[risk]]\naddress = '*'\nworkspace = 'dev'\nrisk = 'low'\n");
    runner.sh(review).exits(1);
    let judged =
        runner.sh(&format!("{review} --workspace dev --format json --fail-on medium")).exits(0);
    let judged: Value = serde_json::from_str(&judged.stdout).unwrap();
    assert_eq!([&judged["risk"], &judged["verdict"]["risk"]], ["high", "low"]);
    runner.write("policy.toml", "\n[aproval]");
    runner.sh(review).exits(2).says("policy.toml: line 2");
}

#[test]
fn a_move_in_the_same_plan_takes_nothing_out_from_under_the_policy() {
    let runner = Runner::new();
    runner.write("main.tf", r#"resource "terraform_data" "orders" { triggers_replace = 1 }"#);
    runner.sh("terraform apply -auto-approve").exits(0);
    let moved = "moved {\n from = terraform_data.orders\n to = terraform_data.scratch\n}";
    runner.write(
        "main.tf",
        format!("resource terraform_data scratch {{ triggers_replace = 2 }}\n{moved}"),
    );
    runner.sh("terraform plan -out=tfplan").exits(0);
    let judge = |policy: &str| {
        runner.write("policy.toml", format!("approval.risk = 'low'\n{policy}"));
        runner.sh("plancause review tfplan --policy policy.toml")
    };
    judge("[[protect]]\naddress = '*.orders'").exits(1).says("Protected by policy");
    let accept = "[[accept]]\nkind = 'forced_attribute'\nreason = 'x'\nexpires = 9999-01-01";
    for lenient in [accept, "[[risk]]\nrisk = 'none'"] {
        judge(&format!("{lenient}\naddress = '*.scratch'")).exits(1).says("Needs approval");
        judge(&format!("{lenient}\naddress = ['*.scratch', '*.orders']")).exits(0);
    }
}
