//! The ids that approvals quote.

use sha2::{Digest, Sha256};

use crate::plan::without_secret_numbers;

/// Equal for equal facts, also across plans.
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn of(kind: &str) -> Self {
        let mut fingerprint = Self(Sha256::new());
        fingerprint.add(kind);
        fingerprint
    }

    pub fn add(&mut self, fact: &str) -> &mut Self {
        let fact = without_secret_numbers(fact);
        // The length keeps one fact from running into the next.
        self.0.update((fact.len() as u64).to_le_bytes());
        self.0.update(fact.as_bytes());
        self
    }

    pub fn id(self) -> String {
        format!("{:016x}", self.number())
    }

    /// The id as a number.
    pub fn number(self) -> u64 {
        u64::from_be_bytes(*self.0.finalize().first_chunk().expect("a digest has 32 bytes"))
    }
}
