//! `review --format sarif`.

use serde_json::Value;

use crate::runner::{CASCADE, Runner, case};

#[test]
fn sarif_puts_each_result_on_a_file_of_the_repository() {
    let runner = Runner::new();
    runner.write("my env/tfplan", case(CASCADE, "tfplan"));
    runner.write("my env/a.tf", "");
    let first_result = |flags: &str| {
        let ran = runner
            .sh(&format!("cd 'my env' && plancause review ../plan.json --format sarif {flags}"));
        let run = serde_json::from_str::<Value>(&ran.exits(0).stdout).unwrap()["runs"][0].take();
        let (result, rules) =
            (&run["results"][0], run["tool"]["driver"]["rules"].as_array().unwrap());
        assert!(
            result["level"] == "error" && rules.iter().any(|rule| rule["id"] == result["ruleId"])
        );
        result["locations"][0]["physicalLocation"].clone()
    };
    assert_eq!(first_result("")["artifactLocation"]["uri"], "my%20env/a.tf");
    let located = first_result("--source tfplan");
    assert_eq!(located["artifactLocation"]["uri"], "my%20env/main.tf");
    assert!(located["region"]["startLine"].as_u64() > Some(1));
}
