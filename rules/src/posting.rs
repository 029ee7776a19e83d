//! What the ledger is told of an event.

use std::collections::BTreeMap;

use jiff::civil::Date;
use money::Currency;
use strum::{Display, EnumString, IntoStaticStr};

/// The longest that the ledger takes.
const MAX_CATEGORY_CHARS: usize = 64;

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
    /// These three hold only the accruals of a close.
    Upcoming,
    Accrued,
    InTransit,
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
    Accrual,
    AccrualReversed,
    /// Minimum fees that no payout takes.
    MinimumFee,
    /// The rest of a month's VAT.
    Vat,
    /// Undoes one of the four above.
    Reopening,
    /// A person marked an invoice paid, or took that back.
    InvoicePaid,
    InvoiceUnpaid,
    /// VAT on charges from before the merchant had a rate.
    InvoiceVat,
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

impl Posting {
    /// Names the paying account, which is the category of a leg of `system:bank`.
    pub fn through_account(mut self, account: Option<&str>) -> Self {
        for leg in self.legs.iter_mut().filter(|leg| leg.account == Account::Bank) {
            leg.category = account.unwrap_or_default().chars().take(MAX_CATEGORY_CHARS).collect();
        }
        self
    }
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
