//! Reads all that the rules need to know of some merchants.

mod store;

use std::collections::BTreeMap;

use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql, input::LAST_DATE};
use rules::settlement::Position;
use sqlx::PgConnection;

use crate::{merchants::Merchant, plans::Plans};

/// How far a run goes: to a payout day, and to the last intake that it sees.
#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub struct Cutoff {
    #[sqlx(try_from = "Sql<Date>")]
    pub through: Date,
    pub horizon: i64,
}

impl Cutoff {
    pub const NONE: Self = Self::through(LAST_DATE);

    /// Every intake is seen.
    pub const fn through(through: Date) -> Self {
        Self { through, horizon: i64::MAX }
    }
}

/// One for each merchant, in their order. The caller holds their locks, or reads a snapshot.
pub async fn load(
    connection: &mut PgConnection,
    merchants: &[Merchant],
    cutoff: Cutoff,
) -> Result<Vec<Position>> {
    let ids = column(merchants, |merchant| merchant.id);
    // Corrections come first. The order that one of them names is then sure to be among the lots.
    let mut corrections = by_merchant(store::corrections(connection, &ids, cutoff).await?);
    let lots = store::unpaid_lots(connection, &ids, cutoff).await?;
    let plans = Plans::load(&mut *connection, column(&lots, |(_, unpaid)| unpaid.plan_id)).await?;
    let mut lots = by_merchant(lots);
    let mut reserves = by_merchant(store::held_reserves(connection, &ids).await?);
    let mut minimum_fees = by_merchant(store::waiting_minimum_fees(connection, &ids).await?);
    let mut months = by_merchant(store::months(connection, &ids).await?);
    let mut vat = BTreeMap::from_iter(store::vat_so_far(connection, &ids).await?);

    let mut positions = Vec::new();
    for Merchant { id, terms, progress, .. } in merchants {
        let mut position = Position::new(terms.contract, *progress);
        for unpaid in lots.remove(id).unwrap_or_default() {
            position.waiting.add_lot(unpaid.lot, plans.get(unpaid.plan_id)?);
        }
        for correction in corrections.remove(id).unwrap_or_default() {
            position.waiting.add_correction(correction);
        }
        for reserve in reserves.remove(id).unwrap_or_default() {
            position.waiting.add_reserve(reserve);
        }
        for fee in minimum_fees.remove(id).unwrap_or_default() {
            position.waiting.add_minimum_fee(fee);
        }
        position.months.extend(months.remove(id).unwrap_or_default());
        position.vat = vat.remove(id).unwrap_or_default();
        positions.push(position);
    }
    Ok(positions)
}

fn by_merchant<T>(rows: Vec<(i32, T)>) -> BTreeMap<i32, Vec<T>> {
    let mut grouped: BTreeMap<i32, Vec<T>> = BTreeMap::new();
    for (merchant_id, row) in rows {
        grouped.entry(merchant_id).or_default().push(row);
    }
    grouped
}
