//! A role's password in the form that Postgres stores (RFC 5802).

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use platform::secret::Secret;
use sha2::{Digest, Sha256};

/// Postgres's own form makes each new connection hash 4,096 times, to slow down guessing. A
/// generated password cannot be guessed, so this one asks for a single round.
pub(crate) fn verifier(password: &Secret) -> anyhow::Result<String> {
    let salt: [u8; 16] = rand::random();
    let first_block = [&salt[..], &1_u32.to_be_bytes()].concat();
    let salted_password = hmac(password.expose().as_bytes(), &first_block)?;
    let stored_key = Sha256::digest(hmac(&salted_password, b"Client Key")?);
    let server_key = hmac(&salted_password, b"Server Key")?;
    Ok(format!(
        "SCRAM-SHA-256$1:{}${}:{}",
        STANDARD.encode(salt),
        STANDARD.encode(stored_key),
        STANDARD.encode(server_key),
    ))
}

fn hmac(key: &[u8], message: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mac = Hmac::<Sha256>::new_from_slice(key)?.chain_update(message);
    Ok(mac.finalize().into_bytes().to_vec())
}
