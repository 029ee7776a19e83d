//! Who is calling, and the pass that proves it between services.
//!
//! A pass is a short-lived HS256 JWT under the secret that the four services share. The gateway
//! does not have that secret: it can only forward a pass that auth-svc gave it.

mod algorithms;

use std::{fmt, str::FromStr, sync::Arc};

pub use algorithms::ALGORITHMS;
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, error::Refusal, secret::Secret};

pub const AUTH_SVC: &str = "auth-svc";
pub const PAYMENT_SVC: &str = "payment-svc";
pub const DISBURSEMENT_SVC: &str = "disbursement-svc";
pub const IMPORT_SVC: &str = "import-svc";

const AUDIENCE: &str = "remit-services";
/// Long enough to ride out clocks that differ between hosts.
const PASS_SECONDS: i64 = 60;
/// A pass is used again for this long, so that its verifier finds it in the cache.
const REUSE_SECONDS: i64 = 20;
const MIN_SECRET_LENGTH: usize = 32;
const MAX_REMEMBERED_PASSES: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Admin,
    Operator,
    User,
    Merchant,
    /// Background work between services. No key has this role.
    Service,
}

impl Role {
    /// The roles that a key can have.
    pub const OF_KEYS: [Self; 4] = [Self::Admin, Self::Operator, Self::User, Self::Merchant];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Operator => "operator",
            Self::User => "user",
            Self::Merchant => "merchant",
            Self::Service => "service",
        }
    }
}

/// Takes the roles of keys only.
impl FromStr for Role {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        Self::OF_KEYS.into_iter().find(|role| role.as_str() == text).ok_or_else(|| {
            Refusal::invalid("invalid_role", "role must be admin, operator, user or merchant")
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub key_id: String,
    pub role: Role,
    /// An account id, a merchant's reference, a member of staff or a service's name.
    pub subject: String,
}

impl Caller {
    pub fn service(name: &str) -> Self {
        Self { key_id: String::new(), role: Role::Service, subject: name.to_owned() }
    }

    /// The caller that the server verified, if its role is admin or one of `roles`.
    pub fn of<T>(request: &tonic::Request<T>, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        Self::verified(request)?.in_role(roles)
    }

    /// The caller that the server verified, if it is an admin.
    pub fn admin<T>(request: &tonic::Request<T>) -> Result<Arc<Self>, Refusal> {
        Self::of(request, &[])
    }

    /// As `of`, for a pass that came inside a message.
    pub fn of_pass(passes: &Passes, pass: &str, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        passes.verify(pass, Timestamp::now()).ok_or_else(no_identity)?.in_role(roles)
    }

    fn in_role(self: Arc<Self>, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        if self.role != Role::Admin && !roles.contains(&self.role) {
            let detail = format!("the {} role may not do this", self.role);
            return Err(Refusal::forbidden("forbidden", detail));
        }
        Ok(self)
    }

    /// Lets only the named service through, and not even an admin.
    pub fn require_service<T>(request: &tonic::Request<T>, name: &str) -> Result<(), Refusal> {
        if *Self::verified(request)? != Self::service(name) {
            return Err(Refusal::forbidden("forbidden", format!("only {name} may do this")));
        }
        Ok(())
    }

    fn verified<T>(request: &tonic::Request<T>) -> Result<Arc<Self>, Refusal> {
        request.extensions().get().cloned().ok_or_else(no_identity)
    }
}

pub(crate) fn no_identity() -> Refusal {
    Refusal::unauthenticated("unauthenticated", "the call has no valid caller or service identity")
}

#[derive(Serialize, Deserialize)]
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
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
    verified: moka::sync::Cache<String, (Arc<Caller>, i64)>,
}

impl Passes {
    /// Also sets jsonwebtoken up for the whole process.
    pub fn new(secret: &Secret) -> Result<Self> {
        // It fails only where they are installed already.
        let _ = ALGORITHMS.install_default();
        let secret = secret.expose().as_bytes();
        if secret.len() < MIN_SECRET_LENGTH {
            let needs =
                format!("REMIT_SERVICE_SECRET needs {MIN_SECRET_LENGTH} characters or more");
            return Err(Error::internal(needs));
        }
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[AUDIENCE]);
        validation.set_required_spec_claims(&["aud", "exp"]);
        // `verify` checks expiry itself, since it must for remembered passes too.
        validation.validate_exp = false;
        Ok(Self(Arc::new(Keys {
            encoding: EncodingKey::from_secret(secret).map_err(Error::internal)?,
            decoding: DecodingKey::from_secret(secret).map_err(Error::internal)?,
            validation,
            verified: moka::sync::Cache::builder()
                .max_capacity(MAX_REMEMBERED_PASSES)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .build(),
        })))
    }

    pub fn issue(&self, caller: Caller, now: Timestamp) -> Result<String> {
        let exp = now.as_second() / REUSE_SECONDS * REUSE_SECONDS + PASS_SECONDS;
        let claims = Claims { aud: AUDIENCE.to_owned(), exp, caller };
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.0.encoding)
            .map_err(Error::internal)
    }

    pub fn verify(&self, pass: &str, now: Timestamp) -> Option<Arc<Caller>> {
        let Keys { decoding, validation, verified, .. } = &*self.0;
        let (caller, expires) = verified.get(pass).or_else(|| {
            let claims: Claims = jsonwebtoken::decode(pass, decoding, validation).ok()?.claims;
            let entry = (Arc::new(claims.caller), claims.exp);
            verified.insert(pass.to_owned(), entry.clone());
            Some(entry)
        })?;
        (now.as_second() < expires).then_some(caller)
    }
}
