//! `plancause upload --summary`.

use plancause::review::Risk;

use crate::common::{cause, review};
use crate::runner::{Runner, stored};

#[test]
fn a_job_summary_tells_a_cause_once_and_links_to_each_plan() {
    let runner = Runner::new();
    let same = stored(review(vec![cause("id", Risk::High, &["aws_s3_bucket.a"])], Vec::new()));
    runner.sh("mkdir plans; cp plan.json plans/eu.json; cp plan.json plans/us.json").exits(0);
    runner.reply(201, same.clone()).reply(201, same);
    runner.sh("plancause upload plans $COMMIT --summary summary.md").exits(0);
    let summary = runner.read("summary.md");
    assert_eq!(summary.matches("A new name forces").count(), 1, "{summary}");
    assert_eq!(summary.matches("`](<").count(), 2, "{summary}");
}

#[test]
fn a_huge_review_is_cut_to_what_a_job_summary_holds() {
    let runner = Runner::new();
    let address = |number| format!("aws_s3_bucket.{}_{number}", "b".repeat(200));
    let causes = (0..4000).map(|number| cause("id", Risk::High, &[&address(number)]));
    let huge = stored(review(causes.collect(), Vec::new()));
    for _ in 0..2 {
        runner
            .reply(201, huge.clone())
            .sh("plancause upload plan.json $COMMIT --summary summary.md")
            .exits(0);
    }
    let summary = runner.read("summary.md");
    assert!(summary.len() < 1 << 20 && summary.contains(&address(0)));
    assert_eq!(summary.matches("The rest does not fit").count(), 2);
}
