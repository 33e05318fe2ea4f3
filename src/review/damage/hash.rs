//! Damage keeps only hashes of its facts, which is all that a comparison needs.

use crate::review::fingerprint::Fingerprint;

pub type FactHash = u64;

pub fn hash(facts: &[&str]) -> FactHash {
    let mut fingerprint = Fingerprint::of("");
    facts.iter().for_each(|fact| _ = fingerprint.add(fact));
    fingerprint.number()
}
