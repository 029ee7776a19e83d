use platform::{Result, copy::column, identity::Person};
use sqlx::{PgConnection, PgExecutor};

use super::{NewAddress, Setter};

pub async fn save(transaction: &mut PgConnection, by: &Person, new: &[NewAddress]) -> Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into email_setters (merchant_key, counts_as, is_change)
         select key, $1::text[], bool_or(is_change)
         from unnest($2::text[], $3::bool[]) address (key, is_change) group by key
         on conflict (merchant_key)
         do update set counts_as = excluded.counts_as, is_change = excluded.is_change",
    )
    .bind(by.names())
    .bind(column(new, |address| address.merchant_key.as_str()))
    .bind(column(new, |address| address.is_change))
    .execute(transaction)
    .await?;
    Ok(())
}

/// None for an address from before they were recorded.
pub async fn find(database: impl PgExecutor<'_>, merchant_key: &str) -> Result<Option<Setter>> {
    let select =
        sqlx::query_as("select counts_as, is_change from email_setters where merchant_key = $1");
    Ok(select.bind(merchant_key).fetch_optional(database).await?)
}
