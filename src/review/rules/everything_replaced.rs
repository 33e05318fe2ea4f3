//! The whole state, built again under other names.

use super::{Advice, Hit, Rule, RuleContext};
use crate::review::Risk;
use crate::review::rebuild::rebuild;

pub(super) const RULE: Rule = Rule {
    id: "everything-replaced",
    title: "Nearly every object in the state is replaced by one with another name",
    risk: Risk::High,
    explanation: &[
        "Planning one environment's state with another's variables, workspace or account looks like this. \
         The apply deletes the first environment, and then collides with the second or builds a copy of it.",
        "It takes three objects or more, three in four of those in the state, and at least two that get another name, project or region. \
         With the base commit, it is ruled out if an edit of the code explains the replacements.",
    ],
    fix: "Compare this run's variable files, workspace, backend key and credentials with those of the last apply.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let may_be = context.changing.iter().any(|object| object.action().destroys());
    let Some(renamed) = may_be.then(|| rebuild(context.graph)).flatten() else { return Vec::new() };
    let summary = format!(
        "Most of the state is destroyed, and {} objects come back under another name or in another place. The variables, the workspace or the account may be another environment's.",
        renamed.len()
    );
    let hit = Hit::at("state", None, Advice::new(summary, RULE.fix));
    let addresses = renamed.iter().map(|object| object.address());
    vec![hit.with_id_facts(addresses).following(renamed[0])]
}
