//! Revenue by month and category, and the bridge from the yearly report to the ledger.

mod store;

use std::collections::{BTreeMap, BTreeSet};

use money::Currency;
use platform::{
    Error, Result,
    db::turns,
    input::{DateRange, LAST_DATE},
};
use proto::{disbursement as wire, payment::SumByMonthRequest};
use rules::{calendar::month_name, posting::Account};
use sqlx::PgPool;

use super::upcoming;
use crate::{
    database::{self, minor_units},
    journal::Journal,
};

/// The category of what currency conversions earn.
const SPREAD: &str = "spread";

/// What one month added to one category of `system:revenue`.
struct Booked {
    month: String,
    currency: Currency,
    category: String,
    change: i128,
    own_entries: i128,
}

impl Booked {
    fn spread(&self) -> i128 {
        if self.category == SPREAD { self.change - self.own_entries } else { 0 }
    }
}

async fn in_ledger(journal: &Journal, year: DateRange) -> Result<Vec<Booked>> {
    let request = SumByMonthRequest {
        account_id: Account::Revenue.ledger_id(""),
        from: year.from.to_string(),
        to: year.to.to_string(),
    };
    let mut booked = Vec::new();
    for sum in journal.closed_months().sum_by_month(request).await?.into_inner().sums {
        booked.push(Booked {
            currency: Currency::from_stored(&sum.currency).map_err(Error::internal)?,
            change: sum.change.parse().map_err(Error::internal)?,
            own_entries: sum.own_entries.parse().map_err(Error::internal)?,
            month: sum.month,
            category: sum.category,
        });
    }
    Ok(booked)
}

#[derive(Default)]
struct Earned {
    by_payout_date: i128,
    by_order_date: i128,
}

pub async fn report(
    pool: &PgPool,
    journal: &Journal,
    year: DateRange,
) -> Result<wire::RevenueReport> {
    let mut rows: BTreeMap<(String, Currency, String), Earned> = BTreeMap::new();
    for booked in in_ledger(journal, year).await? {
        // These two have no order, and so only the one date.
        let by_order_date = booked.spread() + booked.own_entries;
        let earned = Earned { by_payout_date: booked.change, by_order_date };
        rows.insert((booked.month, booked.currency, booked.category), earned);
    }

    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot(pool).await?;
    for (month, currency, category, amount) in store::by_order_date(&mut snapshot, year).await? {
        let row = rows.entry((month_name(*month), *currency, category)).or_default();
        row.by_order_date += minor_units(amount);
    }
    let unpaid = upcoming::as_of(&mut snapshot, LAST_DATE, None).await?.unpaid_commission;
    for ((_, month, currency), commission) in unpaid {
        if (year.from..=year.to).contains(&month) {
            let row = rows.entry((month_name(month), currency, "commission".to_owned()));
            row.or_default().by_order_date += commission;
        }
    }

    let mut data = Vec::new();
    for ((month, currency, category), earned) in rows {
        data.push(wire::RevenueRow {
            month,
            currency: currency.to_string(),
            category,
            by_payout_date: currency.format(earned.by_payout_date),
            by_order_date: currency.format(earned.by_order_date),
        });
    }
    Ok(wire::RevenueReport { data })
}

/// The last figure comes from the ledger and the steps from the payouts, so `unexplained` is a check.
pub async fn bridge(
    pool: &PgPool,
    journal: &Journal,
    year: DateRange,
) -> Result<wire::RevenueBridge> {
    let booked = in_ledger(journal, year).await?;
    let _turn = turns::long_work().await?;
    let steps = store::bridge(pool, year).await?;
    let in_ledger = booked.iter().map(|booked| booked.currency);
    let currencies: BTreeSet<Currency> = in_ledger.chain(steps.iter().map(|it| *it.0)).collect();

    let row = |currency: Currency| {
        let ledger = |part: fn(&Booked) -> i128| -> i128 {
            booked.iter().filter(|booked| booked.currency == currency).map(part).sum()
        };
        let own_steps = || steps.iter().filter(|step| *step.0 == currency);
        let step = |name: &str| {
            currency.format(own_steps().find(|it| it.1 == name).map_or(0, |it| minor_units(it.2)))
        };
        let revenue = ledger(|booked| booked.change);
        let spread = ledger(Booked::spread);
        let own_entries = ledger(|booked| booked.own_entries);
        let of_merchants: i128 = own_steps().map(|step| minor_units(step.2)).sum();
        wire::RevenueBridgeRow {
            year: year.from.year().into(),
            currency: currency.to_string(),
            order_fees: step("order_fees"),
            monthly_fees: step("monthly_fees"),
            order_fees_moved: step("order_fees_moved"),
            commission_returned: step("commission_returned"),
            monthly_fees_not_booked: step("monthly_fees_not_booked"),
            monthly_fees_of_other_years: step("monthly_fees_of_other_years"),
            other_fees: step("other_fees"),
            spread: currency.format(spread),
            own_entries: currency.format(own_entries),
            unexplained: currency.format(revenue - of_merchants - spread - own_entries),
            revenue: currency.format(revenue),
        }
    };
    Ok(wire::RevenueBridge { data: currencies.into_iter().map(row).collect() })
}
