//! A key for staff that needs a second person.
//!
//! Its requester is given the secret at once, and only the hash waits with the request. So the
//! approver never holds someone else's key, and the secret is stored nowhere.

use jiff::Timestamp;
use platform::{
    Error, Result,
    approvals::{Applier, Approvals, Gate, Kind, Proposal, change},
    error::Refusal,
    identity::{Caller, Person, Role},
    secret::Secret,
};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{KeyHash, NewKey, Origin, add, new_secret, store};

/// A request as it is stored while it waits.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Asked {
    CreateKey { role: String, subject: String, expires_at: Option<String>, hash: [u8; 32] },
}

/// Stores the request. Gives its id, and the secret that will work once it is approved.
pub(super) async fn ask(
    transaction: &mut PgConnection,
    approvals: &Approvals,
    requester: &Caller,
    new: &NewKey<'_>,
) -> Result<(Uuid, Secret)> {
    let secret = new_secret();
    let hash = KeyHash::of(secret.expose());
    let asked = Asked::CreateKey {
        role: new.role.to_string(),
        subject: new.subject.to_owned(),
        expires_at: new.expires_at.map(|at| at.to_string()),
        hash: hash.0,
    };
    let proposal = proposal(requester, new, &hash);
    let filed = approvals.file(transaction, requester, &asked, Kind::Keys, &proposal).await?;
    Ok((filed.id, secret))
}

pub struct Approved {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl Applier for Approved {
    async fn apply(&self, gate: &Gate) -> Result<()> {
        let Asked::CreateKey { role, subject, expires_at, hash } = gate.request::<Asked>()?;
        let new = NewKey::parse(&role, &subject, expires_at.as_deref(), Timestamp::now())?;
        let (requester, hash) = (gate.caller(), KeyHash(hash));
        let mut transaction = store::begin(&self.pool).await?;
        if store::by_hash(&mut *transaction, &hash).await?.is_some() {
            // Another approver was first.
            return Ok(());
        }
        check_not_revoked(&mut transaction, requester).await?;
        // A second person has approved it, so it counts as nobody but its subject.
        add(&mut transaction, requester, &hash, &new, Origin::Api, &[]).await?;
        gate.commit(transaction, Some(proposal(requester, &new, &hash))).await
    }
}

/// Whoever had a key that was revoked also has the secret of any key that it asked for.
async fn check_not_revoked(transaction: &mut PgConnection, requester: &Caller) -> Result<()> {
    let Ok(id) = requester.key_id.parse() else { return Ok(()) };
    if store::by_id(transaction, id).await?.is_some_and(|key| key.ended_at().is_some()) {
        let detail = "the key that asked for it has been revoked";
        return Err(Error::from(Refusal::conflict("key_revoked", detail)));
    }
    Ok(())
}

fn proposal(requester: &Caller, new: &NewKey<'_>, hash: &KeyHash) -> Proposal {
    let NewKey { role, subject, expires_at } = *new;
    let expiry = expires_at.map_or_else(|| "never".to_owned(), |at| at.to_string());
    Proposal {
        summary: format!("Make {} {role} key for {subject}", article(role)),
        changes: vec![
            change(subject, "role", role),
            change(subject, "subject", subject),
            change(subject, "expires_at", expiry),
            change(subject, "secret_given_to", &requester.subject),
            change(subject, "counts_as", counts_as(requester, subject)),
        ],
        basis: hash.0.to_vec().into(),
        ..Proposal::new("api_key.create", Kind::Keys, Role::Admin, subject)
    }
}

/// The approver must see it if the requester would hold a key that counts as someone else.
fn counts_as(requester: &Caller, subject: &str) -> String {
    let (holder, asker) = (Person::from_names(vec![subject.to_owned()]), requester.person());
    let others = asker.names().iter().filter(|name| !holder.names().contains(name));
    let others = others.cloned().collect::<Vec<_>>().join(" and ");
    if others.is_empty() {
        return format!("{subject}, who asked for it");
    }
    format!(
        "{subject} alone, as a second person. It could approve the requests of {others}, who may \
         have seen its secret"
    )
}

fn article(role: Role) -> &'static str {
    if role.as_str().starts_with(['a', 'i', 'o']) { "an" } else { "a" }
}
