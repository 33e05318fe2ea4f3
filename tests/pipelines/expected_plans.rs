//! Which plans a pull request owes, and what their absence does to the verdict.

use plancause::review::{Risk, Status};
use plancause::verdict::Outcome::{Block, Pass, Pending};
use plancause::verdict::{Policy, Runs, UNMAPPED};
use proptest::prelude::*;

use crate::common::*;

const MAP: &str = r#"
unplanned = "examples"

[workspaces]
prod = ["./envs/prod/", "vars/prod.*"]
prod-eu = 'envs\prod-eu'
dev = "envs/dev/**"

[[shared]]
path = "modules"

[[shared]]
path = "alarms"
workspace = "prod*"
"#;

fn declaring(scene: Scene, names: &[&str]) -> Scene {
    Scene { declared: strings(names), ..scene }
}

#[test]
fn changed_files_lead_to_workspaces() {
    let policy = Policy::parse(MAP.as_bytes()).unwrap();
    let of = |file| Vec::from_iter(policy.workspaces_of(&strings(&[file])));
    assert_eq!(of("envs/prod/deep/values.yaml"), ["prod"]);
    assert_eq!(of("vars/prod.tfvars"), ["prod"]);
    assert_eq!(of("envs/prod-eu/main.tf"), ["prod-eu"]);
    assert_eq!(of("envs/dev/.terraform.lock.hcl"), ["dev"]);
    assert_eq!(of("modules/net/main.tf"), ["dev", "prod", "prod-eu"]);
    assert_eq!(of("alarms/main.tf"), ["prod", "prod-eu"]);
    assert!(of("docs/envs/prod/main.tf").is_empty());

    let whole = Policy::parse(b"workspaces.default = '.'").unwrap();
    assert!(whole.workspaces_of(&strings(&["main.tf"])).contains("default"));
}

#[test]
fn the_first_harmless_plan_does_not_pass_for_the_rest() {
    let first = || Scene::new(MAP).changing(&["alarms/main.tf"]).plan("prod", harmless());
    assert_eq!(first().runs(Runs::InProgress).outcome(), Pending);
    assert_eq!(first().outcome(), Block);
    assert_eq!(declaring(first(), &["prod"]).outcome(), Block, "a pipeline can only add");
    let both = || first().runs(Runs::InProgress).plan("prod-eu", harmless());
    assert_eq!(both().outcome(), Pass);
    assert_eq!(declaring(both(), &["dev"]).outcome(), Pending);
}

#[test]
fn without_a_map_it_waits_for_the_runs_or_a_declared_set() {
    let first = || Scene::new("").plan("prod", harmless());
    assert_eq!(first().runs(Runs::InProgress).outcome(), Pending);
    assert_eq!(first().changing(&["values.yaml"]).runs(Runs::InProgress).outcome(), Pending);
    assert_eq!(declaring(first().runs(Runs::InProgress), &[]).outcome(), Pending);
    assert_eq!(declaring(first().runs(Runs::InProgress), &["prod"]).outcome(), Pass);
    assert_eq!(first().outcome(), Pass);
    assert_eq!(first().runs(Runs::Broken).outcome(), Block);
    assert_eq!(Scene::new("").plan(UNMAPPED, harmless()).runs(Runs::InProgress).outcome(), Pending);
}

#[test]
fn terraform_changes_without_any_plan_never_pass() {
    for file in ["main.tf", "a/b.tf.json", "x.auto.tfvars", "main.tofu", "live/terragrunt.hcl"] {
        for policy in ["", MAP] {
            let scene = || Scene::new(policy).changing(&[file]);
            assert_eq!(scene().runs(Runs::InProgress).outcome(), Pending, "{file}");
            assert_eq!(scene().outcome(), Block, "{file}");
            assert_eq!(scene().waive(UNMAPPED).outcome(), Pass, "{file}");
        }
    }
}

#[test]
fn a_pull_request_without_terraform_passes_by_itself() {
    assert_eq!(Scene::new("").changing(&["README.md"]).runs(Runs::InProgress).outcome(), Pass);
    assert_eq!(
        Scene::new(MAP).changing(&["examples/main.tf"]).runs(Runs::InProgress).outcome(),
        Pass
    );
}

#[test]
fn a_cut_list_of_files_expects_every_workspace() {
    let cut =
        |policy| Scene::new(policy).changing(&["README.md"]).with(|one| one.files_complete = false);
    assert_eq!(cut("").outcome(), Block);
    assert_eq!(cut(MAP).plan("prod", harmless()).plan("dev", harmless()).outcome(), Block);
}

#[test]
fn a_waiver_excuses_a_missing_or_failed_plan_and_nothing_else() {
    assert_eq!(Scene::new(MAP).waive("prod").outcome(), Pass);
    assert_eq!(Scene::new(MAP).waive("dev").outcome(), Block);
    let broken = Scene::new(MAP).plan("prod", failed("")).waive("prod");
    assert_eq!([broken.outcome(), broken.at_the_gate()], [Pass, Block]);
    assert_eq!(broken.plan("prod", dangerous("a")).outcome(), Block);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn it_passes_exactly_when_every_expected_plan_is_there_and_approved(
        plans in prop::collection::vec((0..3usize, 0..5usize), 0..6),
        approved in prop::collection::vec((0..3usize, 0..5usize), 0..12),
        runs in prop::sample::select(vec![Runs::InProgress, Runs::Ended, Runs::Broken]),
    ) {
        let names = ["prod", "prod-eu", "dev"];
        let slight = destroying("1", Risk::Low, &["a.b"]);
        let reviews = [harmless(), slight, dangerous("2"), partial("3"), failed("")];
        let mut scene = Scene::new(MAP).changing(&["alarms/main.tf"]).runs(runs);
        for &(name, kind) in &plans {
            scene = scene.plan(names[name], reviews[kind].clone());
        }
        for &(name, kind) in &approved {
            scene = scene.approve(&kind.to_string(), &[names[name]]);
        }
        let all_there = [0, 1].iter().all(|name| plans.iter().any(|plan| plan.0 == *name));
        let is_fine = |plan: &(usize, usize)| {
            reviews[plan.1].status != Status::Failed && (plan.1 < 2 || approved.contains(plan))
        };
        let verdict = scene.verdict();
        prop_assert_eq!(verdict.outcome == Pass, all_there && plans.iter().all(is_fine));
        prop_assert_eq!(verdict.outcome == Pass, verdict.reasons.is_empty());
        scene.plans.reverse();
        prop_assert_eq!(scene.verdict(), verdict);
    }
}
