//! What is dated through a day, and was in no payout by then.

mod store;

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::civil::Date;
use money::{Currency, MAX_MINOR_UNITS};
use platform::Result;
use sqlx::PgConnection;

use self::store::Orders;
use crate::{database::minor_units, merchants::Merchant, plans::Plans};

/// In minor units of one currency.
#[derive(Debug, Clone, Copy, Default)]
pub struct Upcoming {
    /// Orders less refunds.
    pub sales: i128,
    /// On those, net of what the refunds give back.
    pub commission: i128,
    /// Adjustments, and minimum fees that wait for a payout. Above zero in the merchants' favour.
    pub others: i128,
}

impl Upcoming {
    pub fn total(self) -> i128 {
        self.sales - self.commission + self.others
    }
}

#[derive(Debug, Default)]
pub struct Waiting {
    pub by_currency: BTreeMap<Currency, Upcoming>,
    /// The commission on the orders that are in no payout even now, by merchant and month.
    pub unpaid_commission: BTreeMap<(i32, Date, Currency), i128>,
}

/// For one merchant, or for all.
pub async fn as_of(
    connection: &mut PgConnection,
    day: Date,
    merchant: Option<&Merchant>,
) -> Result<Waiting> {
    let mut waiting = Waiting::default();
    for row in store::corrections(connection, day, merchant).await? {
        let upcoming = Upcoming {
            sales: minor_units(row.sales),
            commission: minor_units(row.commission),
            others: minor_units(row.others),
        };
        waiting.by_currency.insert(*row.currency, upcoming);
    }
    let plan_ids = store::plans_on_totals(connection, merchant).await?;
    let plans = Plans::load(&mut *connection, plan_ids).await?;
    let mut rows = store::orders(connection, day, merchant);
    while let Some(orders) = rows.try_next().await? {
        let commission = commission(&orders, &plans)?;
        let upcoming = waiting.by_currency.entry(*orders.currency).or_default();
        upcoming.sales += minor_units(orders.gross);
        upcoming.commission += commission;
        if orders.is_unpaid {
            let key = (orders.merchant_id, orders.latest_day.first_of_month(), *orders.currency);
            *waiting.unpaid_commission.entry(key).or_default() += commission;
        }
    }
    Ok(waiting)
}

/// A plan that charges on the whole payout is applied to these orders as if they were all of it.
fn commission(orders: &Orders, plans: &Plans) -> Result<i128> {
    let Some(plan_id) = orders.plan_on_total else { return Ok(minor_units(orders.fees)) };
    let gross = i64::try_from(minor_units(orders.gross)).unwrap_or(i64::MAX).min(MAX_MINOR_UNITS);
    Ok(plans.get(plan_id)?.prices.commission(gross).fee.into())
}
