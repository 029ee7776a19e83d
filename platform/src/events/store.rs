//! The `events` and `pending_events` tables.

use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, PgConnection, PgPool};
use uuid::Uuid;

use super::{event, webhook};
use crate::{
    Result,
    commit_order::{self, Table},
    db::Sql,
    input::TimeRange,
    page::Page,
    telemetry::trace,
};

const DELETED_AT_ONCE: u64 = 10_000;

/// Events of one type.
pub(super) struct New<'a> {
    kind: &'a str,
    at: Timestamp,
    ids: Vec<Uuid>,
    data: Vec<String>,
}

impl<'a> New<'a> {
    pub fn of(kind: &'a str, data: Vec<String>) -> Self {
        // To the microsecond, as Postgres keeps it.
        let now = Timestamp::now();
        let at = Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now);
        Self { kind, at, ids: data.iter().map(|_| Uuid::now_v7()).collect(), data }
    }
}

pub(super) fn insert<'a>(
    transaction: &'a mut PgConnection,
    new: &'a New<'a>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        sqlx::query(
            "insert into events (type, at, traceparent, id, data)
             select $1, $2, $3, unnest($4::uuid[]), unnest($5::text[])",
        )
        .bind(new.kind)
        .bind(Sql(new.at))
        .bind(trace::traceparent())
        .bind(&new.ids)
        .bind(&new.data)
        .execute(transaction)
        .await?;
        Ok(())
    })
}

pub(super) struct Filter<'a> {
    pub kind: Option<&'a str>,
    pub times: TimeRange,
    pub newest_first: bool,
}

#[derive(sqlx::FromRow)]
pub(super) struct Row {
    pub position: i64,
    pub at: Sql<Timestamp>,
    pub id: Uuid,
    pub kind: String,
    pub data: String,
    pub traceparent: String,
}

/// The events that follow the page's position, and whether there are more.
pub(super) async fn page(
    pool: &PgPool,
    filter: &Filter<'_>,
    page: &Page<i64>,
) -> Result<(Vec<Row>, bool)> {
    commit_order::number(pool, Table::Events).await?;
    let (beyond, order) = commit_order::direction(filter.newest_first);
    let select = format!(
        "select position, at, id, type as kind, data, traceparent from events
         where position is not null and ($1::int8 is null or position {beyond} $1)
           and ($2::text is null or type = $2) and at between $3 and $4
         order by position {order} limit $5"
    );
    let rows = sqlx::query_as(AssertSqlSafe(select))
        // Planned anew, so that it uses the index of whichever filter is given.
        .persistent(false)
        .bind(page.after)
        .bind(filter.kind)
        .bind(Sql(filter.times.from))
        .bind(Sql(filter.times.to))
        .bind(page.fetch())
        .fetch(pool);
    commit_order::take_page(rows, page.limit, |row: &Row| row.data.len()).await
}

pub(super) async fn delete_before(pool: &PgPool, time: Timestamp) -> Result<()> {
    loop {
        let delete = sqlx::query(
            "delete from events where sequence = any(array(
                 select sequence from events where at < $1 limit $2 for update skip locked))",
        );
        let delete = delete.persistent(false).bind(Sql(time)).bind(DELETED_AT_ONCE.cast_signed());
        if delete.execute(pool).await?.rows_affected() < DELETED_AT_ONCE {
            return Ok(());
        }
    }
}

/// Queues events for `REMIT_WEBHOOK_URL`.
pub(super) fn queue<'a>(
    transaction: &'a mut PgConnection,
    new: &'a New<'a>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        let mut bodies = Vec::new();
        for (id, data) in new.ids.iter().zip(&new.data) {
            bodies.push(webhook::body(&event(*id, new.kind, new.at, data.clone()))?);
        }
        sqlx::query(
            "insert into pending_events (traceparent, id, body)
             select $1, unnest($2::uuid[]), unnest($3::text[])",
        )
        .bind(trace::traceparent())
        .bind(&new.ids)
        .bind(bodies)
        .execute(transaction)
        .await?;
        Ok(())
    })
}

#[derive(sqlx::FromRow)]
pub(super) struct Pending {
    pub id: Uuid,
    pub body: String,
    pub traceparent: String,
    pub created_at: Sql<Timestamp>,
    pub attempts: i32,
}

pub(super) async fn count_pending(pool: &PgPool) -> Result<i64> {
    Ok(sqlx::query_scalar("select count(*) from pending_events").fetch_one(pool).await?)
}

/// A lease, not a lock, claims them, so a slow receiver holds no connection.
pub(super) async fn claim_due(pool: &PgPool, most: usize) -> Result<Vec<Pending>> {
    let claim = sqlx::query_as(
        "with due as (select id from pending_events where due_at <= now()
                      order by due_at limit $1 for update skip locked)
         update pending_events set due_at = now() + $2 * interval '1 second'
         where id in (select id from due) returning id, body, traceparent, created_at, attempts",
    );
    Ok(claim.bind(most as i64).bind(webhook::LEASE_SECONDS).fetch_all(pool).await?)
}

pub(super) async fn put_off(pool: &PgPool, id: Uuid, wait: Duration) -> Result<()> {
    let update = sqlx::query(
        "update pending_events
         set attempts = attempts + 1, due_at = now() + $2 * interval '1 millisecond' where id = $1",
    );
    update.bind(id).bind(wait.as_millis() as i64).execute(pool).await?;
    Ok(())
}

pub(super) async fn remove_pending(pool: &PgPool, id: Uuid) -> Result<()> {
    sqlx::query("delete from pending_events where id = $1").bind(id).execute(pool).await?;
    Ok(())
}
