//! The SQL for runs.

pub mod idle;
pub mod tasks;
pub mod totals;

use jiff::{Timestamp, civil::Date};
use platform::{Result, db::Sql, page::Page, telemetry::trace};
use sqlx::{AssertSqlSafe, FromRow, PgConnection, PgPool};
use uuid::Uuid;

use super::Request;
use crate::database::direction;

#[derive(FromRow)]
pub struct Run {
    pub id: Uuid,
    pub sequence: i64,
    pub through: Sql<Date>,
    pub backfill: bool,
    pub merchant_reference: Option<String>,
    pub attempt: Option<i32>,
    pub status: String,
    pub started_at: Sql<Timestamp>,
    pub finished_at: Option<Sql<Timestamp>>,
}

const SELECT_RUNS: &str = "
    select id, sequence, through, backfill, attempt, status, started_at, finished_at,
           (select reference from merchants where id = r.merchant_id) merchant_reference
    from runs r";

pub async fn find(connection: &mut PgConnection, id: Uuid) -> Result<Option<Run>> {
    let query = sqlx::query_as(AssertSqlSafe(format!("{SELECT_RUNS} where id = $1")));
    Ok(query.bind(id).fetch_optional(connection).await?)
}

pub async fn page(
    connection: &mut PgConnection,
    page: &Page<i64>,
    newest_first: bool,
) -> Result<Vec<Run>> {
    let (beyond, order) = direction(newest_first);
    Ok(sqlx::query_as(AssertSqlSafe(format!(
        "{SELECT_RUNS} where $1 is null or sequence {beyond} $1 order by sequence {order} limit $2"
    )))
    .bind(page.after)
    .bind(page.fetch())
    .fetch_all(connection)
    .await?)
}

/// False where that attempt at the day's scheduled run exists already.
pub async fn insert(
    transaction: &mut PgConnection,
    id: Uuid,
    request: &Request,
    attempt: Option<i32>,
    now: Timestamp,
) -> Result<bool> {
    let inserted = sqlx::query(
        "insert into runs (id, through, backfill, merchant_id, actor, attempt, traceparent,
                           started_at, horizon)
         values ($1, $2, $3, $4, $5, $6, $7, $8, (select coalesce(max(id), 0) from intakes))
         on conflict (through, attempt) do nothing",
    )
    .bind(id)
    .bind(Sql(request.through))
    .bind(request.backfill)
    .bind(request.merchant_id())
    .bind(&request.actor.subject)
    .bind(attempt)
    .bind(trace::traceparent())
    .bind(Sql(now))
    .execute(transaction)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

pub async fn is_running(connection: &mut PgConnection, id: Uuid) -> Result<bool> {
    let query = sqlx::query_scalar("select status = 'running' from runs where id = $1");
    Ok(query.bind(id).fetch_one(connection).await?)
}

/// The id and traceparent of each run that is open and has no task waiting. This is asked after
/// every batch, so it looks from the end, where no finished tasks lie in the way.
pub async fn ready_to_close(pool: &PgPool) -> Result<Vec<(Uuid, String)>> {
    Ok(sqlx::query_as(
        "select id, traceparent from runs r
         where status = 'running'
           and (select merchant_id from run_tasks where run_id = r.id and state = 'waiting'
                order by merchant_id desc limit 1) is null",
    )
    .fetch_all(pool)
    .await?)
}

/// False where another worker has closed it.
pub async fn close(transaction: &mut PgConnection, id: Uuid) -> Result<bool> {
    let closed = sqlx::query(
        "update runs
         set finished_at = greatest(clock_timestamp(), started_at),
             status = case when exists (select from run_tasks where run_id = $1 and state = 'failed')
                      then 'failed' else 'completed' end
         where id = $1 and status = 'running'",
    )
    .bind(id)
    .execute(transaction)
    .await?;
    Ok(closed.rows_affected() == 1)
}

/// Spares the next run a step over every lot that the last one paid, and every merchant that it woke.
pub async fn vacuum_queues(pool: &PgPool) -> Result<()> {
    sqlx::raw_sql(
        "vacuum (skip_locked, truncate off) unpaid_lots, wake_calls, idle_merchants, month_totals",
    )
    .execute(pool)
    .await?;
    Ok(())
}
