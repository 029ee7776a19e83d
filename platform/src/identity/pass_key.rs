//! The Ed25519 key pair with which auth-svc alone vouches for a person.
//!
//! A setting holds each half as base64 of its DER form, which is the middle line of what
//! `openssl genpkey -algorithm ed25519` and `openssl pkey -pubout` print.

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::{SigningKey, VerifyingKey};
use jsonwebtoken::{DecodingKey, EncodingKey};

use crate::{Error, Result, secret::Secret};

/// What comes before the 32 bytes of each half (RFC 8410, sections 7 and 4).
const PRIVATE_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const PUBLIC_HEAD: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

pub struct PrivatePassKey(SigningKey);

impl PrivatePassKey {
    /// A new key, as its setting holds it.
    pub fn generate() -> Secret {
        STANDARD.encode([PRIVATE_HEAD, &rand::random::<[u8; 32]>()].concat()).into()
    }

    pub fn parse(setting: &Secret) -> Result<Self> {
        let bytes = key_bytes(setting.expose(), PRIVATE_HEAD).ok_or_else(|| {
            Error::internal(
                "REMIT_PASS_PRIVATE_KEY is not an Ed25519 private key in base64, as from \
                 `openssl genpkey -algorithm ed25519 -outform DER | base64`",
            )
        })?;
        Ok(Self(SigningKey::from_bytes(&bytes)))
    }

    pub fn public(&self) -> PublicPassKey {
        PublicPassKey(self.0.verifying_key())
    }

    pub(super) fn for_signing(&self) -> EncodingKey {
        EncodingKey::from_ed_der(&[PRIVATE_HEAD, self.0.as_bytes()].concat())
    }
}

#[derive(PartialEq, Eq)]
pub struct PublicPassKey(VerifyingKey);

impl PublicPassKey {
    pub fn parse(setting: &str) -> Result<Self> {
        let bytes = key_bytes(setting, PUBLIC_HEAD);
        let key = bytes.and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map(Self).ok_or_else(|| {
            Error::internal(
                "REMIT_PASS_PUBLIC_KEY is not an Ed25519 public key in base64, as from \
                 `openssl pkey -inform DER -pubout -outform DER | base64`",
            )
        })
    }

    pub fn to_setting(&self) -> String {
        STANDARD.encode([PUBLIC_HEAD, self.0.as_bytes()].concat())
    }

    pub(super) fn for_verifying(&self) -> DecodingKey {
        DecodingKey::from_ed_der(self.0.as_bytes())
    }
}

fn key_bytes(setting: &str, head: &[u8]) -> Option<[u8; 32]> {
    STANDARD.decode(setting.trim()).ok()?.strip_prefix(head)?.try_into().ok()
}
