//! Settings that take away the way back.

use super::Rule;
use super::harmful_update::hits;
use crate::review::Risk;
use crate::review::catalogue::Harm;

pub(super) const RULE: Rule = Rule {
    id: "recovery-given-up",
    title: "Backups, versions or a key are given up",
    risk: Risk::Medium,
    explanation: &[
        "Backups are switched off or kept for less time, versioning or point-in-time recovery ends, old versions start to expire, or a key is disabled. \
         The live data stays, so nobody notices until something has to be restored or decrypted.",
        "The risk is `high` where the apply also deletes all the backups that exist, and where a key's data becomes unreadable.",
    ],
    fix: "Keep the old value, unless something else protects this data. Take a backup of your own before the apply.",
    example: None,
    reads: &[],
    check: |context| hits(context, Harm::Recovery, &RULE),
    recognise: None,
};
