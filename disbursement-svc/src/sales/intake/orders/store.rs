//! The SQL for storing a file of orders.

use futures::stream::BoxStream;
use money::Currency;
use platform::{Result, copy::Rows, db::Sql};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};

use crate::{
    ids::Id,
    sales::{checks::Content, lots::packer::Placed},
};

/// New orders, on their way in by COPY.
pub struct NewOrders(Rows);

impl Default for NewOrders {
    fn default() -> Self {
        Self(Rows::new(
            "copy orders (amount, fee, lot_id, merchant_id, day, line, key, written_id)
             from stdin binary",
        ))
    }
}

impl NewOrders {
    pub fn add(&mut self, id: Id, content: Content, placed: &Placed, line: u32) {
        let row = self.0.row();
        row.add(content.amount).add(placed.fee).add(placed.lot_id).add(content.merchant_id);
        row.add(placed.day).add(line.cast_signed()).add(id.key).add(id.unless_key());
    }

    pub async fn insert(self, transaction: &mut PgConnection) -> Result<()> {
        self.0.insert(transaction).await
    }
}

#[derive(Debug, Clone, Copy)]
pub struct StoredOrder {
    pub content: Content,
    pub lot_id: i64,
}

/// A row of `in_range` or `by_keys`, which are left to be decoded off the async workers.
pub fn decode(row: &PgRow) -> Result<(&str, StoredOrder)> {
    let (merchant_id, unix_day, amount) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
    let content = Content { merchant_id, unix_day, amount };
    Ok((row.try_get(0)?, StoredOrder { content, lot_id: row.try_get(4)? }))
}

/// The first orders from the least of `keys` to the greatest.
pub async fn in_range(
    connection: &mut PgConnection,
    keys: &[&str],
    limit: usize,
) -> Result<Vec<PgRow>> {
    Ok(sqlx::query(
        "select key, merchant_id, day - '1970-01-01'::date, amount, lot_id from orders
         where key between $1 and $2 order by key limit $3",
    )
    .bind(keys.iter().min())
    .bind(keys.iter().max())
    .bind(limit as i64)
    .fetch_all(connection)
    .await?)
}

pub async fn by_keys(connection: &mut PgConnection, keys: &[&str]) -> Result<Vec<PgRow>> {
    let query = sqlx::query(
        "select key, merchant_id, day - '1970-01-01'::date, amount, lot_id from orders
         where key = any(array(select unnest($1)))",
    );
    Ok(query.bind(keys).fetch_all(connection).await?)
}

/// The orders without ids that are stored under one prefix.
#[derive(Debug, Clone, Default, FromRow)]
pub struct Twins {
    pub prefix: String,
    pub count: i64,
    pub highest: i64,
    pub lot_ids: Vec<i64>,
}

pub async fn twins(connection: &mut PgConnection, prefixes: &[&str]) -> Result<Vec<Twins>> {
    // A colon sorts straight after the digits.
    let query = sqlx::query_as(
        "select prefix, stored.count, stored.highest, stored.lot_ids
         from unnest($1) prefix, lateral (
             select count(*), max(substr(key, length(prefix) + 1)::int8) highest,
                    array_agg(distinct lot_id) lot_ids
             from orders
             where key > prefix and key < prefix || ':'
               and substr(key, length(prefix) + 1) ~ '^[1-9][0-9]{0,15}$') stored
         where stored.count > 0",
    );
    Ok(query.bind(prefixes).fetch_all(connection).await?)
}

#[derive(FromRow)]
pub struct LotOfDay {
    pub merchant_id: i32,
    /// It starts the id that is given to an order without one.
    pub merchant_code: String,
    pub unix_day: i32,
    pub lines: Vec<u8>,
}

/// The lots of each merchant and day, but for those of one intake.
pub fn lots_of_days(
    connection: &mut PgConnection,
    merchant_ids: Vec<i32>,
    unix_days: Vec<i32>,
    but_intake: Option<i64>,
) -> BoxStream<'_, sqlx::Result<LotOfDay>> {
    sqlx::query_as(
        "select wanted.merchant_id, wanted.unix_day,
                (select code from merchants where id = wanted.merchant_id) merchant_code,
                (select lines from lot_lines where lot_id = l.id)
         from unnest($1, $2) wanted (merchant_id, unix_day), lateral (
             select id from lots
             where merchant_id = wanted.merchant_id and day = '1970-01-01'::date + wanted.unix_day
               and (intake_id = $3) is not true
             offset 0) l",
    )
    .bind(merchant_ids)
    .bind(unix_days)
    .bind(but_intake)
    .fetch(connection)
}

pub async fn currencies(
    transaction: &mut PgConnection,
    merchant_ids: &[i32],
) -> Result<Vec<(i32, Sql<Currency>)>> {
    let query = sqlx::query_as("select id, currency from merchants where id = any($1)");
    Ok(query.bind(merchant_ids).fetch_all(transaction).await?)
}

#[derive(FromRow)]
pub struct History {
    /// A file with the same rows was taken.
    pub was_seen: bool,
    pub any_voided: bool,
}

pub async fn history(transaction: &mut PgConnection, fingerprint: [u8; 16]) -> Result<History> {
    let query = sqlx::query_as(
        "select exists (select from intakes where fingerprint = $1) was_seen,
                exists (select from intakes where voided_at is not null) any_voided",
    );
    Ok(query.bind(fingerprint).fetch_one(transaction).await?)
}

pub async fn set_fingerprint(
    transaction: &mut PgConnection,
    intake_id: i64,
    fingerprint: [u8; 16],
) -> Result<()> {
    let query = sqlx::query("update intakes set fingerprint = $1 where id = $2");
    query.bind(fingerprint).bind(intake_id).execute(transaction).await?;
    Ok(())
}
