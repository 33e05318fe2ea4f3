//! Random secrets, and encryption of what the database must hold and must not reveal.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};

use super::error::{Error, Result};
use super::settings::{Settings, given};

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

/// Encrypts and decrypts under one key.
pub struct Vault(RandomizedNonceKey);

impl Vault {
    /// `secret` must be random, since nothing slows a search for it.
    pub fn new(secret: &str) -> Self {
        let key = digest(&format!("plancause vault\n{secret}"));
        Self(RandomizedNonceKey::new(&AES_256_GCM, &key).expect("the key has 256 bits"))
    }

    pub fn seal(&self, plain: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut sealed = plain.to_vec();
        let nonce = self.0.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
        Ok([&nonce.as_ref()[..], &sealed].concat())
    }

    /// Decrypts, or gives `None` if it was sealed under another key.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, text) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let mut text = text.to_vec();
        self.0
            .open_in_place(Nonce::from(nonce), Aad::empty(), &mut text)
            .ok()
            .map(|plain| plain.to_vec())
    }

    /// The vault under the server's secret key. It fails if there is none, since replicas of a
    /// shared database cannot each make their own.
    pub fn of_server(settings: &Settings) -> Result<Self> {
        let secret = match (given(&settings.secret_key), settings.database.private_dir()?) {
            (Some(secret), _) => secret.expose_secret().to_owned(),
            (None, Some(dir)) => key_file(&dir).context("cannot keep secret.key")?,
            (None, None) => String::new(),
        };
        if secret.len() < 32 {
            let advice = "set PLANCAUSE_SECRET_KEY to 32 or more random characters, such as \
                          `openssl rand -hex 32` prints, so that credentials can be kept encrypted";
            return Err(Error::Conflict(advice.into()));
        }
        Ok(Self::new(&secret))
    }
}

fn key_file(dir: &Path) -> anyhow::Result<String> {
    let path = dir.join("secret.key");
    if !path.exists() {
        // Made for its owner alone, and whole or not at all.
        let mut draft = tempfile::NamedTempFile::new_in(dir)?;
        draft.write_all(random_secret().as_bytes())?;
        draft.as_file().sync_all()?;
        if let Err(failure) = draft.persist_noclobber(&path) {
            ensure!(failure.error.kind() == ErrorKind::AlreadyExists, anyhow!(failure.error));
        }
    }
    Ok(std::fs::read_to_string(path)?.trim().into())
}
