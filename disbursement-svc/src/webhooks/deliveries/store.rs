//! The `webhook_deliveries` table.

use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use platform::{
    Result,
    db::Sql,
    events::webhook::{LEASE_SECONDS, SENDS_AT_ONCE},
    page::Page,
    telemetry::trace,
};
use proto::{
    common::Event,
    disbursement::{WebhookAttempt, WebhookDelivery, WebhookDeliveryList},
};
use sqlx::{AssertSqlSafe, PgConnection, PgPool, types::Json};
use uuid::Uuid;

use super::Status;
use crate::{
    database::{self, direction},
    webhooks::endpoints::Secrets,
};

const COLUMNS: &str =
    "sequence, event_id, type kind, status, queued_at, due_at, error, attempt_count, attempts";
const KEPT_ATTEMPTS: i32 = 20;
const DELETED_AT_ONCE: u64 = 10_000;

#[derive(sqlx::FromRow)]
struct Row {
    sequence: i64,
    event_id: String,
    kind: String,
    status: Status,
    queued_at: Sql<Timestamp>,
    due_at: Sql<Timestamp>,
    error: Option<String>,
    attempt_count: i32,
    attempts: Json<Vec<WebhookAttempt>>,
}

impl From<Row> for WebhookDelivery {
    fn from(row: Row) -> Self {
        Self {
            event_id: row.event_id,
            r#type: row.kind,
            status: row.status.to_string(),
            queued_at: row.queued_at.to_string(),
            next_attempt_at: (row.status == Status::Pending).then(|| row.due_at.to_string()),
            error: row.error,
            attempt_count: row.attempt_count.unsigned_abs(),
            attempts: row.attempts.0,
        }
    }
}

pub async fn list(
    pool: &PgPool,
    endpoint_id: Uuid,
    status: Option<Status>,
    newest_first: bool,
    page: &Page<i64>,
) -> Result<WebhookDeliveryList> {
    let (beyond, order) = direction(newest_first);
    let mut rows: Vec<Row> = sqlx::query_as(AssertSqlSafe(format!(
        "select {COLUMNS} from webhook_deliveries
         where endpoint_id = $1 and ($2 is null or status = $2)
           and ($3 is null or sequence {beyond} $3)
         order by sequence {order} limit $4"
    )))
    .bind(endpoint_id)
    .bind(status.map(|status| status.to_string()))
    .bind(page.after)
    .bind(page.fetch())
    .fetch_all(pool)
    .await?;
    let next_cursor = page.finish(&mut rows, |row| row.sequence);
    Ok(WebhookDeliveryList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

pub async fn insert(
    transaction: &mut PgConnection,
    endpoint_id: Uuid,
    event: &Event,
    body: &str,
) -> Result<WebhookDelivery> {
    let row: Row = sqlx::query_as(AssertSqlSafe(format!(
        "insert into webhook_deliveries (endpoint_id, event_id, type, body, traceparent)
         values ($1, $2, $3, $4, $5) returning {COLUMNS}"
    )))
    .bind(endpoint_id)
    .bind(&event.id)
    .bind(&event.r#type)
    .bind(body)
    .bind(trace::traceparent())
    .fetch_one(transaction)
    .await?;
    Ok(row.into())
}

/// That event, or else all that failed.
pub async fn queue_again(
    transaction: &mut PgConnection,
    endpoint_id: Uuid,
    event_id: Option<&str>,
) -> Result<u64> {
    let update = sqlx::query(
        "update webhook_deliveries
         set status = 'pending', queued_at = now(), due_at = now(), attempt_count = 0, error = null
         where endpoint_id = $1 and (event_id = $2 or $2 is null and status = 'failed')",
    );
    Ok(update.bind(endpoint_id).bind(event_id).execute(transaction).await?.rows_affected())
}

pub async fn fail_pending(transaction: &mut PgConnection, endpoint_id: Uuid) -> Result<u64> {
    let update = sqlx::query(
        "update webhook_deliveries set status = 'failed', error = 'the endpoint was disabled'
         where endpoint_id = $1 and status = 'pending'",
    );
    Ok(update.bind(endpoint_id).execute(transaction).await?.rows_affected())
}

/// A delivery that this replica is to attempt.
#[derive(sqlx::FromRow)]
pub struct Claimed {
    pub endpoint_id: Uuid,
    pub event_id: String,
    pub body: String,
    pub traceparent: String,
    pub queued_at: Sql<Timestamp>,
    pub attempt_count: i32,
    pub url: String,
    #[sqlx(flatten)]
    pub secrets: Secrets,
}

/// Takes from each endpoint's queue as many as it has room for, given the sends `under_way`. A
/// lease, not a lock, claims them, so a slow receiver holds no connection.
pub async fn claim_due(pool: &PgPool, under_way: &HashMap<Uuid, i64>) -> Result<Vec<Claimed>> {
    let (ids, counts): (Vec<Uuid>, Vec<i64>) = under_way.iter().map(|(id, n)| (*id, *n)).unzip();
    let mut transaction = database::begin_by_index(pool).await?;
    let claimed = sqlx::query_as(
        "with due as materialized (
             select e.id, e.url, e.salt, e.fingerprint, e.old_salt, e.old_expires_at, next.event_id
             from webhook_endpoints e
             left join unnest($1::uuid[], $2::int8[]) busy (id, sends) on busy.id = e.id,
             lateral (select event_id from webhook_deliveries
                      where endpoint_id = e.id and status = 'pending' and due_at <= now()
                      order by due_at, sequence limit $3 - coalesce(busy.sends, 0)
                      for update skip locked) next)
         update webhook_deliveries d set due_at = now() + $4 * interval '1 second'
         from due where (d.endpoint_id, d.event_id) = (due.id, due.event_id)
         returning d.endpoint_id, d.event_id, d.body, d.traceparent, d.queued_at, d.attempt_count,
             due.url, due.salt, due.fingerprint, due.old_salt, due.old_expires_at",
    )
    .bind(ids)
    .bind(counts)
    .bind(SENDS_AT_ONCE as i64)
    .bind(LEASE_SECONDS)
    .fetch_all(&mut *transaction)
    .await?;
    transaction.commit().await?;
    Ok(claimed)
}

/// What an attempt has made of a delivery.
pub struct Attempted<'a> {
    pub attempt: &'a WebhookAttempt,
    pub status: Status,
    pub error: Option<String>,
    pub wait: Duration,
}

/// A failure does not undo what happened meanwhile: another attempt's success, or a disabling.
pub async fn record(
    connection: &mut PgConnection,
    delivery: &Claimed,
    attempted: Attempted<'_>,
) -> Result<()> {
    sqlx::query(
        "update webhook_deliveries
         set status = case when status = 'pending' or $3 = 'delivered' then $3 else status end,
             error = case when status = 'pending' or $3 = 'delivered' then $4 else error end,
             delivered_at = case when $3 = 'delivered' then now() else delivered_at end,
             due_at = now() + $5 * interval '1 millisecond', attempt_count = attempt_count + 1,
             attempts = case when jsonb_array_length(attempts) < $7 then attempts
                             else attempts - 0 end || jsonb_build_array($6)
         where endpoint_id = $1 and event_id = $2",
    )
    .bind(delivery.endpoint_id)
    .bind(&delivery.event_id)
    .bind(attempted.status.to_string())
    .bind(attempted.error)
    .bind(attempted.wait.as_millis() as i64)
    .bind(Json(attempted.attempt))
    .bind(KEPT_ATTEMPTS)
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn any_delivered_since(
    connection: &mut PgConnection,
    endpoint_id: Uuid,
    time: Sql<Timestamp>,
) -> Result<bool> {
    let select = sqlx::query_scalar(
        "select exists (select from webhook_deliveries
                        where endpoint_id = $1 and delivered_at >= $2)",
    );
    Ok(select.bind(endpoint_id).bind(time).fetch_one(connection).await?)
}

pub async fn count_late(pool: &PgPool) -> Result<i64> {
    let select = sqlx::query_scalar(
        "select count(*) from webhook_deliveries
         where status = 'pending' and queued_at < now() - interval '1 hour'",
    );
    Ok(select.fetch_one(pool).await?)
}

pub async fn delete_before(pool: &PgPool, time: Timestamp) -> Result<()> {
    loop {
        let delete = sqlx::query(
            "delete from webhook_deliveries where ctid = any(array(
                 select ctid from webhook_deliveries where queued_at < $1 and status <> 'pending'
                 limit $2 for update skip locked))",
        );
        let delete = delete.bind(Sql(time)).bind(DELETED_AT_ONCE.cast_signed());
        if delete.execute(pool).await?.rows_affected() < DELETED_AT_ONCE {
            return Ok(());
        }
    }
}
