//! Addresses that are wider than a terminal.

use plancause::review::Review;

use super::{short_forms, terminal, without_module};

fn deleting(types: &[&str], name: &str) -> Review {
    let blocks = types.iter().enumerate().map(|(at, kind)| format!("{kind}.{name}_{at}"));
    let blocks = Vec::from_iter(blocks);
    without_module(&Vec::from_iter(blocks.iter().map(String::as_str)))
}

#[test]
fn each_loss_is_spelled_out_once() {
    let name = "long".repeat(40);
    let review = deleting(&["aws_s3_bucket", "aws_s3_bucket", "aws_subnet"], &name);
    let title = &review.causes[0].title;
    assert!(title.starts_with("2 buckets lose their "), "{title}");
    for (form, text, _) in short_forms(&review) {
        let once = |at| text.matches(&format!("{name}_{at}")).count() == 1;
        assert!(once(0) && once(1), "{form}: {text}");
    }
}

#[test]
fn the_screen_is_measured_in_rows() {
    let text = terminal(&deleting(&["aws_subnet"; 5], &"long".repeat(150)));
    let rows = text.lines().map(|line| line.chars().count().div_ceil(100).max(1));
    assert!(rows.sum::<usize>() <= 40, "{text}");
}
