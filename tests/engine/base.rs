//! What the base commit adds to a review, and what happens where it cannot be used.

use plancause::render::check::check;
use plancause::render::report::{Planned, Report};
use plancause::review::Review;
use plancause::verdict::{Policy, offline};
use serde_json::Value;

use crate::expected::blame;
use crate::support::{printed_in, review_after_redact, review_in};
use crate::terraform::{WITH_BASE, Workspace, expand, expand_all};

/// The guilty line is in another file than the resource that it replaces.
const MOVED_DATABASE: [(&str, &str); 2] = [
    ("main.tf", "R db { force = local.zone; input = local.note }\nR dns { force = R.db.id }"),
    ("settings.tf", "locals {\n note = \"<a|b>\"\n zone = \"<east|west>\"\n}"),
];

#[test]
fn a_redacted_plan_keeps_its_guilty_lines() {
    let removed = ("old.tf", "<resource \"terraform_data\" \"cache\" {}|>");
    let workspace = Workspace::pull_request(&[&MOVED_DATABASE[..], &[removed]].concat());
    let review = review_after_redact(workspace.path(), WITH_BASE);
    assert_eq!(
        blame(&review),
        ["forced_attribute proven settings.tf:3", "removed proven -old.tf:1"]
    );
    assert_eq!(review, workspace.review_with_base());
}

#[test]
fn sarif_and_the_check_mark_the_guilty_line() {
    let repository = Workspace::empty();
    let root = repository.path().join("envs/live");
    for after in [false, true] {
        let files = expand_all(&MOVED_DATABASE, after).into_iter();
        let files = files.map(|(name, text)| (format!("envs/live/{name}"), text));
        repository.write_only(&Vec::from_iter(files));
        repository.commit();
        repository.shell(match after {
            false => "cd envs/live; terraform apply",
            true => {
                "cd envs/live; terraform plan -out=tfplan; terraform show -json tfplan > plan.json"
            }
        });
    }

    let sarif = printed_in(&root, &["review", "--format", "sarif"], WITH_BASE);
    let sarif: Value = serde_json::from_str(&sarif).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "envs/live/settings.tf");
    assert_eq!(place["region"]["startLine"], 3);

    let review = &review_after_redact(&root, WITH_BASE);
    let check = check(&Report {
        verdict: &offline(&Policy::default(), "live", review, chrono::Utc::now()),
        plans: &[Planned { workspace: "live", directory: Some("envs/live"), review }],
        sha: "1111111111111111111111111111111111111111",
        url: "https://plancause.example/",
        comparison: None,
        base_changed: &[],
    });
    let [annotation] = &check.annotations[..] else { panic!("{:?}", check.annotations) };
    assert_eq!((&*annotation.path, annotation.start_line), ("envs/live/settings.tf", 3));
    assert!(["east", "west"].iter().all(|zone| annotation.message.contains(zone)));
}

#[test]
fn a_reference_that_follows_a_new_key_inside_try_is_innocent() {
    let main = r#"R key { <count = 1|for_each = toset(["main"])>; input = "main" }
        R disk { force = try(R.key[<0|"main">].id, "") }"#;
    let review = Workspace::pull_request(&[("main.tf", main)]).review_with_base();
    assert_eq!(blame(&review), ["renamed proven main.tf:2"]);
}

#[track_caller]
fn assert_base_unused(review: &Review, reason: &str) {
    let [cause] = &review.causes[..] else { panic!("{:?}", review.causes) };
    assert_eq!((cause.members.len(), &cause.edits[..], cause.introduced), (2, &[][..], None));
    let says_why = |note: &String| note.contains("base commit") && note.contains(reason);
    assert!(review.notes.iter().any(says_why), "{:?}", review.notes);
}

#[test]
fn a_base_that_cannot_be_had_gives_a_note() {
    let workspace = Workspace::pull_request(&MOVED_DATABASE);
    let arguments = ["plan.json", "--source", "tfplan", "--base", "origin/main"];
    assert_base_unused(&review_in(workspace.path(), &arguments), "origin/main");
    workspace.shell("rm -rf .git");
    assert_base_unused(&workspace.review_with_base(), "not in a git repository");
}

#[test]
fn a_checkout_of_another_commit_is_not_used() {
    let workspace = Workspace::pull_request(&MOVED_DATABASE);
    workspace.edit("settings.tf", "west", "north");
    workspace.commit();
    let review = workspace.review_with_base();
    assert_base_unused(&review, "planned");
    assert!(!format!("{review:?}").contains("north"));
}

/// Applies a call of a module from a git repository, and proposes the call's new side.
fn calling_a_downloaded_module(arguments: &str) -> Workspace {
    let module = r#"
        variable "size" {}
        variable "name" {}
        locals { label = "${var.name}<-|_>data" }
        R disk { force = local.label; input = var.size }"#;
    let upstream = Workspace::empty();
    for (after, tag) in [(false, "v1.4.0"), (true, "v2.0.0")] {
        upstream.write_only(&[("main.tf", expand(module, after))]);
        upstream.commit();
        upstream.shell(&format!("git tag {tag}"));
    }
    let arguments = arguments.replace("URL", &format!("git::file://{}", upstream.path().display()));
    Workspace::pull_request(&[("main.tf", &format!("module \"store\" {{;{arguments};}}"))])
}

#[test]
fn a_cause_inside_a_downloaded_module_is_at_the_argument_of_the_call() {
    let workspace = calling_a_downloaded_module(
        r#"source = "URL?ref=v1.4.0"; size = <10|20>; name = "<orders|sales>""#,
    );
    for source in ["tfplan", "."] {
        let review = review_in(workspace.path(), &["plan.json", "--source", source]);
        let location = review.causes[0].location.as_ref().map(ToString::to_string);
        assert_eq!(location.as_deref(), Some("main.tf:4"), "from {source}");
    }
    assert_eq!(blame(&workspace.review_with_base()), ["forced_attribute proven main.tf:4"]);
}

#[test]
fn an_upgrade_of_a_downloaded_module_names_its_source_with_both_versions() {
    let workspace = calling_a_downloaded_module(
        r#"source = "URL?ref=<v1.4.0|v2.0.0>"; size = <10|20>; name = "orders""#,
    );
    let review = workspace.review_with_base();
    assert_eq!(blame(&review), ["forced_attribute proven main.tf:2"]);
    let cause = &review.causes[0];
    assert!(cause.summary.contains("v1.4.0") && cause.summary.contains("v2.0.0"), "{cause:?}");
    assert_eq!(cause.introduced, Some(true));
}
