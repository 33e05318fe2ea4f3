//! Small stacks for the real tools to plan, and their reviews.

use serde_json::Value;

use crate::runner::Runner;

pub const DATA: &str = r#"resource "terraform_data" "db" { triggers_replace = 1 }"#;
/// A stack with a secret.
pub const STACK: &str = r#"
variable "password" {
  default   = "correct-horse-battery"
  sensitive = true
}
resource "terraform_data" "db" { input = var.password }
"#;

/// A stack in `prod` that is applied and then edited, so that a plan replaces its object.
pub fn edited(tool: &str, settings: &str) -> Runner {
    let runner = Runner::new();
    runner.write("prod/main.tf", format!("{DATA}\n{settings}"));
    let unchanged = format!("{tool} plan -out=old && {tool} show -json old >../old.json && rm old");
    runner.sh(&format!("cd prod && {tool} apply -auto-approve && {unchanged}")).exits(0);
    runner.write("prod/main.tf", format!("{}\n{settings}", DATA.replace('1', "2")));
    runner
}

pub fn reviews(runner: &Runner, arguments: &str) -> Vec<Value> {
    let ran = runner.sh(&format!("plancause review --format json {arguments}"));
    assert!(ran.status < 2, "{ran:#?}");
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One field of each plan's review.
pub fn field(runner: &Runner, arguments: &str, pointer: &str) -> Value {
    reviews(runner, arguments).iter().map(|it| it.pointer(pointer).unwrap().clone()).collect()
}
