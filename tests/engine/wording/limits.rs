//! Every sample's review is short, in every form, and its answers come in one order.

use plancause::render::answers::{self, Answer};
use plancause::render::report::Part;
use plancause::review::prose::{Span, spans};
use plancause::review::{Cause, Finding, Remedy, Review};

use super::{short_forms, words};
use crate::common;
use crate::samples::all_samples;
use crate::support::check_all;

/// About as many characters as a line of a comment on GitHub has.
const COMMENT_WIDTH: usize = 120;

/// The lines of a short form that count against its limit. With a second thing to decide, Markdown
/// is measured as a reader sees it, without empty lines and fences.
fn height(form: &str, text: &str, review: &Review) -> usize {
    let is_alone = Part::all_in(review).count() == 1 && review.failure.is_none();
    let is_seen = |line: &&str| !line.is_empty() && !line.starts_with("```");
    text.lines().filter(|line| is_alone || form.starts_with("terminal") || is_seen(line)).count()
}

/// The sentences that every short form of a cause has, in their order.
fn sentences(cause: &Cause) -> Vec<&str> {
    let account = cause.account.as_ref().unwrap();
    let mut all = vec![&*cause.title];
    all.extend(cause.impacts.iter().find_map(|impact| impact.warning()));
    all.extend([&*account.edit, &account.effect].into_iter().chain(cause.caveat.as_deref()));
    all.push(&account.avoidable);
    all.extend(cause.remedies.first().map(|it| &*it.summary));
    all.extend(cause.consequences.iter().flat_map(|it| [&*it.summary, &it.fix]));
    all
}

fn faults(review: &Review) -> Vec<String> {
    let [cause] = &review.causes[..] else { return Vec::new() };
    let mut faults = Vec::new();
    for (form, text, limit) in short_forms(review) {
        let (lines, told) = (height(form, &text, review), words(&text));
        if lines > limit {
            faults.push(format!("{form}: {lines} lines\n{text}"));
        }
        let mut rest = &*told;
        for sentence in sentences(cause).into_iter().map(words) {
            match rest.split_once(&sentence) {
                Some((_, after)) => rest = after,
                None => faults.push(format!("{form} lacks, or has out of order: {sentence}")),
            }
        }
        if told.matches(&words(&cause.title)).count() > 1 || cause.summary.contains(&cause.title) {
            faults.push(format!("{form} repeats the title"));
        }
    }
    faults
}

/// Answers that are longer than two lines, if no quoted name is long, and words that Terraform's
/// documentation does not use.
fn wording_faults(cause: &Cause) -> Vec<String> {
    let length = |span: Span<'_>| match span {
        Span::Words(words) => words.len(),
        Span::Code(name) => name.len().min(16) + 2,
    };
    let is_own = |it: &Answer| ["Cause", "How", "Avoidable", "Fix", "Advice"].contains(&it.label);
    let is_long =
        |it: &Answer| spans(&it.text).into_iter().map(length).sum::<usize>() > 2 * COMMENT_WIDTH;
    let long = answers::all(cause).into_iter().filter(is_own).filter(is_long);
    let mut faults = Vec::from_iter(long.map(|it| format!("too long: {it:?}")));
    let prose =
        [cause.summary.clone()].into_iter().chain(cause.remedies.iter().map(Remedy::in_full));
    let ours = String::from_iter(prose.map(|it| String::from_iter(it.split('`').step_by(2))));
    let strange = ["lookup", "postpone", " mend", "collateral", " stands,"].into_iter();
    faults.extend(strange.filter(|word| ours.contains(word)).map(|word| format!("says {word}")));
    faults
}

/// The review as it is, and with each other thing that a review can have beside its causes.
fn variants(review: Review) -> Vec<Review> {
    if Part::all_in(&review).count() != 1 || review.failure.is_some() {
        return vec![review];
    }
    let finding = Finding {
        code: Some("line\n".repeat(30)),
        ..common::finding("finding", "iam-race", "google_project_iam_member.a")
    };
    let findings = review.findings.iter().cloned().chain([finding]).collect();
    let (failed, partial) = (common::failed(&"error\n".repeat(30)), common::partial("partial"));
    vec![
        Review { findings, ..review.clone() },
        Review { status: failed.status, failure: failed.failure, ..review.clone() },
        Review { status: partial.status, partial: partial.partial, ..review.clone() },
        review,
    ]
}

pub fn all_faults(review: Review) -> Vec<String> {
    let wording = Vec::from_iter(review.causes.iter().flat_map(wording_faults));
    variants(review).iter().flat_map(faults).chain(wording).collect()
}

#[test]
fn one_cause_fits_a_screen_and_answers_in_order() {
    check_all(&all_samples(), |sample| {
        let [json] = sample.printed(["review --format json"]);
        all_faults(serde_json::from_str(&json).unwrap())
    });
}
