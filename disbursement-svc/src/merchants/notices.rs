//! Mail that warns a merchant of a change with which someone else could take its money. Each goes
//! to the address that the merchant had before.

use super::{bank_details::BankDetails, terms::Terms};
use crate::outbox::{Letter, one_line};

const IF_UNEXPECTED: &str = "If you did not ask for this, tell us at once.";

pub fn bank_details_asked_for(before: &Terms, after: &Terms) -> Letter {
    let (reference, account) = (&before.reference, account(&after.bank));
    let body = format!(
        "Someone has asked for the payouts of {reference} to go to {account}. Nothing changes \
         until we have approved it.\n\n{IF_UNEXPECTED}"
    );
    Letter::new(&before.email, format!("New bank details were asked for: {reference}"), body)
}

pub fn bank_details_changed(before: &Terms, after: &Terms) -> Letter {
    let (reference, old, new) = (&before.reference, account(&before.bank), account(&after.bank));
    let body = format!(
        "The bank details of {reference} were changed.\n\nBefore: {old}\nNow: {new}\n\n\
         {IF_UNEXPECTED}"
    );
    Letter::new(&before.email, format!("Your bank details were changed: {reference}"), body)
}

pub fn email_changed(before: &Terms) -> Letter {
    let reference = &before.reference;
    let body = format!(
        "Mail for {reference} no longer goes to this address, and nor do its sign-in links.\n\n\
         {IF_UNEXPECTED}"
    );
    Letter::new(&before.email, format!("Your email address was changed: {reference}"), body)
}

fn account(bank: &BankDetails) -> String {
    let masked = bank.masked_values();
    match (masked.iban.or(masked.account_number), masked.name) {
        (Some(number), Some(name)) => format!("account {number} of \"{}\"", one_line(&name)),
        (Some(number), None) => format!("account {number}"),
        (None, _) => "no account".to_owned(),
    }
}
