//! Damage that a plan does not show as a destroy, and the failures that it leads to.
//!
//! A rule is one file and one line of [`RULES`]. `facts` holds what several rules need.

mod action_invocation;
mod aks_kubelet_identity;
mod data_forgotten;
mod data_vanished;
mod deferrable_read;
mod delete_will_fail;
mod destroy_provisioner;
mod empty_state;
mod everything_replaced;
mod facts;
mod gcs_owner_lockout;
mod grant_revoked;
mod guard_changed_too_late;
mod harmful_update;
mod helm_set_structured;
mod helm_uninstall;
mod iam_authoritative;
mod iam_race;
mod k8s_cluster_admin;
mod k8s_default_secret;
mod k8s_implicit_namespace;
mod k8s_provider_auth;
mod k8s_provider_unknown;
mod list_takes_over;
mod model;
mod name_collision;
mod orphaned_child;
mod prevent_destroy_removed;
mod protection_removed;
mod read_of_pending_object;
mod recovery_given_up;
mod service_stops;
mod unknown_action;
mod unreadable_value;
mod update_deletes_data;
pub mod used_elsewhere;

use std::cmp::Reverse;

pub use empty_state::{note_earlier_objects, state_has_objects};
pub(super) use facts::context::RuleContext;
pub(super) use facts::diagnostic::ParsedDiagnostic;
pub use model::Rule;
pub(super) use model::{Advice, Need, Raised};
use model::{Hit, Reads};

use super::graph::Graph;
use crate::plan::natural_order;

pub const USED_ELSEWHERE: &str = used_elsewhere::RULE.id;

/// In the manual's order.
pub static RULES: &[Rule] = &[
    update_deletes_data::RULE,
    recovery_given_up::RULE,
    service_stops::RULE,
    list_takes_over::RULE,
    iam_race::RULE,
    iam_authoritative::RULE,
    grant_revoked::RULE,
    gcs_owner_lockout::RULE,
    orphaned_child::RULE,
    used_elsewhere::RULE,
    protection_removed::RULE,
    delete_will_fail::RULE,
    guard_changed_too_late::RULE,
    prevent_destroy_removed::RULE,
    name_collision::RULE,
    destroy_provisioner::RULE,
    helm_uninstall::RULE,
    data_forgotten::RULE,
    data_vanished::RULE,
    everything_replaced::RULE,
    empty_state::RULE,
    read_of_pending_object::RULE,
    deferrable_read::RULE,
    k8s_default_secret::RULE,
    k8s_cluster_admin::RULE,
    k8s_provider_unknown::RULE,
    k8s_provider_auth::RULE,
    k8s_implicit_namespace::RULE,
    aks_kubelet_identity::RULE,
    helm_set_structured::RULE,
    unreadable_value::RULE,
    unknown_action::RULE,
    action_invocation::RULE,
];

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

/// Riskiest first, then in the order of the rules and the addresses.
pub(super) fn check(graph: &Graph<'_>) -> Vec<Raised> {
    let context = RuleContext::new(graph);
    let mut findings = Vec::new();
    for rule in RULES {
        let mut hits = (rule.check)(&context);
        hits.sort_by(|a, b| natural_order(&a.address, &b.address));
        hits.dedup_by(|a, b| (&a.address, &a.id_facts) == (&b.address, &b.id_facts));
        findings.extend(hits.into_iter().map(|hit| hit.raise(rule)));
    }
    findings.sort_by_key(|raised| Reverse(raised.finding.risk));
    findings
}

/// The first rule that explains an error of a failed run.
pub(super) fn recognise<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostic: &ParsedDiagnostic<'p>,
) -> Option<(&'static str, Advice)> {
    RULES.iter().find_map(|rule| Some((rule.id, rule.recognise?(context, diagnostic)?)))
}

/// The first finding that planning cannot get past, for a failed plan that comes without its log.
pub(super) fn fatal_fault(context: &RuleContext<'_, '_>) -> Option<(&'static str, Advice)> {
    RULES.iter().find_map(|rule| {
        let hit = (rule.check)(context).into_iter().find(|hit| hit.stops_plan)?;
        Some((rule.id, hit.advice))
    })
}
