//! Reading the records that a verdict asks for. No rule is applied here.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::{Result, Store};
use crate::ids::{GitHubUserId, PullNumber, RepositoryId};
use crate::verdict::{
    Commit, Decider, History, MergeGroup, PullHistory, Push, Runs, Sender, Unread, Uploads, Waiver,
};

impl Store {
    /// Adds these records to the history.
    pub async fn read_into(
        &self,
        history: &mut History,
        repository: RepositoryId,
        unread: Unread,
    ) -> Result<()> {
        let decisions = match unread {
            Unread::PullRequests(numbers) => {
                history.pull_requests.extend(numbers.iter().map(|number| (*number, None)));
                let pulls = self.pull_histories(repository, &numbers).await?;
                history.pull_requests.extend(pulls.into_iter().map(|(key, it)| (key, Some(it))));
                self.decisions(repository, &numbers, &[], &[], history.now).await?
            }
            Unread::Commits(shas) => {
                history.commits.extend(self.commits(repository, &shas).await?);
                self.decisions(repository, &[], &shas, &[], history.now).await?
            }
            Unread::Workspaces(names) => {
                let since = history.now - history.policy_in_force().approval.lifetime();
                let decisions = self.decisions(repository, &[], &[], &names, since).await?;
                history.workspaces.extend(names);
                decisions
            }
            Unread::Reviews(plans) => {
                history.reviews.extend(self.reviews(&plans).await?);
                return Ok(());
            }
            Unread::Senders => {
                let rows = sqlx::query!(
                    r#"SELECT name, sender AS "sender!: Sender" FROM workspaces
                       WHERE repository_id = $1 AND sender IS NOT NULL"#,
                    repository.0,
                );
                let rows = rows.fetch_all(&self.pool).await?;
                history.senders =
                    Some(rows.into_iter().map(|row| (row.name, row.sender)).collect());
                return Ok(());
            }
        };
        history.decisions.extend(decisions.into_iter().map(|it| (it.id, Arc::new(it))));
        Ok(())
    }

    async fn pull_histories(
        &self,
        repository: RepositoryId,
        numbers: &[PullNumber],
    ) -> Result<HashMap<PullNumber, PullHistory>> {
        let pulls = self.pull_requests(repository, numbers).await?.into_iter();
        let mut pulls: HashMap<_, _> = pulls
            .map(|pull| (pull.number, PullHistory { pull, ..PullHistory::default() }))
            .collect();
        let rows = sqlx::query!(
            r#"SELECT number AS "number!: PullNumber",
                   ARRAY(SELECT sha FROM pushes h WHERE (h.repository_id, h.number) = ($1, q.number)
                         ORDER BY seen_at, sha) AS "shas!",
                   ARRAY(SELECT seen_at FROM pushes h WHERE (h.repository_id, h.number) = ($1, q.number)
                         ORDER BY seen_at, sha) AS "seen!",
                   ARRAY(SELECT github_user_id FROM pushers u
                         WHERE (u.repository_id, u.number) = ($1, q.number)) AS "pushers!",
                   ARRAY(SELECT DISTINCT workspace FROM pushes h, LATERAL (
                             SELECT workspace, pull_request FROM plans
                             WHERE (repository_id, sha) = ($1, h.sha) AND NOT gate
                             UNION ALL SELECT workspace, pull_request FROM removed_plans
                             WHERE (repository_id, sha) = ($1, h.sha)) p
                         WHERE (h.repository_id, h.number) = ($1, q.number)
                         AND coalesce(pull_request = q.number, true)) AS "planned!",
                   EXISTS (SELECT FROM waivers w WHERE (w.repository_id, w.pull_request) = ($1, q.number)
                           AND revoked_at IS NULL) AS "has_waivers!"
               FROM unnest((SELECT $2::bigint[])) q (number)"#,
            repository.0,
            numbers as _,
        );
        for row in rows.fetch_all(&self.pool).await? {
            let Some(it) = pulls.get_mut(&row.number) else { continue };
            let pushes = row.shas.into_iter().zip(row.seen);
            it.pushes = pushes.map(|(sha, seen_at)| Push { sha, seen_at }).collect();
            it.pushers = row.pushers.into_iter().map(GitHubUserId).collect();
            it.planned = row.planned;
            if it.pull.synced_at.is_none() {
                it.uploads = self.uploads(repository, row.number).await?;
            }
            if row.has_waivers {
                it.waivers = self.waivers(repository, row.number).await?;
            }
        }
        Ok(pulls)
    }

    async fn uploads(&self, repository: RepositoryId, number: PullNumber) -> Result<Vec<Uploads>> {
        sqlx::query_as!(
            Uploads,
            r#"SELECT h.sha, workflow, max(run_id) AS last_run,
                      min(created_at) AS "first_at!", max(received_at) AS "last_at!"
               FROM pushes h, LATERAL (
                   SELECT workflow, run_id, created_at, received_at FROM plans
                   WHERE (repository_id, sha, pull_request) = ($1, h.sha, $2)
                   UNION ALL SELECT workflow, run_id, created_at, received_at FROM removed_plans
                   WHERE (repository_id, sha, pull_request) = ($1, h.sha, $2)) p
               WHERE h.repository_id = $1 AND h.number = $2 GROUP BY h.sha, workflow"#,
            repository.0,
            number.0,
        )
        .fetch_all(&self.pool)
        .await
    }

    async fn waivers(&self, repository: RepositoryId, number: PullNumber) -> Result<Vec<Waiver>> {
        sqlx::query!(
            "SELECT id, sha, workspace, actor, github_user_id, by_admin, reason FROM waivers
             WHERE repository_id = $1 AND pull_request = $2 AND revoked_at IS NULL ORDER BY id",
            repository.0,
            number.0,
        )
        .map(|row| Waiver {
            id: row.id,
            sha: row.sha,
            workspace: row.workspace,
            by: Decider {
                name: row.actor,
                github_user_id: row.github_user_id,
                is_admin: row.by_admin,
            },
            reason: row.reason,
        })
        .fetch_all(&self.pool)
        .await
    }

    async fn commits(
        &self,
        repository: RepositoryId,
        shas: &[String],
    ) -> Result<HashMap<String, Commit>> {
        let rows = sqlx::query!(
            r#"SELECT c.sha AS "sha!", r.state AS "runs?: Runs", r.first_read_at AS "runs_since?",
                   g.parent_sha AS "parent_sha?", g.number AS "queued?: PullNumber",
                   g.created_at AS "queued_at?: DateTime<Utc>",
                   ARRAY(SELECT workspace FROM declared_workspaces d
                         WHERE (d.repository_id, d.sha) = ($1, c.sha)) AS "declared!",
                   ARRAY(SELECT number FROM pushes h WHERE (h.repository_id, h.sha) = ($1, c.sha)
                         ORDER BY number) AS "pushed_to!: Vec<PullNumber>",
                   ARRAY(SELECT number FROM gate_commits a
                         WHERE (a.repository_id, a.sha) = ($1, c.sha)) AS "attributed_to!: Vec<PullNumber>",
                   EXISTS (SELECT FROM removed_plans p
                           WHERE (p.repository_id, p.sha) = ($1, c.sha)) AS "has_removed!"
               FROM unnest((SELECT $2::text[])) c (sha)
               LEFT JOIN commit_runs r ON (r.repository_id, r.sha) = ($1, c.sha)
               LEFT JOIN merge_groups g ON (g.repository_id, g.sha) = ($1, c.sha)"#,
            repository.0,
            shas,
        );
        let mut commits = HashMap::new();
        for row in rows.fetch_all(&self.pool).await? {
            let group = row.parent_sha.zip(row.queued).zip(row.queued_at);
            let commit = Commit {
                plans: match row.has_removed {
                    true => self.removed_plans(repository, &row.sha).await?,
                    false => Vec::new(),
                },
                declared: row.declared,
                runs: row.runs.unwrap_or_default(),
                runs_since: row.runs_since,
                pushed_to: row.pushed_to,
                attributed_to: row.attributed_to,
                merge_group: group.map(|((parent_sha, number), created_at)| MergeGroup {
                    parent_sha,
                    number,
                    created_at,
                }),
            };
            commits.insert(row.sha, commit);
        }
        for plan in self.plans_of_commits(repository, shas).await? {
            commits.entry(plan.sha.clone()).or_default().plans.push(plan);
        }
        Ok(commits)
    }
}
