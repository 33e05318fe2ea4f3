//! A review is short, says each thing once, and keeps what a reviewer must not miss.

mod community;
mod limits;
mod long_names;
mod several;

use plancause::config::Side;
use plancause::plan::Location;
use plancause::render::comment::comment;
use plancause::render::html::HtmlReport;
use plancause::render::report::Planned;
use plancause::render::sections::Detail;
use plancause::render::{markdown, text};
use plancause::review::{Cause, Confidence, EditedLine, Finding, Review, Risk};
use plancause::verdict::DecisionKind;
use serde_json::json;

use crate::common::{self, Scene};
use crate::samples::all_samples;
use crate::support::{change, plan_with, review_of};

/// What shows before anything is unfolded, where a fold is one line.
pub fn unfolded(markdown: &str) -> String {
    let mut depth = 0;
    let shown = markdown.lines().filter(|line| {
        let is_shown = depth == 0;
        depth += line.matches("<details>").count();
        depth -= line.matches("</details>").count();
        is_shown && !line.starts_with("<!--")
    });
    Vec::from_iter(shown).join("\n")
}

fn terminal(review: &Review) -> String {
    anstream::adapter::strip_str(&text::review(review, Detail::Short)).to_string()
}

fn words(text: &str) -> String {
    Vec::from_iter(anstream::adapter::strip_str(text).to_string().split_whitespace()).join(" ")
}

/// Each short form of a review, with its name and its limit in lines.
fn short_forms(review: &Review) -> [(&'static str, String, usize); 6] {
    let plans = [("dev", "envs/dev"), ("test", "envs/test"), ("prod", "envs/prod")]
        .map(|(workspace, folder)| Planned { workspace, directory: Some(folder), review });
    let alone = Scene::new("").plan("prod", review.clone());
    let several =
        plans.iter().fold(Scene::new(""), |all, it| all.plan(it.workspace, review.clone()));
    let scenes = [alone, several].map(|mut scene| {
        scene.policy.as_mut().unwrap().approval.risk = Risk::Low;
        unfolded(&scene.render(comment))
    });
    let [alone, several] = scenes;
    [
        ("terminal", terminal(review), 40),
        ("terminal, three plans", text::reviews(&plans, Detail::Short), 40),
        ("Markdown", unfolded(&markdown::review(review)), 25),
        ("Markdown, three plans", unfolded(&markdown::reviews(&plans)), 25),
        ("comment", alone, 25),
        ("comment, three plans", several, 25),
    ]
}

/// The review of a plan that deletes a whole module.
fn without_module(blocks: &[&str]) -> Review {
    let delete = |block: &&str| {
        let (address, before) = (format!("module.shop.{block}"), json!({"force_destroy": false}));
        let mut change = change(&address, &["delete"], before, json!(null));
        change["type"] = block.split('.').next().into();
        change["module_address"] = "module.shop".into();
        change["action_reason"] = "delete_because_no_module".into();
        change
    };
    review_of(&plan_with(blocks.iter().map(delete)))
}

#[test]
fn a_title_names_the_weightiest_and_counts_all_the_rest() {
    let title = |blocks: &[&str]| without_module(blocks).causes.remove(0).title;
    assert_eq!(
        title(&["aws_subnet.a", "aws_subnet.b", "aws_subnet.c", "aws_vpc.this"]),
        "VPC `shop` is deleted, with everything in it; 3 more objects are deleted"
    );
    assert_eq!(
        title(&["aws_subnet.a", "aws_vpc.this", "aws_sqs_queue.orders"]),
        "Queue `shop.orders` loses its queued messages; VPC `shop` is deleted, with everything in it; 1 more object is deleted"
    );
}

#[test]
fn a_data_loss_that_the_title_only_counts_is_named_in_every_short_form() {
    let buckets = ["a", "b", "c", "d", "e", "f"].map(|name| format!("aws_s3_bucket.{name}"));
    let review = without_module(&buckets.each_ref().map(String::as_str));
    for (form, text, _) in short_forms(&review) {
        assert!(review.data_loss.iter().all(|it| text.contains(it)), "{form}: {text}");
    }
    let note =
        "`force_destroy` is off, so the delete will fail if the object still holds anything.";
    assert_eq!(review.causes[0].impacts[0].notes, [note]);
}

#[test]
fn a_guard_is_said_to_be_set_and_a_zone_goes_with_its_records() {
    let before = json!({"name": "app", "skip_destroy": true});
    let plan =
        plan_with([change("aws_cloudwatch_log_group.app", &["delete"], before, json!(null))]);
    assert_eq!(
        review_of(&plan).causes[0].impacts[0].notes,
        ["`skip_destroy` is on, so the real object stays, and Terraform only stops managing it."]
    );
    assert_eq!(
        without_module(&["aws_route53_zone.this"]).causes[0].title,
        "DNS zone `shop` is deleted, with everything in it"
    );
}

#[test]
fn a_plan_past_the_budget_is_said_to_be_unreviewed_and_has_no_log() {
    let json = plan_with([change("aws_vpc.a", &["delete"], json!({}), json!(null))]).to_string();
    let plan = plancause::review::read(json.as_bytes(), None).unwrap().remove(0);
    for (form, text, _) in short_forms(&plancause::review::refusal(&plan)) {
        assert!(text.contains("The plan was not reviewed"), "{form}: {text}");
        assert!(!text.contains("failed") && !text.contains("Its log"), "{form}: {text}");
    }
}

/// A cause that the change did not bring, one that it probably did not, and one of its own.
fn old_doubtful_and_new() -> [Cause; 3] {
    let mut causes = [("old", Risk::High), ("doubtful", Risk::High), ("new", Risk::Medium)]
        .map(|(id, risk)| common::cause(id, risk, &[&format!("aws_instance.{id}"), "a.next"]));
    causes.iter_mut().for_each(|cause| cause.introduced = Some(cause.id == "new"));
    causes[1].confidence = Confidence::Inferred;
    causes
}

#[test]
fn what_the_change_did_not_bring_comes_last_under_a_heading_that_says_how_sure_that_is() {
    for (form, text, _) in short_forms(&common::review(old_doubtful_and_new().into(), Vec::new())) {
        let (own, rest) = text.split_once("Probably not caused by this change, but").expect(form);
        let (probable, proven) = rest.split_once("Not caused by this change, but").expect(form);
        let members = ["aws_instance.new", "aws_instance.doubtful", "aws_instance.old"];
        for (part, only) in [own, probable, proven].into_iter().zip(members) {
            assert!(members.iter().all(|it| part.contains(it) == (*it == only)), "{form}: {text}");
        }
    }
}

#[test]
fn the_page_marks_what_the_change_did_not_bring_and_a_chain_has_its_start() {
    let mut causes = old_doubtful_and_new();
    let location = Location { file: "main.tf".into(), line: 5 };
    causes[2].edits.push(EditedLine { location, side: Side::Head });
    let mut report = HtmlReport::default();
    report.add("plan", &Default::default(), &common::review(causes.into(), Vec::new()), None);
    let page = report.to_string();
    let line = |id| page.lines().find(|it| it.contains(&format!(r##"prose" href="#item-{id}""##)));
    for (badge, only) in [(">Not caused by", "old"), (">Probably not caused by", "doubtful")] {
        for id in ["old", "doubtful", "new"] {
            assert_eq!(line(id).expect(&page).contains(badge), id == only, "{badge} {id}");
        }
        assert_eq!(page.matches(badge).count(), 2, "in the list, and on the card");
    }
    assert!(page.contains("It starts at <code>main.tf:5</code>") && !page.contains("step in full"));
}

#[test]
fn findings_that_read_alike_are_told_once_with_every_address_and_id() {
    let finding = |n| Finding {
        summary: "Logs are kept for less time.".into(),
        ..common::finding(&format!("id{n}"), "update-deletes-data", &format!("a.logs{n}"))
    };
    let review = common::review(Vec::new(), (0..4).map(finding).collect());
    for (form, text, _) in short_forms(&review) {
        assert_eq!(text.matches("kept for less time").count(), 1, "{form}: {text}");
        let has = |n| text.contains(&format!("id{n}")) && text.contains(&format!("a.logs{n}"));
        assert!((0..4).all(has), "{form}: {text}");
    }
}

#[test]
fn a_rejection_is_said_once() {
    let scene = Scene::new("").plan("prod", common::dangerous("a"));
    let text = scene.decide(DecisionKind::Rejection, "a", &["prod"]).render(comment);
    assert_eq!(text.matches("1 change is rejected").count(), 1, "{text}");
}

#[test]
fn a_module_that_does_not_parse_has_one_note_and_none_on_a_harmless_plan() {
    let notes = |action| {
        let json = plan_with([change("aws_vpc.a", &[action], json!({}), json!({}))]).to_string();
        let mut plan = plancause::review::read(json.as_bytes(), None).unwrap().remove(0);
        let gap = |call| plancause::plan::SourceGap::Unreadable(format!("{call}/main.tf"));
        plan.source_gaps = ["a", "b", "c"].map(gap).into();
        let notes = plancause::review::review(&plan).notes;
        notes.iter().filter(|note| note.contains("does not parse")).count()
    };
    assert_eq!((notes("delete"), notes("update")), (1, 0));
}

#[test]
fn the_advice_about_wrong_variables_is_given_once() {
    let sample = all_samples().into_iter().find(|it| it.name == "wrong-variables-file").unwrap();
    let [text] = sample.printed(["review"]).map(|text| words(&text));
    assert_eq!(text.matches("the workspace or the account").count(), 1, "{text}");
    assert!(text.contains("Restore `var.project` and `var.environment`"), "{text}");
}

#[test]
fn a_run_that_fails_alike_in_several_workspaces_is_told_once() {
    let (same, other) = (common::failed("No such bucket"), common::failed("Denied"));
    let plans = [("dev", &same), ("test", &same), ("prod", &other)];
    let plans = plans.map(|(workspace, review)| Planned { workspace, directory: None, review });
    assert!(words(&text::reviews(&plans, Detail::Short)).contains("== dev, test =="));
    assert_eq!(markdown::reviews(&plans).matches("### The run failed in").count(), 2);
}
