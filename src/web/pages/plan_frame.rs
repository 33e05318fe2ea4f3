//! What surrounds every page about one plan.

use askama::Template;
use axum::response::Html;

use super::access::PlanReader;
use super::shell::{self, Tab};
use crate::render::html::{Site, view};
use crate::service::App;
use crate::verdict::PlanRecord;

#[derive(Template)]
#[template(path = "plan/heading.html")]
struct Heading<'a> {
    repository: &'a str,
    plan: &'a PlanRecord,
}

pub fn site(app: &App, PlanReader { reader, plan }: &PlanReader) -> Site {
    let repository = &reader.repository;
    let commit = repository
        .github_id
        .map(|_| format!("{}/{}/blob/{}", app.hosts.web, repository.name, plan.sha));
    Site {
        url: format!("/plans/{}", plan.id),
        heading: Heading { repository: &repository.name, plan }.to_string(),
        source: commit
            .and_then(|url| url.parse().ok())
            .map(|url| (url, plan.directory.clone().unwrap_or_default())),
        ..Site::default()
    }
}

pub fn frame(PlanReader { reader, plan }: &PlanReader, content: impl Template) -> Html<String> {
    let title = format!("{} · {}", plan.workspace, reader.repository.name);
    shell::page(&reader.viewer, Tab::Plans, &title, content)
}
