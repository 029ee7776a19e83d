//! Finds which of a batch's orders are stored already, at a cost that follows the batch.

use foldhash::HashMap;
use platform::Result;
use sqlx::{PgConnection, Row, postgres::PgRow};

use super::{candidate::Batch, decide::Numbering};
use crate::order::rules::Content;

/// A range is read whole while it holds fewer than this many stored orders for each in the batch.
const MAX_RANGE_FACTOR: usize = 2;

/// The orders without ids that are stored under one stem.
#[derive(Debug, Clone, Copy, Default)]
pub struct Twins {
    pub count: i64,
    pub highest: i64,
}

#[derive(Default)]
pub struct Known {
    /// Left as rows, to be decoded off the async workers.
    orders: Vec<PgRow>,
    pub twins: HashMap<String, Twins>,
}

impl Known {
    pub fn orders(&self) -> Result<HashMap<&str, Content>> {
        let mut orders = HashMap::with_capacity_and_hasher(self.orders.len(), Default::default());
        for row in &self.orders {
            let (merchant_id, unix_day, amount) =
                (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
            orders.insert(row.try_get(0)?, Content { merchant_id, unix_day, amount });
        }
        Ok(orders)
    }
}

pub struct Finder {
    numbering: Numbering,
    /// The file's ids have proved to lie thinly among the stored ones.
    sparse: bool,
}

impl Finder {
    pub fn new(numbering: Numbering) -> Self {
        Self { numbering, sparse: false }
    }

    pub async fn find(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<Known> {
        let by_place = self.numbering == Numbering::ByPlace;
        let keyed = batch.rows.iter().filter(|row| by_place || row.repeat == 0);
        let keys: Vec<&str> = keyed.map(|row| batch.key(row)).collect();
        let firsts = batch.rows.iter().filter(|row| !by_place && row.repeat == 1);
        let stems: Vec<&str> = firsts.map(|row| batch.stem(row)).collect();
        let mut known = Known::default();
        if !keys.is_empty() {
            known.orders = self.orders(connection, &keys, batch.is_full()).await?;
        }
        if !stems.is_empty() {
            known.twins = twins(connection, &stems).await?;
        }
        Ok(known)
    }

    /// One range scan serves a new table and a file sent again. Otherwise each key is looked up.
    async fn orders(
        &mut self,
        connection: &mut PgConnection,
        keys: &[&str],
        large: bool,
    ) -> Result<Vec<PgRow>> {
        if large && !self.sparse {
            let limit = keys.len() * MAX_RANGE_FACTOR;
            let range = sqlx::query(
                "select key, merchant_id, day - '1970-01-01'::date, amount from orders
                 where key between $1 and $2 order by key limit $3",
            )
            .bind(keys.iter().min())
            .bind(keys.iter().max())
            .bind(limit as i64)
            .fetch_all(&mut *connection)
            .await?;
            if range.len() < limit {
                return Ok(range);
            }
            self.sparse = true;
        }
        Ok(sqlx::query(
            "select key, merchant_id, day - '1970-01-01'::date, amount from orders
             where key = any(array(select unnest($1)))",
        )
        .bind(keys)
        .fetch_all(connection)
        .await?)
    }
}

async fn twins(connection: &mut PgConnection, stems: &[&str]) -> Result<HashMap<String, Twins>> {
    // A colon sorts straight after the digits.
    let found: Vec<(String, i64, i64)> = sqlx::query_as(
        "select stem, stored.count, stored.highest
         from unnest($1) stem, lateral (
             select count(*), max(substr(key, length(stem) + 1)::int8) highest from orders
             where key > stem and key < stem || ':'
               and substr(key, length(stem) + 1) ~ '^[1-9][0-9]{0,15}$') stored
         where stored.count > 0",
    )
    .bind(stems)
    .fetch_all(connection)
    .await?;
    Ok(found.into_iter().map(|(stem, count, highest)| (stem, Twins { count, highest })).collect())
}
