//! The pull request's comment and its check.

use comrak::nodes::NodeValue;
use plancause::render::check::check;
use plancause::render::comment::{MARKER, comment};
use plancause::review::{Review, Risk};
use plancause::verdict::{DecisionKind, Runs};
use proptest::prelude::*;

use crate::common::*;

const LIMIT: usize = 65_535;
const PLANTED: &str = "zq";

/// Fails if planted text is outside code, or anything but our own folds and link is markup.
fn assert_inert(markdown: &str) {
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink) = (true, true);
    options.extension.strikethrough = true;
    let arena = comrak::Arena::new();
    let (mut open_folds, mut links) = (0, 0);
    for node in comrak::parse_document(&arena, markdown, &options).descendants() {
        match &node.data().value {
            NodeValue::Text(text) => {
                assert!(!text.contains(PLANTED) && !text.contains('@'), "{text}")
            }
            NodeValue::Link(link) => {
                assert_eq!(link.url, PAGE);
                links += 1;
            }
            NodeValue::HtmlBlock(html) => {
                assert!(!html.literal.contains(PLANTED), "{}", html.literal);
                open_folds += html.literal.matches("<details>").count();
                open_folds -= html.literal.matches("</details>").count();
            }
            NodeValue::HtmlInline(html) => panic!("inline HTML: {html}"),
            NodeValue::Image(_) => panic!("an image"),
            _ => {}
        }
    }
    assert_eq!((open_folds, links), (0, 1), "the end of the comment was swallowed");
    assert!(markdown.len() <= LIMIT, "{} bytes", markdown.len());
}

fn fleet(size: usize, plan: impl Fn(usize) -> Review) -> Scene {
    (0..size).fold(Scene::new(""), |scene, n| scene.plan(&format!("ws-{n:03}"), plan(n)))
}

#[test]
fn a_harmless_plan_is_one_line() {
    let text = Scene::new("").plan("prod", harmless()).render(comment);
    let lines: Vec<&str> = text.lines().collect();
    assert!(
        matches!(lines[..], [MARKER, line] if line.contains("Nothing needs approval")),
        "{text}"
    );
}

#[test]
fn it_gives_the_verdict_then_causes_by_risk_then_findings() {
    let causes = vec![
        cause("low1", Risk::Low, &["null_resource.hook"]),
        cause("medium1", Risk::Medium, &["aws_instance.web"]),
        cause("high1", Risk::High, &["aws_s3_bucket.logs", "aws_s3_bucket_policy.logs"]),
    ];
    let plan =
        review(causes, vec![finding("finding1", "iam-race", "google_project_iam_member.ci")]);
    let mut scene = Scene::new("")
        .plan("prod", plan)
        .plan("dev", harmless())
        .earlier("prod", destroying("medium1", Risk::Medium, &["aws_instance.web"]))
        .earlier("dev", dangerous("mended"))
        .approve("medium1", &["prod"]);
    scene.base_changed = strings(&["dev"]);
    insta::assert_snapshot!(scene.render(comment));
}

#[test]
fn one_cause_in_many_workspaces_appears_once_and_the_odd_ones_are_named() {
    let text = fleet(40, |n| if n < 38 { dangerous(&format!("id{n}")) } else { harmless() })
        .render(comment);
    assert_eq!(text.matches("\n#### ").count(), 1, "{text}");
    assert!(text.contains("in 38 of 40 workspaces, not in `ws-038` and `ws-039`"), "{text}");
    assert!(text.contains("`ws-038` and `ws-039`, which **differ from the other 38**"), "{text}");
    let command = text.lines().find(|line| line.starts_with("/plancause approve")).unwrap();
    assert_eq!(command.matches(" id").count(), 38);
}

#[test]
fn a_push_without_its_plan_is_out_of_date_and_nothing_is_gone() {
    let text =
        Scene::new("").earlier("prod", dangerous("a")).runs(Runs::InProgress).render(comment);
    assert!(
        text.contains("⏳") && text.contains("**Out of date:**") && !text.contains("Gone"),
        "{text}"
    );
    let text =
        Scene::new("").earlier("prod", dangerous("a")).plan("prod", failed("")).render(comment);
    assert!(!text.contains("Gone"), "{text}");
    let text =
        Scene::new("").earlier("prod", dangerous("a")).plan("prod", dangerous("b")).render(comment);
    assert!(text.contains("Changed since the last push") && !text.contains("Gone"), "{text}");
}

#[test]
fn a_log_stays_out() {
    let scene = Scene::new("").plan("prod", failed("password is hunter2"));
    let text = scene.render(comment) + &serde_json::to_string(&scene.render(check)).unwrap();
    assert!(text.contains("1 run failed") && !text.contains("hunter2"), "{text}");
    assert!(!text.to_lowercase().contains("no changes"), "{text}");
}

#[test]
fn huge_plans_fit_and_keep_the_worst_in_full() {
    let addresses: Vec<String> = (0..50_000).map(|n| format!("aws_instance.web[{n}]")).collect();
    let members: Vec<&str> = addresses.iter().map(String::as_str).collect();
    let singles =
        |members: &[&str]| members.iter().map(|one| cause(one, Risk::Medium, &[one])).collect();
    let long_name = format!("a.b[\"{}\"]", "é`".repeat(100_000));
    let scenes = [
        Scene::new("").plan("prod", destroying("a", Risk::Medium, &members)),
        Scene::new("").plan("prod", review(singles(&members), Vec::new())),
        Scene::new("").plan(&long_name, destroying("a", Risk::Medium, &[&long_name])),
        fleet(200, |n| review(singles(&members[n * 50..][..50]), Vec::new())),
    ];
    for scene in scenes {
        let scene = scene.plan("worst", dangerous("worst"));
        let (text, check) = (scene.render(comment), scene.render(check));
        assert_inert(&text);
        assert_inert(&check.summary);
        assert!(text.contains("terraform state show aws_db_instance.main"));
        assert!(text.contains("/plancause approve worst\n"));
        assert!(check.annotations.len() <= 50 && check.annotations[0].path == "envs/worst/main.tf");
        assert!(
            check
                .annotations
                .iter()
                .all(|one| one.title.len() <= 255 && one.message.len() < 64_000)
        );
    }
}

#[test]
fn the_check_succeeds_only_on_a_pass() {
    let conclusion = |scene: Scene| scene.render(check).conclusion;
    assert_eq!(conclusion(Scene::new("").plan("prod", harmless())), Some("success"));
    assert_eq!(conclusion(Scene::new("").runs(Runs::InProgress)), None);
    assert_eq!(conclusion(Scene::new("")), Some("failure"));
    assert_eq!(conclusion(Scene::new("").plan("prod", failed(""))), Some("failure"));
}

#[test]
fn annotations_mark_a_shared_module_once_and_no_downloaded_file() {
    let in_file = |file: &str| {
        let mut plan = dangerous("a");
        plan.causes[0].location.as_mut().unwrap().file = file.into();
        let annotations = fleet(3, |_| plan.clone()).render(check).annotations;
        Vec::from_iter(annotations.into_iter().map(|annotation| annotation.path))
    };
    assert_eq!(in_file("../../modules/db/main.tf"), ["modules/db/main.tf"]);
    assert!(in_file(".terraform/modules/db/main.tf").is_empty());
    assert!(in_file("../../../elsewhere/main.tf").is_empty());
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = vec![
        "`",
        "``",
        "```",
        "~~~",
        "|",
        "\\",
        "\n",
        "\r\n\r\n",
        " ",
        "@",
        "#1",
        "<b>",
        "</details>",
        "-->",
        "<!--",
        "[a](http://a.example)",
        "![",
        "www.a.example",
        "**",
        "&lt;",
        "\u{202e}",
        "é",
        PLANTED,
    ];
    let text = prop::collection::vec(prop::sample::select(pieces), 0..8);
    (text, prop::sample::select(vec![1, 1, 1, 40, 300]))
        .prop_map(|(text, times)| text.concat().repeat(times))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn nobodys_text_becomes_markup([key, workspace, owed, who, why] in prop::array::uniform5(hostile())) {
        let address = format!("a.b[\"{key}{PLANTED}\"]");
        let causes = vec![cause("a", Risk::High, &[&address, &key]), cause("b", Risk::Low, &[&key])];

        let mut scene = Scene::new("workspaces.prod = 'envs/prod'")
            .plan(&workspace, review(causes, vec![finding("c", "iam-race", &address)]))
            .plan("dev", harmless())
            .plan("test", harmless())
            .earlier("dev", destroying("d", Risk::High, &[&format!("c.d{key}")]))
            .earlier(&owed, destroying("e", Risk::High, &[&key]))
            .changing(&[&format!("{key}.tf"), "envs/prod/main.tf"])
            .waive(&owed)
            .decide(DecisionKind::Rejection, "c", &[&workspace]);
        scene.declared = vec![owed.clone(), why.clone()];
        (scene.waivers[0].by.name, scene.waivers[0].reason) = (who.clone(), why.clone());
        (scene.decisions[0].by.name, scene.decisions[0].reason) = (who, why);
        scene.base_changed = vec![workspace];
        assert_inert(&scene.render(comment));
    }
}
