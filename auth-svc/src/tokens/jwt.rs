//! The form of a token: a JWT signed with Ed25519.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use platform::{
    Error, Result,
    identity::{Caller, Role},
    secret::Secret,
};
use proto::auth::Jwk;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use uuid::Uuid;

const ISSUER: &str = "remit";
const AUDIENCE: &str = "remit-api";
/// Sets this use of the service secret apart from the signing of passes.
const PURPOSE: &[u8] = b"remit token signing key\0";
/// What comes before the 32 bytes of an Ed25519 private key in PKCS #8 (RFC 8410, section 7).
const PKCS8_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claims {
    pub iss: String,
    pub aud: String,
    pub sub: String,
    pub role: Role,
    /// The id of the API key that the token was made from. Without one, the `jti` again.
    pub client_id: String,
    pub iat: i64,
    pub exp: i64,
    pub jti: Uuid,
}

impl Claims {
    pub fn new(caller: &Caller, now: Timestamp, lifetime: SignedDuration) -> Self {
        Self {
            iss: ISSUER.to_owned(),
            aud: AUDIENCE.to_owned(),
            sub: caller.subject.clone(),
            role: caller.role,
            client_id: caller.key_id.clone(),
            iat: now.as_second(),
            exp: now.as_second() + lifetime.as_secs(),
            jti: Uuid::new_v4(),
        }
    }

    /// These claims, ending no later than `limit`.
    pub fn until(self, limit: Option<Timestamp>) -> Self {
        Self { exp: limit.map_or(self.exp, |limit| self.exp.min(limit.as_second())), ..self }
    }

    /// None after single sign-on or a merchant's link.
    pub fn key_id(&self) -> Option<Uuid> {
        self.client_id.parse().ok().filter(|id| *id != self.jti)
    }
}

pub struct SigningKey {
    pub id: Uuid,
    key: ed25519_dalek::SigningKey,
}

impl SigningKey {
    pub fn derive(id: Uuid, salt: &[u8; 32], secret: &Secret) -> Result<Self> {
        let mac = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes());
        let seed = mac.map_err(Error::internal)?.chain_update(PURPOSE).chain_update(salt);
        Ok(Self { id, key: ed25519_dalek::SigningKey::from(seed.finalize().into_bytes().0) })
    }

    pub fn public(&self) -> PublicKey {
        PublicKey { id: self.id, bytes: self.key.verifying_key().to_bytes() }
    }

    pub fn sign(&self, claims: &Claims) -> Result<String> {
        let header = Header { kid: Some(self.id.to_string()), ..Header::new(Algorithm::EdDSA) };
        let der = [PKCS8_HEAD, self.key.as_bytes()].concat();
        jsonwebtoken::encode(&header, claims, &EncodingKey::from_ed_der(&der))
            .map_err(Error::internal)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct PublicKey {
    pub id: Uuid,
    pub bytes: [u8; 32],
}

impl PublicKey {
    /// Checks algorithm, signature, issuer and audience. Expiry is the caller's to check, since it
    /// must for remembered tokens too.
    pub fn verify(&self, token: &str) -> Option<Claims> {
        let mut validation = Validation::new(Algorithm::EdDSA);
        validation.set_issuer(&[ISSUER]);
        validation.set_audience(&[AUDIENCE]);
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        validation.validate_exp = false;
        let key = DecodingKey::from_ed_der(&self.bytes);
        Some(jsonwebtoken::decode(token, &key, &validation).ok()?.claims)
    }
}

impl From<PublicKey> for Jwk {
    fn from(key: PublicKey) -> Self {
        Self {
            kty: "OKP".to_owned(),
            crv: "Ed25519".to_owned(),
            alg: "EdDSA".to_owned(),
            r#use: "sig".to_owned(),
            kid: key.id.to_string(),
            x: URL_SAFE_NO_PAD.encode(key.bytes),
        }
    }
}
