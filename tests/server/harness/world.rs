//! A server with a GitHub App that is installed on [`REPO`], and what people do there.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Answer, Database, REPO, Server, eventually, sha};
use crate::fake_github::{CheckRun, FakeGitHub, Pull, Run, user};

/// On GitHub, `author`, `reviewer` and `colleague` can write to [`REPO`], and `admin` owns it.
pub struct World {
    pub server: Server,
    pub github: FakeGitHub,
    pub database: Database,
    /// An upload token for [`REPO`].
    pub token: String,
}

impl World {
    pub async fn new() -> Self {
        Self::with(Database::new().await, &[]).await
    }

    pub async fn with(database: Database, more: &[(&str, &str)]) -> Self {
        let github = FakeGitHub::start().await;
        let mut settings = github.settings();
        settings.push(("DATABASE_URL", database.url.clone()));
        let settings = settings.iter().map(|(name, value)| (*name, value.as_str()));
        let server = Server::start(settings.chain(more.iter().copied())).await;
        github.state().webhook_url = format!("{}/webhooks/github", server.url);
        Self { token: server.token(REPO), server, github, database }
    }

    /// With this policy on the default branch.
    pub async fn with_policy(policy: &str) -> Self {
        let world = Self::new().await;
        world.github.state().repo().policy = Some(policy.into());
        world
    }

    pub async fn start_again(&mut self) {
        self.server.start_again().await;
        self.github.state().webhook_url = format!("{}/webhooks/github", self.server.url);
    }

    /// `author` opens a pull request whose head is `sha(number)`.
    pub async fn open(&self, number: i64, files: &[&str]) {
        self.open_pull(Pull::new(number, &sha(number as u32), files)).await;
    }

    pub async fn open_pull(&self, pull: Pull) {
        let (number, author) = (pull.number, pull.author.clone());
        self.github.state().repo().pulls.insert(number, pull);
        self.announce(number, "opened", &author).await;
    }

    pub async fn push(&self, number: i64, head: &str, pusher: &str) {
        self.github.state().repo().pull(number).push(head);
        self.announce(number, "synchronize", pusher).await;
    }

    /// Gives the pull request another base branch, and waits for all that follows.
    pub async fn retarget(&self, number: i64, base: &str) {
        self.github.state().repo().pull(number).base = base.into();
        self.announce(number, "edited", "author").await;
        self.settle().await;
    }

    /// The merge queue makes `sha(commit)` of the pull request, on top of `sha(parent)`.
    pub async fn enqueue(&self, number: i64, commit: u32, parent: u32) {
        let head_ref = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{}", sha(parent));
        let group =
            json!({ "head_sha": sha(commit), "base_sha": sha(parent), "head_ref": head_ref });
        let payload = json!({ "action": "checks_requested", "merge_group": group });
        self.github.deliver("merge_group", payload).await;
        self.settle().await;
    }

    /// Sends a `pull_request` event.
    pub async fn announce(&self, number: i64, action: &str, sender: &str) {
        let payload = json!({ "action": action, "pull_request": { "number": number }, "sender": user(sender) });
        self.github.deliver("pull_request", payload).await;
    }

    /// Uploads with the token, and expects the plan to be new.
    pub async fn upload(&self, sha: &str, query: &str, plan: Vec<u8>) -> Answer {
        Answer::to(self.server.upload(&self.token, sha, query).body(plan)).await.expect(201)
    }

    /// Comments on a pull request, waits for all that follows, and says whether we agreed.
    pub async fn say(&self, number: i64, login: &str, text: &str) -> bool {
        let payload = self.github.state().comment_as(login, number, text);
        let id = payload["comment"]["id"].as_i64().unwrap();
        self.github.deliver("issue_comment", payload).await;
        self.settle().await;
        self.github.state().reactions.get(&id).is_some_and(|reaction| reaction == "+1")
    }

    /// Adds a workflow run or a new state of one, and sends its event.
    pub async fn run(&self, run: Run) {
        let action = if run.conclusion.is_some() { "completed" } else { "requested" };
        let payload =
            json!({ "action": action, "workflow_run": { "id": run.id, "head_sha": run.sha } });
        self.github.state().repo().runs.insert(run.id, run);
        self.github.deliver("workflow_run", payload).await;
    }

    /// Waits until no job is left but those given up.
    pub async fn drain(&self) {
        eventually("the jobs to end", async || {
            if self.github.state().stalled == 0 {
                // Delayed jobs check on writes to GitHub. With none in flight, they can run now.
                let hurry =
                    "UPDATE jobs SET run_at = now() WHERE attempts = 0 AND run_at > now() + '1s'";
                sqlx::query(hurry).execute(&self.database.pool).await.ok()?;
            }
            let left = sqlx::query("SELECT FROM jobs WHERE failed_at IS NULL");
            left.fetch_optional(&self.database.pool).await.ok()?.is_none().then_some(())
        })
        .await;
    }

    /// As [`Self::settle`], without the pauses that gather a burst into one write.
    pub async fn hurry(&self) {
        eventually("the jobs to end", async || {
            self.database
                .execute("UPDATE jobs SET run_at = now() WHERE attempts = 0 AND run_at > now()")
                .await;
            (self.database.count("jobs WHERE failed_at IS NULL").await == 0).then_some(())
        })
        .await;
        self.settle().await;
    }

    /// As [`Self::drain`], where no job may fail and no request may break GitHub's contract.
    pub async fn settle(&self) {
        self.drain().await;
        let failed = self
            .database
            .texts("SELECT job || last_error FROM jobs WHERE failed_at IS NOT NULL")
            .await;
        assert_eq!(failed, [""; 0]);
        assert_eq!(self.github.state().breaches, [""; 0]);
    }

    /// The text of our one comment, once everything has settled.
    pub async fn comment(&self, number: i64) -> String {
        self.settle().await;
        let bodies = self.github.state().repo().own_comments(number);
        let [body] = bodies.try_into().unwrap_or_else(|all| panic!("not one comment: {all:#?}"));
        body
    }

    /// The command that our comment offers.
    pub async fn suggested_approval(&self, number: i64) -> String {
        let comment = self.comment(number).await;
        let start = comment.find("/plancause approve ").unwrap_or_else(|| panic!("{comment}"));
        comment[start..].split(['`', '\n']).next().unwrap().into()
    }

    /// The check that counts for the commit, once everything has settled.
    pub async fn check(&self, sha: &str) -> CheckRun {
        self.settle().await;
        self.github.state().repo().check(sha).expect("the commit has a check")
    }

    /// That check's conclusion, or `pending`.
    pub async fn conclusion(&self, sha: &str) -> String {
        self.check(sha).await.conclusion.unwrap_or("pending".into())
    }

    /// Sends a body as it is to the webhook, with a right signature.
    pub async fn post_delivery(&self, event: &str, guid: &str, payload: &Value) -> Answer {
        let request = self.server.request(Method::POST, "/webhooks/github");
        Answer::to(crate::fake_github::signed(request, event, guid, payload)).await
    }
}
