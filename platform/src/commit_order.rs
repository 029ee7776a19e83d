//! Gives the rows of the audit log and of the events an order in which a reader misses none.
//!
//! Transactions commit out of order, so a row can appear behind one that was already listed. A row
//! therefore gets its `position` only once it is committed, from whoever reads next, and readers
//! take turns at that. Writers wait for nobody, and a long transaction hides only its own rows.

use futures::{Stream, TryStreamExt};
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Executor, PgPool};

use crate::Result;

const ROWS_AT_ONCE: u64 = 10_000;
/// A page ends early once it holds this much, so that large rows cannot outgrow a gRPC message.
const MAX_PAGE_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Table {
    AuditLog,
    Events,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::AuditLog => "audit_log",
            Self::Events => "events",
        }
    }

    /// What every new position is above. Events are deleted, and a backup may be restored, so they
    /// go by the clock: a position that a reader has passed is then never given out again.
    fn floor(self) -> i64 {
        match self {
            Self::AuditLog => 0,
            Self::Events => Timestamp::now().as_microsecond(),
        }
    }
}

/// Once it returns, every row that was committed before the call has its position.
pub(crate) async fn number(pool: &PgPool, table: Table) -> Result<()> {
    let name = table.name();
    let any_waiting = format!("select exists (select from {name} where position is null)");
    if sqlx::query_scalar(AssertSqlSafe(any_waiting)).fetch_one(pool).await? {
        while number_some(pool, table).await? == ROWS_AT_ONCE {}
    }
    Ok(())
}

async fn number_some(pool: &PgPool, table: Table) -> Result<u64> {
    let name = table.name();
    let mut transaction = pool.begin().await?;
    // The lock lasts until the commit, and the update takes its snapshot after the lock. So
    // positions become visible in rising order. They must outlast a crash, since cursors hold them.
    let take_turn = format!(
        "set local synchronous_commit = on;
         select pg_advisory_xact_lock('{name}'::regclass::oid::int4, 0)"
    );
    transaction.execute(AssertSqlSafe(take_turn)).await?;
    let update = format!(
        "update {name} set position = greatest((select max(position) from {name}), $1) + new.rank
         from (select sequence, row_number() over (order by sequence) as rank
               from {name} where position is null order by sequence limit {ROWS_AT_ONCE}) new
         where {name}.sequence = new.sequence"
    );
    // Planned anew, since a plan that was made for an empty table would read all of a full one.
    let update = sqlx::query(AssertSqlSafe(update)).persistent(false).bind(table.floor());
    let numbered = update.execute(&mut *transaction).await?.rows_affected();
    transaction.commit().await?;
    Ok(numbered)
}

/// The comparison with a cursor's position, and the `order by` that goes with it.
pub(crate) fn direction(newest_first: bool) -> (&'static str, &'static str) {
    if newest_first { ("<", "desc") } else { (">", "asc") }
}

/// One page of `rows`, and whether more follow.
pub(crate) async fn take_page<Row>(
    mut rows: impl Stream<Item = sqlx::Result<Row>> + Unpin,
    limit: usize,
    bytes_in: fn(&Row) -> usize,
) -> Result<(Vec<Row>, bool)> {
    let mut page = Vec::new();
    let mut bytes = 0;
    while let Some(row) = rows.try_next().await? {
        if page.len() == limit || bytes > MAX_PAGE_BYTES {
            return Ok((page, true));
        }
        bytes += bytes_in(&row);
        page.push(row);
    }
    Ok((page, false))
}
