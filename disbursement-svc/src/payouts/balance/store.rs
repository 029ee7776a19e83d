//! The SQL for a merchant's balance.

use platform::Result;
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

/// Where what is disbursed has got to, in minor units.
#[derive(FromRow)]
pub struct Disbursed {
    pub pending: Decimal,
    pub in_transit: Decimal,
    pub paid: Decimal,
}

pub async fn disbursed(connection: &mut PgConnection, merchant_code: &str) -> Result<Disbursed> {
    Ok(sqlx::query_as(
        "select (select coalesce(sum(unsent), 0) from disbursements
                 where reference between $1 || '0' and $1 || '9') pending,
                coalesce(sum(p.amount) filter (where p.status = 'sent'), 0) in_transit,
                coalesce(sum(p.amount) filter (where p.status = 'paid'), 0) paid
         from bank_payments p join merchants m on m.id = p.merchant_id where m.code = $1",
    )
    .bind(merchant_code)
    .fetch_one(connection)
    .await?)
}

/// Gives the sum of those that were not released before. The caller holds the merchant's lock.
pub async fn release_reserves(transaction: &mut PgConnection, merchant_id: i32) -> Result<Decimal> {
    Ok(sqlx::query_scalar(
        "with released as (
             update reserves set released_early = true
             where merchant_id = $1 and disbursement is null and not released_early
             returning amount
         )
         select coalesce(sum(amount), 0) from released",
    )
    .bind(merchant_id)
    .fetch_one(transaction)
    .await?)
}
