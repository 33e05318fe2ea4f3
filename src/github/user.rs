//! A person or a bot on GitHub.

use serde::{Deserialize, Serialize};

use crate::ids::GitHubUserId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: GitHubUserId,
    pub login: String,
}
