//! What several workspaces share is told once, and still adds up.

use plancause::config::Side;
use plancause::plan::Location;
use plancause::review::{Cause, EditedLine, Finding, Risk};

use super::{short_forms, without_module, words};
use crate::common;

#[test]
fn the_destroys_are_counted_for_each_workspace_and_in_all() {
    for (form, text, _) in short_forms(&without_module(&["aws_s3_bucket.a", "aws_subnet.a"])) {
        let (is_shared, text) = (form.ends_with("three plans"), words(&text));
        assert_eq!(text.contains("2 destroys in each, 6 in all"), is_shared, "{form}: {text}");
        let has_fold = !form.starts_with("terminal");
        assert_eq!(text.contains("2 destroyed objects in each workspace"), is_shared && has_fold);
        let total = "High risk in 3 plans: 6 destroys, 3 objects lose data or keys.";
        assert_eq!(text.contains(total), is_shared && !form.starts_with("comment"), "{text}");
    }
}

#[test]
fn a_line_outside_the_root_module_is_named_from_the_root_of_the_repository() {
    let at = |line| Location { file: "../../m/main.tf".into(), line };
    let cause = Cause {
        edits: vec![EditedLine { location: at(2), side: Side::Head }],
        summary: "`../../m/main.tf:2` changes `image` to `../app:3`.".into(),
        ..common::cause("cause", Risk::High, &["aws_instance.a"])
    };
    let finding =
        Finding { location: Some(at(9)), ..common::finding("finding", "iam-race", "a.b") };
    for (form, text, _) in short_forms(&common::review(vec![cause], vec![finding])) {
        let text = words(&text);
        let is_of_one_folder = ["terminal", "Markdown"].contains(&form);
        assert_eq!(text.contains("../m/"), is_of_one_folder, "{form}: {text}");
        let kept = ["m/main.tf:2` changes `image` to `../app:3`", "m/main.tf:9"];
        assert!(kept.iter().all(|it| text.contains(it)), "{form}: {text}");
    }
}
