//! A month in two made-up repositories, made of real plans through the real use cases.

use anyhow::{Context, Result};
use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::config::{Base, Checkout, MemoryFiles};
use crate::ids::PullNumber;
use crate::plan::Source;
use crate::service::{self, Actor, App, Command, DecisionTarget, FormSeed, Request, Seen, Upload};
use crate::store::{PlanContext, Repository};

pub const PLATFORM: &str = "example/platform";
const STOREFRONT: &str = "example/storefront";

const POLICY: &str = r#"[approval]
risk = "medium"
expires_after_days = 14

[[protect]]
address = "aws_kms_key.*"
reason = "Backups cannot be read without these keys"
"#;

/// Plan JSON, the saved plan, and `main.tf` in the base and in the head.
type Sample = [&'static [u8]; 4];

macro_rules! samples {
    ($($name:ident = $case:literal;)*) => {$(
        const $name: Sample = [
            include_bytes!(concat!("../../../../samples/cases/", $case, "/plan.json")),
            include_bytes!(concat!("../../../../samples/cases/", $case, "/tfplan")),
            include_bytes!(concat!("../../../../samples/cases/", $case, "/before/main.tf")),
            include_bytes!(concat!("../../../../samples/cases/", $case, "/after/main.tf")),
        ];
    )*};
}

samples! {
    CASCADE = "gcp-module-depends-on-cascade";
    ONE_MEMBER = "gcp-add-one-member";
    DROPPED_MEMBERS = "gcp-binding-drops-members";
    ENCRYPTION = "rds-encryption-forces-replacement";
    RENAME = "rename-without-moved";
    MOVED = "moved-block-destroys-nothing";
    TAG_EDIT = "tag-edit-defers-account-lookup";
    NEWER_IMAGE = "newer-image-replaces-instances";
    TIMESTAMP = "timestamp-replaces-on-every-plan";
    NEW_CIDR = "vpc-cidr-cascades-to-instance";
}

macro_rules! shared_subnet {
    ($($file:literal),*) => {[$(include_bytes!(concat!(
        "../../../../samples/workspace-cases/subnet-used-by-another-workspace/", $file
    ))),*]};
}

/// It replaces a subnet, in which the workspace `app` has a network interface.
const NEW_SUBNET: Sample = shared_subnet!(
    "plans/network.json",
    "plans/network.tfplan",
    "before/network/main.tf",
    "after/network/main.tf"
);
const NETWORK_USERS: [&[u8]; 2] = shared_subnet!("plans/app.json", "plans/audit.json");

/// What was merged over the month, in turn.
const ROUTINE: [(&str, Sample); 7] = [
    ("Let one more group read the exports", ONE_MEMBER),
    ("Routine plan of the web fleet", NEWER_IMAGE),
    ("Give the logs bucket a clearer name", MOVED),
    ("Tag the network with its owner", TAG_EDIT),
    ("Release the site", TIMESTAMP),
    ("Let the analysts read the exports", ONE_MEMBER),
    ("Resize the web fleet", NEWER_IMAGE),
];

/// Plans are sent oldest first, since the lists show them in the order of arrival.
pub async fn load(app: &App) -> Result<()> {
    let platform = Seeder { app, repository: app.store.ensure_repository(PLATFORM).await? };
    let storefront = Seeder { app, repository: app.store.ensure_repository(STOREFRONT).await? };
    app.store
        .record_policy(platform.repository.id, Ok(Some(POLICY.as_bytes())), Utc::now(), &[])
        .await?;
    app.administration
        .create_token(PLATFORM, "pull request workflow", &Actor::Operator, &FormSeed::random())
        .await?;

    for number in 1..=48 {
        let (title, sample) = ROUTINE[(number * 3 + number / 7) as usize % ROUTINE.len()];
        let hours_ago = 700 - 13 * number - number % 5 * 3;
        let number = PullNumber(number);
        platform.push(number, title, hours_ago, &[("production", sample)], &[]).await?;
        app.store
            .describe_sample(
                platform.repository.id,
                number,
                title,
                Some(Utc::now() - TimeDelta::hours(hours_ago)),
            )
            .await?;
    }

    for (workspace, plan) in
        [("network", NEW_SUBNET[0]), ("app", NETWORK_USERS[0]), ("audit", NETWORK_USERS[1])]
    {
        platform.check_for_drift(30, workspace, plan).await?;
    }

    let title = "Give the ingest account a clearer name";
    let all = ["development", "production", "production-eu", "staging"];
    platform
        .push(
            PullNumber(51),
            title,
            26,
            &[("production", DROPPED_MEMBERS), ("staging", ONE_MEMBER)],
            &[],
        )
        .await?;
    storefront
        .push(PullNumber(17), "Rename the logs bucket", 20, &[("production", RENAME)], &[])
        .await?;
    storefront
        .push(PullNumber(18), "Encrypt the database", 6, &[("staging", ENCRYPTION)], &[])
        .await?;
    storefront.approve(PullNumber(18), "Staging is restored from last night's dump").await?;
    platform
        .push(PullNumber(50), "Widen the app's subnet", 3, &[("network", NEW_SUBNET)], &[])
        .await?;
    storefront
        .push(PullNumber(19), "Make room for more subnets", 2, &[("network", NEW_CIDR)], &[])
        .await?;
    platform
        .push(
            PullNumber(51),
            title,
            1,
            &[("development", ONE_MEMBER), ("staging", CASCADE), ("production", CASCADE)],
            &all,
        )
        .await?;
    storefront.send(None, 0, "production", NEWER_IMAGE, &[]).await?;

    Ok(())
}

struct Seeder<'a> {
    app: &'a App,
    repository: Repository,
}

impl Seeder<'_> {
    async fn push(
        &self,
        number: PullNumber,
        title: &str,
        hours_ago: i64,
        plans: &[(&str, Sample)],
        declared: &[&str],
    ) -> Result<()> {
        for (workspace, sample) in plans {
            self.send(Some(number), hours_ago, workspace, *sample, declared).await?;
        }
        Ok(self.app.store.describe_sample(self.repository.id, number, title, None).await?)
    }

    /// Without a pull request, it goes to the gate.
    async fn send(
        &self,
        pull_request: Option<PullNumber>,
        hours_ago: i64,
        workspace: &str,
        sample: Sample,
        declared: &[&str],
    ) -> Result<()> {
        let sha = hex::encode(&service::digest(&format!("{pull_request:?} {hours_ago}"))[..20]);
        let (repository_id, workspace, gate) =
            (self.repository.id, workspace.into(), pull_request.is_none());
        let context = PlanContext {
            repository_id,
            sha,
            pull_request,
            workspace,
            gate,
            ..PlanContext::default()
        };
        let [plan, saved_plan, base, head] = sample;
        let commit =
            |text: &[u8]| Box::new(MemoryFiles::from_iter([("main.tf".into(), text.into())]));
        let checkout =
            Checkout::new(commit(head), String::new(), move || Base::Found(commit(base)));
        let (plan, configuration) = (
            Bytes::from_static(plan),
            Some(Source::from_archive(saved_plan)?.with_checkout(checkout)),
        );
        let declared = declared.iter().map(ToString::to_string).collect();
        let upload = Upload { context, declared, plan, configuration, ..Upload::default() };
        let id = match gate {
            true => self.app.gate.enter(upload, true, None).await?.id,
            false => self.app.ingest.ingest(upload).await?.id,
        };
        Ok(self.app.store.backdate(id, Utc::now() - TimeDelta::hours(hours_ago)).await?)
    }

    /// Sends the state that a plan starts from, as a plan of the default branch that changes nothing.
    async fn check_for_drift(&self, hours_ago: i64, workspace: &str, plan: &[u8]) -> Result<()> {
        let mut plan: Value = serde_json::from_slice(plan)?;
        for entry in plan["resource_changes"].as_array_mut().into_iter().flatten() {
            let state = entry["change"]["before"].take();
            entry["change"] = json!({ "actions": ["no-op"], "before": state, "after": state });
        }
        (plan["output_changes"], plan["timestamp"]) = Default::default();
        let context = PlanContext {
            repository_id: self.repository.id,
            sha: hex::encode(&service::digest("main")[..20]),
            workspace: workspace.into(),
            ..PlanContext::default()
        };
        let upload = Upload { context, plan: plan.to_string().into(), ..Upload::default() };
        let id = self.app.ingest.ingest(upload).await?.id;
        Ok(self.app.store.backdate(id, Utc::now() - TimeDelta::hours(hours_ago)).await?)
    }

    async fn approve(&self, number: PullNumber, reason: &str) -> Result<()> {
        let evaluation = self.app.verdicts.of_pull_request(&self.repository, number).await?;
        let items = evaluation.context("it has no plan")?.verdict.items;
        let request = Request {
            target: DecisionTarget::PullRequest(number),
            actor: &Actor::Reviewer("reviewer".into()),
            command: &Command::Approve(items.into_iter().map(|item| item.id).collect()),
            reason,
            seen: Seen::Now,
        };
        Ok(self.app.decisions.decide(&self.repository, request).await?)
    }
}
