//! The plan page as one file that needs no server.

use std::collections::HashSet;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{
    Card, Changes, Excerpt, FindingCard, Index, Outline, Pages, Panel, PlanPage, SCRIPT, STYLE,
    Site, view,
};
use crate::plan::Plan;
use crate::render::alike::alike_findings;
use crate::review::{FoundChange, Review};
use crate::verdict::Verdict;

/// Its `Display` is the whole document.
#[derive(Default, Template)]
#[template(path = "report.html")]
pub struct HtmlReport {
    plans: Vec<PlanPage>,
}

#[derive(Template)]
#[template(source = r#"<p class="muted"><code>{{ view::text(name) }}</code></p>"#, ext = "html")]
struct Heading<'a> {
    name: &'a str,
}

impl HtmlReport {
    pub fn add(&mut self, name: &str, plan: &Plan, review: &Review, verdict: Option<Verdict>) {
        let mut page = page(name, plan, review, verdict.as_ref());
        page.site.panel = verdict.map(|verdict| Panel {
            verdict,
            scope: String::new(),
            controls: None,
            place: Default::default(),
            focus: None,
            // An offline verdict has no decisions.
            now: Default::default(),
        });
        self.plans.push(page);
    }
}

fn page(name: &str, plan: &Plan, review: &Review, verdict: Option<&Verdict>) -> PlanPage {
    let members: HashSet<&str> =
        review.causes.iter().flat_map(|cause| &cause.members).map(String::as_str).collect();
    let changes = plan.changes.iter().chain(&plan.outputs);
    let changes = changes.filter(|change| change.matters());
    let others = changes.clone().filter(|change| !members.contains(&*change.key()));
    PlanPage {
        site: Site {
            heading: Heading { name }.to_string(),
            diffs: changes.map(|change| (change.key().into(), Excerpt::whole(change))).collect(),
            ..Site::default()
        },
        outline: Outline::of(review),
        index: Index::of(&review.causes),
        cards: review
            .causes
            .iter()
            .map(|cause| Card::of(cause, 0..usize::MAX, usize::MAX))
            .collect(),
        cause_pages: Pages::default(),
        findings: alike_findings(review, verdict, usize::MAX)
            .iter()
            .map(|it| FindingCard::of(it))
            .collect(),
        finding_pages: Pages::default(),
        changes: Changes {
            rows: others
                .map(|it| FoundChange {
                    address: it.key().into(),
                    action: it.action,
                    cause_id: None,
                    comes_from: it.comes_from().map(String::from),
                })
                .collect(),
            ..Changes::default()
        },
    }
}

/// Lets the content security policy admit our own style and script, and nothing else.
fn digest(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
