//! An account's entries, in the order in which they were committed.

use futures::{Stream, stream};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use platform::{Error, Result, db::Sql, input::DateRange, page::Page};
use sqlx::PgPool;

use crate::{
    account::Account,
    ledger::{Transaction, rules::TICK, store::begin_read_by_index},
};

/// Entries read for each message of a stream.
const STREAM_PAGE: i64 = 500;

#[derive(Debug, sqlx::FromRow)]
pub struct Line {
    #[sqlx(flatten)]
    pub transaction: Transaction,
    #[sqlx(try_from = "Sql<Timestamp>")]
    pub at: Timestamp,
    pub change: i64,
    pub balance_after: i64,
}

/// The times between two others, which are both left out.
#[derive(Debug, Clone, Copy)]
struct Window {
    after: Timestamp,
    before: Timestamp,
}

/// One more line than the page holds, if there is one.
pub async fn page(
    pool: &PgPool,
    account: &Account,
    days: DateRange,
    page: &Page<Timestamp>,
    newest_first: bool,
) -> Result<Vec<Line>> {
    let end = days.to.tomorrow().map_err(Error::internal)?;
    let mut window = Window { after: start_of(days.from)? - TICK, before: start_of(end)? };
    match page.after.map(|cursor| cursor.clamp(window.after, window.before)) {
        Some(cursor) if newest_first => window.before = cursor,
        Some(cursor) => window.after = cursor,
        None => {}
    }
    lines(pool, account.number, window, page.fetch(), newest_first).await
}

/// Every payment between this user and another, a page at a time. No connection is held while the
/// reader is slow, and no page is empty.
pub fn payments(pool: PgPool, account: i64) -> impl Stream<Item = Result<Vec<Transaction>>> {
    stream::try_unfold((pool, Some(Timestamp::UNIX_EPOCH)), move |(pool, mut next)| async move {
        while let Some(after) = next {
            let window = Window { after, before: Timestamp::MAX };
            let lines = lines(&pool, account, window, STREAM_PAGE, false).await?;
            next = lines.get(STREAM_PAGE as usize - 1).map(|last| last.at);
            let transactions = lines.into_iter().map(|line| line.transaction);
            let payments: Vec<_> = transactions.filter(is_between_users).collect();
            if !payments.is_empty() {
                return Ok(Some((payments, (pool, next))));
            }
        }
        Ok(None)
    })
}

fn is_between_users(Transaction { movement, .. }: &Transaction) -> bool {
    !movement.sender.is_internal() && !movement.recipient.is_internal()
}

pub fn start_of(day: Date) -> Result<Timestamp> {
    TimeZone::UTC.to_timestamp(day.into()).map_err(Error::internal)
}

async fn lines(
    pool: &PgPool,
    account: i64,
    window: Window,
    limit: i64,
    newest_first: bool,
) -> Result<Vec<Line>> {
    macro_rules! in_order {
        ($direction:literal) => {
            concat!(
                "select transactions.*, at, change, balance_after
                 from entries join transactions on transactions.id = transaction_id
                 where account = $1 and at > $2 and at < $3 order by at ",
                $direction,
                " limit $4"
            )
        };
    }
    let mut read = begin_read_by_index(pool).await?;
    let lines = sqlx::query_as(if newest_first { in_order!("desc") } else { in_order!("asc") })
        .bind(account)
        .bind(Sql(window.after))
        .bind(Sql(window.before))
        .bind(limit)
        .fetch_all(&mut *read)
        .await?;
    read.commit().await?;
    Ok(lines)
}
