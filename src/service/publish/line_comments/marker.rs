//! The hidden first line of a line comment, which is all that is remembered of it.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

pub const START: &str = "<!-- plancause line ";
/// A comment about more workspaces than this still fits.
const MAX_WORKSPACES: usize = 1000;

#[derive(Debug, Default)]
pub struct Marker {
    /// A hash of all that the comments were made from. Empty in one that is withdrawn.
    pub edition: String,
    /// Which of the edition's comments it is, and how many there are.
    pub position: usize,
    pub total: usize,
    /// Digests, since a name could end the HTML comment.
    workspaces: Vec<String>,
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..6])
}

impl Marker {
    pub fn new(edition: &str, position: usize, total: usize, names: &BTreeSet<String>) -> Self {
        let workspaces = names.iter().take(MAX_WORKSPACES).map(digest).collect();
        Self { edition: edition.into(), position, total, workspaces }
    }

    pub fn of(body: &str) -> Self {
        let read = || {
            let mut words = body.strip_prefix(START)?.split_once(" -->")?.0.split(' ');
            let edition = words.next()?.into();
            let (position, total) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            Some(Self { edition, position, total, workspaces: words.map(Into::into).collect() })
        };
        read().unwrap_or_default()
    }

    pub fn is_about(&self, workspace: &str) -> bool {
        self.workspaces.contains(&digest(workspace))
    }

    /// The comment's whole body: the marker, then `text`.
    pub fn body(&self, text: &str) -> String {
        let Self { edition, position, total, workspaces } = self;
        format!("{START}{edition} {position} {total} {} -->\n{text}", workspaces.join(" "))
    }
}
