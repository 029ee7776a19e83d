use jiff::Timestamp;
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgPool, Row, postgres::PgRow};

use super::{
    RateSheet,
    rules::{Price, StoredRate},
};

#[derive(Debug, FromRow)]
pub struct Poll {
    #[sqlx(try_from = "Sql<Timestamp>")]
    pub polled_at: Timestamp,
    pub error: Option<String>,
}

/// The stored prices of a base. Sheets take turns from here, and readers do not wait.
pub async fn lock(transaction: &mut PgConnection, base: Currency) -> Result<Vec<StoredRate>> {
    sqlx::query("lock table rates in share row exclusive mode").execute(&mut *transaction).await?;
    let select = sqlx::query_as("select base, currency, rate, as_of from rates where base = $1");
    Ok(select.bind(base.code()).fetch_all(transaction).await?)
}

/// Gives the rates that changed.
pub async fn keep_newer(
    connection: &mut PgConnection,
    sheet: &RateSheet,
) -> Result<Vec<StoredRate>> {
    let (currencies, prices): (Vec<&str>, Vec<Decimal>) = sheet
        .prices
        .iter()
        .map(|(currency, &price)| (currency.code(), Decimal::from(price)))
        .unzip();
    let upsert = sqlx::query_as(
        "insert into rates (base, as_of, currency, rate)
         select $1, $2, unnest($3::text[]), unnest($4::numeric[])
         on conflict (base, currency) do update set rate = excluded.rate, as_of = excluded.as_of
         where excluded.as_of > rates.as_of
             or (excluded.as_of = rates.as_of and excluded.rate <> rates.rate)
         returning base, currency, rate, as_of",
    );
    let upsert = upsert.bind(sheet.base.code()).bind(Sql(sheet.as_of));
    Ok(upsert.bind(currencies).bind(prices).fetch_all(connection).await?)
}

pub async fn all(pool: &PgPool) -> Result<Vec<StoredRate>> {
    let select = sqlx::query_as("select base, currency, rate, as_of from rates order by 1, 2");
    Ok(select.fetch_all(pool).await?)
}

/// The prices of either currency, in every base.
pub async fn of_pair(pool: &PgPool, pair: [Currency; 2]) -> Result<Vec<StoredRate>> {
    let select =
        sqlx::query_as("select base, currency, rate, as_of from rates where currency = any($1)");
    Ok(select.bind(pair.map(Currency::code)).fetch_all(pool).await?)
}

pub async fn record_poll(pool: &PgPool, error: Option<&str>) -> Result<()> {
    let upsert = sqlx::query(
        "insert into rate_feed (polled_at, error) values (now(), $1)
         on conflict (only_row) do update set polled_at = now(), error = $1",
    );
    upsert.bind(error).execute(pool).await?;
    Ok(())
}

pub async fn latest_poll(pool: &PgPool) -> Result<Option<Poll>> {
    Ok(sqlx::query_as("select polled_at, error from rate_feed").fetch_optional(pool).await?)
}

impl FromRow<'_, PgRow> for StoredRate {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let price = Price::try_from(row.try_get::<Decimal, _>("rate")?);
        Ok(Self {
            base: row.try_get::<Sql<Currency>, _>("base")?.0,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            price: price.map_err(sqlx::Error::decode)?,
            as_of: row.try_get::<Sql<Timestamp>, _>("as_of")?.0,
        })
    }
}
