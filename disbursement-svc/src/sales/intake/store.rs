//! The SQL for intakes: the record of each file that was taken, and its answer.

pub mod overlaps;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use proto::disbursement::IntakeTotals;
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgPool};

use super::{Header, corrections::FROM_TOTAL};

#[derive(FromRow)]
pub struct Intake {
    pub id: i64,
    pub kind: String,
    pub is_voided: bool,
    accepted: i64,
    duplicates: i64,
    rejected: i64,
}

impl Intake {
    pub fn counts(&self) -> IntakeTotals {
        IntakeTotals {
            accepted: self.accepted.unsigned_abs(),
            duplicates: self.duplicates.unsigned_abs(),
            rejected: self.rejected.unsigned_abs(),
        }
    }
}

pub async fn find(transaction: &mut PgConnection, import_id: &str) -> Result<Option<Intake>> {
    let query = sqlx::query_as(
        "select id, kind, voided_at is not null is_voided, accepted, duplicates, rejected
         from intakes where import_id = $1",
    );
    Ok(query.bind(import_id).fetch_optional(transaction).await?)
}

/// Gives the intake's id. The caller holds `Lock::Files`.
pub async fn open(transaction: &mut PgConnection, header: &Header) -> Result<i64> {
    Ok(sqlx::query_scalar("insert into intakes (import_id, kind) values ($1, $2) returning id")
        .bind(&header.import_id)
        .bind(header.kind.to_string())
        .fetch_one(transaction)
        .await?)
}

pub async fn close(
    transaction: &mut PgConnection,
    id: i64,
    counts: IntakeTotals,
    refunds_from_totals: u64,
) -> Result<()> {
    sqlx::query(
        "update intakes set accepted = $2, duplicates = $3, rejected = $4, refunds_from_totals = $5
         where id = $1",
    )
    .bind(id)
    .bind(counts.accepted.cast_signed())
    .bind(counts.duplicates.cast_signed())
    .bind(counts.rejected.cast_signed())
    .bind(refunds_from_totals.cast_signed())
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn add_message(
    transaction: &mut PgConnection,
    id: i64,
    position: i32,
    message: Vec<u8>,
) -> Result<()> {
    sqlx::query("insert into intake_notes (intake_id, position, message) values ($1, $2, $3)")
        .bind(id)
        .bind(position)
        .bind(message)
        .execute(transaction)
        .await?;
    Ok(())
}

pub async fn message(pool: &PgPool, id: i64, position: i32) -> Result<Option<Vec<u8>>> {
    Ok(sqlx::query_scalar(
        "select message from intake_notes where intake_id = $1 and position = $2",
    )
    .bind(id)
    .bind(position)
    .fetch_optional(pool)
    .await?)
}

/// What an intake has stored of one kind, in one currency.
#[derive(FromRow)]
pub struct CorrectionSum {
    pub currency: Sql<Currency>,
    /// `refund`, or the kind of an adjustment.
    pub kind: String,
    pub is_from_total: bool,
    pub amount: Decimal,
    pub first_day: Sql<Date>,
    pub last_day: Sql<Date>,
}

pub async fn correction_sums(
    transaction: &mut PgConnection,
    id: i64,
) -> Result<Vec<CorrectionSum>> {
    Ok(sqlx::query_as(
        "select m.currency, c.kind, c.is_from_total, sum(c.amount) amount, min(c.day) first_day,
                max(c.day) last_day
         from (select merchant_id, 'refund' kind, starts_with(key, order_key || $2) is_from_total,
                      amount, day
               from refunds where intake_id = $1
               union all
               select merchant_id, kind, false, amount, day from adjustments where intake_id = $1) c
         join merchants m on m.id = c.merchant_id
         group by m.currency, c.kind, c.is_from_total",
    )
    .bind(id)
    .bind(FROM_TOTAL)
    .fetch_all(transaction)
    .await?)
}
