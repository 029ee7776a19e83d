//! The SQL for the lock on closed months.

use jiff::{Timestamp, civil::Date};
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection, PgExecutor};

use super::ClosedThrough;

pub async fn closed_through(database: impl PgExecutor<'_>) -> Result<ClosedThrough> {
    let query = sqlx::query_scalar("select day from last_closed_day");
    let day: Option<Sql<Date>> = query.fetch_one(database).await?;
    Ok(ClosedThrough(day.map(Date::from)))
}

/// Queues the lock as it now stands, behind every posting. The caller holds `Lock::Periods` alone,
/// so no posting with a lower id is still to be committed.
pub async fn enqueue(transaction: &mut PgConnection, is_reopening: bool) -> Result<()> {
    sqlx::query(
        "insert into ledger_locks (closed_through, is_reopening, after_posting)
         select day, $1, (select coalesce(max(id), 0) from postings where posted_at is null)
         from last_closed_day",
    )
    .bind(is_reopening)
    .execute(transaction)
    .await?;
    Ok(())
}

#[derive(FromRow)]
pub struct Change {
    pub closed_through: Option<Sql<Date>>,
    pub is_reopening: bool,
    pub decided_at: Sql<Timestamp>,
}

/// Marks the oldest change as sent, so commit only once it is. Another replica passes over it.
pub async fn take_due(transaction: &mut PgConnection) -> Result<Option<Change>> {
    Ok(sqlx::query_as(
        "update ledger_locks set sent_at = now()
         where id = (
             select id from ledger_locks l
             where id = (select min(id) from ledger_locks where sent_at is null) and sent_at is null
               and not exists (select from postings p where posted_at is null and refusal is null
                                                        and p.id <= l.after_posting)
             for update skip locked)
         returning closed_through, is_reopening, decided_at",
    )
    .fetch_optional(transaction)
    .await?)
}

/// Whether the ledger has yet to hear of a close or a reopening.
pub async fn is_on_its_way(database: impl PgExecutor<'_>) -> Result<bool> {
    let query = "select exists (select from ledger_locks where sent_at is null)";
    Ok(sqlx::query_scalar(query).fetch_one(database).await?)
}
