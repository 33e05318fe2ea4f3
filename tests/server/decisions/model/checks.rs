//! What must hold after every step.

use serde_json::Value;

use super::estate::{Harm, WORKSPACES};
use super::{Decided, Gate, History, LIFETIME_DAYS, Pull, Sent, Stage};
use crate::decisions::pull_page;
use crate::harness::sha;

fn has(verdict: &Value, status: &str) -> bool {
    verdict["items"].as_array().unwrap().iter().any(|item| item["standing"] == status)
}

impl History {
    pub async fn check(&self, stage: &Stage<'_>) {
        let mut inbox = String::new();
        for workspace in 0..WORKSPACES {
            inbox +=
                &stage.person.page(&format!("/?workspace={}", self.workspace(workspace))).await;
        }
        for pull in self.pulls.iter().filter(|it| !it.is_merged || stage.world.is_none()) {
            self.check_pull(stage, pull, &inbox).await;
        }
        for pull in self.pulls.iter().filter(|it| it.is_merged && stage.world.is_some()) {
            self.require(!is_listed(&inbox, &pull_page(pull.number)), || {
                "a merged one is in the inbox".into()
            });
        }
        for gate in self.gates.iter().rev().take(2).filter(|it| !it.plan.is_removed) {
            self.check_gate(stage, gate, &inbox).await;
        }
    }

    async fn check_pull(&self, stage: &Stage<'_>, pull: &Pull, inbox: &str) {
        let (number, head) = (pull.number, pull.pushes.last().unwrap().commit);
        let verdict = stage.pipeline.verdict(number).await;
        let (outcome, headline) =
            (verdict["outcome"].as_str().unwrap(), verdict["headline"].as_str().unwrap());
        let differs = |surface: &str, text: &str| {
            format!("{surface} of #{number} differs from {verdict}:\n{text}")
        };
        self.require(verdict["sha"] == sha(head), || differs("the head", ""));
        let page = stage.person.page(&pull_page(number)).await;
        self.require(page.contains(&format!(r#""lead">{headline}<"#)), || {
            differs("the page", &page)
        });
        let text = match stage.world {
            Some(world) => {
                let check = world.github.state().repo().check(&sha(head)).unwrap();
                let conclusion =
                    [("pass", Some("success")), ("block", Some("failure")), ("pending", None)];
                let agrees = conclusion.contains(&(outcome, check.conclusion.as_deref()))
                    && check.title.starts_with(headline);
                self.require(agrees, || differs("the check", &check.title));
                world.github.state().repo().own_comments(number).concat()
            }
            None => stage.pipeline.read(&format!("pulls/{number}/markdown")).await.text,
        };
        self.require(text.lines().nth(1).is_some_and(|it| it.contains(headline)), || {
            differs("the comment", &text)
        });
        // Without the App, one that has been through the gate at its head is taken to be applied.
        let may_be_applied =
            stage.world.is_none() && self.gates.iter().any(|it| it.plan.commit == head);
        let (is_listed, waits) =
            (is_listed(inbox, &pull_page(number)), has(&verdict, "needs_approval"));
        self.require(is_listed == waits || waits && may_be_applied, || differs("the inbox", inbox));

        stage.count(if outcome == "pass" && has(&verdict, "approved") {
            "pass by approval"
        } else {
            outcome
        });
        if outcome != "pass" {
            return;
        }
        for workspace in
            (0..WORKSPACES).filter(|name| pull.plans.iter().any(|it| it.workspace == *name))
        {
            let plan = pull.plans.iter().rfind(|it| it.workspace == workspace && it.commit == head);
            self.require(plan.is_some(), || {
                format!("#{number} passes without a plan for {workspace}")
            });
            let plan = plan.unwrap();
            let holds = |it: &Decided| it.days < LIFETIME_DAYS || it.may_be_applied;
            self.require_approved(plan, &holds, &|it| it.pull_request == Some(number));
            if !plan.is_removed {
                let alone = stage.pipeline.read(&format!("plans/{}/verdict", plan.id)).await.json;
                self.require(alone["outcome"] == "pass", || differs("a plan", &alone.to_string()));
            }
        }
    }

    async fn check_gate(&self, stage: &Stage<'_>, Gate { plan, waits }: &Gate, inbox: &str) {
        let gate = stage.pipeline.read(&format!("gates/{}", plan.id)).await.json;
        let verdict = stage.pipeline.read(&format!("plans/{}/verdict", plan.id)).await.json;
        let differs = |surface: &str, text: &str| {
            format!("{surface} of {gate} differs from {verdict}:\n{text}")
        };
        let expected = match (verdict["outcome"] == "pass", has(&verdict, "rejected")) {
            (true, _) => "open",
            (false, true) => "rejected",
            (false, false) => "waiting",
        };
        self.require(gate["state"] == expected && gate["sha"] == sha(plan.commit), || {
            differs("the state", "")
        });
        let path = format!("/plans/{}", plan.id);
        let page = stage.person.page(&path).await;
        let headline = format!(">{}<", verdict["headline"].as_str().unwrap());
        self.require(page.contains(&headline), || differs("the page", &page));
        let waits =
            *waits && plan.days == 0 && expected == "waiting" && has(&verdict, "needs_approval");
        self.require(is_listed(inbox, &path) == waits, || differs("the inbox", inbox));
        let by = if expected == "open" && !plan.harms.is_empty() { " by approval" } else { "" };
        stage.count(format!("gate {expected}{by}"));
        if expected == "open" {
            self.require_gate_approved(plan);
        }
    }

    pub fn require_gate_approved(&self, plan: &Sent) {
        let is_here = |it: &Decided| it.pull_request.is_none() && it.commit == plan.commit;
        self.require_approved(plan, &|it| it.days < LIFETIME_DAYS, &is_here);
    }

    /// Each destroy has an approval of exactly it that `holds`, and no rejection that `is_here`.
    /// An approval from elsewhere must be of a pull request that is merged or has this commit.
    fn require_approved(
        &self,
        plan: &Sent,
        holds: &dyn Fn(&Decided) -> bool,
        is_here: &dyn Fn(&Decided) -> bool,
    ) {
        let reaches = |decided: &Decided| match decided.pull_request {
            None => decided.commit == plan.commit,
            Some(number) => (self.pulls.iter().filter(|it| it.number == number))
                .any(|it| it.is_merged || it.pushes.last().unwrap().commit == plan.commit),
        };
        for harm in &plan.harms {
            let approves = |it: &Decided| {
                it.is_approval && it.harms.contains(harm) && holds(it) && reaches(it)
            };
            self.require(self.decisions.iter().any(approves), || {
                format!("{} passes with {harm:?}", plan.id)
            });
            let is_there =
                |other: &Harm| (other.workspace, other.place) == (harm.workspace, harm.place);
            let rejects =
                |it: &Decided| !it.is_approval && is_here(it) && it.harms.iter().any(is_there);
            self.require(!self.decisions.iter().any(rejects), || {
                format!("{} passes a rejection", plan.id)
            });
        }
    }
}

fn is_listed(inbox: &str, path: &str) -> bool {
    inbox.contains(&format!(r#"class="quiet" href="{path}""#))
}
