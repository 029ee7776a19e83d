//! API keys: making, finding, listing and revoking them.

mod approval;
mod new_key;
mod store;

use anyhow::{bail, ensure};
pub use approval::Approved;
use jiff::Timestamp;
pub use new_key::{MAX_SUBJECT_CHARS, NewKey};
use platform::{
    Error, Result,
    approvals::{Approvals, Kind},
    audit::Entry,
    error::Refusal,
    identity::{AUTH_SVC, Caller, Role},
    input,
    page::Page,
    secret::Secret,
};
use proto::auth::ApiKey;
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgPool};
pub use store::Key;
use uuid::Uuid;

use crate::{
    DEMO_KEYS,
    credential::{Bearer, Denial},
};

/// Lets a secret scanner recognise a leaked key.
const PREFIX: &str = "remit_";
/// Each travels in every pass of the key.
const MAX_OTHER_NAMES: usize = 16;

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

impl Key {
    /// Whom it lets in, unless it has expired.
    pub fn bearer(self, now: Timestamp) -> Result<Bearer> {
        let key_expires_at = self.expires_at.map(Timestamp::from);
        if key_expires_at.is_some_and(|expiry| expiry <= now) {
            return Err(Denial::ExpiredKey.into());
        }
        let caller = Caller::new(self.id, self.role.parse()?, self.subject);
        let caller = Caller { also: self.also_counts_as, ..caller };
        Ok(Bearer { caller, key_expires_at, token: None })
    }
}

impl From<&Key> for ApiKey {
    fn from(key: &Key) -> Self {
        Self {
            id: key.id.to_string(),
            role: key.role.clone(),
            subject: key.subject.clone(),
            created_at: key.created_at.to_string(),
            revoked_at: key.ended_at().map(|at| at.to_string()),
            expires_at: key.expires_at.map(|at| at.to_string()),
            also_counts_as: key.also_counts_as.clone(),
            key: None,
            approval_id: None,
        }
    }
}

pub struct Keys {
    pool: PgPool,
    demo: bool,
    approvals: Approvals,
}

impl Keys {
    pub fn new(pool: PgPool, demo: bool, approvals: Approvals) -> Self {
        Self { pool, demo, approvals }
    }

    /// The key, unless it is revoked.
    pub async fn with_secret(&self, secret: &str) -> Result<Option<Key>> {
        Ok(store::by_hash(&self.pool, &KeyHash::of(secret)).await?.filter(|key| self.stands(key)))
    }

    /// The key, unless it is revoked.
    pub async fn with_id(&self, id: Uuid) -> Result<Option<Key>> {
        Ok(store::by_id(&self.pool, id).await?.filter(|key| self.stands(key)))
    }

    fn stands(&self, key: &Key) -> bool {
        key.ended_at().is_none() && self.shows(key)
    }

    fn shows(&self, key: &Key) -> bool {
        self.demo || key.origin != Origin::Demo
    }

    /// The answer holds the secret, also where the key waits for a second person.
    pub async fn create(&self, actor: &Caller, new: &NewKey<'_>) -> Result<ApiKey> {
        let mut transaction = store::begin(&self.pool).await?;
        // Someone must be able to make the first two people.
        let is_first_admin = is_first_admin_key(&mut transaction, actor).await?;
        let waits = self.approvals.requires(Kind::Keys) && new.role.is_staff() && !is_first_admin;
        let (shown, secret) = if waits {
            let (id, secret) = approval::ask(&mut transaction, &self.approvals, actor, new).await?;
            let (role, subject) = (new.role.to_string(), new.subject.to_owned());
            (
                ApiKey { role, subject, approval_id: Some(id.to_string()), ..ApiKey::default() },
                secret,
            )
        } else {
            let (key, secret) = issue(&mut transaction, actor, new, is_first_admin).await?;
            (ApiKey::from(&key), secret)
        };
        transaction.commit().await?;
        Ok(ApiKey { key: Some(secret.expose().to_owned()), ..shown })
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
            record_change(&mut transaction, actor, "api_key.revoked", &key).await?;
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
            let (hash, new) = (KeyHash::of(key), NewKey::lasting(Role::User, subject));
            if store::by_hash(&mut *transaction, &hash).await?.is_none() {
                add(&mut transaction, &actor, &hash, &new, Origin::Demo, &[]).await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}

/// Makes a key in a transaction from `store::begin`.
async fn issue(
    transaction: &mut PgConnection,
    maker: &Caller,
    new: &NewKey<'_>,
    stands_alone: bool,
) -> Result<(Key, Secret)> {
    let also = if stands_alone { Vec::new() } else { maker.person().names().to_vec() };
    if also.len() > MAX_OTHER_NAMES {
        let detail = format!(
            "the key would count as more than {MAX_OTHER_NAMES} other people, through the chain of \
             keys that made it; make it with the first admin key"
        );
        return Err(Refusal::by_rule("key_chain_too_long", detail).into());
    }
    let secret = new_secret();
    let hash = KeyHash::of(secret.expose());
    Ok((add(transaction, maker, &hash, new, Origin::Api, &also).await?, secret))
}

fn new_secret() -> Secret {
    Secret::from(format!("{PREFIX}{}", Secret::generate().expose()))
}

/// It is known by its origin, since anyone's subject may be `admin`.
async fn is_first_admin_key(transaction: &mut PgConnection, caller: &Caller) -> Result<bool> {
    let Ok(id) = caller.key_id.parse() else { return Ok(false) };
    Ok(store::by_id(transaction, id).await?.is_some_and(|key| key.origin == Origin::Setting))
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
            let new = NewKey::lasting(Role::Admin, Role::Admin.as_str());
            add(transaction, actor, &hash, &new, Origin::Setting, &[]).await?;
        }
        Some(key) if key.role != Role::Admin.as_str() => {
            bail!("REMIT_ADMIN_KEY is already the key of the {} {}", key.role, key.subject)
        }
        Some(key) if key.revoked_at.is_some() => {
            tracing::warn!("REMIT_ADMIN_KEY has been revoked, and stays so; set another value");
        }
        Some(key) if key.retired_at.is_some() => {
            store::reinstate(transaction, key.id).await?;
            record_change(transaction, actor, "api_key.reinstated", &key).await?;
        }
        Some(_) => {}
    }
    for key in store::retire_settings_other_than(transaction, &hash).await? {
        let before = Key { retired_at: None, ..key };
        record_change(transaction, actor, "api_key.retired", &before).await?;
    }
    Ok(())
}

async fn add(
    transaction: &mut PgConnection,
    actor: &Caller,
    hash: &KeyHash,
    new: &NewKey<'_>,
    origin: Origin,
    also_counts_as: &[String],
) -> Result<Key> {
    let key = store::insert(transaction, hash, new, origin, also_counts_as).await?;
    entry("api_key.created", &key).record(transaction, actor).await?;
    Ok(key)
}

/// Call it once the key that was `before` has been changed.
async fn record_change(
    transaction: &mut PgConnection,
    actor: &Caller,
    action: &str,
    before: &Key,
) -> Result<()> {
    let after = store::by_id(&mut *transaction, before.id).await?;
    let after = after.ok_or_else(|| Error::internal("a key that was just changed is gone"))?;
    entry(action, &after).before(&ApiKey::from(before)).record(transaction, actor).await
}

fn entry(action: &str, key: &Key) -> Entry {
    let detail = format!("role {}, subject {}", key.role, key.subject);
    Entry::new(action, key.id).detail(detail).after(&ApiKey::from(key))
}
