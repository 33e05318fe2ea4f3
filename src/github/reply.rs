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
pub struct ReplyCache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    replies: HashMap<String, Reply>,
    bytes: usize,
}

impl ReplyCache {
    const MAX_BYTES: usize = 32 << 20;
    /// A page of workflow runs, at about 12 KB each.
    const MAX_REPLY_BYTES: usize = 2 << 20;
    /// What a reply holds on to beside its body.
    const OVERHEAD_BYTES: usize = 16 << 10;

    fn cached(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().expect("no holder panics")
    }

    pub fn get(&self, call: &str) -> Option<Reply> {
        self.cached().replies.get(call).cloned()
    }

    pub fn keep(&self, reply: &Reply) {
        if !reply.headers.contains_key(header::ETAG) || reply.body.len() > Self::MAX_REPLY_BYTES {
            return;
        }
        let size = |reply: &Reply| reply.body.len() + Self::OVERHEAD_BYTES;
        let mut cached = self.cached();
        if cached.bytes >= Self::MAX_BYTES {
            *cached = Cached::default();
        }
        let replaced = cached.replies.insert(reply.call.clone(), reply.clone());
        cached.bytes = cached.bytes + size(reply) - replaced.as_ref().map_or(0, size);
    }
}
