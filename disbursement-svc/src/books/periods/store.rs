//! The SQL for closed months, and for what stops a close.

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, db::Sql, page::Page, telemetry::trace};
use rules::{
    closing::{CLOSE_KEY, Closing, REOPEN_KEY},
    posting::PostingKind,
};
use rust_decimal::Decimal;
use sqlx::{AssertSqlSafe, FromRow, PgConnection, PgPool};

use crate::{
    database::{cursor_date, direction},
    journal::lock::ClosedThrough,
};

#[derive(FromRow)]
pub struct Period {
    pub id: i32,
    pub month: Sql<Date>,
    pub number: i32,
    pub closed_by: String,
    pub closed_at: Option<Sql<Timestamp>>,
}

/// The month's closing, unless it was reopened.
pub async fn in_force(db: &mut PgConnection, month: Date) -> Result<Option<Period>> {
    let query = sqlx::query_as(
        "select id, month, number, closed_by, closed_at from periods
         where month = $1 and reopened_at is null",
    );
    Ok(query.bind(Sql(month)).fetch_optional(db).await?)
}

pub async fn page(
    db: &mut PgConnection,
    page: &Page<Date>,
    newest_first: bool,
) -> Result<Vec<Period>> {
    let (beyond, order) = direction(newest_first);
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "select id, month, number, closed_by, closed_at from periods
         where reopened_at is null and ($1 is null or month {beyond} $1)
         order by month {order} limit $2"
    )));
    Ok(query.bind(page.after.map(cursor_date)).bind(page.fetch()).fetch_all(db).await?)
}

/// How often the month has been closed.
pub async fn closings(db: &mut PgConnection, month: Date) -> Result<i64> {
    let query = sqlx::query_scalar("select count(*) from periods where month = $1");
    Ok(query.bind(Sql(month)).fetch_one(db).await?)
}

/// Gives its id and its number.
pub async fn insert(db: &mut PgConnection, month: Date, closed_by: &str) -> Result<(i32, i32)> {
    let query = sqlx::query_as(
        "insert into periods (month, number, closed_by)
         select $1, count(*) + 1, $2 from periods where month = $1
         returning id, number",
    );
    Ok(query.bind(Sql(month)).bind(closed_by).fetch_one(db).await?)
}

/// Gives those that were still being closed, oldest first.
pub async fn mark_closed(db: &mut PgConnection, closed: ClosedThrough) -> Result<Vec<Period>> {
    let query = sqlx::query_as(
        "with closed as (
             update periods set closed_at = now() where closed_at is null and month <= $1
             returning id, month, number, closed_by, closed_at
         )
         select id, month, number, closed_by, closed_at from closed order by month",
    );
    Ok(query.bind(closed.0.map(Sql)).fetch_all(db).await?)
}

/// The minimum fees that its close took over from leavers wait again.
pub async fn mark_reopened(db: &mut PgConnection, id: i32, reopened_by: &str) -> Result<()> {
    let query = sqlx::query(
        "with freed as (update fee_entries set billed_in = null where billed_in = $1)
         update periods set reopened_at = now(), reopened_by = $2 where id = $1",
    );
    query.bind(id).bind(reopened_by).execute(db).await?;
    Ok(())
}

/// Queues the opposite of each posting of that closing, on the same day. Says how many.
pub async fn undo_postings(db: &mut PgConnection, closing: Closing<'_>) -> Result<u64> {
    let queued = sqlx::query(
        "insert into postings (key, kind, effective_date, booked_on, actor, message, merchant_id,
                               currency, legs, traceparent)
         select $2 || substr(key, length($1) + 1), $4, effective_date, booked_on, $5,
                'Undone by a reopening: ' || message, merchant_id, currency,
                (select jsonb_agg(leg || jsonb_build_object('change', -(leg ->> 'change')::int8))
                 from jsonb_array_elements(legs) leg),
                $6
         from postings where key between $1 || $3 and $1 || $3 || '~' order by id",
    )
    .bind(CLOSE_KEY)
    .bind(REOPEN_KEY)
    .bind(closing.name())
    .bind(<&str>::from(PostingKind::Reopening))
    .bind(closing.actor)
    .bind(trace::traceparent())
    .execute(db)
    .await?;
    Ok(queued.rows_affected())
}

#[derive(FromRow)]
pub struct Totals {
    pub period_id: i32,
    pub currency: Sql<Currency>,
    pub accrued_sales: i64,
    pub accrued_commission: i64,
    pub accrued_minimum_fees: i64,
    pub in_transit: i64,
    pub receivable_fees: Decimal,
    pub receivable_vat: Decimal,
}

pub async fn totals(db: &mut PgConnection, period_ids: &[i32]) -> Result<Vec<Totals>> {
    let query = sqlx::query_as(
        "select period_id, currency, accrued_sales, accrued_commission, accrued_minimum_fees,
                in_transit, receivable_fees, receivable_vat
         from period_totals where period_id = any($1) order by currency",
    );
    Ok(query.bind(period_ids).fetch_all(db).await?)
}

/// The first day for which a close has anything to book, and `latest` at the latest.
pub async fn first_day(db: &mut PgConnection, latest: Date) -> Result<Date> {
    let query = sqlx::query_scalar(
        "select least($1, (select min(booked_on) from postings), (select min(day) from lots),
                      (select min(month) from merchant_months where fee > 0),
                      (select min(live_on) from merchants where minimum_monthly_fee > 0))",
    );
    let day: Sql<Date> = query.bind(Sql(latest)).fetch_one(db).await?;
    Ok(*day)
}

/// How many there are, and the first few.
pub async fn merchants_not_run(pool: &PgPool, through: Date) -> Result<(i64, Vec<String>)> {
    let query = sqlx::query_as(
        "select count(*), coalesce((array_agg(reference order by id))[:5], '{}')
         from merchants join merchant_progress on merchant_id = id where covered < $1",
    );
    Ok(query.bind(Sql(through)).fetch_one(pool).await?)
}

/// Those of a statement that does not balance count too.
pub async fn unmatched_entries(pool: &PgPool, from: Option<Date>, to: Date) -> Result<i64> {
    let query = sqlx::query_scalar(
        "select count(*) from bank_entries join own_accounts using (account, currency)
         where status in ('unmatched', 'held') and booked_on between coalesce($1, booked_on) and $2",
    );
    Ok(query.bind(from.map(Sql)).bind(Sql(to)).fetch_one(pool).await?)
}

/// The id of the oldest posting on its way to the ledger.
pub async fn first_undelivered(pool: &PgPool) -> Result<Option<i64>> {
    let query = "select min(id) from postings where posted_at is null and refusal is null";
    Ok(sqlx::query_scalar(query).fetch_one(pool).await?)
}

pub async fn last_undelivered(pool: &PgPool) -> Result<Option<i64>> {
    let query = "select max(id) from postings where posted_at is null and refusal is null";
    Ok(sqlx::query_scalar(query).fetch_one(pool).await?)
}
