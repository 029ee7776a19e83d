//! What a person should look at before a file goes to the bank.

mod store;

use std::collections::{BTreeMap, BTreeSet};

use bank_formats::sepa;
use jiff::civil::Date;
use platform::Result;
use proto::disbursement::BankWarning;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    accounts::{Scheme, debtor::Debtor},
    selection::Payment,
    statements,
};

const MAX_NAMED_MERCHANTS: usize = 100;

/// Those of a file that is about to be made.
pub async fn of_payments(
    db: &mut PgConnection,
    debtor: &Debtor,
    payments: &[Payment],
    execution_date: Date,
    today: Date,
) -> Result<Vec<BankWarning>> {
    let accounts: BTreeMap<i32, &str> =
        payments.iter().map(|one| (one.merchant_id, one.creditor.account.number())).collect();
    let facts = store::facts(db, &accounts).await?;
    let those = |is_meant: fn(&store::Facts) -> bool| {
        facts.iter().filter(move |facts| is_meant(facts)).map(|facts| facts.reference.as_str())
    };
    let lacking_address = payments.iter().filter(|one| lacks_address(debtor, one));
    let total: i64 = payments.iter().map(|one| one.transfer.amount()).sum();
    let closing =
        statements::store::last_closing(db, &debtor.account, debtor.currency, today).await?;
    let too_little = closing.filter(|closing| total > 0 && closing.amount < total);

    let warnings = [
        (execution_date < today).then(|| {
            about_file(
                "past_execution_date",
                format!(
                    "the execution date {execution_date} has passed, and the bank may refuse that"
                ),
            )
        }),
        about(
            "no_account_name",
            "the merchant has no account name, so the bank's payee check will fail",
            those(|facts| facts.is_unnamed),
        ),
        about(
            "address_needed",
            "a bank is outside the EEA, so both you and the merchant need a city and a country",
            lacking_address.map(|one| one.merchant_reference.as_str()),
        ),
        about(
            "new_bank_details",
            "the bank details changed within 7 days, and have never been paid",
            those(|facts| facts.is_new),
        ),
        about(
            "shared_account",
            "another merchant has the same account",
            those(|facts| facts.is_shared),
        ),
        about(
            "same_account_as_return",
            "the last payment to this account came back",
            those(|facts| facts.came_back),
        ),
        too_little.map(|closing| {
            let (balance, day) = (debtor.currency.format(closing.amount), closing.day);
            about_file(
                "above_bank_balance",
                format!("the total is above the balance of {balance} in the statement of {day}"),
            )
        }),
    ];
    Ok(warnings.into_iter().flatten().collect())
}

/// None while a stored file is as it would be made today.
pub async fn changed_since(db: &mut PgConnection, file_id: Uuid) -> Result<Option<BankWarning>> {
    let merchants = store::changed_since(db, file_id).await?;
    let detail = "since the file was made, a merchant in it was put on hold, got other bank \
                  details, or may have been paid";
    Ok(about("changed_since", detail, merchants.iter().map(String::as_str)))
}

fn lacks_address(debtor: &Debtor, payment: &Payment) -> bool {
    let parties = [&debtor.party, &payment.creditor];
    debtor.scheme != Scheme::Domestic
        && parties.iter().any(|party| !sepa::is_in_eea(party.account.number()))
        && parties.iter().any(|party| party.address.is_none())
}

pub fn about_file(code: &str, detail: String) -> BankWarning {
    BankWarning { code: code.to_owned(), detail, merchant_references: Vec::new() }
}

/// None where it is about no merchant.
fn about<'a>(
    code: &str,
    detail: &str,
    merchants: impl Iterator<Item = &'a str>,
) -> Option<BankWarning> {
    let merchants: BTreeSet<&str> = merchants.collect();
    let named = merchants.iter().take(MAX_NAMED_MERCHANTS).map(|&reference| reference.to_owned());
    (!merchants.is_empty()).then(|| BankWarning {
        merchant_references: named.collect(),
        ..about_file(code, detail.to_owned())
    })
}
