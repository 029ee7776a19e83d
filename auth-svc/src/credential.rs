//! Who presented a credential, which is either a key or a token.

use jiff::Timestamp;
use platform::{Error, Result, error::Refusal, identity::Caller};
use sqlx::PgPool;

use crate::{
    keys::Keys,
    sessions,
    tokens::{Tokens, jwt::Claims},
};

/// Why a credential is not accepted. No message repeats any part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("the key is unknown or has been revoked")]
    UnknownKey,
    #[error("the key has expired; ask an admin for a new one")]
    ExpiredKey,
    #[error("the token is not one that this installation issued")]
    ForeignToken,
    #[error("the token has expired; ask for a new one")]
    ExpiredToken,
    #[error("the key that the token was made from has been revoked")]
    RevokedToken,
    #[error("the session has ended; sign in again")]
    EndedSession,
    #[error("a token is given for a key, not for another token")]
    TokenForToken,
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::UnknownKey | Denial::TokenForToken => "invalid_key",
            Denial::ExpiredKey => "key_expired",
            Denial::ForeignToken | Denial::RevokedToken | Denial::EndedSession => "invalid_token",
            Denial::ExpiredToken => "token_expired",
        };
        Refusal::unauthenticated(code, denial.to_string()).into()
    }
}

pub struct Bearer {
    pub caller: Caller,
    /// When the key behind the credential expires, if it does.
    pub key_expires_at: Option<Timestamp>,
    /// None where the credential was a key.
    pub token: Option<Claims>,
}

/// Asks the database each time whether the key and the session still stand, so a revocation or a
/// sign-out holds at once on every replica.
pub async fn identify(
    pool: &PgPool,
    keys: &Keys,
    tokens: &Tokens,
    secret: &str,
    now: Timestamp,
) -> Result<Bearer> {
    match tokens.verify(secret, now).await? {
        Ok(token) => bearer_of_token(pool, keys, token, now).await,
        // REMIT_ADMIN_KEY may be any text, so whatever is not a good token may still be a key.
        Err(denial) => keys.with_secret(secret).await?.ok_or(denial)?.bearer(now),
    }
}

async fn bearer_of_token(
    pool: &PgPool,
    keys: &Keys,
    token: Claims,
    now: Timestamp,
) -> Result<Bearer> {
    let session = sessions::find(pool, token.jti).await?;
    match session {
        Some(session) if session.ended_at.is_some() => Err(Denial::EndedSession.into()),
        // From the provider or a link. Role and subject are as signed, whatever the row says.
        Some(session) if session.key_id.is_none() => {
            let caller = Caller::new(&token.client_id, token.role, &token.sub);
            let caller = Caller { also: session.also_counts_as, ..caller };
            Ok(Bearer { caller, key_expires_at: None, token: Some(token) })
        }
        _ => {
            let key_id = token.client_id.parse().or(Err(Denial::ForeignToken))?;
            let key = keys.with_id(key_id).await?.ok_or(Denial::RevokedToken)?;
            Ok(Bearer { token: Some(token), ..key.bearer(now)? })
        }
    }
}
