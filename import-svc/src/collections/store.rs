//! The tables of collections. A batch takes the same few statements whatever its size.

mod records;
mod totals;

use std::sync::Arc;
pub use totals::{DaySum, Window, add_to_totals, day_sums};

pub use records::Hashes;

use foldhash::HashSet;
use jiff::Timestamp;
use platform::{Result, copy::Tuples, db::microseconds_since_epoch};
use sqlx::{PgConnection, Postgres, postgres::PgArguments};
use tokio::task::spawn_blocking;

use super::rules::{Decision, Stored};
use crate::kind::collections::{Collection, Collections, Span};

/// The tables may grow a thousandfold within one import, which no kept plan survives.
pub async fn plan_each_query(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query("set local plan_cache_mode = force_custom_plan").execute(transaction).await?;
    Ok(())
}

/// Builds the one array that a look-up takes, away from the threads that serve requests.
async fn look_up<Row>(
    transaction: &mut PgConnection,
    query: &'static str,
    batch: &Arc<Collections>,
    bind: impl FnOnce(&Collections, &mut PgArguments) -> Result<(), sqlx::error::BoxDynError>
    + Send
    + 'static,
) -> Result<Vec<Row>>
where
    Row: for<'r> sqlx::FromRow<'r, sqlx::postgres::PgRow> + Send + Unpin,
{
    let batch = batch.clone();
    let arguments = spawn_blocking(move || {
        let mut arguments = PgArguments::default();
        bind(&batch, &mut arguments).map(|()| arguments).map_err(sqlx::Error::Encode)
    });
    let query = sqlx::query_as_with::<Postgres, _, _>(query, arguments.await??);
    Ok(query.fetch_all(transaction).await?)
}

fn identities(batch: &Collections, id: impl Fn(&Collection) -> Span) -> Vec<&str> {
    let distinct: HashSet<&str> = batch.rows.iter().map(|row| batch.identity(id(row))).collect();
    distinct.into_iter().collect()
}

pub async fn merchants(
    transaction: &mut PgConnection,
    batch: &Arc<Collections>,
) -> Result<Vec<(String, String, String)>> {
    let query = "select identity, public_key, name
                 from unnest($1::text[]) wanted join merchants on identity = wanted";
    look_up(transaction, query, batch, |batch, arguments| {
        sqlx::Arguments::add(arguments, identities(batch, |row| row.merchant_id))
    })
    .await
}

pub async fn payers(
    transaction: &mut PgConnection,
    batch: &Arc<Collections>,
) -> Result<Vec<(String, String)>> {
    let query = "select identity, public_key
                 from unnest($1::text[]) wanted join payers on identity = wanted";
    look_up(transaction, query, batch, |batch, arguments| {
        sqlx::Arguments::add(arguments, identities(batch, |row| row.payer_id))
    })
    .await
}

pub async fn collections(
    transaction: &mut PgConnection,
    batch: &Arc<Collections>,
) -> Result<Vec<Stored>> {
    let query = "select hash, merchant, payer, permission_id, currency, amount,
                        date_part('epoch', received_at)::int8 as received,
                        date_part('epoch', due_at)::int8 as due
                 from unnest($1::bytea[]) wanted join collections on hash = wanted";
    look_up(transaction, query, batch, |batch, arguments| {
        let mut hashes: Vec<&[u8]> = batch.rows.iter().map(|row| &row.hash[..]).collect();
        hashes.sort_unstable();
        sqlx::Arguments::add(arguments, hashes)
    })
    .await
}

/// What a decision adds, ready to send.
#[derive(Default)]
pub struct Writes {
    collections: Tuples,
    merchants: Tuples,
    payers: Tuples,
}

impl Writes {
    /// Rows go in the order of their primary key, so that each index page is visited once.
    pub fn new(batch: &Collections, decision: &Decision, import: i64) -> Self {
        let mut writes = Self::default();
        let text = |span| batch.text(span).as_bytes();
        let identity = |span| batch.identity(span).as_bytes();
        let unix_epoch = microseconds_since_epoch(Timestamp::UNIX_EPOCH);
        let time = |seconds: i64| (seconds * 1_000_000 + unix_epoch).to_be_bytes();
        for row in sorted(batch, &decision.accepted, |row| &row.hash) {
            writes.collections.push([
                &time(row.received)[..],
                &time(row.due),
                &row.amount.minor().to_be_bytes(),
                &import.to_be_bytes(),
                &i64::from(row.line).to_be_bytes(),
                &row.hash,
                identity(row.merchant_id),
                identity(row.payer_id),
                text(row.permission_id),
                row.amount.currency().code().as_bytes(),
            ]);
        }
        for row in sorted(batch, &decision.new_merchants, |row| identity(row.merchant_id)) {
            let (id, name, key) = (row.merchant_id, row.merchant_name, row.merchant_key);
            writes.merchants.push([identity(id), text(id), text(name), text(key)]);
        }
        for row in sorted(batch, &decision.new_payers, |row| identity(row.payer_id)) {
            writes.payers.push([identity(row.payer_id), text(row.payer_id), text(row.payer_key)]);
        }
        writes
    }

    pub async fn apply(self, transaction: &mut PgConnection) -> Result<()> {
        let collections = "copy collections (received_at, due_at, amount, import, line, hash, \
                           merchant, payer, permission_id, currency) from stdin binary";
        let merchants = "copy merchants (identity, id, name, public_key) from stdin binary";
        let payers = "copy payers (identity, id, public_key) from stdin binary";
        self.collections.copy(transaction, collections).await?;
        self.merchants.copy(transaction, merchants).await?;
        self.payers.copy(transaction, payers).await?;
        Ok(())
    }
}

/// By the first eight bytes of `key`. That is order enough for an index, and quick to compare.
fn sorted<'a>(
    batch: &'a Collections,
    indexes: &[usize],
    key: impl Fn(&'a Collection) -> &'a [u8],
) -> impl Iterator<Item = &'a Collection> {
    let prefix = |key: &[u8]| {
        u64::from_be_bytes(std::array::from_fn(|at| key.get(at).copied().unwrap_or_default()))
    };
    let mut order: Vec<_> = indexes.iter().map(|at| (prefix(key(&batch.rows[*at])), *at)).collect();
    order.sort_unstable_by_key(|(prefix, _)| *prefix);
    order.into_iter().map(|(_, at)| &batch.rows[at])
}
