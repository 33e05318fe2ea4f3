//! Uses that come from what was last known of other workspaces.

use chrono::DateTime;
use plancause::plan::Plan;
use plancause::review::across::{Known, Outline};
use plancause::review::{Finding, Risk};
use serde_json::json;

use super::{among, of, used};
use crate::support::*;

const SUBNET: &str = "subnet-0f1e2d3c4b5a69788";

fn core() -> Plan {
    of([delete("aws_subnet.a", json!({"id": SUBNET}))])
}

fn known(workspace: &str, day: i64) -> Known {
    let used = Outline::of(&of([keep("aws_instance.a", json!({"subnet_id": SUBNET}))]))
        .summary
        .uses
        .remove(0);
    let as_of = DateTime::from_timestamp(day * 86_400, 0).unwrap();
    Known { workspace: workspace.into(), repository: None, as_of, is_hidden: false, used }
}

fn finding(known: &[Known]) -> Finding {
    used(&among(&[("core", &core())], known))[0].clone()
}

#[test]
fn the_id_changes_with_a_new_user_and_not_with_age() {
    let first = finding(&[known("app", 1)]);
    assert!(first.summary.contains("`app` (as of 1970-01-02)"), "{}", first.summary);
    assert_eq!(first.id, finding(&[known("app", 9)]).id);
    assert_ne!(first.id, finding(&[known("app", 1), known("web", 1)]).id);
    assert_eq!(finding(&[known("a", 1), known("b", 1)]), finding(&[known("b", 1), known("a", 1)]));

    let app = of([keep("aws_instance.a", json!({"subnet_id": SUBNET}))]);
    assert_eq!(first.id, used(&among(&[("core", &core()), ("app", &app)], &[]))[0].id);
}

#[test]
fn a_hidden_user_is_counted_and_weighed_but_never_named() {
    let open = Known { repository: Some("acme/classified".into()), ..known("classified", 1) };
    let review = among(&[("core", &core())], &[Known { is_hidden: true, ..open.clone() }]);
    let (hidden, written) = (used(&review)[0], serde_json::to_string(&review).unwrap());
    assert!(!written.contains("classified") && !written.contains("aws_instance"), "{written}");
    assert_eq!((hidden.hidden_users, hidden.risk), (1, Risk::Medium));
    assert_eq!(hidden.id, finding(&[open]).id);
}

#[test]
fn a_whole_plan_of_the_commit_supersedes_what_was_known() {
    let found =
        |app: &Plan, known| used(&among(&[("core", &core()), ("app", app)], &[known])).len();
    let failed = read("Error: Invalid reference", "");
    assert_eq!((found(&of([]), known("app", 1)), found(&failed, known("app", 1))), (0, 1));
    assert_eq!(
        found(&of([]), Known { repository: Some("acme/other".into()), ..known("app", 1) }),
        1
    );
    assert_eq!(found(&of([]), known("core", 1)), 0);
}

#[test]
fn only_a_plan_that_takes_something_away_looks_anything_up() {
    let lookups = |plan| Outline::of(&plan).lookups("core").map(Vec::from_iter);
    assert_eq!(lookups(core()).unwrap(), [SUBNET]);
    assert_eq!(lookups(of([keep("aws_subnet.a", json!({"id": SUBNET}))])), None);
}
