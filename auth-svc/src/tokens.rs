//! Short-lived tokens, and the keys that sign them.

pub mod jwt;
mod store;

use jiff::{SignedDuration, Timestamp};
use jwt::{Claims, PublicKey, SigningKey};
use platform::{
    Error, Result,
    audit::Entry,
    identity::{AUTH_SVC, Caller},
    secret::Secret,
};
use proto::auth::{Jwk, Token};
use serde_json::json;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::credential::{Bearer, Denial};

const MAX_REMEMBERED_TOKENS: u64 = 20_000;

pub(crate) struct Tokens {
    pool: PgPool,
    secret: Secret,
    lifetime: SignedDuration,
    /// The claims of each token whose signature was found good.
    verified: moka::sync::Cache<String, Claims>,
}

impl Tokens {
    pub fn new(pool: PgPool, secret: Secret, lifetime: SignedDuration) -> Self {
        let verified = moka::sync::Cache::builder()
            .max_capacity(MAX_REMEMBERED_TOKENS)
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .build();
        Self { pool, secret, lifetime, verified }
    }

    pub async fn sign(&self, claims: &Claims) -> Result<Token> {
        let key = self.signing_key().await?;
        // Before the token leaves, so its key stays published even if it was just rotated out.
        store::note_expiry(&self.pool, key.id, claims.exp).await?;
        Ok(Token {
            access_token: key.sign(claims)?,
            token_type: "Bearer".to_owned(),
            expires_in: (claims.exp - claims.iat).try_into().map_err(Error::internal)?,
        })
    }

    /// A token for a program, which is on record as a sign-in is.
    pub async fn issue(&self, bearer: &Bearer, now: Timestamp) -> Result<Token> {
        let claims = Claims::new(&bearer.caller, now, self.lifetime).until(bearer.key_expires_at);
        let token = self.sign(&claims).await?;
        let entry = Entry::new("token.issued", claims.jti)
            .detail(format!("for {} seconds", token.expires_in))
            .after(&json!({"role": claims.role, "expires_in": token.expires_in}));
        let mut connection = self.pool.acquire().await?;
        entry.record(&mut connection, &bearer.caller).await?;
        Ok(token)
    }

    /// The claims of a good token. Its key may since be revoked, or its session ended.
    pub async fn verify(&self, token: &str, now: Timestamp) -> Result<Result<Claims, Denial>> {
        let claims = match self.verified.get(token) {
            Some(known) => known,
            None => {
                let Ok(header) = jsonwebtoken::decode_header(token) else {
                    return Ok(Err(Denial::UnknownKey));
                };
                let Some(checked) = self.check_signature(token, header.kid).await? else {
                    return Ok(Err(Denial::ForeignToken));
                };
                self.verified.insert(token.to_owned(), checked.clone());
                checked
            }
        };
        Ok(if now.as_second() < claims.exp { Ok(claims) } else { Err(Denial::ExpiredToken) })
    }

    async fn check_signature(&self, token: &str, kid: Option<String>) -> Result<Option<Claims>> {
        let Some(id) = kid.and_then(|kid| kid.parse().ok()) else { return Ok(None) };
        let Some(key) = store::by_id(&self.pool, id).await? else { return Ok(None) };
        // A leaked key can thus sign nothing of use once it is rotated out and its tokens expire.
        let claims = key.public().verify(token);
        Ok(claims.filter(|claims| claims.exp <= key.tokens_expire_at.as_second()))
    }

    /// The current key, then those whose tokens have not all expired.
    pub async fn published(&self, now: Timestamp) -> Result<Vec<PublicKey>> {
        Ok(store::published(&self.pool, now).await?.iter().map(store::Stored::public).collect())
    }

    pub async fn rotate(&self, actor: &Caller) -> Result<()> {
        let mut transaction = store::begin(&self.pool).await?;
        self.replace(&mut transaction, actor, "signing_key.rotated", "on request").await?;
        Ok(transaction.commit().await?)
    }

    /// The current key. One is made if there is none that this service secret can sign with.
    pub async fn signing_key(&self) -> Result<SigningKey> {
        if let Some(key) = self.unlock(store::current(&self.pool).await?.as_ref())? {
            return Ok(key);
        }
        let mut transaction = store::begin(&self.pool).await?;
        let current = store::current(&mut *transaction).await?;
        if let Some(key) = self.unlock(current.as_ref())? {
            return Ok(key);
        }
        let (action, why) = match current {
            Some(_) => ("signing_key.rotated", "the service secret changed"),
            None => ("signing_key.created", "the first signing key"),
        };
        let key = self.replace(&mut transaction, &Caller::service(AUTH_SVC), action, why).await?;
        transaction.commit().await?;
        Ok(key)
    }

    fn unlock(&self, stored: Option<&store::Stored>) -> Result<Option<SigningKey>> {
        let Some(stored) = stored else { return Ok(None) };
        let key = SigningKey::derive(stored.id, &stored.salt, &self.secret)?;
        Ok((key.public() == stored.public()).then_some(key))
    }

    async fn replace(
        &self,
        transaction: &mut PgConnection,
        actor: &Caller,
        action: &str,
        why: &str,
    ) -> Result<SigningKey> {
        let salt = rand::random();
        let key = SigningKey::derive(Uuid::new_v4(), &salt, &self.secret)?;
        let mut entry = Entry::new(action, key.id).detail(why).after(&Jwk::from(key.public()));
        if let Some(replaced) = store::current(&mut *transaction).await? {
            entry = entry.before(&Jwk::from(replaced.public()));
        }
        store::make_current(transaction, &key.public(), &salt).await?;
        entry.record(transaction, actor).await?;
        Ok(key)
    }
}
