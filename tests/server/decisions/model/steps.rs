//! What can happen in a history.

use super::estate::{Config, Harm, OBJECTS, WORKSPACES};
use super::{Gate, History, LIFETIME_DAYS, Pull, Push, Sent, Stage};
use crate::fake_github;
use crate::harness::{Answer, sha};

impl History {
    pub async fn step(&mut self, stage: &Stage<'_>) {
        let open: Vec<usize> =
            (0..self.pulls.len()).filter(|it| !self.pulls[*it].is_merged).collect();
        let pull = self.random.choice(&open).copied();
        let kind = match (self.random.u32(..100), pull) {
            (0..8, _) | (_, None) if open.len() < 2 && self.pulls.len() < 4 => {
                self.open(stage).await
            }
            (0..18, Some(pull)) => self.push(stage, pull).await,
            (18..28, Some(pull)) => self.upload_again(stage, pull).await,
            (28..58, _) => self.decide(stage, true).await,
            (58..63, _) => self.decide(stage, false).await,
            (63..69, _) => self.end_decision(stage).await,
            (69..78, Some(pull)) => self.merge(stage, pull).await,
            (95.., _) => self.let_time_pass(stage).await,
            _ => self.gate(stage, pull).await,
        };
        let kind = if kind == "nothing" { self.gate(stage, pull).await } else { kind };
        stage.count(format!("step {kind}"));
    }

    fn new_commit(&mut self, config: Config) -> Push {
        self.commits += 1;
        Push { commit: self.commits, config, attempts: 1 }
    }

    fn edit(&mut self, mut config: Config) -> Push {
        for _ in 0..self.random.usize(..3) + usize::from(config == self.main.config) {
            let (place, only) = (self.random.usize(..OBJECTS), self.random.usize(..=WORKSPACES));
            let key = Some(self.random.u8(..4)).filter(|key| *key < 3);
            (0..WORKSPACES)
                .filter(|it| only == WORKSPACES || only == *it)
                .for_each(|it| config[it][place] = key);
        }
        self.new_commit(config)
    }

    async fn open(&mut self, stage: &Stage<'_>) -> &'static str {
        let number = i64::from(self.seed) * 10 + self.pulls.len() as i64 + 1;
        self.pulls.push(Pull { number, pushes: Vec::new(), plans: Vec::new(), is_merged: false });
        self.push(stage, self.pulls.len() - 1).await;
        "open"
    }

    async fn push(&mut self, stage: &Stage<'_>, pull: usize) -> &'static str {
        let push = self.edit(self.pulls[pull].pushes.last().unwrap_or(&self.main).config);
        let (number, head) = (self.pulls[pull].number, sha(push.commit));
        self.log.push(format!("push {} to #{number}: {:?}", push.commit, push.config));
        match stage.world {
            Some(world) if self.pulls[pull].pushes.is_empty() => {
                world.open_pull(fake_github::Pull::new(number, &head, &["main.tf"])).await
            }
            Some(world) => world.push(number, &head, "author").await,
            None => {}
        }
        self.pulls[pull].pushes.push(push);
        // Sometimes one plan is late, or never comes.
        let skipped = self.random.usize(..WORKSPACES * 4);
        let planned: Vec<usize> = (0..WORKSPACES).filter(|it| *it != skipped).collect();
        for &workspace in &planned {
            self.upload(stage, pull, self.pulls[pull].pushes.len() - 1, workspace).await;
        }
        "push"
    }

    async fn upload(&mut self, stage: &Stage<'_>, pull: usize, push: usize, workspace: usize) {
        let Push { commit, config, attempts } = self.pulls[pull].pushes[push];
        let (number, name) = (self.pulls[pull].number, self.workspace(workspace));
        let expect = if stage.world.is_some() { format!("&expect={name}") } else { String::new() };
        let query = format!(
            "pr={number}&workspace={name}&workflow=plan&run={commit}&attempt={attempts}{expect}"
        );
        let (body, harms) = self.estate.plan(&config, workspace);
        let answer = stage.pipeline.upload(commit, &query, body.clone()).await;
        let sent = self.sent(&answer, commit, workspace, (query, body, harms));
        self.pulls[pull].plans.push(sent);
    }

    fn sent(
        &mut self,
        answer: &Answer,
        commit: u32,
        workspace: usize,
        plan: (String, Vec<u8>, Vec<Harm>),
    ) -> Sent {
        let (query, body, harms) = plan;
        self.log.push(format!("  sent {} for {commit} ({query}): {harms:?}", answer.id()));
        for decided in self.decisions.iter_mut().filter(|it| it.days < LIFETIME_DAYS) {
            let is_spared = |old: &Harm| {
                old.workspace == workspace && !harms.iter().any(|it| it.object == old.object)
            };
            decided.may_be_applied |= decided.harms.iter().any(is_spared);
        }
        let review = answer.json["review"].clone();
        Sent {
            id: answer.id(),
            commit,
            workspace,
            query,
            body,
            harms,
            review,
            is_removed: false,
            days: 0,
        }
    }

    /// A repeat of any upload, or a new attempt of any run, also of an older commit.
    async fn upload_again(&mut self, stage: &Stage<'_>, pull: usize) -> &'static str {
        let place = self.random.usize(..self.pulls[pull].plans.len());
        let old = self.pulls[pull].plans[place].clone();
        if self.random.bool() && !old.is_removed {
            self.log.push("repeat".into());
            let answer =
                stage.pipeline.upload(old.commit, &old.query, old.body.clone()).await.expect(200);
            self.pulls[pull].plans[place] =
                self.sent(&answer, old.commit, old.workspace, (old.query, old.body, old.harms));
            return "repeat";
        }
        let (push, workspace) =
            (self.random.usize(..self.pulls[pull].pushes.len()), self.random.usize(..WORKSPACES));
        self.log.push("re-run".into());
        self.pulls[pull].pushes[push].attempts += 1;
        self.upload(stage, pull, push, workspace).await;
        "re-run"
    }

    async fn merge(&mut self, stage: &Stage<'_>, pull: usize) -> &'static str {
        self.main = self.new_commit(self.pulls[pull].pushes.last().unwrap().config);
        let number = self.pulls[pull].number;
        self.pulls[pull].is_merged = true;
        self.log.push(format!("merge #{number} as {}", self.main.commit));
        if let Some(world) = stage.world {
            world.github.state().repo().pull(number).merged =
                Some((sha(self.main.commit), chrono::Utc::now()));
            world.announce(number, "closed", "reviewer").await;
        }
        "merge"
    }

    /// At the default branch, or at a pull request's head. What passes is applied: all, part or none of it.
    async fn gate(&mut self, stage: &Stage<'_>, pull: Option<usize>) -> &'static str {
        let has_merged = self.pulls.iter().any(|it| it.is_merged);
        let pull = pull.filter(|_| !has_merged || self.random.u8(..3) == 0);
        let &Push { commit, config, .. } =
            pull.and_then(|it| self.pulls[it].pushes.last()).unwrap_or(&self.main);
        let workspace = self.random.usize(..WORKSPACES);
        let query = format!("workspace={}&run={}", self.workspace(workspace), self.gates.len());
        let (body, harms) = self.estate.plan(&config, workspace);
        let mut answer = stage.pipeline.enter_gate(commit, &query, body.clone()).await;
        let state = answer.json["state"].as_str().unwrap().to_owned();
        self.log.push(format!("gate: {state}"));
        answer.json["review"] =
            stage.pipeline.read(&format!("plans/{}", answer.id())).await.json["review"].take();
        let plan = self.sent(&answer, commit, workspace, (query, body, harms));
        if state == "open" {
            self.require_gate_approved(&plan);
            let done = [OBJECTS, OBJECTS, self.random.usize(..OBJECTS)][self.random.usize(..3)];
            (0..done).for_each(|place| self.estate.apply(&config, workspace, place));
            self.log.push(format!("  applied to {done} objects"));
        }
        self.gates.push(Gate { plan, waits: state == "waiting" });
        "gate"
    }

    /// Long enough for approvals to expire, or for retention too.
    async fn let_time_pass(&mut self, stage: &Stage<'_>) -> &'static str {
        let days = [8, 15, 31][self.random.usize(..3)];
        self.log.push(format!("{days} days pass"));
        let mut before = Vec::new();
        for pull in &self.pulls {
            before.push(stage.pipeline.verdict(pull.number).await);
        }
        let (workspaces, pulls) =
            (format!("workspace LIKE 'h{}-%'", self.seed), format!("number / 10 = {}", self.seed));
        let used_up = format!("approval_id IN (SELECT id FROM approvals WHERE {workspaces})");
        let shifts = [
            ("approvals", "created_at used_at applied_at expired_at", &workspaces),
            ("used_up", "at", &used_up),
            ("plans", "created_at received_at passed_at waits_until", &workspaces),
            ("removed_plans", "created_at received_at", &workspaces),
            ("inbox", "until", &workspaces),
            ("pushes", "seen_at", &pulls),
        ];
        let updates = shifts.map(|(table, columns, rows)| {
            let columns =
                columns.split(' ').map(|it| format!("{it} = {it} - interval '{days} days'"));
            format!("UPDATE {table} SET {} WHERE {rows};", Vec::from_iter(columns).join(", "))
        });
        stage
            .pipeline
            .database
            .execute(&format!("SELECT pg_advisory_xact_lock(1, 2); {}", updates.concat()))
            .await;
        stage.pipeline.sweep().await;
        self.plans().for_each(|plan| plan.days += days);
        self.decisions.iter_mut().for_each(|it| it.days += days);
        for (pull, before) in self.pulls.iter().zip(before) {
            let after = stage.pipeline.verdict(pull.number).await;
            // Only a rejection that came from elsewhere ends by itself.
            let improved = after["outcome"] == "pass"
                && before["outcome"] != "pass"
                && !before.to_string().contains("rejection");
            self.require(!improved, || format!("time improved {before} to {after}"));
        }
        if days > 30 { "retention" } else { "expiry" }
    }
}
