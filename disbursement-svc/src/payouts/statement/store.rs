//! The SQL for the records behind a statement's lines.

use jiff::civil::Date;
use money::Rate;
use platform::{Result, db::Sql, input::FIRST_DATE};
use rules::item::Kind;
use sqlx::{FromRow, PgPool, Row, postgres::PgRow};

use crate::{
    database::{Columns, cursor_date},
    payouts::disbursements::Disbursement,
    sales::Origin,
};

#[derive(FromRow)]
pub struct PaidRefund {
    pub day: Sql<Date>,
    pub key: String,
    pub written_id: String,
    pub order_id: String,
    pub amount: i64,
    pub commission_returned: i64,
}

/// Starts with the refund at `from`, which is a day and a key.
pub async fn refunds(
    pool: &PgPool,
    reference: &str,
    from: Option<(Date, &str)>,
    limit: i64,
) -> Result<Vec<PaidRefund>> {
    let (day, key) = from.unwrap_or((FIRST_DATE, ""));
    Ok(sqlx::query_as(
        "select day, key, written_id, amount, commission_returned,
                (select coalesce(written_id, key) from orders where key = r.order_key) order_id
         from refunds r where disbursement = $1 and (day, key) >= ($2, $3)
         order by day, key limit $4",
    )
    .bind(reference)
    .bind(cursor_date(day))
    .bind(key)
    .bind(limit)
    .fetch_all(pool)
    .await?)
}

pub struct PaidAdjustment {
    pub id: i64,
    pub origin: Origin,
    pub kind: Kind,
    pub day: Date,
    pub written_id: String,
    pub order_id: Option<String>,
    pub amount: i64,
    pub commission_returned: i64,
    pub reason: String,
}

impl FromRow<'_, PgRow> for PaidAdjustment {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            origin: row.word("origin")?,
            kind: row.word("kind")?,
            day: row.date("day")?,
            written_id: row.try_get("written_id")?,
            order_id: row.try_get("order_id")?,
            amount: row.try_get("amount")?,
            commission_returned: row.try_get("commission_returned")?,
            reason: row.try_get("reason")?,
        })
    }
}

/// Starts with the adjustment at `from`, which is a day and an id.
pub async fn adjustments(
    pool: &PgPool,
    reference: &str,
    from: Option<(Date, i64)>,
    limit: i64,
) -> Result<Vec<PaidAdjustment>> {
    let (day, id) = from.unwrap_or((FIRST_DATE, 0));
    Ok(sqlx::query_as(
        "select id, origin, kind, day, written_id, amount, commission_returned, reason,
                (select coalesce(written_id, key) from orders where key = a.order_key) order_id
         from adjustments a where disbursement = $1 and (day, id) >= ($2, $3)
         order by day, id limit $4",
    )
    .bind(reference)
    .bind(cursor_date(day))
    .bind(id)
    .bind(limit)
    .fetch_all(pool)
    .await?)
}

#[derive(FromRow)]
pub struct PayoutCommission {
    pub plan_id: i32,
    pub day: Sql<Date>,
    pub gross: i64,
    pub fee: i64,
}

pub async fn commissions(pool: &PgPool, reference: &str) -> Result<Vec<PayoutCommission>> {
    let query = "select plan_id, day, gross, fee from payout_commissions where disbursement = $1
                 order by day, plan_id";
    Ok(sqlx::query_as(query).bind(reference).fetch_all(pool).await?)
}

#[derive(FromRow)]
pub struct FeeEntry {
    pub month: Sql<Date>,
    pub day: Sql<Date>,
    pub amount: i64,
}

pub async fn fee_entries(pool: &PgPool, reference: &str) -> Result<Vec<FeeEntry>> {
    let query =
        "select month, day, amount from fee_entries where disbursement = $1 order by day, month";
    Ok(sqlx::query_as(query).bind(reference).fetch_all(pool).await?)
}

/// When each was held, and its amount.
pub async fn released_reserves(pool: &PgPool, by: &Disbursement) -> Result<Vec<(Sql<Date>, i64)>> {
    Ok(sqlx::query_as(
        "select held_on, amount from reserves where merchant_id = $1 and disbursement = $2
         order by held_on",
    )
    .bind(by.merchant_id)
    .bind(&by.reference)
    .fetch_all(pool)
    .await?)
}

/// Those that a disbursement was made under.
pub struct Terms {
    pub vat_rate: Rate,
    pub reserve_rate: Rate,
    pub reserve_days: Option<i32>,
}

pub async fn terms(pool: &PgPool, reference: &str) -> Result<Terms> {
    let query =
        "select vat_rate, reserve_rate, reserve_days from disbursements where reference = $1";
    let row = sqlx::query(query).bind(reference).fetch_one(pool).await?;
    Ok(Terms {
        vat_rate: row.rate("vat_rate")?,
        reserve_rate: row.rate("reserve_rate")?,
        reserve_days: row.try_get("reserve_days")?,
    })
}
