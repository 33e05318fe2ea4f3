//! Pull requests on community modules, whose long addresses strain every limit.

use plancause::review::Review;

use super::limits::all_faults;
use super::words;
use crate::samples::{Sample, samples_in};
use crate::support::check_all;

fn pulls() -> Vec<Sample> {
    let mut pulls = samples_in(&std::path::absolute("../shared/module-pulls").unwrap());
    // One is of several Terragrunt units, which the tests of workspaces read.
    pulls.retain(|pull| !pull.folder.join("units").exists());
    pulls
}

fn text_of(name: &str) -> String {
    let sample = pulls().into_iter().find(|it| it.name == name).expect(name);
    words(&sample.printed(["review"]).concat())
}

#[test]
#[ignore = "needs ../shared"]
fn each_fits_a_screen_and_answers_in_order() {
    check_all(&pulls(), |sample| {
        let [json] = sample.printed(["review --format json"]);
        all_faults(serde_json::from_str::<Review>(&json).unwrap())
    });
}

#[test]
#[ignore = "needs ../shared"]
fn an_upgrade_that_renames_its_calls_is_called_an_upgrade() {
    let text = text_of("route53-v6-upgrade");
    assert!(text.contains("changes the module's version from"), "{text}");
}

#[test]
#[ignore = "needs ../shared"]
fn an_edit_of_the_stage_gets_its_advice_once() {
    let text = text_of("label-stage-in-tfvars");
    assert_eq!(text.matches("the workspace or the account").count(), 1, "{text}");
}
