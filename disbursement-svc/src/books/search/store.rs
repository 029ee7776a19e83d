//! The SQL for the search.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection};

const MOST_OF_A_KIND: i64 = 50;

#[derive(FromRow)]
pub struct Found {
    pub kind: String,
    pub id: String,
    pub name: String,
    pub merchant_reference: String,
    pub day: Sql<Date>,
    pub currency: Sql<Currency>,
    pub amount: i64,
    /// The amount by which it was found. A payout is also found by a payment that it was part of.
    #[sqlx(default)]
    pub matched: i64,
}

pub async fn by_id(
    connection: &mut PgConnection,
    merchant_id: Option<i32>,
    keys: &[String],
    text: &str,
) -> Result<Vec<Found>> {
    let query = sqlx::query_as(include_str!("store/by_id.sql"))
        .bind(merchant_id)
        .bind(MOST_OF_A_KIND)
        .bind(keys)
        .bind(text);
    Ok(query.fetch_all(connection).await?)
}

pub async fn by_amount(
    connection: &mut PgConnection,
    merchant_id: Option<i32>,
    order_keys: &[String],
    amounts: &[i64],
    among: i64,
) -> Result<Vec<Found>> {
    let query = sqlx::query_as(include_str!("store/by_amount.sql"))
        .bind(merchant_id)
        .bind(MOST_OF_A_KIND)
        .bind(order_keys)
        .bind(amounts)
        .bind(among);
    Ok(query.fetch_all(connection).await?)
}
