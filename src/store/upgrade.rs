//! The part of migration 0005 that SQL cannot do: decisions that name only an id get the damage
//! that the id stood for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use chrono::DateTime;

use super::approvals::encode;
use super::documents::blocking;
use super::{Result, Store};
use crate::ids::PlanId;
use crate::plan::Plan;
use crate::review::{self, Damage, Review};
use crate::verdict::{Occurrence, Policy, Rater, Subject, pull_request_damage};

const BATCH: i64 = 1000;

impl Store {
    /// Gives each such decision its damage. It must run before a plan is reviewed again, since that
    /// may change the ids.
    pub(super) async fn fill_in_damage(&self) -> Result<()> {
        loop {
            let rows = sqlx::query!(
                "SELECT id, item_id, workspace, (
                     SELECT p.id FROM plans p
                     WHERE (p.repository_id, p.workspace) = (a.repository_id, a.workspace)
                     AND p.sha IN (SELECT a.sha UNION SELECT sha FROM pushes h
                                   WHERE (h.repository_id, h.number) = (a.repository_id, a.pull_request))
                     AND EXISTS (SELECT FROM items i WHERE plan_id = p.id AND i.id = item_id)
                     ORDER BY p.sha = a.sha DESC, p.created_at <= a.created_at DESC, p.id DESC LIMIT 1) AS plan_id
                 FROM approvals a WHERE damage IS NULL AND revoked_at IS NULL ORDER BY id LIMIT $1",
                BATCH,
            );
            let rows = rows.fetch_all(&self.pool).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let mut plans = HashMap::new();
            for id in BTreeSet::from_iter(rows.iter().filter_map(|row| row.plan_id)) {
                plans.insert(id, self.damage_by_item(id).await?);
            }
            let damage = rows.iter().map(|row| match row.plan_id {
                // The row does not say which of the two it is, and its id fits only the right one.
                _ if row.workspace.is_empty() => encode(
                    &[Subject::Fork, Subject::PolicyEdit]
                        .map(|it| pull_request_damage(&row.item_id, it)),
                ),
                plan => {
                    plan.and_then(|id| plans[&id].get(&row.item_id).cloned()).unwrap_or(encode(&[]))
                }
            });
            sqlx::query!(
                "UPDATE approvals a SET damage = new.damage
                 FROM unnest($1::bigint[], $2::bytea[]) new (id, damage) WHERE a.id = new.id AND a.damage IS NULL",
                &rows.iter().map(|row| row.id.0).collect::<Vec<_>>(),
                &damage.collect::<Vec<_>>(),
            )
            .execute(&self.pool)
            .await?;
        }
    }

    async fn damage_by_item(&self, plan_id: PlanId) -> Result<HashMap<String, Vec<u8>>> {
        let Some(plan) = self.plan(plan_id).await? else { return Ok(HashMap::new()) };
        let reviewed = match self.reviewed(&plan).await {
            // One unreadable plan must not keep the server from starting.
            Err(error @ sqlx::Error::Decode(_)) => {
                tracing::error!(%error, %plan_id, "the approvals of this plan cover nothing");
                return Ok(HashMap::new());
            }
            reviewed => reviewed?,
        };
        let (today, old) = (self.redacted_plan(plan_id).await?, reviewed.review.clone());
        let unseen = blocking(move || Ok(UnseenFindings::of(&today, &old))).await?;
        let rater = Rater { policy: &Policy::default(), workspace: "", now: DateTime::default() };
        let items = rater.items(&reviewed.review, &reviewed.damage).into_iter();
        let with_findings = |item: Occurrence| {
            let mut damage = Vec::from_iter(item.damage().cloned());
            damage.extend(unseen.following(&damage));
            (item.id, encode(&damage))
        };
        Ok(items.map(with_findings).collect())
    }
}

/// The findings that follow from a plan's causes today, and that its stored review lacks. A finding
/// is approved with its cause, so a new rule does not take back the approval of an unchanged plan.
struct UnseenFindings {
    /// By each member of the cause that they follow from.
    by_member: HashMap<String, Arc<[Damage]>>,
}

impl UnseenFindings {
    fn of(plan: &Plan, stored: &Review) -> Self {
        let today = review::review(plan);
        let seen: HashSet<_> = stored.findings.iter().map(|it| (&it.rule, &it.address)).collect();
        let destroys = today.causes.iter().map(|cause| cause.impacts.len()).sum();
        let damage = review::damage(plan, &today).into_iter().skip(destroys);
        let mut by_cause: HashMap<&String, Vec<Damage>> = HashMap::new();
        for (finding, damage) in today.findings.iter().zip(damage) {
            if let Some(cause) = &finding.cause
                && !seen.contains(&(&finding.rule, &finding.address))
            {
                by_cause.entry(cause).or_default().push(damage);
            }
        }
        let mut by_member = HashMap::new();
        for cause in &today.causes {
            let Some(found) = by_cause.remove(&cause.id).map(Arc::<[Damage]>::from) else {
                continue;
            };
            by_member.extend(cause.members.iter().map(|member| (member.clone(), found.clone())));
        }
        Self { by_member }
    }

    fn following(&self, destroys: &[Damage]) -> Vec<Damage> {
        let mut causes = HashSet::new();
        let found = destroys.iter().filter_map(|damage| self.by_member.get(&damage.subject));
        found.filter(|it| causes.insert(it.as_ptr())).flat_map(|it| it.iter().cloned()).collect()
    }
}
