//! The SQL for external payments.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, page::Page};
use rust_decimal::Decimal;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{ExternalPayment, Instruction, WHAT};
use crate::bank::rejection::found;

macro_rules! select_external {
    ($rest:literal) => {
        concat!(
            "select id, sequence, request, method, paid_on, note, count, totals, created_by,
                    created_at, reversed_at
             from external_payments ",
            $rest
        )
    };
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<ExternalPayment> {
    let query = sqlx::query_as(select_external!("where id = $1"));
    found(WHAT, id, query.bind(id).fetch_optional(db).await?)
}

pub async fn by_request_id(
    db: &mut PgConnection,
    request_id: Option<&str>,
) -> Result<Option<ExternalPayment>> {
    let query = sqlx::query_as(select_external!("where request_id = $1"));
    Ok(query.bind(request_id).fetch_optional(db).await?)
}

pub async fn page(pool: &PgPool, page: &Page<i64>) -> Result<Vec<ExternalPayment>> {
    let query = sqlx::query_as(select_external!("where sequence > $1 order by sequence limit $2"));
    Ok(query.bind(page.after.unwrap_or(0)).bind(page.fetch()).fetch_all(pool).await?)
}

/// References, in order.
pub async fn pending(
    db: &mut PgConnection,
    instruction: &Instruction,
    merchant_id: Option<i32>,
) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select reference from disbursements
         where status = 'pending' and date between $1 and $2 and ($3 is null or currency = $3)
           and ($4 is null or merchant_id = $4) and (cardinality($5) = 0 or reference = any($5))
         order by reference",
    )
    .bind(Sql(instruction.range.from))
    .bind(Sql(instruction.range.to))
    .bind(instruction.currency.map(Sql))
    .bind(merchant_id)
    .bind(&instruction.references)
    .fetch_all(db)
    .await?)
}

pub async fn totals(
    db: &mut PgConnection,
    references: &[String],
) -> Result<Vec<(Sql<Currency>, Decimal)>> {
    Ok(sqlx::query_as(
        "select currency, sum(unsent) from disbursements where reference = any($1)
         group by currency order by currency",
    )
    .bind(references)
    .fetch_all(db)
    .await?)
}

#[derive(sqlx::FromRow)]
pub struct MerchantSum {
    pub merchant_reference: String,
    pub currency: Sql<Currency>,
    pub amount: Decimal,
    pub count: i64,
    pub first_day: Sql<Date>,
    pub last_day: Sql<Date>,
}

/// What is unsent of these disbursements, the largest sum first.
pub async fn by_merchant(
    db: &mut PgConnection,
    references: &[String],
    limit: i64,
) -> Result<Vec<MerchantSum>> {
    Ok(sqlx::query_as(
        "select m.reference merchant_reference, d.currency, sum(d.unsent) amount, count(*) count,
                min(d.date) first_day, max(d.date) last_day
         from disbursements d join merchants m on m.id = d.merchant_id
         where d.reference = any($1)
         group by m.reference, d.currency order by 3 desc, 1, 2 limit $2",
    )
    .bind(references)
    .bind(limit)
    .fetch_all(db)
    .await?)
}

pub async fn insert(
    db: &mut PgConnection,
    request_id: &str,
    external: &ExternalPayment,
) -> Result<()> {
    sqlx::query(
        "insert into external_payments (id, request_id, request, method, paid_on, note, count,
                                        totals, created_by, created_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    )
    .bind(external.id)
    .bind(request_id)
    .bind(&external.request)
    .bind(&external.method)
    .bind(external.paid_on)
    .bind(&external.note)
    .bind(external.count)
    .bind(&external.totals)
    .bind(&external.created_by)
    .bind(external.created_at)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_reversed(db: &mut PgConnection, id: Uuid) -> Result<()> {
    let query = sqlx::query("update external_payments set reversed_at = now() where id = $1");
    query.bind(id).execute(db).await?;
    Ok(())
}
