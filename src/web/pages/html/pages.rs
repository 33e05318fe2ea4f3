//! Links to the pages before and after this one.

use std::ops::Range;

use axum::http::Uri;
use url::form_urlencoded::{Serializer, parse};

#[derive(Debug, Default)]
pub struct Pages {
    pub previous: Option<String>,
    pub next: Option<String>,
}

impl Pages {
    /// Which of `total` things are on this page. Pages are counted from 0, in the query's `key`.
    pub fn window(
        here: &Uri,
        key: &str,
        page: u32,
        size: usize,
        total: usize,
    ) -> (Range<usize>, Self) {
        let page = page.min((total.saturating_sub(1) / size) as u32);
        let shown = page as usize * size..total.min((page as usize + 1) * size);
        let has_more = shown.end < total;
        (shown, Self::numbered(here, key, page, has_more))
    }

    /// Takes `size + 1` rows, and drops the one that only shows that there are more.
    pub fn of_rows<T>(here: &Uri, page: u32, rows: &mut Vec<T>, size: usize) -> Self {
        let has_more = rows.len() > size;
        rows.truncate(size);
        Self::numbered(here, "page", page, has_more)
    }

    /// As [`Self::of_rows`], for a list that goes back in time from the query's `before`.
    pub fn before<T, C: ToString>(
        here: &Uri,
        rows: &mut Vec<T>,
        size: usize,
        cursor: impl Fn(&T) -> C,
    ) -> Self {
        let has_more = rows.len() > size;
        rows.truncate(size);
        Self {
            previous: None,
            next: rows.last().filter(|_| has_more).map(|row| with(here, "before", cursor(row))),
        }
    }

    /// Makes the links land on a section.
    pub fn at(self, anchor: &str) -> Self {
        let anchored = |url| format!("{url}#{anchor}");
        Self { previous: self.previous.map(anchored), next: self.next.map(anchored) }
    }

    fn numbered(here: &Uri, key: &str, page: u32, has_more: bool) -> Self {
        Self {
            previous: page.checked_sub(1).map(|page| with(here, key, page)),
            next: has_more.then(|| with(here, key, page.saturating_add(1))),
        }
    }
}

fn with(here: &Uri, key: &str, value: impl ToString) -> String {
    let others = parse(here.query().unwrap_or_default().as_bytes()).filter(|(name, _)| name != key);
    let query = Serializer::new(String::new())
        .extend_pairs(others)
        .append_pair(key, &value.to_string())
        .finish();
    format!("{}?{query}", here.path())
}
