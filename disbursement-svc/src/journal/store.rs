//! The SQL for postings.

use money::Currency;
use platform::{Error, Result, copy::Rows, db::Sql, telemetry::trace};
use proto::payment;
use rules::posting::{Leg, Posting};
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, PgExecutor, Row, postgres::PgRow, types::Json};

use super::lock::ClosedThrough;
use crate::database::{Columns, parse_word};

/// What the binary form of a `jsonb` value starts with.
const JSONB_VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLeg<'a> {
    account: &'a str,
    category: String,
    change: i64,
}

/// A posting, with how far it has got.
pub struct Queued {
    pub id: i64,
    pub message: payment::Posting,
    pub traceparent: String,
    pub posted: bool,
    pub refusal: Option<String>,
}

macro_rules! select_postings {
    ($rest:literal) => {
        concat!(
            "select id, key, kind, effective_date, booked_on, actor, message, merchant_id, currency,
                    legs, traceparent, posted_at is not null posted, refusal,
                    coalesce((select reference from merchants m where m.id = merchant_id), '')
                        merchant_reference
             from postings ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Queued {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let Json::<Vec<StoredLeg>>(legs) = row.try_get("legs")?;
        let leg = |StoredLeg { account, category, change }| {
            Ok(Leg { account: parse_word(account)?, category, change })
        };
        let (own_day, booked_on) = (row.date("effective_date")?, row.date("booked_on")?);
        let mut message: String = row.try_get("message")?;
        if booked_on != own_day {
            message += &format!(" (for {own_day}, in a closed month)");
        }
        let posting = Posting {
            key: row.try_get("key")?,
            kind: row.word("kind")?,
            effective_date: booked_on,
            actor: row.try_get("actor")?,
            message,
            merchant_id: row.try_get("merchant_id")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            legs: legs.into_iter().map(leg).collect::<sqlx::Result<_>>()?,
        };
        Ok(Self {
            id: row.try_get("id")?,
            message: super::message(posting, row.try_get("merchant_reference")?),
            traceparent: row.try_get("traceparent")?,
            posted: row.try_get("posted")?,
            refusal: row.try_get("refusal")?,
        })
    }
}

/// Call it in the transaction that does the work, and `Journal::wake` after the commit. What would
/// fall in a closed month is booked on the first open day.
pub async fn enqueue(transaction: &mut PgConnection, postings: Vec<Posting>) -> Result<()> {
    if postings.is_empty() {
        return Ok(());
    }
    let closed = ClosedThrough::hold(transaction).await?;
    enqueue_after(transaction, postings, closed).await
}

/// As `enqueue`, for a caller that holds `Lock::Periods` and knows what is closed.
pub async fn enqueue_after(
    transaction: &mut PgConnection,
    postings: Vec<Posting>,
    closed: ClosedThrough,
) -> Result<()> {
    let traceparent = trace::traceparent();
    let mut rows = Rows::new(
        "copy postings (key, kind, effective_date, booked_on, actor, message, merchant_id, currency,
                        legs, traceparent) from stdin binary",
    );
    for posting in postings {
        rows.row()
            .add(posting.key.as_str())
            .add(<&str>::from(posting.kind))
            .add(posting.effective_date)
            .add(closed.book_on(posting.effective_date))
            .add(posting.actor.as_str())
            .add(posting.message.as_str())
            .add(posting.merchant_id)
            .add(posting.currency.code())
            .add(jsonb(posting.legs)?.as_slice())
            .add(traceparent.as_str());
    }
    rows.insert(transaction).await
}

fn jsonb(legs: Vec<Leg>) -> Result<Vec<u8>> {
    let stored =
        |Leg { account, category, change }| StoredLeg { account: account.into(), category, change };
    let legs: Vec<StoredLeg> = legs.into_iter().map(stored).collect();
    let mut bytes = vec![JSONB_VERSION];
    serde_json::to_writer(&mut bytes, &legs).map_err(Error::internal)?;
    Ok(bytes)
}

/// The oldest postings that the ledger has neither booked nor refused, up to the next change of its lock.
pub async fn undelivered(transaction: &mut PgConnection, limit: i64) -> Result<Vec<Queued>> {
    let query = select_postings!(
        "where posted_at is null and refusal is null
           and id <= (select coalesce(min(after_posting), 9223372036854775807)
                      from ledger_locks where sent_at is null)
         order by id limit $1"
    );
    Ok(sqlx::query_as(query).bind(limit).fetch_all(transaction).await?)
}

pub async fn by_key_range(
    database: impl PgExecutor<'_>,
    after: &str,
    through: &str,
    limit: i64,
) -> Result<Vec<Queued>> {
    Ok(sqlx::query_as(select_postings!("where key > $1 and key <= $2 order by key limit $3"))
        .bind(after)
        .bind(through)
        .bind(limit)
        .persistent(false)
        .fetch_all(database)
        .await?)
}

/// It then waits for a person, and holds up no other.
pub async fn mark_refused(transaction: &mut PgConnection, key: &str, refusal: &str) -> Result<()> {
    sqlx::query("update postings set refusal = $2 where key = $1")
        .bind(key)
        .bind(refusal)
        .execute(transaction)
        .await?;
    Ok(())
}

/// Leaves out those that were refused.
pub async fn mark_posted(transaction: &mut PgConnection, ids: &[i64]) -> Result<()> {
    sqlx::query(
        "update postings set posted_at = now()
         where id = any($1) and posted_at is null and refusal is null",
    )
    .bind(ids)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Says how many are queued again.
pub async fn send_again(transaction: &mut PgConnection, keys: &[&str]) -> Result<u64> {
    let queued =
        sqlx::query("update postings set posted_at = null, refusal = null where key = any($1)")
            .bind(keys)
            .execute(transaction)
            .await?;
    Ok(queued.rows_affected())
}

/// Of the postings that are marked as posted. None where its row is missing.
pub async fn tally(database: impl PgExecutor<'_>) -> Result<Option<payment::PostingTally>> {
    let query = sqlx::query_as("select count, marks from posting_tally where only_row");
    let found: Option<(i64, i64)> = query.fetch_optional(database).await?;
    Ok(found.map(|(count, marks)| payment::PostingTally { count, marks }))
}

/// The postings that the ledger has not booked.
#[derive(FromRow)]
pub struct Backlog {
    pub count: i64,
    /// Of those, how many it has refused.
    pub refused: i64,
    pub oldest_seconds: i64,
}

pub async fn backlog(database: impl PgExecutor<'_>) -> Result<Backlog> {
    Ok(sqlx::query_as(
        "select count(*), count(refusal) refused,
                coalesce(extract(epoch from now() - min(created_at)), 0)::int8 oldest_seconds
         from postings where posted_at is null",
    )
    .fetch_one(database)
    .await?)
}
