//! Sentences that every output shares. They are prose, as in [`crate::review::prose`].

use crate::review::prose::{code, count, names};
use crate::review::{
    Cause, Consequence, Counts, Failure, Finding, Impact, Loss, Review, Risk, Status,
};
use crate::verdict::{Difference, Subject, Verdict};

/// Before a finding that follows from a cause.
pub const SIDE_EFFECT: &str = "Side effect";
pub const RUN_FAILED: &str = "The run failed";
pub const NOT_REVIEWED: &str = "The plan was not reviewed";

/// "High risk".
pub fn risk(risk: Risk) -> &'static str {
    match risk {
        Risk::None => "No risk",
        Risk::Low => "Low risk",
        Risk::Medium => "Medium risk",
        Risk::High => "High risk",
    }
}

pub fn failure_title(failure: &Failure) -> &'static str {
    if failure.is_over_budget() { NOT_REVIEWED } else { RUN_FAILED }
}

/// The whole review in one line.
pub fn headline(review: &Review) -> String {
    if review.status == Status::Failed {
        return format!("{}.", review.failure.as_ref().map_or(RUN_FAILED, failure_title));
    }
    let destroys = destroys(review);
    let mut parts = Vec::new();
    if destroys > 0 {
        parts.push(format!(
            "{} from {}",
            count(destroys, "destroy", "destroys"),
            count(review.causes.len(), "cause", "causes")
        ));
    }
    parts.extend(losses_and_findings(review.data_loss.len(), review.separate_findings().count()));
    if review.status == Status::Partial {
        parts.push("the plan is partial".into());
    }
    match parts.is_empty() {
        true if actions(&review.counts).is_empty() => "No changes.".into(),
        true => "Nothing is destroyed.".into(),
        false => format!("{}: {}.", risk(review.risk), parts.join(", ")),
    }
}

/// Several reviews in one line, with the sums of their headlines.
pub fn joint_headline<'a>(reviews: impl Iterator<Item = &'a Review> + Clone) -> String {
    let sum = |of: fn(&Review) -> usize| reviews.clone().map(of).sum::<usize>();
    let destroys = Some(sum(destroys)).filter(|all| *all > 0);
    let mut parts = Vec::from_iter(destroys.map(|all| count(all, "destroy", "destroys")));
    parts.extend(losses_and_findings(
        sum(|review| review.data_loss.len()),
        sum(|review| review.separate_findings().count()),
    ));
    let worst = reviews.clone().map(|review| review.risk).max().unwrap_or_default();
    let opening = format!("{} in {}", risk(worst), count(reviews.count(), "plan", "plans"));
    if parts.is_empty() { opening + "." } else { format!("{opening}: {}.", parts.join(", ")) }
}

fn destroys(review: &Review) -> usize {
    review.causes.iter().map(|cause| cause.members.len()).sum()
}

fn losses_and_findings(losses: usize, findings: usize) -> impl Iterator<Item = String> {
    let losses = (losses > 0).then(|| count(losses, "object loses", "objects lose"));
    let findings = (findings > 0).then(|| count(findings, "finding", "findings"));
    losses.map(|objects| objects + " data or keys").into_iter().chain(findings)
}

/// "1 destroy in each, 2 in all", for a cause that is told once for several workspaces.
pub fn destroys_in_each(cause: &Cause, workspaces: usize) -> Option<String> {
    let each = cause.members.len();
    (workspaces > 1).then(|| {
        format!("{} in each, {} in all", count(each, "destroy", "destroys"), each * workspaces)
    })
}

/// The verdict in one plain line.
pub fn verdict_title(verdict: &Verdict) -> String {
    match verdict.risk {
        Risk::None => verdict.headline.clone(),
        level => format!("{} · {}", verdict.headline, risk(level)),
    }
}

/// Each count above zero, with its action and its words. As in Terraform's own summary, what does
/// not change is not counted.
pub fn tally(counts: &Counts) -> Vec<(usize, &'static str, &'static str)> {
    let outputs = if counts.outputs == 1 { "output changes" } else { "outputs change" };
    let all = [
        (counts.create, "create", "to create"),
        (counts.update, "update", "to update"),
        (counts.replace, "replace", "to replace"),
        (counts.delete, "delete", "to delete"),
        (counts.forget, "forget", "to forget"),
        (counts.import, "import", "to import"),
        (counts.moved, "move", "to move"),
        (counts.read, "read", "to read"),
        (counts.unknown, "unknown", "with an unknown action"),
        (counts.outputs, "output", outputs),
    ];
    all.into_iter().filter(|(number, ..)| *number > 0).collect()
}

/// "1 to update, 14 to replace", or nothing.
pub fn actions(counts: &Counts) -> String {
    let all = tally(counts).into_iter().map(|(number, _, words)| format!("{number} {words}"));
    Vec::from_iter(all).join(", ")
}

pub fn short_sha(sha: &str) -> &str {
    &sha[..sha.floor_char_boundary(7)]
}

/// A finding about the whole state has the address `state`.
fn object(address: &str) -> String {
    if address == "state" { "the state".into() } else { code(address) }
}

/// "`iam-race` on `a.b`", or "on 4 objects" for findings that read the same.
pub fn findings_title(findings: &[&Finding]) -> String {
    let objects = match findings {
        [one] => object(&one.address),
        several => count(several.len(), "object", "objects"),
    };
    format!("{} on {objects}", code(&findings[0].rule))
}

/// Its rule and risk, its objects, and what happens to the first of them.
pub fn consequence(it: &Consequence) -> String {
    let (rule, first) = (code(&it.rule), object(it.addresses.first().map_or("", |it| it)));
    match it.addresses.len() {
        0 | 1 => format!("{rule} ({} risk) on {first}. {}", it.risk, it.summary),
        all => {
            format!("{rule} ({} risk) on {all} objects, such as {first}. {}", it.risk, it.summary)
        }
    }
}

/// "replace, loses its data".
pub fn fate(impact: &Impact) -> String {
    let loses = match impact.loses {
        Loss::Data | Loss::Keys => &format!(", loses its {}", impact.held()),
        Loss::Contents => ", with everything in it",
        Loss::Function => ", stops for good",
        Loss::Address => ", gives up its IP address or DNS name",
        Loss::Access => ", affects access",
        Loss::Unknown => ", type not in the catalogue",
        Loss::Uptime | Loss::Nothing => "",
    };
    [impact.action.label(), loses].concat()
}

/// The shortest words for a loss: "data lost".
pub fn loss_phrase(loss: Loss) -> &'static str {
    match loss {
        Loss::Data => "data lost",
        Loss::Keys => "keys lost",
        Loss::Contents => "contents lost",
        Loss::Function => "stops for good",
        Loss::Address => "IP or hostname lost",
        Loss::Access => "access cut",
        Loss::Uptime => "outage",
        Loss::Unknown => "effect unknown",
        Loss::Nothing => "harmless",
    }
}

/// What introduces the remedy at `position`.
pub fn remedy_label(cause: &Cause, position: usize) -> &'static str {
    match position {
        0 if cause.avoidable || cause.remedies.first().is_some_and(|it| it.automatic) => "Fix",
        0 => "Advice",
        _ => "Or",
    }
}

/// What came or went with a push, and where.
pub fn difference(difference: &Difference) -> String {
    let workspaces = names(&difference.workspaces, 3);
    match difference.subject {
        // The titles of earlier releases name nothing.
        Subject::Cause if !difference.title.contains('`') => {
            format!("{} ({} in {workspaces})", difference.title, code(&difference.address))
        }
        _ => format!("{} (in {workspaces})", difference.title),
    }
}
