//! The SQL that tells how merchants' stored records are numbered.

use foldhash::HashSet;
use platform::Result;
use sqlx::PgConnection;

pub async fn with_orders(connection: &mut PgConnection, ids: &[i32]) -> Result<HashSet<i32>> {
    let query = sqlx::query_scalar(
        "select shop.id from unnest($1) shop (id),
              lateral (select from lots where merchant_id = shop.id limit 1) any_lot",
    );
    Ok(query.bind(ids).fetch_all(connection).await?.into_iter().collect())
}

/// Each merchant's prefix ends in a colon, straight after which a semicolon sorts.
pub async fn with_prefixed_ids(
    connection: &mut PgConnection,
    ids: &[i32],
    prefixes: &[String],
) -> Result<HashSet<i32>> {
    let query = sqlx::query_scalar(
        "select shop.id from unnest($1, $2) shop (id, prefix),
              lateral (select left(prefix, -1) || ';' beyond) range
         where coalesce(
             (select min(key) from orders where key > prefix and key < beyond),
             (select min(key) from refunds where key > prefix and key < beyond),
             (select min(key) from adjustments
              where origin = 'entered' and key > prefix and key < beyond)) is not null",
    );
    Ok(query.bind(ids).bind(prefixes).fetch_all(connection).await?.into_iter().collect())
}
