//! The `webhook_endpoints` table.

use jiff::Timestamp;
use platform::{Result, db::Sql, page::Page};
use proto::disbursement::{WebhookEndpoint, WebhookEndpointList};
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::{Endpoint, unknown};

macro_rules! select_shown {
    ($rest:literal) => {
        concat!(
            "select id, sequence, url, types, description, created_at, enabled_at, disabled_reason,
                    salt, fingerprint, old_salt, old_expires_at,
                    (select count(*) from webhook_deliveries
                     where endpoint_id = e.id and status = 'pending') pending,
                    (select count(*) from webhook_deliveries
                     where endpoint_id = e.id and status = 'failed') failed,
                    (select max(delivered_at) from webhook_deliveries
                     where endpoint_id = e.id) last_delivered_at
             from webhook_endpoints e ",
            $rest
        )
    };
}

#[derive(sqlx::FromRow)]
struct Shown {
    sequence: i64,
    #[sqlx(flatten)]
    endpoint: Endpoint,
    pending: i64,
    failed: i64,
    last_delivered_at: Option<Sql<Timestamp>>,
}

impl From<Shown> for WebhookEndpoint {
    fn from(shown: Shown) -> Self {
        let endpoint = shown.endpoint;
        Self {
            id: endpoint.id.to_string(),
            url: endpoint.url,
            types: endpoint.types,
            description: endpoint.description,
            enabled: endpoint.disabled_reason.is_none(),
            disabled_reason: endpoint.disabled_reason,
            created_at: endpoint.created_at.to_string(),
            old_secret_expires_at: endpoint.secrets.overlap_ends().map(|at| at.to_string()),
            pending: shown.pending.unsigned_abs(),
            failed: shown.failed.unsigned_abs(),
            last_delivered_at: shown.last_delivered_at.map(|at| at.to_string()),
            secret: None,
        }
    }
}

pub async fn show(database: impl PgExecutor<'_>, id: Uuid) -> Result<WebhookEndpoint> {
    let select = sqlx::query_as(select_shown!("where id = $1"));
    let found: Option<Shown> = select.bind(id).fetch_optional(database).await?;
    Ok(found.ok_or_else(|| unknown(&id.to_string()))?.into())
}

pub async fn list(pool: &PgPool, page: &Page<i64>) -> Result<WebhookEndpointList> {
    let select = sqlx::query_as(select_shown!("where sequence > $1 order by sequence limit $2"));
    let mut rows: Vec<Shown> =
        select.bind(page.after.unwrap_or(0)).bind(page.fetch()).fetch_all(pool).await?;
    let next_cursor = page.finish(&mut rows, |row| row.sequence);
    Ok(WebhookEndpointList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

pub async fn lock(transaction: &mut PgConnection, id: Uuid) -> Result<Endpoint> {
    Ok(lock_if_any(transaction, id).await?.ok_or_else(|| unknown(&id.to_string()))?)
}

pub async fn lock_if_any(transaction: &mut PgConnection, id: Uuid) -> Result<Option<Endpoint>> {
    let select = sqlx::query_as(
        "select id, url, types, description, created_at, enabled_at, disabled_reason, salt,
                fingerprint, old_salt, old_expires_at
         from webhook_endpoints where id = $1 for no key update",
    );
    Ok(select.bind(id).fetch_optional(transaction).await?)
}

pub async fn count(transaction: &mut PgConnection) -> Result<i64> {
    Ok(sqlx::query_scalar("select count(*) from webhook_endpoints").fetch_one(transaction).await?)
}

pub async fn save(transaction: &mut PgConnection, endpoint: &Endpoint) -> Result<()> {
    sqlx::query(
        "insert into webhook_endpoints (id, created_at, url, types, description, enabled_at,
             disabled_reason, salt, fingerprint, old_salt, old_expires_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
         on conflict (id) do update
         set (url, types, description, enabled_at, disabled_reason, salt, fingerprint, old_salt,
              old_expires_at) = ($3, $4, $5, $6, $7, $8, $9, $10, $11)",
    )
    .bind(endpoint.id)
    .bind(endpoint.created_at)
    .bind(&endpoint.url)
    .bind(&endpoint.types)
    .bind(&endpoint.description)
    .bind(endpoint.enabled_at)
    .bind(&endpoint.disabled_reason)
    .bind(&endpoint.secrets.salt)
    .bind(&endpoint.secrets.fingerprint)
    .bind(&endpoint.secrets.old_salt)
    .bind(endpoint.secrets.old_expires_at)
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn delete(transaction: &mut PgConnection, id: Uuid) -> Result<()> {
    let delete = sqlx::query("delete from webhook_endpoints where id = $1");
    delete.bind(id).execute(transaction).await?;
    Ok(())
}
