//! A pass: the short-lived JWT with which a call proves who makes it.
//!
//! A service signs its own with the secret that the four share (HS256). A person's is signed with
//! auth-svc's private key (EdDSA), and a service that knows the public key takes no other. Where
//! no key pair is set, the shared secret signs both. The gateway has neither: it can only forward
//! a pass that auth-svc gave it.

use std::{hash::Hash, sync::Arc};

use jiff::Timestamp;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use moka::{policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};

use super::{ALGORITHMS, Caller, PrivatePassKey, PublicPassKey, Role};
use crate::{Error, Result, secret::Secret};

const AUDIENCE: &str = "remit-services";
/// Long enough to ride out clocks that differ between hosts.
const PASS_SECONDS: i64 = 60;
/// A pass is used again for this long, so that it is signed once and checked once.
const REUSE_SECONDS: i64 = 20;
const MIN_SECRET_LENGTH: usize = 32;
const MAX_REMEMBERED_PASSES: u64 = 10_000;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Claims {
    aud: String,
    exp: i64,
    #[serde(flatten)]
    caller: Caller,
}

/// Makes and checks passes.
#[derive(Clone)]
pub struct Passes(Arc<Keys>);

struct Keys {
    shared_for_signing: EncodingKey,
    shared_for_verifying: DecodingKey,
    private: Option<EncodingKey>,
    public: Option<DecodingKey>,
    issued: Cache<Claims, String>,
    verified: Cache<String, (Arc<Caller>, i64)>,
}

impl Passes {
    /// With no key pair. Each of these three also sets jsonwebtoken up for the whole process.
    pub fn new(secret: &Secret) -> Result<Self> {
        Self::with_keys(secret, None, None)
    }

    /// For a service that takes a person's pass from auth-svc alone.
    pub fn with_public_key(secret: &Secret, key: &PublicPassKey) -> Result<Self> {
        Self::with_keys(secret, None, Some(key))
    }

    /// For auth-svc.
    pub fn with_private_key(secret: &Secret, key: &PrivatePassKey) -> Result<Self> {
        Self::with_keys(secret, Some(key), Some(&key.public()))
    }

    fn with_keys(
        secret: &Secret,
        private: Option<&PrivatePassKey>,
        public: Option<&PublicPassKey>,
    ) -> Result<Self> {
        // It fails only where they are installed already.
        let _ = ALGORITHMS.install_default();
        let secret = secret.expose().as_bytes();
        if secret.len() < MIN_SECRET_LENGTH {
            let needs =
                format!("REMIT_SERVICE_SECRET needs {MIN_SECRET_LENGTH} characters or more");
            return Err(Error::internal(needs));
        }
        Ok(Self(Arc::new(Keys {
            shared_for_signing: EncodingKey::from_secret(secret).map_err(Error::internal)?,
            shared_for_verifying: DecodingKey::from_secret(secret).map_err(Error::internal)?,
            private: private.map(PrivatePassKey::for_signing),
            public: public.map(PublicPassKey::for_verifying),
            issued: recently_used(),
            verified: recently_used(),
        })))
    }

    pub fn issue(&self, caller: Caller, now: Timestamp) -> Result<String> {
        let exp = now.as_second() / REUSE_SECONDS * REUSE_SECONDS + PASS_SECONDS;
        let claims = Claims { aud: AUDIENCE.to_owned(), exp, caller };
        if let Some(pass) = self.0.issued.get(&claims) {
            return Ok(pass);
        }
        let (algorithm, key) = match &self.0.private {
            Some(private) if claims.caller.role != Role::Service => (Algorithm::EdDSA, private),
            _ => (Algorithm::HS256, &self.0.shared_for_signing),
        };
        let pass = jsonwebtoken::encode(&Header::new(algorithm), &claims, key);
        let pass = pass.map_err(Error::internal)?;
        self.0.issued.insert(claims, pass.clone());
        Ok(pass)
    }

    pub fn verify(&self, pass: &str, now: Timestamp) -> Option<Arc<Caller>> {
        let (caller, expires) = self.0.verified.get(pass).or_else(|| {
            let claims = self.check_signature(pass)?;
            let entry = (Arc::new(claims.caller), claims.exp);
            self.0.verified.insert(pass.to_owned(), entry.clone());
            Some(entry)
        })?;
        (now.as_second() < expires).then_some(caller)
    }

    fn check_signature(&self, pass: &str) -> Option<Claims> {
        let under_secret = || decode(pass, Algorithm::HS256, &self.0.shared_for_verifying);
        match &self.0.public {
            None => under_secret(),
            Some(public) => decode(pass, Algorithm::EdDSA, public)
                .or_else(|| under_secret().filter(|claims| claims.caller.role == Role::Service)),
        }
    }
}

fn decode(pass: &str, algorithm: Algorithm, key: &DecodingKey) -> Option<Claims> {
    let mut validation = Validation::new(algorithm);
    validation.set_audience(&[AUDIENCE]);
    validation.set_required_spec_claims(&["aud", "exp"]);
    // `verify` checks expiry itself, since it must for remembered passes too.
    validation.validate_exp = false;
    Some(jsonwebtoken::decode(pass, key, &validation).ok()?.claims)
}

fn recently_used<Key, Value>() -> Cache<Key, Value>
where
    Key: Hash + Eq + Send + Sync + 'static,
    Value: Clone + Send + Sync + 'static,
{
    Cache::builder()
        .max_capacity(MAX_REMEMBERED_PASSES)
        .eviction_policy(EvictionPolicy::lru())
        .build()
}
