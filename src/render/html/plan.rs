//! The plan page: the verdict, what is lost, a card for each cause, and the other changes.

use std::collections::HashMap;

use askama::Template;
use url::Url;

use super::{Card, Excerpt, FindingCard, Index, Outline, Pages, Panel, view};
use crate::plan::Location;
use crate::render::paths::repository_path;
use crate::review::{FoundChange, Risk};
use crate::verdict::Item;

/// A longer fix gets a page of its own, since half of one is of no use.
const LONGEST_FIX: usize = 4_000;

#[derive(Template)]
#[template(path = "plan/page.html")]
pub struct PlanPage {
    pub site: Site,
    pub outline: Outline,
    pub index: Index,
    pub cards: Vec<Card>,
    pub cause_pages: Pages,
    pub findings: Vec<FindingCard>,
    pub finding_pages: Pages,
    pub changes: Changes,
}

impl PlanPage {
    fn cause_ids(&self) -> Vec<&str> {
        self.cards.iter().map(|card| card.cause.id.as_str()).collect()
    }

    /// A link to a cause's card, on whichever page it is.
    fn card_url(&self, id: &str) -> String {
        match self.index.kind {
            _ if self.cause_ids().contains(&id) => format!("#item-{id}"),
            Some(kind) => format!("?kind={kind}&item={id}#item-{id}"),
            None => format!("?item={id}#item-{id}"),
        }
    }
}

#[derive(Template)]
#[template(path = "plan/cause.html")]
pub struct CausePage {
    pub site: Site,
    pub card: Card,
    pub pages: Pages,
}

#[derive(Template)]
#[template(path = "plan/search.html")]
pub struct SearchPage {
    pub site: Site,
    pub heading: &'static str,
    pub changes: Changes,
}

#[derive(Default)]
pub struct Changes {
    pub rows: Vec<FoundChange>,
    pub search: String,
    pub action: String,
    pub pages: Pages,
}

/// What surrounds a review. A report in a file has only its heading and diffs.
#[derive(Default)]
pub struct Site {
    /// The path of the plan's page.
    pub url: String,
    /// HTML for above the page.
    pub heading: String,
    /// The plan's commit on GitHub, and the root module's folder in it.
    pub source: Option<(Url, String)>,
    pub panel: Option<Panel>,
    /// The diffs to show at once, by address. The others load when asked for.
    pub diffs: HashMap<String, Excerpt>,
}

impl Site {
    fn is_served(&self) -> bool {
        !self.url.is_empty()
    }

    /// How many items of a list to show. A report has no other page for the rest, so it shows all.
    fn limit(&self, on_a_page: usize) -> usize {
        if self.is_served() { on_a_page } else { usize::MAX }
    }

    fn fits(&self, fix: &str) -> bool {
        !self.is_served() || fix.len() <= LONGEST_FIX
    }

    fn item(&self, id: &str) -> Option<&Item> {
        self.panel.as_ref()?.verdict.item(id)
    }

    /// The policy may set another risk than the review did.
    fn risk_of(&self, id: &str, reviewed: &Risk) -> Risk {
        self.item(id).map_or(*reviewed, |item| item.risk)
    }

    /// `None` for a file that is not in the repository, such as a downloaded module's.
    pub fn source_url(&self, location: &Location) -> Option<Url> {
        let (commit, directory) = self.source.as_ref()?;
        let path = repository_path(directory, &location.file)?;
        let mut url = commit.clone();
        url.path_segments_mut().ok()?.extend(path.split('/'));
        url.set_fragment(Some(&format!("L{}", location.line)));
        Some(url)
    }
}
