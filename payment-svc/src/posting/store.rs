//! Reads postings back from their stored legs, so that what is reported is what is booked.

use futures::{Stream, stream};
use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql};
use proto::payment::{Leg, Posting, PostingTally};
use sqlx::{PgConnection, PgPool, Postgres, postgres::PgArguments, query::QueryAs};
use uuid::Uuid;

use crate::ledger::{posting_id, store::begin_read_by_index};

/// What one message of a stream may hold. That many of the largest still fit in it.
const STREAM_POSTINGS: i64 = 400;
const STREAM_LEGS: usize = 2400;

#[derive(sqlx::FromRow)]
struct Row {
    request_id: String,
    posting_kind: String,
    effective_date: Sql<Date>,
    actor: String,
    currency: String,
    message: String,
    /// Each as account, category and change.
    legs: Vec<(String, String, i64)>,
}

macro_rules! postings_where {
    ($condition:literal) => {
        concat!(
            "select request_id, posting_kind, effective_date, actor, currency, message, array(
                 select (coalesce((select id from accounts where number = account), ''),
                         category, change)
                 from internal_legs where transaction_id = transactions.id
             ) as legs
             from transactions where ",
            $condition
        )
    };
}

/// Those of the keys that are booked, in byte order.
pub async fn find(pool: &PgPool, keys: &[String]) -> Result<Vec<Posting>> {
    let ids = column(keys, |key| posting_id(key));
    let mut found = read(pool, sqlx::query_as(postings_where!("id = any($1)")).bind(ids)).await?;
    found.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(found)
}

pub async fn tally(pool: &PgPool) -> Result<PostingTally> {
    let query = sqlx::query_as("select count, marks from posting_tally where only_row");
    let (count, marks) = query.fetch_optional(pool).await?.unwrap_or_default();
    Ok(PostingTally { count, marks })
}

/// Every posting in byte order of key, a page at a time.
pub fn all(pool: PgPool) -> impl Stream<Item = Result<Vec<Posting>>> {
    stream::try_unfold((pool, String::new()), |(pool, after)| async move {
        let page = page_after(&pool, after).await?;
        let last = page.last().map(|posting| posting.key.clone());
        Ok(last.map(|last| (page, (pool, last))))
    })
}

async fn page_after(pool: &PgPool, key: String) -> Result<Vec<Posting>> {
    let select = sqlx::query_as(postings_where!(
        "kind = 'posting' and request_id > $1 order by request_id limit $2"
    ));
    let mut page = Vec::new();
    let mut legs = 0;
    for posting in read(pool, select.bind(key).bind(STREAM_POSTINGS)).await? {
        legs += posting.legs.len();
        if legs > STREAM_LEGS {
            break;
        }
        page.push(posting);
    }
    Ok(page)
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

fn posting(mut row: Row) -> Posting {
    row.legs.sort();
    let leg = |(account_id, category, change)| Leg { account_id, category, change };
    Posting {
        key: row.request_id,
        kind: row.posting_kind,
        effective_date: row.effective_date.to_string(),
        actor: row.actor,
        currency: row.currency,
        message: row.message,
        legs: row.legs.into_iter().map(leg).collect(),
    }
}

/// Gives postings that were booked without a kind the kind, actor and categories of their repeats.
///
/// No money moves: a repeat has the fingerprint of the stored posting, and so its sum for each
/// account. The date stays, since reports may have shown it, and a closed month stays as it is.
pub async fn describe_once(pool: &PgPool, mut repeats: Vec<Posting>) -> Result<()> {
    if repeats.is_empty() {
        return Ok(());
    }
    repeats.sort_by(|a, b| a.key.cmp(&b.key));
    repeats.dedup_by(|a, b| a.key == b.key);
    let mut transaction = pool.begin().await?;
    let described: Vec<Uuid> = sqlx::query_scalar(
        "update transactions t set posting_kind = new.kind, actor = new.actor
         from unnest($1::uuid[], $2::text[], $3::text[]) as new (id, kind, actor)
         where t.id = new.id and t.posting_kind = ''
           and not exists (select from closed_period where t.effective_date <= closed_through)
         returning t.id",
    )
    .bind(column(&repeats, |posting| posting_id(&posting.key)))
    .bind(column(&repeats, |posting| posting.kind.as_str()))
    .bind(column(&repeats, |posting| posting.actor.as_str()))
    .persistent(false)
    .fetch_all(&mut *transaction)
    .await?;
    replace_legs(&mut transaction, &described, &repeats).await?;
    Ok(transaction.commit().await?)
}

async fn replace_legs(
    transaction: &mut PgConnection,
    ids: &[Uuid],
    postings: &[Posting],
) -> Result<()> {
    let delete = sqlx::query("delete from internal_legs where transaction_id = any($1)");
    delete.bind(ids).persistent(false).execute(&mut *transaction).await?;

    let mut legs = Vec::new();
    for posting in postings {
        let id = posting_id(&posting.key);
        legs.extend(posting.legs.iter().map(|leg| (id, leg)));
    }
    sqlx::query(
        "insert into internal_legs (transaction_id, account, category, change, effective_date)
         select t.id, a.number, leg.category, leg.change, t.effective_date
         from unnest($2::uuid[], $3::text[], $4::text[], $5::int8[])
             as leg (id, account_id, category, change)
         join transactions t on t.id = leg.id
         join accounts a on a.id = leg.account_id and a.currency = t.currency
         where t.id = any($1)",
    )
    .bind(ids)
    .bind(column(&legs, |(id, _)| *id))
    .bind(column(&legs, |(_, leg)| leg.account_id.as_str()))
    .bind(column(&legs, |(_, leg)| leg.category.as_str()))
    .bind(column(&legs, |(_, leg)| leg.change))
    .persistent(false)
    .execute(transaction)
    .await?;
    Ok(())
}
