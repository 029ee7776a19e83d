//! API keys: making, finding, listing and revoking them.

mod store;

use anyhow::{bail, ensure};
use platform::{
    Result, audit,
    error::Refusal,
    identity::{AUTH_SVC, Caller, Role},
    input,
    page::Page,
    secret::Secret,
};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgPool};
pub use store::Key;
use uuid::Uuid;

use crate::DEMO_KEYS;

/// Lets a secret scanner recognise a leaked key.
const PREFIX: &str = "remit_";
const MAX_ACCOUNT_ID_CHARS: usize = 36;
const MAX_SUBJECT_CHARS: usize = 255;

/// A key that Remit makes has 238 random bits, so a fast hash without salt is safe.
struct KeyHash([u8; 32]);

impl KeyHash {
    fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
enum Origin {
    Api,
    Setting,
    Demo,
}

/// Whom a key is for.
pub struct Holder<'a> {
    role: Role,
    subject: &'a str,
}

impl<'a> Holder<'a> {
    pub fn parse(role: &str, subject: &'a str) -> Result<Self, Refusal> {
        let role = role.parse()?;
        let subject = match role {
            // For staff the subject is only a name in the audit log.
            Role::Admin | Role::Operator if subject.is_empty() => role.as_str(),
            Role::User => input::id("subject", subject, MAX_ACCOUNT_ID_CHARS)?,
            _ => input::id("subject", subject, MAX_SUBJECT_CHARS)?,
        };
        Ok(Self { role, subject })
    }
}

pub struct Keys {
    pool: PgPool,
    demo: bool,
}

impl Keys {
    pub fn new(pool: PgPool, demo: bool) -> Self {
        Self { pool, demo }
    }

    pub async fn holder_of_secret(&self, secret: &str) -> Result<Option<Caller>> {
        store::by_hash(&self.pool, &KeyHash::of(secret)).await?.map_or(Ok(None), |k| self.admit(k))
    }

    pub async fn holder_of_id(&self, id: Uuid) -> Result<Option<Caller>> {
        store::by_id(&self.pool, id).await?.map_or(Ok(None), |key| self.admit(key))
    }

    fn admit(&self, key: Key) -> Result<Option<Caller>> {
        if key.ended_at().is_some() || !self.shows(&key) {
            return Ok(None);
        }
        let role = key.role.parse()?;
        Ok(Some(Caller { key_id: key.id.to_string(), role, subject: key.subject }))
    }

    fn shows(&self, key: &Key) -> bool {
        self.demo || key.origin != Origin::Demo
    }

    pub async fn create(&self, actor: &Caller, holder: &Holder<'_>) -> Result<(Key, Secret)> {
        let secret = Secret::from(format!("{PREFIX}{}", Secret::generate().expose()));
        let mut transaction = store::begin(&self.pool).await?;
        let hash = KeyHash::of(secret.expose());
        let key = add(&mut transaction, actor, &hash, holder, Origin::Api).await?;
        transaction.commit().await?;
        Ok((key, secret))
    }

    pub async fn list(&self, page: &Page<i64>) -> Result<Vec<Key>> {
        store::list(&self.pool, page, self.demo).await
    }

    /// Revoking a second time changes nothing.
    pub async fn revoke(&self, actor: &Caller, id: &str) -> Result<()> {
        let unknown =
            || Refusal::not_found("key_not_found", format!("no key has id {}", input::quoted(id)));
        let id = id.parse().map_err(|_| unknown())?;
        let mut transaction = store::begin(&self.pool).await?;
        let key = store::by_id(&mut *transaction, id).await?;
        let key = key.filter(|key| self.shows(key)).ok_or_else(unknown)?;
        if key.revoked_at.is_none() {
            store::revoke(&mut transaction, id).await?;
            record(&mut transaction, actor, "api_key.revoked", &key).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Brings the stored keys in line with `REMIT_ADMIN_KEY` and `REMIT_DEMO`.
    pub async fn adopt_settings(&self, admin_key: Option<&Secret>) -> anyhow::Result<()> {
        let actor = Caller::service(AUTH_SVC);
        let mut transaction = store::begin(&self.pool).await?;
        // HTTP drops the space around a header's value, so a key that had any could never match.
        match admin_key.map(|key| key.expose().trim()).filter(|key| !key.is_empty()) {
            Some(key) => adopt_admin_key(&mut transaction, &actor, key).await?,
            None => ensure!(
                store::has_admin(&mut transaction).await?,
                "no admin key exists: set REMIT_ADMIN_KEY"
            ),
        }
        for (subject, key) in DEMO_KEYS.into_iter().filter(|_| self.demo) {
            let (hash, holder) = (KeyHash::of(key), Holder { role: Role::User, subject });
            if store::by_hash(&mut *transaction, &hash).await?.is_none() {
                add(&mut transaction, &actor, &hash, &holder, Origin::Demo).await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}

/// Retiring can be undone by setting the old value again. Otherwise a replica that restarted with
/// the old value during a change would leave neither key working.
async fn adopt_admin_key(
    transaction: &mut PgConnection,
    actor: &Caller,
    secret: &str,
) -> anyhow::Result<()> {
    let is_demo_key = DEMO_KEYS.iter().any(|(_, key)| *key == secret);
    ensure!(!is_demo_key, "REMIT_ADMIN_KEY is a demo key, which everyone knows");
    let hash = KeyHash::of(secret);
    match store::by_hash(&mut *transaction, &hash).await? {
        None => {
            let holder = Holder { role: Role::Admin, subject: Role::Admin.as_str() };
            add(transaction, actor, &hash, &holder, Origin::Setting).await?;
        }
        Some(key) if key.role != Role::Admin.as_str() => {
            bail!("REMIT_ADMIN_KEY is already the key of the {} {}", key.role, key.subject)
        }
        Some(key) if key.revoked_at.is_some() => {
            tracing::warn!("REMIT_ADMIN_KEY has been revoked, and stays so; set another value");
        }
        Some(key) if key.retired_at.is_some() => {
            store::reinstate(transaction, key.id).await?;
            record(transaction, actor, "api_key.reinstated", &key).await?;
        }
        Some(_) => {}
    }
    for key in store::retire_settings_other_than(transaction, &hash).await? {
        record(transaction, actor, "api_key.retired", &key).await?;
    }
    Ok(())
}

async fn add(
    transaction: &mut PgConnection,
    actor: &Caller,
    hash: &KeyHash,
    holder: &Holder<'_>,
    origin: Origin,
) -> Result<Key> {
    let key = store::insert(transaction, hash, holder, origin).await?;
    record(transaction, actor, "api_key.created", &key).await?;
    Ok(key)
}

async fn record(db: &mut PgConnection, actor: &Caller, action: &str, key: &Key) -> Result<()> {
    let detail = format!("role {}, subject {}", key.role, key.subject);
    audit::record(db, actor, action, &key.id.to_string(), &detail).await
}
