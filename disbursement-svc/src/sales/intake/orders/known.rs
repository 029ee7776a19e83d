//! Finds which of a batch's orders are stored already, at a cost that follows the batch.

use foldhash::{HashMap, HashSet};
use futures::TryStreamExt;
use platform::Result;
use sqlx::{PgConnection, postgres::PgRow};

use super::{
    candidate::Batch,
    decide::Numbering,
    store::{self, StoredOrder, Twins},
};
use crate::sales::{checks::Content, lots::lines};

/// A range is read whole while it holds fewer than this many stored orders for each in the batch.
const MAX_RANGE_FACTOR: usize = 2;

#[derive(Default)]
pub struct Known {
    orders: Vec<PgRow>,
    /// By their prefix.
    pub twins: HashMap<String, Twins>,
    /// What the batch has without an id, and is stored with one.
    pub with_ids: HashSet<Content>,
}

impl Known {
    pub fn orders(&self) -> Result<HashMap<&str, StoredOrder>> {
        let mut orders = HashMap::with_capacity_and_hasher(self.orders.len(), Default::default());
        for row in &self.orders {
            let (key, order) = store::decode(row)?;
            orders.insert(key, order);
        }
        Ok(orders)
    }
}

pub struct Finder {
    numbering: Numbering,
    append: bool,
    intake_id: Option<i64>,
    /// The file's ids have proved to lie thinly among the stored ones.
    sparse: bool,
}

impl Finder {
    pub fn new(numbering: Numbering, append: bool, intake_id: Option<i64>) -> Self {
        Self { numbering, append, intake_id, sparse: false }
    }

    pub async fn find(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<Known> {
        let by_place = self.numbering == Numbering::ByPlace;
        let keyed = batch.rows.iter().filter(|row| by_place || row.repeat == 0);
        let keys: Vec<&str> = keyed.map(|row| batch.key(row)).collect();
        let firsts = batch.rows.iter().filter(|row| !by_place && row.repeat == 1);
        let prefixes: Vec<&str> = firsts.map(|row| batch.prefix(row)).collect();
        let without_ids = batch.rows.iter().filter(|row| !self.append && row.repeat > 0);
        let without_ids: HashSet<Content> = without_ids.map(|row| row.content).collect();

        let mut known = Known::default();
        if !keys.is_empty() {
            known.orders = self.orders(connection, &keys, batch.is_full()).await?;
        }
        if !prefixes.is_empty() {
            let twins = store::twins(connection, &prefixes).await?;
            known.twins = twins.into_iter().map(|twins| (twins.prefix.clone(), twins)).collect();
        }
        if !without_ids.is_empty() {
            known.with_ids = self.stored_with_ids(connection, &without_ids).await?;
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
            let range = store::in_range(connection, keys, limit).await?;
            if range.len() < limit {
                return Ok(range);
            }
            self.sparse = true;
        }
        store::by_keys(connection, keys).await
    }

    /// Orders have no index by their content, so this reads the lots of the same merchants and days.
    async fn stored_with_ids(
        &self,
        connection: &mut PgConnection,
        wanted: &HashSet<Content>,
    ) -> Result<HashSet<Content>> {
        let days: HashSet<(i32, i32)> =
            wanted.iter().map(|it| (it.merchant_id, it.unix_day)).collect();
        let (merchant_ids, unix_days) = days.into_iter().unzip();
        let mut lots = store::lots_of_days(connection, merchant_ids, unix_days, self.intake_id);
        let mut found = HashSet::default();
        while let Some(lot) = lots.try_next().await? {
            let (merchant_id, unix_day) = (lot.merchant_id, lot.unix_day);
            for line in lines::decode(&lot.lines)? {
                let content = Content { merchant_id, unix_day, amount: line.amount };
                if !line.id.starts_with(&lot.merchant_code) && wanted.contains(&content) {
                    found.insert(content);
                }
            }
        }
        Ok(found)
    }
}
