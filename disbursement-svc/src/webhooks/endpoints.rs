//! Adding, changing and removing endpoints, and their secrets.

pub mod store;

use jiff::{SignedDuration, Timestamp};
use platform::{
    Result,
    audit::Entry,
    db::Sql,
    error::Refusal,
    events::{self, webhook::SigningKey},
    identity::{Caller, DISBURSEMENT_SVC},
    input::{self, quoted},
    secret::Secret,
};
use proto::disbursement::{
    CreateWebhookEndpointRequest, UpdateWebhookEndpointRequest, WebhookEndpoint,
    WebhookEndpointDisabled,
};
use serde_json::{Value, json};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{Webhooks, deliveries};

/// Each may have 16 connections open from one replica.
const MAX_ENDPOINTS: i64 = 32;
const MAX_DESCRIPTION_CHARS: usize = 200;
const DEFAULT_OVERLAP_SECONDS: u32 = 24 * 3600;
const MAX_OVERLAP_SECONDS: u32 = 7 * 24 * 3600;
const EVERY_TYPE: &str = "*";

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Endpoint {
    pub id: Uuid,
    pub url: String,
    pub types: Vec<String>,
    pub description: String,
    pub created_at: Sql<Timestamp>,
    pub enabled_at: Sql<Timestamp>,
    pub disabled_reason: Option<String>,
    #[sqlx(flatten)]
    pub secrets: Secrets,
}

/// What an endpoint's secrets follow from, together with the service secret.
#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Secrets {
    pub salt: String,
    pub fingerprint: Vec<u8>,
    pub old_salt: Option<String>,
    pub old_expires_at: Option<Sql<Timestamp>>,
}

impl Secrets {
    fn generate(service_secret: &Secret) -> Result<(Self, Secret)> {
        let salt = Secret::generate().expose().to_owned();
        let key = SigningKey::derive(service_secret, salt.as_bytes())?;
        let fingerprint = key.fingerprint()?;
        Ok((Self { salt, fingerprint, old_salt: None, old_expires_at: None }, key.to_secret()))
    }

    /// The keys to sign with now. None where the service secret has changed since they were made.
    pub fn keys(&self, service_secret: &Secret) -> Result<Option<Vec<SigningKey>>> {
        let key = SigningKey::derive(service_secret, self.salt.as_bytes())?;
        if key.fingerprint()? != self.fingerprint {
            return Ok(None);
        }
        let mut keys = vec![key];
        if let (Some(salt), Some(_)) = (&self.old_salt, self.overlap_ends()) {
            keys.push(SigningKey::derive(service_secret, salt.as_bytes())?);
        }
        Ok(Some(keys))
    }

    /// None unless the secret before the last rotation still signs.
    pub fn overlap_ends(&self) -> Option<Timestamp> {
        self.old_expires_at.map(|at| *at).filter(|at| *at > Timestamp::now())
    }
}

impl Endpoint {
    /// A URL's query may hold a token, which must stay out of the audit log.
    pub fn url_for_audit(&self) -> &str {
        self.url.split(['?', '#']).next().unwrap_or_default()
    }

    fn audited_values(&self) -> Value {
        json!({
            "url": self.url_for_audit(),
            "types": self.types,
            "description": self.description,
            "enabled": self.disabled_reason.is_none(),
        })
    }

    pub fn entry(&self, action: &str) -> Entry {
        Entry::new(action, self.id).detail(self.url_for_audit())
    }
}

pub fn parse_id(id: &str) -> Result<Uuid, Refusal> {
    id.parse().map_err(|_| unknown(id))
}

fn unknown(id: &str) -> Refusal {
    Refusal::not_found("not_found", format!("there is no webhook endpoint {}", quoted(id)))
}

pub async fn create(
    webhooks: &Webhooks,
    caller: &Caller,
    request: CreateWebhookEndpointRequest,
) -> Result<WebhookEndpoint> {
    let (secrets, secret) = Secrets::generate(&webhooks.service_secret)?;
    let now = Sql(Timestamp::now());
    let endpoint = Endpoint {
        id: Uuid::now_v7(),
        types: checked_types(&request.types)?.unwrap_or_else(|| vec![EVERY_TYPE.to_owned()]),
        description: checked_description(request.description())?,
        url: webhooks.reach.checked_url(&request.url).await?.into(),
        created_at: now,
        enabled_at: now,
        disabled_reason: None,
        secrets,
    };
    let mut transaction = webhooks.pool.begin().await?;
    store::save(&mut transaction, &endpoint).await?;
    if store::count(&mut transaction).await? > MAX_ENDPOINTS {
        let detail = format!("there are {MAX_ENDPOINTS} endpoints already; delete one first");
        return Err(Refusal::by_rule("too_many_endpoints", detail).into());
    }
    let entry = endpoint.entry("webhook_endpoint.created").after(&endpoint.audited_values());
    entry.record(&mut transaction, caller).await?;
    let shown = store::show(&mut *transaction, endpoint.id).await?;
    transaction.commit().await?;
    Ok(WebhookEndpoint { secret: Some(secret.expose().to_owned()), ..shown })
}

pub async fn update(
    webhooks: &Webhooks,
    caller: &Caller,
    request: UpdateWebhookEndpointRequest,
) -> Result<WebhookEndpoint> {
    let id = parse_id(&request.id)?;
    let types = checked_types(&request.types)?;
    let description = request.description.as_deref().map(checked_description).transpose()?;
    let url = match &request.url {
        Some(url) => Some(String::from(webhooks.reach.checked_url(url).await?)),
        None => None,
    };

    let mut transaction = webhooks.pool.begin().await?;
    let before = store::lock(&mut transaction, id).await?;
    let mut after = before.clone();
    after.url = url.unwrap_or(after.url);
    after.types = types.unwrap_or(after.types);
    after.description = description.unwrap_or(after.description);
    match (request.enabled, &before.disabled_reason) {
        (Some(true), Some(_)) => {
            after.disabled_reason = None;
            after.enabled_at = Sql(Timestamp::now());
        }
        (Some(false), None) => {
            after.disabled_reason = Some(format!("{} disabled it", caller.subject));
            deliveries::store::fail_pending(&mut transaction, id).await?;
        }
        _ => {}
    }
    if after != before {
        store::save(&mut transaction, &after).await?;
        let entry = after.entry("webhook_endpoint.changed").before(&before.audited_values());
        entry.after(&after.audited_values()).record(&mut transaction, caller).await?;
    }
    let shown = store::show(&mut *transaction, id).await?;
    transaction.commit().await?;
    Ok(shown)
}

/// Its queue and its history go with it.
pub async fn delete(pool: &PgPool, caller: &Caller, id: Uuid) -> Result<()> {
    let mut transaction = pool.begin().await?;
    let endpoint = store::lock(&mut transaction, id).await?;
    store::delete(&mut transaction, id).await?;
    let entry = endpoint.entry("webhook_endpoint.deleted").before(&endpoint.audited_values());
    entry.record(&mut transaction, caller).await?;
    Ok(transaction.commit().await?)
}

/// The secret that it replaces signs too until the overlap ends. An older one stops at once.
pub async fn rotate_secret(
    webhooks: &Webhooks,
    caller: &Caller,
    id: Uuid,
    overlap_seconds: Option<u32>,
) -> Result<WebhookEndpoint> {
    let overlap = overlap_seconds.unwrap_or(DEFAULT_OVERLAP_SECONDS);
    if overlap > MAX_OVERLAP_SECONDS {
        let detail = format!("overlap_seconds must be at most {MAX_OVERLAP_SECONDS}, or a week");
        return Err(Refusal::invalid("invalid_field", detail).into());
    }
    let (mut secrets, secret) = Secrets::generate(&webhooks.service_secret)?;
    let mut transaction = webhooks.pool.begin().await?;
    let endpoint = store::lock(&mut transaction, id).await?;
    let expires_at = Timestamp::now() + SignedDuration::from_secs(overlap.into());
    secrets.old_salt = Some(endpoint.secrets.salt.clone());
    secrets.old_expires_at = Some(Sql(expires_at));
    let endpoint = Endpoint { secrets, ..endpoint };
    store::save(&mut transaction, &endpoint).await?;
    let values = json!({"old_secret_expires_at": expires_at});
    let entry = endpoint.entry("webhook_endpoint.secret_rotated").after(&values);
    entry.record(&mut transaction, caller).await?;
    let shown = store::show(&mut *transaction, id).await?;
    transaction.commit().await?;
    Ok(WebhookEndpoint { secret: Some(secret.expose().to_owned()), ..shown })
}

/// Remit's own decision to send an endpoint no more. It says so in the log, the audit log and an
/// event.
pub async fn give_up(transaction: &mut PgConnection, id: Uuid, reason: &str) -> Result<()> {
    let Some(before) = store::lock_if_any(transaction, id).await? else { return Ok(()) };
    if before.disabled_reason.is_some() {
        return Ok(());
    }
    let after = Endpoint { disabled_reason: Some(reason.to_owned()), ..before.clone() };
    store::save(transaction, &after).await?;
    let unsent = deliveries::store::fail_pending(transaction, id).await?;
    events::webhook::count_given_up(unsent);
    tracing::error!(endpoint = %id, reason, unsent, "a webhook endpoint was disabled");

    let kind = "webhook_endpoint.disabled";
    let entry = Entry::new(kind, id).detail(reason).before(&before.audited_values());
    let actor = Caller::service(DISBURSEMENT_SVC);
    entry.after(&after.audited_values()).record(transaction, &actor).await?;
    let data = WebhookEndpointDisabled { endpoint_id: id.to_string(), reason: reason.to_owned() };
    events::emit(transaction, kind, &data).await
}

/// None if none are given.
fn checked_types(given: &[String]) -> Result<Option<Vec<String>>, Refusal> {
    let mut types: Vec<String> = Vec::new();
    for asked in given {
        let noun = asked.strip_suffix(".*");
        let fits = |name: &str| name == asked || noun.is_some() && name.split('.').next() == noun;
        if asked != EVERY_TYPE && !proto::events::TYPES.iter().any(|event| fits(event.name)) {
            let detail = format!(
                "types holds {}, which is no type of event; /openapi.json lists them",
                quoted(asked)
            );
            return Err(Refusal::invalid("unknown_event_type", detail));
        }
        if !types.contains(asked) {
            types.push(asked.clone());
        }
    }
    Ok(Some(types).filter(|types| !types.is_empty()))
}

fn checked_description(text: &str) -> Result<String, Refusal> {
    input::text("description", text, MAX_DESCRIPTION_CHARS).map(str::to_owned)
}
