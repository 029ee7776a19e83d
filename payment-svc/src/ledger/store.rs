//! The SQL of the write path. A group takes the same few statements whatever its size.

mod load;
mod lock;
mod records;
mod write;

use jiff::Timestamp;
pub(super) use load::{load, lock_and_load};
pub use lock::{closed_through, set_closed_through};
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{Executor, FromRow, PgConnection, PgPool, Postgres, Row, postgres::PgRow};
use uuid::Uuid;
pub(super) use write::{Written, write_group, write_rest};

use super::{Exchange, Movement, Transaction};

/// Every statement here goes by index. A plan made while a table was small would scan it for as long
/// as the plan is cached, so the planner is left no other choice. The timeouts free the locks of a
/// replica that has frozen.
const WRITER_SESSION: &str = "set plan_cache_mode = force_generic_plan; set enable_seqscan = off; \
    set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off; \
    set lock_timeout = '7s'; set idle_in_transaction_session_timeout = '10s'; \
    set application_name = 'remit ledger writer'";

/// A success must be on disk, whatever the server is set to now or later.
const DURABLE_COMMITS: &str = "select set_config('synchronous_commit',
    replace(current_setting('synchronous_commit'), 'off', 'on'), false)";

/// The columns that a `Transaction` is read from, in a table called `t`.
macro_rules! transaction_columns {
    () => {
        "t.id, t.created_at, t.kind, t.request_id, t.sender_id, t.recipient_id, t.amount,
         t.currency, t.message, t.actor, t.settles, t.expires_in, t.rate, t.target_amount,
         t.target_currency, t.spread_amount"
    };
}
pub(crate) use transaction_columns;

/// A connection that leaves the pool for good, since it has settings of its own.
pub(super) async fn connect(pool: &PgPool) -> Result<PgConnection> {
    let mut connection = pool.acquire().await?.detach();
    connection.execute(WRITER_SESSION).await?;
    connection.execute(DURABLE_COMMITS).await?;
    Ok(connection)
}

/// For reads in index order, which stale statistics could turn into a sort of a whole history.
pub async fn begin_read_by_index(pool: &PgPool) -> Result<sqlx::Transaction<'static, Postgres>> {
    let begin = "begin read only; set local enable_seqscan = off; set local enable_sort = off";
    Ok(pool.begin_with(begin).await?)
}

/// By an id that has not been checked.
pub async fn find(pool: &PgPool, id: &str) -> Result<Option<Transaction>> {
    let Ok(id) = id.parse::<Uuid>() else {
        return Ok(None);
    };
    let select = concat!("select ", transaction_columns!(), " from transactions t where id = $1");
    Ok(sqlx::query_as(select).bind(id).fetch_optional(pool).await?)
}

/// The transaction that settled this quote, transaction or pending transfer.
pub async fn find_settlement(pool: &PgPool, of: Uuid) -> Result<Option<Transaction>> {
    let select =
        concat!("select ", transaction_columns!(), " from transactions t where settles = $1");
    Ok(sqlx::query_as(select).bind(of).fetch_optional(pool).await?)
}

impl FromRow<'_, PgRow> for Transaction {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let movement = Movement {
            kind: row.try_get::<&str, _>("kind")?.parse().map_err(sqlx::Error::decode)?,
            request_id: row.try_get("request_id")?,
            sender: row.try_get::<String, _>("sender_id")?.into(),
            recipient: row.try_get::<String, _>("recipient_id")?.into(),
            amount: row.try_get("amount")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            message: row.try_get("message")?,
            actor: row.try_get("actor")?,
            settles: row.try_get("settles")?,
            exchange: match row.try_get::<Option<Decimal>, _>("rate")? {
                Some(_) => Some(Exchange::from_row(row)?),
                None => None,
            },
            expires_in: row.try_get("expires_in")?,
        };
        let created_at = row.try_get::<Sql<Timestamp>, _>("created_at")?.0;
        Ok(Self { id: row.try_get("id")?, movement, created_at })
    }
}

/// Quotes and transactions have these columns alike.
impl FromRow<'_, PgRow> for Exchange {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            rate: row.try_get("rate")?,
            amount: row.try_get("target_amount")?,
            currency: row.try_get::<Sql<Currency>, _>("target_currency")?.0,
            spread: row.try_get("spread_amount")?,
        })
    }
}
