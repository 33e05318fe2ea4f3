//! What a pipeline does with its token, on a server with or without the App.

use reqwest::Method;
use serde_json::Value;

use super::{Answer, Database, REPO, Server, World, sha};

/// A server without a GitHub App.
pub struct Solo {
    pub server: Server,
    pub database: Database,
    pub token: String,
}

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub server: &'a Server,
    pub database: &'a Database,
    pub token: &'a str,
}

impl Solo {
    pub async fn new(settings: &[(&str, &str)]) -> Self {
        let database = Database::new().await;
        let server = Server::on(&database, settings).await;
        Self { token: server.token(REPO), server, database }
    }

    pub fn pipeline(&self) -> Pipeline<'_> {
        Pipeline { server: &self.server, database: &self.database, token: &self.token }
    }
}

impl World {
    pub fn pipeline(&self) -> Pipeline<'_> {
        Pipeline { server: &self.server, database: &self.database, token: &self.token }
    }

    /// Merges the pull request as `sha(commit)`, and waits for all that follows.
    pub async fn merge(&self, number: i64, commit: u32) {
        self.github.state().repo().pull(number).merged = Some((sha(commit), chrono::Utc::now()));
        self.announce(number, "closed", "reviewer").await;
        self.settle().await;
    }
}

impl Pipeline<'_> {
    /// The plan may be a repeat.
    pub async fn upload(self, commit: u32, query: &str, plan: Vec<u8>) -> Answer {
        let answer =
            Answer::to(self.server.upload(self.token, &sha(commit), query).body(plan)).await;
        assert!(matches!(answer.status, 200 | 201), "{}", answer.text);
        answer
    }

    pub async fn enter_gate(self, commit: u32, query: &str, plan: Vec<u8>) -> Answer {
        let path = format!("/api/v1/gates?repo={REPO}&sha={}&{query}", sha(commit));
        let request = self.server.request(Method::POST, &path).bearer_auth(self.token);
        Answer::to(request.body(plan)).await.expect(200)
    }

    /// The gate's state for a fresh plan.
    pub async fn gate(self, commit: u32, query: &str, plan: Vec<u8>) -> String {
        self.enter_gate(commit, query, plan).await.json["state"].as_str().unwrap().into()
    }

    pub async fn read(self, path: &str) -> Answer {
        Answer::to(self.server.get(&format!("/api/v1/{path}")).bearer_auth(self.token))
            .await
            .expect(200)
    }

    pub async fn verdict(self, number: i64) -> Value {
        self.read(&format!("pulls/{number}/verdict")).await.json
    }

    /// The id of the verdict's first item.
    pub async fn first_item(self, number: i64) -> String {
        self.verdict(number).await["items"][0]["id"].as_str().unwrap().into()
    }

    /// Runs the periodic job now, and waits for what it does to the lists.
    pub async fn sweep(self) {
        self.database.execute(r#"INSERT INTO jobs (job) VALUES ('{"kind":"sweep"}')"#).await;
        self.database.await_lists().await;
    }
}
