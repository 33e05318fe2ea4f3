//! What needs approval, and what a decision covers.

use chrono::TimeDelta;
use plancause::review::Risk;
use plancause::verdict::Outcome::{Block, Pass};
use plancause::verdict::{DecisionKind, ItemStatus, Policy, PolicyError};

use crate::common::*;

fn one_danger() -> Scene {
    Scene::new("").plan("prod", dangerous("a"))
}

fn broken() -> PolicyError {
    Policy::parse(b"riks = 1").unwrap_err()
}

fn editing(scene: Scene, policy: &str) -> Scene {
    scene.with(|facts| facts.proposed_policy = Some(policy.into()))
}

fn approving_the_first(scene: Scene) -> Scene {
    let id = scene.verdict().items[0].id.clone();
    scene.approve(&id, &[])
}

#[test]
fn an_approval_covers_its_damage_in_the_workspaces_that_were_seen() {
    assert_eq!(one_danger().outcome(), Block);
    assert_eq!(one_danger().approve("a", &["prod"]).outcome(), Pass);
    assert_eq!(one_danger().approve("b", &["prod"]).outcome(), Block);
    assert_eq!(one_danger().approve("a", &[]).outcome(), Block);

    let spread = one_danger().approve("a", &["prod"]).plan("eu", dangerous("a"));
    assert_eq!(spread.outcome(), Block);
    assert_eq!(spread.verdict().items[0].workspaces, ["eu", "prod"]);
    assert_eq!(spread.approve("a", &["eu"]).outcome(), Pass);
}

#[test]
fn the_details_leave_out_only_what_the_headline_and_the_items_say() {
    let alone = one_danger().verdict();
    assert_eq!(alone.reasons, ["1 change needs approval: `a`."]);
    assert!(alone.details.is_empty());

    let beside_a_failure = one_danger().plan("eu", failed("boom")).verdict();
    assert_eq!(beside_a_failure.details, beside_a_failure.reasons);

    let protected = Scene::new("[[protect]]\naddress = 'aws_db_instance.main'");
    assert_eq!(
        protected.plan("prod", dangerous("a")).verdict().details,
        ["Only a change of the policy on the default branch lifts that."]
    );
}

#[test]
fn an_approval_expires() {
    let aged = |age| {
        let mut scene = Scene::new("approval.expires_after_days = 3").plan("prod", dangerous("a"));
        scene = scene.approve("a", &["prod"]);
        scene.decisions[0].at -= age;
        scene.at_the_gate()
    };
    assert_eq!(aged(TimeDelta::hours(71)), Pass);
    assert_eq!(aged(TimeDelta::hours(72)), Block);
}

#[test]
fn a_rejection_overrides_approvals_and_low_risk() {
    let scene =
        one_danger().decide(DecisionKind::Rejection, "a", &["prod"]).approve("a", &["prod"]);
    assert_eq!((scene.standing("a"), scene.outcome()), (ItemStatus::Rejected, Block));
    let slight = Scene::new("").plan("prod", destroying("a", Risk::Low, &["null_resource.x"]));
    assert_eq!(slight.decide(DecisionKind::Rejection, "a", &["prod"]).outcome(), Block);
}

#[test]
fn a_harmless_plan_does_not_hide_another_of_its_workspace() {
    assert_eq!(one_danger().plan("prod", harmless()).outcome(), Block);
    assert_eq!(Scene::new("").plan("prod", failed("")).plan("prod", harmless()).outcome(), Block);
}

#[test]
fn a_partial_plan_needs_approval_at_any_threshold() {
    let scene = Scene::new("approval.risk = 'high'").plan("prod", partial("p"));
    assert_eq!(scene.outcome(), Block);
    assert_eq!(scene.approve("p", &["prod"]).outcome(), Pass);
}

#[test]
fn a_forks_plans_need_approval_for_each_commit() {
    let fork = || Scene::new("").with(|facts| facts.fork = true);
    assert_eq!(fork().changing(&["README.md"]).outcome(), Pass);
    let planned = fork().plan("prod", harmless());
    assert_eq!(planned.outcome(), Block);
    let approved = approving_the_first(planned);
    assert_eq!(approved.outcome(), Pass);
    assert_eq!(approved.with(|facts| facts.head_sha = "2".repeat(40)).outcome(), Block);
}

#[test]
fn each_version_of_a_policy_edit_needs_approval() {
    let scene = editing(Scene::new("").changing(&[".plancause.toml"]), "# one");
    assert_eq!(scene.outcome(), Block);
    let approved = approving_the_first(scene);
    assert_eq!(approved.outcome(), Pass);
    assert_eq!(editing(approved, "# two").outcome(), Block);
}

#[test]
fn an_invalid_policy_blocks_everything_but_its_own_repair() {
    let untouched = || Scene::new("").changing(&[".plancause.toml"]);
    assert_eq!(approving_the_first(editing(untouched(), "riks = 1")).outcome(), Block);

    let invalid = || Scene { policy: Err(broken()), ..untouched() };
    assert_eq!(invalid().outcome(), Block);
    assert!(invalid().verdict().reasons[0].contains("line 1"));
    assert_eq!(invalid().plan("prod", harmless()).at_the_gate(), Block);

    let repair = approving_the_first(editing(invalid(), "# mended"));
    assert_eq!(repair.outcome(), Pass);
    assert_eq!(repair.plan("prod", harmless()).outcome(), Block);
}
