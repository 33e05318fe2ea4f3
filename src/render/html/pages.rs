//! Which page of a list this is, and links to the others.

use std::ops::Range;

use http::Uri;
use url::form_urlencoded::{Serializer, parse};

/// The query's key for a cause, a finding or a workspace. The page that has it is shown.
pub const ITEM: &str = "item";
/// The query's key for the newest row of a list that grows at its start.
const NEWEST: &str = "newest";
const NEIGHBOURS: u32 = 2;

/// Pages are counted from 0, in the query's `key`.
#[derive(Debug, Default)]
pub struct Pages {
    here: Uri,
    key: &'static str,
    pub current: u32,
    /// The last that is known to exist.
    pub last: u32,
    newest: Option<String>,
    anchor: Option<&'static str>,
}

impl Pages {
    /// Which of `total` things are on this page.
    pub fn window(
        here: &Uri,
        key: &'static str,
        page: u32,
        size: usize,
        total: usize,
    ) -> (Range<usize>, Self) {
        let last = (total.saturating_sub(1) / size) as u32;
        let current = page.min(last);
        let shown = current as usize * size..total.min((current as usize + 1) * size);
        (shown, Self { here: here.clone(), key, current, last, ..Self::default() })
    }

    /// One page of a list of unknown length, which `rows` reads by offset and limit. A page that
    /// has emptied gives way to the one before it, or else to the first.
    pub async fn fetch<T, E, Rows: Future<Output = Result<Vec<T>, E>>>(
        here: &Uri,
        page: u32,
        size: usize,
        rows: impl Fn(usize, usize) -> Rows,
    ) -> Result<(Vec<T>, Self), E> {
        let mut current = page;
        loop {
            let mut found = rows(current as usize * size, size + 1).await?;
            if current == 0 || !found.is_empty() {
                let last = current.saturating_add((found.len() > size).into());
                found.truncate(size);
                let here = here.clone();
                return Ok((found, Self { here, key: "page", current, last, ..Self::default() }));
            }
            current = if current == page { page - 1 } else { 0 };
        }
    }

    /// Holds the later pages to the list as it stood, given the first row of this page.
    pub fn starting_at(self, first: Option<impl ToString>) -> Self {
        Self { newest: first.filter(|_| self.current == 0).map(|id| id.to_string()), ..self }
    }

    /// Makes the links land on a section.
    pub fn at(self, anchor: &'static str) -> Self {
        Self { anchor: Some(anchor), ..self }
    }

    /// The first, the last and those nearby, with `None` for each gap.
    pub fn listed(&self) -> Vec<Option<u32>> {
        let from = self.current.saturating_sub(NEIGHBOURS);
        let to = self.current.saturating_add(NEIGHBOURS).min(self.last);
        let mut listed = Vec::new();
        listed.extend((from > 0).then_some(Some(0)));
        listed.extend((from > 1).then_some(None));
        listed.extend((from..=to).map(Some));
        listed.extend((self.last - to > 1).then_some(None));
        listed.extend((to < self.last).then_some(Some(self.last)));
        listed
    }

    pub fn url(&self, page: u32) -> String {
        let number = page.to_string();
        let mut changes = vec![(ITEM, None), (self.key, Some(&*number))];
        if page == 0 || self.newest.is_some() {
            changes.push((NEWEST, self.newest.as_deref().filter(|_| page > 0)));
        }
        let anchor = self.anchor.map(|anchor| format!("#{anchor}"));
        with_query(&self.here, &changes) + &anchor.unwrap_or_default()
    }
}

/// The address with these keys set, or with `None` taken out.
pub fn with_query(here: &Uri, changes: &[(&str, Option<&str>)]) -> String {
    let kept = parse(here.query().unwrap_or_default().as_bytes())
        .filter(|(name, _)| changes.iter().all(|(key, _)| name != key));
    let query = Serializer::new(String::new())
        .extend_pairs(kept)
        .extend_pairs(changes.iter().filter_map(|(key, value)| Some((key, (*value)?))))
        .finish();
    format!("{}?{query}", here.path())
}

/// The first value of a key in a query or a form.
pub fn field(encoded: &[u8], key: &str) -> Option<String> {
    parse(encoded).find(|(name, _)| name == key).map(|(_, value)| value.into())
}

pub fn parameter(uri: &Uri, key: &str) -> Option<String> {
    field(uri.query()?.as_bytes(), key)
}
