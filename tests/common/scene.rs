//! A pull request to judge reviews in.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use plancause::ids::{DecisionId, PlanId, PullNumber, WaiverId};
use plancause::render::report::{Planned, Report};
use plancause::review::{Review, damage};
use plancause::verdict::*;
use uuid::Uuid;

use super::strings;

pub const SHA: &str = "1111111111111111111111111111111111111111";
pub const PAGE: &str = "https://plancause.example/acme/infra/pull/7";

pub fn now() -> DateTime<Utc> {
    "2030-06-15T12:00:00Z".parse().unwrap()
}

const NUMBER: PullNumber = PullNumber(7);
const EARLIER_SHA: &str = "0000000abc";

/// A pull request whose runs have ended and that changed one Terraform file.
pub struct Scene {
    pub policy: Result<Policy, PolicyError>,
    pub plans: Vec<(String, Review)>,
    pub earlier: Vec<(String, Review)>,
    pub decisions: Vec<Decision>,
    pub facts: PullRequestFacts,
    pub declared: Vec<String>,
    pub runs: Runs,
    pub waivers: Vec<Waiver>,
    pub base_changed: Vec<String>,
}

impl Scene {
    pub fn new(policy: &str) -> Self {
        let facts = PullRequestFacts {
            head_sha: SHA.into(),
            files: strings(&["envs/prod/main.tf"]),
            files_complete: true,
            ..Default::default()
        };
        let policy = Ok(Policy::parse(policy.as_bytes()).unwrap());
        let (plans, earlier, decisions, declared, waivers, base_changed) = Default::default();
        Self {
            policy,
            plans,
            earlier,
            decisions,
            facts,
            declared,
            runs: Runs::Ended,
            waivers,
            base_changed,
        }
    }

    pub fn plan(mut self, workspace: &str, review: Review) -> Self {
        self.plans.push((workspace.into(), review));
        self
    }

    pub fn earlier(mut self, workspace: &str, review: Review) -> Self {
        self.earlier.push((workspace.into(), review));
        self
    }

    pub fn changing(self, files: &[&str]) -> Self {
        self.with(|facts| facts.files = strings(files))
    }

    pub fn runs(self, runs: Runs) -> Self {
        Self { runs, ..self }
    }

    pub fn waive(mut self, workspace: &str) -> Self {
        let (sha, workspace, reason) = (SHA.into(), workspace.into(), "retired".into());
        self.waivers.push(Waiver { id: WaiverId(1), sha, workspace, by: reviewer(), reason });
        self
    }

    pub fn with(mut self, edit: impl FnOnce(&mut PullRequestFacts)) -> Self {
        edit(&mut self.facts);
        self
    }

    /// Decides on the damage that the item has now, in these workspaces.
    pub fn decide(mut self, kind: DecisionKind, id: &str, workspaces: &[&str]) -> Self {
        for item in self.evaluation().occurrences.iter().filter(|item| item.id == id) {
            if item.workspace.is_empty() || workspaces.contains(&&*item.workspace) {
                self.decisions.push(Decision {
                    id: DecisionId(self.decisions.len() as i64),
                    kind,
                    pull_request: Some(NUMBER),
                    sha: self.facts.head_sha.clone(),
                    workspace: item.workspace.clone(),
                    item_id: id.into(),
                    damage: item.damage().cloned().collect(),
                    by: reviewer(),
                    reason: String::new(),
                    at: now(),
                    opened: None,
                    used_up: Default::default(),
                });
            }
        }
        self
    }

    pub fn approve(self, id: &str, workspaces: &[&str]) -> Self {
        self.decide(DecisionKind::Approval, id, workspaces)
    }

    fn history(&self) -> History {
        let mut history =
            History { is_installed: true, ..History::new(self.policy.clone(), now()) };
        let pushes = [(EARLIER_SHA, &self.earlier), (&*self.facts.head_sha, &self.plans)];
        for (sha, plans) in pushes {
            let mut commit = Commit {
                declared: self.declared.clone(),
                runs: self.runs,
                pushed_to: vec![NUMBER],
                ..Commit::default()
            };
            for (workspace, review) in plans {
                let id = PlanId(Uuid::from_u128(history.reviews.len() as u128));
                let damage = damage(&Default::default(), review).into();
                history.reviews.insert(id, Reviewed { review: review.clone().into(), damage });
                history.workspaces.insert(workspace.clone());
                commit.plans.push(record(id, sha, workspace, review));
            }
            history.commits.insert(sha.into(), commit);
        }
        let (facts, synced_at) = (self.facts.clone(), Some(now()));
        let pull = PullHistory {
            pull: PullRequest { number: NUMBER, facts, synced_at, ..Default::default() },
            pushes: pushes.map(|(sha, _)| Push { sha: sha.into(), seen_at: now() }).into(),
            planned: history.workspaces.iter().cloned().collect(),
            waivers: self.waivers.clone(),
            ..Default::default()
        };
        history.pull_requests.insert(NUMBER, Some(pull));
        history.decisions.extend(self.decisions.iter().map(|it| (it.id, it.clone().into())));
        History { senders: Some(BTreeMap::new()), ..history }
    }

    fn evaluation(&self) -> Evaluation {
        decide(&self.history(), &Target::PullRequest(NUMBER)).unwrap().unwrap()
    }

    pub fn verdict(&self) -> Verdict {
        self.evaluation().verdict
    }

    pub fn outcome(&self) -> Outcome {
        self.verdict().outcome
    }

    /// If the first plan were sent to the gate as well.
    pub fn at_the_gate(&self) -> Outcome {
        let (mut history, id, sha) =
            (self.history(), PlanId(Uuid::max()), self.facts.head_sha.clone());
        let plans = &mut history.commits.get_mut(&sha).unwrap().plans;
        history.reviews.insert(id, history.reviews[&plans[0].id].clone());
        plans.push(PlanRecord { id, gate: true, pull_request: None, ..plans[0].clone() });
        decide(&history, &Target::Plan { id, sha }).unwrap().unwrap().verdict.outcome
    }

    pub fn standing(&self, id: &str) -> ItemStatus {
        self.verdict().item(id).unwrap().standing
    }

    pub fn render<T>(&self, render: impl FnOnce(&Report) -> T) -> T {
        let evaluation = self.evaluation();
        let pushes = compare(&self.history(), evaluation.pull.as_ref().unwrap(), SHA, 1).unwrap();
        render(&Report {
            verdict: &evaluation.verdict,
            plans: &Planned::all(&evaluation.plans),
            sha: SHA,
            url: PAGE,
            comparison: pushes.first(),
            base_changed: &self.base_changed,
        })
    }
}

fn reviewer() -> Decider {
    Decider { name: "reviewer".into(), github_user_id: Some(Default::default()), is_admin: false }
}

fn record(id: PlanId, sha: &str, workspace: &str, review: &Review) -> PlanRecord {
    PlanRecord {
        id,
        repository_id: Default::default(),
        sha: sha.into(),
        pull_request: Some(NUMBER),
        workspace: workspace.into(),
        directory: Some(format!("envs/{workspace}")),
        origin: PlanOrigin::Oidc,
        gate: false,
        workflow: None,
        run_id: None,
        run_attempt: None,
        run_url: None,
        run_base: None,
        run_created_at: None,
        status: review.status,
        risk: review.risk,
        revision: 0,
        reviewed_among: None,
        created_at: now(),
        damage_since: now(),
        received_at: now(),
        passed_at: None,
        is_removed: false,
    }
}
