//! Who presented a credential, which is either a key or a token.

use jiff::Timestamp;
use platform::{Error, Result, error::Refusal, identity::Caller};

use crate::{keys::Keys, tokens::Tokens};

/// Why a credential is not accepted. No message repeats any part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("the key is unknown or has been revoked")]
    UnknownKey,
    #[error("the token is not one that this installation issued")]
    ForeignToken,
    #[error("the token has expired; ask for a new one")]
    ExpiredToken,
    #[error("the key that the token was made from has been revoked")]
    RevokedToken,
    #[error("a token is given for a key, not for another token")]
    TokenForToken,
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::UnknownKey | Denial::TokenForToken => "invalid_key",
            Denial::ForeignToken | Denial::RevokedToken => "invalid_token",
            Denial::ExpiredToken => "token_expired",
        };
        Refusal::unauthenticated(code, denial.to_string()).into()
    }
}

pub struct Bearer {
    pub caller: Caller,
    pub from_token: bool,
}

/// Asks the database each time whether the key still stands, so a revocation holds at once on
/// every replica.
pub async fn identify(
    keys: &Keys,
    tokens: &Tokens,
    secret: &str,
    now: Timestamp,
) -> Result<Bearer> {
    match tokens.verify(secret, now).await? {
        Ok(key_id) => {
            let caller = keys.holder_of_id(key_id).await?.ok_or(Denial::RevokedToken)?;
            Ok(Bearer { caller, from_token: true })
        }
        // REMIT_ADMIN_KEY may be any text, so whatever is not a good token may still be a key.
        Err(denial) => {
            let caller = keys.holder_of_secret(secret).await?.ok_or(denial)?;
            Ok(Bearer { caller, from_token: false })
        }
    }
}
