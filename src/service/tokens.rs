//! Making upload tokens.

use sha2::{Digest, Sha256};

use super::{Result, names};
use crate::store::Store;

/// Lets secret scanners know a token, and us tell it from a JWT.
pub(super) const PREFIX: &str = "plancause_";

/// 256 random bits, in hex.
pub fn random_secret() -> String {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).expect("the system gives random bytes");
    hex::encode(bytes)
}

/// What is stored in place of a random secret.
pub fn digest(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

/// The token is shown this once.
pub async fn create_token(
    store: &Store,
    repository: &str,
    name: &str,
    actor: &str,
) -> Result<String> {
    names::check_repository(repository)?;
    names::check_line("a token's name", name)?;
    let repository = store.ensure_repository(repository).await?;
    let token = format!("{PREFIX}{}", random_secret());
    store.insert_token(repository.id, &digest(&token), name, actor).await?;
    Ok(token)
}
