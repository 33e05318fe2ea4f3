//! Which commit is a pull request's head.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};

use super::records::{PullHistory, PullRequestState};

/// The plans that one commit has had.
struct Sent<'a> {
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
    /// Each workflow's last run.
    runs: HashMap<&'a str, i64>,
}

impl Sent<'_> {
    /// Whether this commit was clearly pushed after the other. Run numbers decide where there are
    /// any, since plans do not arrive in order.
    fn supersedes(&self, other: &Self) -> bool {
        let shared =
            self.runs.iter().filter_map(|(name, run)| Some(run.cmp(other.runs.get(name)?)));
        let orders: Vec<_> = shared.filter(|order| order.is_ne()).collect();
        if orders.is_empty() {
            // Two workflows may or may not share their numbers, so a lower one only raises a doubt.
            let last_runs = self.runs.values().max().zip(other.runs.values().max());
            self.first_at > other.first_at
                && self.last_at > other.last_at
                && last_runs.is_none_or(|(own, other)| own >= other)
        } else {
            orders.iter().all(|order| order.is_gt())
        }
    }
}

impl PullHistory {
    /// The head as GitHub gives it. Without the App it is each commit that no other has clearly
    /// superseded, and the one that was planned last is at the end. A late plan of an older commit
    /// looks like a forced push back to it, so there can be several.
    pub fn heads(&self) -> Vec<&str> {
        if self.pull.synced_at.is_some() || self.uploads.is_empty() {
            return vec![&self.pull.facts.head_sha];
        }
        let mut commits: BTreeMap<&str, Sent> = BTreeMap::new();
        for uploads in &self.uploads {
            let (first_at, last_at) = (uploads.first_at, uploads.last_at);
            let new = Sent { first_at, last_at, runs: HashMap::new() };
            let sent = commits.entry(&uploads.sha).or_insert(new);
            (sent.first_at, sent.last_at) =
                (sent.first_at.min(first_at), sent.last_at.max(last_at));
            sent.runs.extend(uploads.workflow.as_deref().zip(uploads.last_run));
        }
        let is_head = |sent: &Sent| !commits.values().any(|other| other.supersedes(sent));
        let mut heads: Vec<_> = commits.iter().filter(|(_, sent)| is_head(sent)).collect();
        if heads.is_empty() {
            heads.extend(&commits);
        }
        heads.sort_by_key(|(_, sent)| sent.last_at);
        heads.into_iter().map(|(sha, _)| *sha).collect()
    }

    pub fn is_open(&self) -> bool {
        self.pull.facts.state == PullRequestState::Open
    }

    pub fn is_open_at(&self, sha: &str) -> bool {
        self.is_open() && self.heads().contains(&sha)
    }
}
