//! GitHub's replies, and the recent ones that it may call unchanged.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use bytes::Bytes;
use http::{HeaderMap, header};
use serde::de::DeserializeOwned;

use super::{Error, Result};

#[derive(Clone)]
pub struct Reply {
    /// `METHOD /route`.
    pub call: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| Error::unanswered(&self.call, error))
    }

    /// The path and query of the next page.
    pub fn next_page(&self) -> Option<String> {
        let links = self.headers.get(header::LINK)?.to_str().ok()?;
        let link = links.split('<').find(|link| link.contains(r#"rel="next""#))?;
        let uri: http::Uri = link.split_once('>')?.0.parse().ok()?;
        Some(uri.path_and_query()?.to_string())
    }
}

/// Every run of a job reads the same few things. Each is still asked for, but with its `ETag`,
/// and an answer of 304 does not count against the rate limit.
#[derive(Default)]
pub struct Recent(Mutex<HashMap<String, Reply>>);

impl Recent {
    const MOST_REPLIES: usize = 256;
    const LARGEST_REPLY: usize = 128 << 10;

    fn replies(&self) -> MutexGuard<'_, HashMap<String, Reply>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn get(&self, call: &str) -> Option<Reply> {
        self.replies().get(call).cloned()
    }

    pub fn keep(&self, reply: &Reply) {
        if !reply.headers.contains_key(header::ETAG) || reply.body.len() > Self::LARGEST_REPLY {
            return;
        }
        let mut replies = self.replies();
        if replies.len() >= Self::MOST_REPLIES {
            replies.clear();
        }
        replies.insert(reply.call.clone(), reply.clone());
    }
}
