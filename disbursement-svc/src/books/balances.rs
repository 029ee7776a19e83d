//! What merchants were owed at the start and the end of some days, and what moved in between.
//!
//! The two ends come from the postings, and the movements from the payouts and payments. So the
//! formula that joins them is a real check.

pub mod store;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::turns, input::DateRange};
use proto::disbursement as wire;
use rules::calendar::add_days;
use sqlx::{PgConnection, PgPool};

use super::upcoming;
use crate::{
    database::{self, minor_units},
    merchants::Merchant,
};

/// In minor units of one currency.
#[derive(Debug, Clone, Copy, Default)]
pub struct Owed {
    pub unsent: i128,
    pub reserves: i128,
    pub debts: i128,
}

impl Owed {
    pub fn total(self) -> i128 {
        self.unsent + self.reserves - self.debts
    }
}

/// At the end of the day, to one merchant or to all.
pub async fn owed(
    connection: &mut PgConnection,
    day: Date,
    merchant: Option<&Merchant>,
) -> Result<BTreeMap<Currency, Owed>> {
    let rows = match merchant {
        Some(merchant) => store::owed_to(connection, day, &merchant.code).await?,
        None => store::owed_to_all(connection, day).await?,
    };
    let owed = |row: store::Owed| {
        let owed = Owed {
            unsent: minor_units(row.unsent),
            reserves: minor_units(row.reserves),
            debts: minor_units(row.debts),
        };
        (*row.currency, owed)
    };
    Ok(rows.into_iter().map(owed).collect())
}

pub async fn report(
    pool: &PgPool,
    days: DateRange,
    merchant: Option<&Merchant>,
) -> Result<wire::BalancesReport> {
    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot(pool).await?;
    let openings = owed(&mut snapshot, add_days(days.from, -1), merchant).await?;
    let closings = owed(&mut snapshot, days.to, merchant).await?;
    let code = merchant.map(|merchant| merchant.code.as_str());
    let movements = store::movements(&mut snapshot, days, code).await?;
    let upcoming = upcoming::as_of(&mut snapshot, days.to, merchant).await?.by_currency;

    let mut currencies: BTreeSet<Currency> =
        closings.keys().chain(upcoming.keys()).chain(movements.keys()).copied().collect();
    currencies.extend(merchant.map(|merchant| merchant.terms.currency));
    let row = |currency: Currency| {
        let closing = closings.get(&currency).copied().unwrap_or_default();
        let moved = movements.get(&currency).copied().unwrap_or_default();
        let sum = |sum| currency.format(minor_units(sum));
        wire::BalancesRow {
            currency: currency.to_string(),
            opening: currency.format(openings.get(&currency).map_or(0, |owed| owed.total())),
            gross: sum(moved.gross),
            refunds: sum(moved.refunds),
            fees: sum(moved.fees),
            minimum_fees: sum(moved.minimum_fees),
            vat: sum(moved.vat),
            adjustments: sum(moved.adjustments),
            paid_out: sum(moved.paid_out),
            closing: currency.format(closing.total()),
            unsent: currency.format(closing.unsent),
            reserves: currency.format(closing.reserves),
            debts: currency.format(closing.debts),
            upcoming: currency.format(upcoming.get(&currency).map_or(0, |it| it.total())),
        }
    };
    Ok(wire::BalancesReport { data: currencies.into_iter().map(row).collect() })
}
