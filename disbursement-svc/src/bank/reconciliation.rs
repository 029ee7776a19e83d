//! The bank's balance against the books', and each item that makes up the difference.
//!
//! The bank's side comes from the statements' balances, the books' side from the postings, and the
//! items from the payments and entries. So `unexplained` is a real check of the three.

mod store;

use jiff::civil::Date;
use platform::{Result, db::turns};
use proto::{
    disbursement::{Reconciliation, ReconciliationItem},
    payment::SumJournalEntriesRequest,
};
use rules::posting::Account;
use uuid::Uuid;

use self::store::{Item, Scope};
use super::{Bank, Rejection, accounts, statements};
use crate::database::{self, minor_units};

pub async fn report(bank: &Bank, account_id: Option<Uuid>, as_of: Date) -> Result<Reconciliation> {
    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot(&bank.pool).await?;
    let account = match account_id {
        Some(id) => accounts::store::get(&mut snapshot, id).await?,
        None => accounts::store::only(&mut snapshot, None).await?.ok_or(Rejection::Missing(
            "give paying_account_id, since there is not just one paying account",
        ))?,
    };
    let currency = *account.currency;
    let scope = Scope {
        account: &account.account,
        currency,
        as_of,
        is_only_account: accounts::store::only(&mut snapshot, Some(currency.code()))
            .await?
            .is_some(),
    };
    let closing =
        statements::store::last_closing(&mut snapshot, scope.account, currency, as_of).await?;
    let statement_date = closing.as_ref().map(|closing| *closing.day);
    let sums = store::entry_sums(&mut snapshot, &scope, statement_date).await?;
    let bank_balance =
        i128::from(closing.map_or(0, |closing| closing.amount)) + minor_units(sums.since_closing);
    let entered = own_entries(bank, &scope).await?;
    let book_balance = minor_units(store::book_balance(&mut snapshot, &scope).await?) + entered;

    let opening = minor_units(sums.opening);
    let missing = bank_balance - opening - minor_units(sums.all);
    let first_day = sums.opened_on.map_or(as_of, Date::from);
    let opening_detail = match entered {
        0 => "What the account held before its first statement",
        _ => "What the account held before its first statement, less your own journal entries",
    };
    let mut items = vec![
        (item("opening_balance", first_day, opening_detail), opening - entered),
        (
            item(
                "statement_gap",
                as_of,
                "Bookings that the balances include and no statement here shows",
            ),
            missing,
        ),
    ];
    for Item { kind, reference, day, amount, detail } in
        store::items(&mut snapshot, &scope, sums.opened_on).await?
    {
        items.push((
            ReconciliationItem { reference, ..item(&kind, *day, &detail) },
            minor_units(amount),
        ));
    }
    items.retain(|&(_, amount)| amount != 0);

    let difference = bank_balance - book_balance;
    let named: i128 = items.iter().map(|(_, amount)| amount).sum();
    let with_amount =
        |(item, amount)| ReconciliationItem { amount: currency.format(amount), ..item };
    Ok(Reconciliation {
        paying_account_id: account.id.to_string(),
        as_of: as_of.to_string(),
        currency: currency.to_string(),
        bank_balance: currency.format(bank_balance),
        statement_date: statement_date.map(|day| day.to_string()),
        book_balance: currency.format(book_balance),
        difference: currency.format(difference),
        items: items.into_iter().map(with_amount).collect(),
        unexplained: currency.format(difference - named),
    })
}

/// What admins' own journal entries, such as an opening balance, have put in the account.
async fn own_entries(bank: &Bank, scope: &Scope<'_>) -> Result<i128> {
    let request = SumJournalEntriesRequest {
        account_id: Account::Bank.ledger_id(""),
        currency: scope.currency.to_string(),
        through: scope.as_of.to_string(),
    };
    let legs = bank.journal.ledger().sum_journal_entries(request).await?.into_inner().legs;
    let own = legs.iter().filter(|leg| scope.is_only_account || leg.category == scope.account);
    // Money in the account is a debit.
    Ok(-own.map(|leg| i128::from(leg.change)).sum::<i128>())
}

fn item(kind: &str, day: Date, detail: &str) -> ReconciliationItem {
    ReconciliationItem {
        kind: kind.to_owned(),
        date: day.to_string(),
        detail: detail.to_owned(),
        ..Default::default()
    }
}
