//! What the ledger is told of an event.

use std::collections::BTreeMap;

use jiff::civil::Date;
use money::Currency;
use strum::{Display, EnumString, IntoStaticStr};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Account {
    /// `merchant:<reference>`. The others are `system:` accounts.
    Merchant,
    Bank,
    Clearing,
    Debt,
    Revenue,
    Expenses,
    Opening,
    Reserve,
    Vat,
    Receivable,
    Suspense,
}

impl Account {
    pub fn ledger_id(self, merchant_reference: &str) -> String {
        if self == Self::Merchant {
            return format!("merchant:{merchant_reference}");
        }
        format!("system:{self}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PostingKind {
    Disbursement,
    PaymentSent,
    PaymentReturned,
    PaymentCancelled,
    /// What the banks kept of a return.
    ReturnCharge,
    EntryExplained,
    ExplanationUndone,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leg {
    pub account: Account,
    /// Empty for an account that has none.
    pub category: String,
    /// What it adds to the account's balance.
    pub change: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Posting {
    /// Must follow from the event alone, and not from a serial id that a restore could reassign.
    pub key: String,
    pub kind: PostingKind,
    /// The day that it counts for in the books.
    pub effective_date: Date,
    /// Who or what caused it.
    pub actor: String,
    pub message: String,
    /// Whose `Account::Merchant` is meant.
    pub merchant_id: Option<i32>,
    pub currency: Currency,
    pub legs: Vec<Leg>,
}

/// Gathers movements into legs. Each movement has two sides, so the legs sum to zero.
#[derive(Debug, Default)]
pub struct Legs<'a>(BTreeMap<(Account, &'a str), i64>);

impl<'a> Legs<'a> {
    /// Each side is an account and a category. An amount below zero moves the other way.
    pub fn transfer(&mut self, from: (Account, &'a str), to: (Account, &'a str), amount: i64) {
        *self.0.entry(from).or_default() -= amount;
        *self.0.entry(to).or_default() += amount;
    }

    /// One for each account and category that changes.
    pub fn finish(self) -> Vec<Leg> {
        let changed = self.0.into_iter().filter(|&(_, change)| change != 0);
        let leg = |((account, category), change): ((Account, &str), i64)| Leg {
            account,
            category: category.to_owned(),
            change,
        };
        changed.map(leg).collect()
    }
}

/// The merchant's side of a movement.
pub const MERCHANT: (Account, &str) = (Account::Merchant, "");
