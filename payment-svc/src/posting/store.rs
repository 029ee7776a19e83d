//! Reads postings back from their entries, so that what is reported is what is booked.

use futures::{Stream, stream};
use platform::Result;
use proto::payment::{Leg, Posting};
use sqlx::{PgPool, Postgres, postgres::PgArguments, query::QueryAs};
use uuid::Uuid;

use crate::ledger::{Instruction, store::begin_read_by_index};

/// Postings in each message of a stream. That many of the largest still fit in one.
const STREAM_PAGE: i64 = 400;

/// Key, currency, message, and the accounts and changes of the legs.
type Row = (String, String, String, Option<Vec<String>>, Option<Vec<i64>>);

macro_rules! postings_where {
    ($condition:literal) => {
        concat!(
            "select request_id, currency, message, legs.accounts, legs.changes
             from transactions, lateral (
                 select array_agg(coalesce((select id from accounts where number = account), ''))
                         as accounts,
                     array_agg(change) as changes
                 from entries where of_posting and transaction_id = transactions.id
             ) as legs
             where ",
            $condition
        )
    };
}

/// Those of the keys that are booked, in byte order.
pub async fn find(pool: &PgPool, keys: &[String]) -> Result<Vec<Posting>> {
    let ids: Vec<Uuid> = keys.iter().map(|key| Instruction::posting_id(key)).collect();
    let mut found = read(pool, sqlx::query_as(postings_where!("id = any($1)")).bind(ids)).await?;
    found.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(found)
}

/// Every posting in byte order of key, a page at a time.
pub fn all(pool: PgPool) -> impl Stream<Item = Result<Vec<Posting>>> {
    stream::try_unfold((pool, String::new()), |(pool, after)| async move {
        let select = sqlx::query_as(postings_where!(
            "kind = 'posting' and request_id > $1 order by request_id limit $2"
        ));
        let page = read(&pool, select.bind(after).bind(STREAM_PAGE)).await?;
        let last = page.last().map(|posting| posting.key.clone());
        Ok(last.map(|last| (page, (pool, last))))
    })
}

async fn read(
    pool: &PgPool,
    select: QueryAs<'static, Postgres, Row, PgArguments>,
) -> Result<Vec<Posting>> {
    let mut read = begin_read_by_index(pool).await?;
    let rows = select.fetch_all(&mut *read).await?;
    read.commit().await?;
    Ok(rows.into_iter().map(posting).collect())
}

fn posting((key, currency, message, accounts, changes): Row) -> Posting {
    let legs = accounts.into_iter().flatten().zip(changes.into_iter().flatten());
    let mut legs: Vec<Leg> =
        legs.map(|(account_id, change)| Leg { account_id, change, ..Leg::default() }).collect();
    legs.sort_by(|a, b| a.account_id.cmp(&b.account_id));
    Posting { key, currency, message, legs, ..Posting::default() }
}
