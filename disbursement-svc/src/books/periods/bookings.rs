//! Freezes one month's figures, and queues what its close books.

mod store;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use money::{Currency, Money};
use platform::{Result, error::Refusal};
use rules::{
    closing::{Accrual, Closing, Debtor},
    posting::Posting,
};
use sqlx::PgConnection;

use crate::{
    books::{
        balances::{self, Owed},
        cover, upcoming,
    },
    database::minor_units,
    journal::{self, lock::ClosedThrough},
};

/// How many merchants' postings are held at once.
const MERCHANTS_AT_ONCE: i64 = 2000;

/// Where a currency stands at the end of the month.
#[derive(Debug, Clone, Copy, Default)]
struct Standing {
    owed: Owed,
    sales: i64,
    commission: i64,
    minimum_fees: i64,
    in_transit: i64,
}

/// The caller holds `Lock::Periods` alone, and has booked each month before this one.
pub async fn book(transaction: &mut PgConnection, month: Date, actor: &str) -> Result<()> {
    // Before the period is stored, since this goes on from the latest one.
    let owed = balances::owed(transaction, month.last_of_month(), None).await?;
    let (period_id, number) = super::store::insert(transaction, month, actor).await?;
    let closing = Closing { month, number, actor };
    store::bill_leavers(transaction, period_id, month.last_of_month()).await?;
    store::insert_charges(transaction, period_id, month).await?;
    post_charges(transaction, period_id, closing).await?;
    for (currency, standing) in accrue(transaction, closing, owed).await? {
        store::insert_totals(transaction, period_id, currency, standing).await?;
    }
    Ok(())
}

async fn post_charges(
    transaction: &mut PgConnection,
    period_id: i32,
    closing: Closing<'_>,
) -> Result<()> {
    let mut after = 0;
    loop {
        let all = store::due(transaction, period_id, after, MERCHANTS_AT_ONCE).await?;
        let Some(last) = all.last() else { return Ok(()) };
        after = last.merchant_id;
        let mut postings = Vec::new();
        for due in &all {
            let debtor = Debtor {
                id: due.merchant_id,
                code: &due.code,
                reference: &due.reference,
                currency: *due.currency,
            };
            postings.extend(closing.charge(debtor, due.minimum_fees, due.vat));
        }
        enqueue(transaction, postings).await?;
    }
}

async fn accrue(
    transaction: &mut PgConnection,
    closing: Closing<'_>,
    owed: BTreeMap<Currency, Owed>,
) -> Result<BTreeMap<Currency, Standing>> {
    let last_day = closing.month.last_of_month();
    let waiting = upcoming::as_of(transaction, last_day, None).await?;
    let fees = store::unbooked_minimum_fees(transaction, last_day, &waiting).await?;
    let in_transit = cover::store::in_transit(transaction, last_day, &[], &[]).await?;
    let mut currencies: BTreeSet<Currency> =
        owed.keys().chain(waiting.by_currency.keys()).chain(fees.keys()).copied().collect();
    currencies.extend(store::currencies_charged(transaction, closing.month).await?);

    let mut standings = BTreeMap::new();
    let mut postings = Vec::new();
    for currency in currencies {
        let upcoming = waiting.by_currency.get(&currency).copied().unwrap_or_default();
        let mut standing = Standing {
            owed: owed.get(&currency).copied().unwrap_or_default(),
            sales: one_amount(upcoming.sales, currency)?,
            commission: one_amount(upcoming.commission, currency)?,
            minimum_fees: one_amount(fees.get(&currency).copied().unwrap_or(0), currency)?,
            in_transit: 0,
        };
        let sales = Accrual::Sales { amount: standing.sales, commission: standing.commission };
        postings.extend(closing.accrue(sales, currency));
        postings.extend(closing.accrue(Accrual::MinimumFees(standing.minimum_fees), currency));
        for payments in in_transit.iter().filter(|payments| *payments.currency == currency) {
            let amount = one_amount(minor_units(payments.amount), currency)?;
            let account = payments.account.as_deref();
            postings.extend(closing.accrue(Accrual::InTransit { amount, account }, currency));
            standing.in_transit += amount;
        }
        standings.insert(currency, standing);
    }
    enqueue(transaction, postings).await?;
    Ok(standings)
}

fn one_amount(sum: i128, currency: Currency) -> Result<i64, Refusal> {
    Money::new(sum, currency).map(Money::minor).map_err(|_| {
        let detail = format!("an accrual of {} {currency} is too large", currency.format(sum));
        Refusal::by_rule("accrual_too_large", detail)
    })
}

/// These alone are booked in the month that is being closed.
async fn enqueue(transaction: &mut PgConnection, postings: Vec<Posting>) -> Result<()> {
    journal::store::enqueue_after(transaction, postings, ClosedThrough(None)).await
}
