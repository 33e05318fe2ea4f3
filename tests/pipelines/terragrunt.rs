//! Real Terragrunt, its cache, and the recipe in `examples/terragrunt`.

use crate::runner::{CASCADE, Runner, case, project};
use crate::stacks::{DATA, STACK, reviews};

#[test]
fn the_terragrunt_recipe_expects_exactly_the_units_that_are_planned() {
    let runner = Runner::new();
    let skipped = "exclude {\n if = true\n actions = [\"all\"]\n}";
    for (unit, settings) in [("live/plain", ""), ("live/skipped", skipped), ("units/db", "")] {
        runner.write(&format!("{unit}/main.tf"), DATA);
        runner.write(&format!("{unit}/terragrunt.hcl"), settings);
    }
    let stack = "unit \"db\" {\n source = \"${get_repo_root()}/units/db\"\n path = \"db\"\n}";
    runner.write("live/stack/terragrunt.stack.hcl", stack);
    let recipe = project("examples/terragrunt/plan.sh");
    runner.sh(&format!("cd live && '{}' $COMMIT", recipe.display())).exits(0);
    let requests = runner.received();
    let names = Vec::from_iter(requests.iter().map(|request| request.query["workspace"].as_str()));
    assert_eq!(names, ["live/plain", "live/stack/.terragrunt-stack/db"]);
    assert_eq!(requests[0].query["expect"], names.join(","));
}

#[test]
fn the_terragrunt_recipe_sends_each_unit_and_expects_the_one_that_failed() {
    let runner = Runner::new();
    for (unit, stack) in
        [("net", STACK), ("app/eu", STACK), ("broken", "output \"a\" { value = var.b }")]
    {
        runner.write(&format!("live/{unit}/main.tf"), stack);
        runner.write(&format!("live/{unit}/terragrunt.hcl"), "");
    }
    runner
        .sh(&format!("cd live && '{}' $COMMIT", project("examples/terragrunt/plan.sh").display()))
        .exits(1);
    let requests = runner.received();
    let names = Vec::from_iter(requests.iter().map(|request| &request.query["workspace"]));
    assert_eq!(names, ["live/app/eu", "live/net"]);
    assert_eq!(requests[0].query["expect"], "live/app/eu,live/broken,live/net");
    for request in &requests {
        assert!(
            request.body.contains(r#""file":"main.tf","line":6"#),
            "the saved plan is its source"
        );
    }
}

#[test]
fn a_unit_whose_only_plan_is_in_terragrunts_cache_stops_its_folder() {
    let runner = Runner::new();
    runner.write("live/app/plan.json", case(CASCADE, "plan.json"));
    runner.write("live/db/.terragrunt-cache/a/b/tfplan", case(CASCADE, "tfplan"));
    runner.sh("plancause review live").exits(2).says("--out-dir");
    runner.write("live/plans/db/tfplan.json", case(CASCADE, "plan.json"));
    assert_eq!(reviews(&runner, "live").len(), 2);
}
