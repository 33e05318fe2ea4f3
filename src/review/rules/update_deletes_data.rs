//! Settings that delete what an object holds.

use super::Rule;
use super::harmful_update::hits;
use crate::review::Risk;
use crate::review::catalogue::Harm;

pub(super) const RULE: Rule = Rule {
    id: "update-deletes-data",
    title: "A setting deletes data, although the object stays",
    risk: Risk::High,
    explanation: &[
        "A shorter retention, a new or wider expiry rule, a column or a replica that leaves its list, or a smaller disk is a small update in the plan, or even a create. \
         The cloud then deletes what is stored, often hours later, and no guard against deletion stands in the way. Putting the setting back does not bring the data back.",
        "A longer retention, a narrower rule, or a rule on a bucket that the same plan creates raises nothing. \
         The risk is `medium` where the new value is known only after the apply, or where the limit holds only for what is stored from now on.",
    ],
    fix: "Keep the old value, unless this data is meant to go. Then copy what must be kept before the apply.",
    example: None,
    reads: &[],
    check: |context| hits(context, Harm::Data, &RULE),
    recognise: None,
};
