//! The lock on closed months.

use jiff::{Timestamp, civil::Date};
use platform::{Result, db::Sql};
use sqlx::{Executor, PgExecutor, PgPool};

use super::{DURABLE_COMMITS, load::lock_route};
use crate::ledger::{instruction::Route, now};

pub async fn closed_through(database: impl PgExecutor<'_>) -> Result<Option<Date>> {
    let select = sqlx::query_scalar("select closed_through from closed_period");
    let day: Option<Sql<Date>> = select.fetch_one(database).await?;
    Ok(day.map(Date::from))
}

/// A writer reads the lock under one of these two routes' locks, and holds that until it commits.
/// So once this has returned, no group that saw the earlier lock is still under way.
pub async fn set_closed_through(
    pool: &PgPool,
    day: Option<Date>,
    is_reopening: bool,
    decided_at: Timestamp,
) -> Result<()> {
    let mut transaction = pool.begin().await?;
    transaction.execute(DURABLE_COMMITS).await?;
    lock_route(&mut transaction, Route::Postings).await?;
    lock_route(&mut transaction, Route::Journal).await?;
    // Another replica's clock may be ahead of this one, and its last posting with it.
    sqlx::query(
        "update closed_period
         set closed_through = case when $2 then $1 else greatest(closed_through, $1) end,
             decided_at = $3,
             locked_at = greatest($4, (select max(last_entry_at) from accounts
                                       where id like 'system:%'))
         where decided_at < $3",
    )
    .bind(day.map(Sql))
    .bind(is_reopening)
    .bind(Sql(decided_at))
    .bind(Sql(now()))
    .execute(&mut *transaction)
    .await?;
    Ok(transaction.commit().await?)
}
