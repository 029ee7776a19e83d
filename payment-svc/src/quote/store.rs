use jiff::Timestamp;
use money::{Currency, Money};
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection, PgPool, Row, postgres::PgRow};
use uuid::Uuid;

use super::Quote;
use crate::ledger::Exchange;

pub async fn insert(connection: &mut PgConnection, quote: &Quote) -> Result<()> {
    sqlx::query(
        "insert into quotes (id, sender_id, recipient_id, source_amount, source_currency, rate,
             target_amount, target_currency, spread_amount, expires_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    )
    .bind(quote.id)
    .bind(quote.sender.as_str())
    .bind(quote.recipient.as_str())
    .bind(quote.source.minor())
    .bind(quote.source.currency().code())
    .bind(quote.target.rate)
    .bind(quote.target.amount)
    .bind(quote.target.currency.code())
    .bind(quote.target.spread)
    .bind(Sql(quote.expires_at))
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn find(pool: &PgPool, id: Uuid) -> Result<Option<Quote>> {
    let select = sqlx::query_as(
        "select id, sender_id, recipient_id, source_amount, source_currency, rate, target_amount,
             target_currency, spread_amount, expires_at
         from quotes where id = $1",
    );
    Ok(select.bind(id).fetch_optional(pool).await?)
}

impl FromRow<'_, PgRow> for Quote {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency = row.try_get::<Sql<Currency>, _>("source_currency")?.0;
        let source = Money::new(row.try_get::<i64, _>("source_amount")?, currency);
        Ok(Self {
            id: row.try_get("id")?,
            sender: row.try_get::<String, _>("sender_id")?.into(),
            recipient: row.try_get::<String, _>("recipient_id")?.into(),
            source: source.map_err(sqlx::Error::decode)?,
            target: Exchange::from_row(row)?,
            expires_at: row.try_get::<Sql<Timestamp>, _>("expires_at")?.0,
        })
    }
}
