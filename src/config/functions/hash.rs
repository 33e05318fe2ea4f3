//! Hashes and identifiers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::call::Call;
use super::function::{Function, computes, inspects};
use super::result::{Result, Stop, string};

pub const FUNCTIONS: &[Function] = &[
    computes("md5", 1..=1, in_hex::<Md5>),
    computes("sha1", 1..=1, in_hex::<Sha1>),
    computes("sha256", 1..=1, in_hex::<Sha256>),
    computes("sha512", 1..=1, in_hex::<Sha512>),
    computes("base64sha256", 1..=1, in_base64::<Sha256>),
    computes("base64sha512", 1..=1, in_base64::<Sha512>),
    computes("uuidv5", 2..=2, uuidv5),
    computes("rsadecrypt", 2..=2, |_| Err(Stop::Opaque)),
    inspects("uuid", 0..=0, |call| call.volatile(Stop::Unknown)),
    inspects("bcrypt", 1..=2, |call| call.volatile(Stop::Unknown)),
];

fn in_hex<Hash: Digest>(call: &Call) -> Result {
    Ok(string(hex::encode(Hash::digest(&*call.text(0)?))))
}

fn in_base64<Hash: Digest>(call: &Call) -> Result {
    Ok(string(STANDARD.encode(Hash::digest(&*call.text(0)?))))
}

fn uuidv5(call: &Call) -> Result {
    let namespace = match &*call.text(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(other).map_err(|_| Stop::Error)?,
    };
    let digest = Sha1::new().chain_update(namespace).chain_update(&*call.text(1)?).finalize();
    let bytes = *digest.first_chunk().ok_or(Stop::Opaque)?;
    Ok(string(uuid::Builder::from_sha1_bytes(bytes).into_uuid().to_string()))
}
