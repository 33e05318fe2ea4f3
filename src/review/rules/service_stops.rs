//! Updates that restart, rebuild or switch off what serves.

use super::Rule;
use super::harmful_update::hits;
use crate::review::Risk;
use crate::review::catalogue::Harm;

pub(super) const RULE: Rule = Rule {
    id: "service-stops",
    title: "An update restarts, rebuilds or stops something that serves",
    risk: Risk::Medium,
    explanation: &[
        "The plan says \"update in-place\" also where the provider stops a machine to resize it, restarts a database, or replaces every node of a pool. \
         So it does for scaling to zero, and for switching off a job, a queue, an identity or a way to sign in.",
        "A change that waits for a maintenance window raises nothing, nor does an ordinary rollout of a new image. \
         The risk is `low` where the new value is known only after the apply, and may turn out as it was. \
         So it is for most public endpoints that close, and for a stop that the provider will refuse.",
    ],
    fix: "Apply it when an interruption is acceptable, and tell those who depend on it. If none is meant, keep the old value.",
    example: None,
    reads: &[],
    check: |context| hits(context, Harm::Service, &RULE),
    recognise: None,
};
