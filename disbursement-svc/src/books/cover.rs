//! What merchants are owed, against what the bank holds.

pub mod store;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::turns};
use proto::disbursement as wire;
use sqlx::{PgConnection, PgPool};

use super::{balances, upcoming};
use crate::{
    bank::statements,
    database::{self, minor_units},
};

/// Your accounts in one currency.
#[derive(Debug, Clone, Copy, Default)]
struct AtTheBank {
    /// The sum of their last closing balances, and the day of the oldest.
    closing: Option<(i128, Date)>,
    /// Payments that those balances still include.
    in_transit: i128,
}

pub async fn report(pool: &PgPool, day: Date) -> Result<wire::CoverReport> {
    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot(pool).await?;
    let owed = balances::owed(&mut snapshot, day, None).await?;
    let upcoming = upcoming::as_of(&mut snapshot, day, None).await?.by_currency;
    let banks = at_the_bank(&mut snapshot, day).await?;

    let currencies: BTreeSet<Currency> =
        owed.keys().chain(upcoming.keys()).chain(banks.keys()).copied().collect();
    let row = |currency: Currency| {
        let owed = owed.get(&currency).copied().unwrap_or_default();
        let upcoming = upcoming.get(&currency).map_or(0, |it| it.total());
        let AtTheBank { closing, in_transit } = banks.get(&currency).copied().unwrap_or_default();
        let needed = owed.unsent + owed.reserves + upcoming + in_transit;
        wire::CoverRow {
            currency: currency.to_string(),
            unsent: currency.format(owed.unsent),
            reserves: currency.format(owed.reserves),
            debts: currency.format(owed.debts),
            upcoming: currency.format(upcoming),
            owed: currency.format(owed.total() + upcoming),
            in_transit: currency.format(in_transit),
            needed: currency.format(needed),
            bank_balance: closing.map(|(balance, _)| currency.format(balance)),
            statement_date: closing.map(|(_, day)| day.to_string()),
            surplus: closing.map(|(balance, _)| currency.format(balance - needed)),
        }
    };
    Ok(wire::CoverReport { data: currencies.into_iter().map(row).collect() })
}

async fn at_the_bank(
    snapshot: &mut PgConnection,
    day: Date,
) -> Result<BTreeMap<Currency, AtTheBank>> {
    let mut banks: BTreeMap<Currency, AtTheBank> = BTreeMap::new();
    let (mut accounts, mut known_through) = (Vec::new(), Vec::new());
    for (account, currency) in store::own_accounts(snapshot).await? {
        let last = statements::store::last_closing(snapshot, &account, *currency, day).await?;
        let Some(last) = last else { continue };
        let bank = banks.entry(*currency).or_default();
        let (sum, oldest) = bank.closing.unwrap_or((0, *last.day));
        bank.closing = Some((sum + i128::from(last.amount), oldest.min(*last.day)));
        accounts.push(format!("{account} {currency}"));
        known_through.push(last.day);
    }
    for payments in store::in_transit(snapshot, day, &accounts, &known_through).await? {
        banks.entry(*payments.currency).or_default().in_transit += minor_units(payments.amount);
    }
    Ok(banks)
}
