//! The secrets of one sign-in. All three follow from a random cookie in the person's browser, so
//! any replica can finish it, and a stranger who starts sign-ins makes Remit store nothing.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use openidconnect::{CsrfToken, Nonce, PkceCodeVerifier};
use platform::{Error, Result, secret::Secret};
use sha2::Sha256;

/// How long a person may take at the provider.
const MAX_SECONDS: u64 = 600;

pub struct Attempt {
    pub state: CsrfToken,
    pub nonce: Nonce,
    pub verifier: PkceCodeVerifier,
}

impl Attempt {
    /// The time, and a random part.
    pub fn new_cookie(now: Timestamp) -> String {
        format!("{}.{}", now.as_second(), Secret::generate().expose())
    }

    pub fn is_recent(cookie: &str, now: Timestamp) -> bool {
        let started = cookie.split_once('.').and_then(|(second, _)| second.parse().ok());
        started.is_some_and(|started| now.as_second().abs_diff(started) <= MAX_SECONDS)
    }

    pub fn of(cookie: &str, secret: &Secret) -> Result<Self> {
        let mac = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes());
        let mac = mac.map_err(Error::internal)?;
        let derive = |purpose: &str| {
            let mac = mac.clone().chain_update(format!("remit sign-in {purpose}\0{cookie}"));
            URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes())
        };
        Ok(Self {
            state: CsrfToken::new(derive("state")),
            nonce: Nonce::new(derive("nonce")),
            verifier: PkceCodeVerifier::new(derive("verifier")),
        })
    }
}
