//! Sessions of the console. Each is a token, and a row by which it can be ended early.

mod store;

use jiff::{SignedDuration, Timestamp};
use platform::{
    Result,
    audit::Entry,
    error::Refusal,
    identity::{Caller, Role},
    input,
};
use proto::auth as wire;
use sqlx::{PgConnection, PgPool};
pub use store::{Session, find, list};
use uuid::Uuid;

use crate::tokens::jwt::Claims;

/// A working day.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(10);

/// Call it before the token leaves.
pub async fn start(pool: &PgPool, caller: &Caller, token: &Claims) -> Result<()> {
    let mut transaction = store::begin(pool).await?;
    store::delete_expired(&mut transaction, Timestamp::now()).await?;
    let session = store::insert(&mut transaction, caller, token).await?;
    let started = entry("session.started", &session).after(&wire::Session::from(&session));
    started.record(&mut transaction, caller).await?;
    Ok(transaction.commit().await?)
}

/// Ends the session of `token`. One from before sessions were stored gets its row now.
pub async fn sign_out(pool: &PgPool, caller: &Caller, token: &Claims) -> Result<()> {
    let mut transaction = store::begin(pool).await?;
    if find(&mut *transaction, token.jti).await?.is_none() {
        store::insert(&mut transaction, caller, token).await?;
    }
    end_once(&mut transaction, caller, token.jti).await?;
    Ok(transaction.commit().await?)
}

/// Ends anyone's session. Ending it a second time changes nothing.
pub async fn end(pool: &PgPool, actor: &Caller, id: &str) -> Result<()> {
    let unknown = || {
        Refusal::not_found("session_not_found", format!("no session has id {}", input::quoted(id)))
    };
    let id = id.parse().map_err(|_| unknown())?;
    let mut transaction = store::begin(pool).await?;
    find(&mut *transaction, id).await?.ok_or_else(unknown)?;
    end_once(&mut transaction, actor, id).await?;
    Ok(transaction.commit().await?)
}

async fn end_once(transaction: &mut PgConnection, actor: &Caller, id: Uuid) -> Result<()> {
    if let Some(ended) = store::end(transaction, id).await? {
        let entry = entry("session.ended", &ended).before(&wire::Session::from(&ended));
        entry.record(transaction, actor).await?;
    }
    Ok(())
}

fn entry(action: &str, session: &Session) -> Entry {
    let way = match (session.key_id, session.also_counts_as.as_slice()) {
        (Some(_), _) => "a key".to_owned(),
        _ if session.role != Role::Merchant.as_str() => "single sign-on".to_owned(),
        (None, []) => "a sign-in link".to_owned(),
        (None, staff) => format!("a sign-in link that also counts as {}", staff.join(", ")),
    };
    let detail = format!("{} as {}, by {way}", session.subject, session.role);
    Entry::new(action, session.id).detail(detail)
}

impl From<&Session> for wire::Session {
    fn from(session: &Session) -> Self {
        Self {
            id: session.id.to_string(),
            subject: session.subject.clone(),
            role: session.role.clone(),
            key_id: session.key_id.map(|id| id.to_string()),
            created_at: session.created_at.to_string(),
            expires_at: session.expires_at.to_string(),
        }
    }
}
