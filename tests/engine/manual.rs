//! The examples in the manual are what the samples print today.
//!
//! A comment such as `<!-- review SAMPLE -->` says what the code block or the quote below it holds.
//! `INSTA_UPDATE=always cargo test --test engine manual` writes the blocks anew.

use std::path::Path;

use plancause::render::comment::comment;
use plancause::review::CauseKind;
use rayon::prelude::*;
use strum::IntoEnumIterator;

use crate::common::Scene;
use crate::samples::{ROOT_MODULE, Sample, all_samples};
use crate::support::{case, plancause, printed_in, read_json};
use crate::terraform::Workspace;
use crate::wording::unfolded;

const FENCE: &str = "```";

fn sample(name: &str) -> Sample {
    all_samples().into_iter().find(|sample| sample.name == name).expect(name)
}

fn edit(sample: &Sample) -> String {
    let repository = sample.repository();
    repository.shell(&format!("git diff -U2 --no-prefix --relative={ROOT_MODULE} HEAD~1 > edit"));
    let diff = std::fs::read_to_string(repository.path().join("edit")).unwrap();
    let is_header = |line: &&str| {
        ["diff ", "index ", "--- ", "new file", "deleted file"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    diff.lines()
        .filter(|line| !is_header(line))
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

/// The comment as a block quote, with its folds emptied and without its link.
fn quoted_comment(sample: &Sample) -> String {
    let [json] = sample.printed(["review --format json"]);
    let scene = Scene::new("").plan("prod", serde_json::from_str(&json).unwrap());
    let comment = unfolded(&scene.render(comment)).replace("</summary>", "</summary>…</details>");
    let (comment, _) = comment.split_once("\n\n[Full review]").unwrap();
    comment.lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect()
}

fn example(marker: &str) -> String {
    match marker.split_once(' ').expect(marker) {
        ("edit", name) => edit(&sample(name)),
        ("review", name) => sample(name).printed(["review"]).concat(),
        ("fix", name) => sample(name).printed(["fix --dry-run"]).concat(),
        ("without-reasons", name) => {
            let mut plan = read_json(&case(name).join("plan.json"));
            plan["prior_state"].take();
            let changes = plan["resource_changes"].as_array_mut().unwrap();
            changes.iter_mut().for_each(|change| _ = change["action_reason"].take());
            plancause(&case(name), ["review", "-"], plan.to_string().as_bytes()).stdout
        }
        ("together", name) => {
            // Outside a repository, the workspaces have the names of their files.
            let (copy, sample) = (Workspace::empty(), case("../workspace-cases").join(name));
            copy.shell(&format!("cp '{}'/plans/* .", sample.display()));
            printed_in(copy.path(), &["review"], &["."])
        }
        ("fix-together", name) => {
            let (copy, sample) = (Workspace::empty(), case("../workspace-cases").join(name));
            copy.shell(&format!("cp -r '{0}/plans' '{0}'/after/* .", sample.display()));
            printed_in(copy.path(), &["fix", "plans"], &["--dry-run"])
        }
        ("comment", name) => quoted_comment(&sample(name)),
        _ => panic!("unknown example: {marker}"),
    }
}

/// The page with each marked block made anew.
fn renewed(page: &str) -> String {
    let parts = Vec::from_iter(page.split("<!-- "));
    let renew = |part: &&str| {
        let (marker, rest) = part.split_once(" -->\n").unwrap();
        if rest.starts_with('>') {
            let (_, rest) = rest.split_once("\n\n").unwrap();
            return format!("<!-- {marker} -->\n{}\n{rest}", example(marker));
        }
        let (opening, rest) = rest.split_once('\n').unwrap();
        let (_, rest) = rest.split_once(FENCE).unwrap();
        format!("<!-- {marker} -->\n{opening}\n{}\n{FENCE}{rest}", example(marker).trim_end())
    };
    parts[0].to_owned() + &parts[1..].par_iter().map(renew).collect::<String>()
}

fn check(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let page = std::fs::read_to_string(&path).unwrap();
    let current = renewed(&page);
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        std::fs::write(path, &current).unwrap();
    } else {
        assert!(page == current, "{name} is out of date. It would now read:\n{current}");
    }
    current
}

#[test]
fn the_worked_pull_request_is_up_to_date() {
    assert!(check("docs/walkthrough.md").contains("depends_on"));
}

#[test]
fn the_comment_in_the_readme_is_up_to_date() {
    assert!(check("README.md").contains("> /plancause approve "));
}

#[test]
fn the_examples_across_workspaces_are_up_to_date() {
    let page = check("docs/workspaces.md");
    assert!(
        page.contains("Side effect: `used-elsewhere`") && page.contains("+++ storage/moved.tf")
    );
}

#[test]
fn every_cause_kind_has_an_example_that_is_up_to_date() {
    let page = check("docs/examples.md");
    for kind in CauseKind::iter() {
        let (_, section) = page.split_once(&format!("\n## {kind}\n")).unwrap_or_default();
        let section = section.split("\n## ").next().unwrap();
        assert!(section.contains(kind.label()), "{kind} has no example");
    }
}
