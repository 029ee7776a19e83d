//! The `daily_digests` table.

use jiff::civil::Date;
use platform::{Result, db::Sql};
use sqlx::{PgConnection, PgPool};

pub async fn was_sent(pool: &PgPool, day: Date) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from daily_digests where day = $1)");
    Ok(query.bind(Sql(day)).fetch_one(pool).await?)
}

/// False if another replica has sent that day's.
pub async fn claim(transaction: &mut PgConnection, day: Date, digest: &str) -> Result<bool> {
    let query = sqlx::query(
        "insert into daily_digests (day, digest) values ($1, $2) on conflict do nothing",
    );
    Ok(query.bind(Sql(day)).bind(digest).execute(transaction).await?.rows_affected() == 1)
}
