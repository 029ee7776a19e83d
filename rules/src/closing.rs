//! What the close of a month books on its last day.

use jiff::civil::Date;
use money::Currency;

use crate::{
    calendar::{month_name, next_month},
    posting::{Account, Leg, Legs, Posting, PostingKind},
};

/// Starts the key of each posting of a close, and of each that undoes one.
pub const CLOSE_KEY: &str = "close:";
pub const REOPEN_KEY: &str = "reopen:";

/// One closing of one month.
#[derive(Debug, Clone, Copy)]
pub struct Closing<'a> {
    /// Its first day.
    pub month: Date,
    /// From 1. It rises when the month is reopened and closed again.
    pub number: i32,
    pub actor: &'a str,
}

/// The merchant that a posting is about.
#[derive(Debug, Clone, Copy)]
pub struct Debtor<'a> {
    pub id: i32,
    pub code: &'a str,
    pub reference: &'a str,
    pub currency: Currency,
}

/// Something that belongs in the month, and that will be booked in a later one.
#[derive(Debug, Clone, Copy)]
pub enum Accrual<'a> {
    /// Orders, less refunds, in no payout yet.
    Sales {
        amount: i64,
        commission: i64,
    },
    MinimumFees(i64),
    /// Payments in a file that the bank had not yet made.
    InTransit {
        amount: i64,
        account: Option<&'a str>,
    },
}

impl Accrual<'_> {
    /// For keys, and for people.
    fn names(self) -> (String, &'static str) {
        match self {
            Self::Sales { .. } => ("sales".to_owned(), "orders in no payout yet"),
            Self::MinimumFees(_) => ("minimum-fees".to_owned(), "minimum fees not yet booked"),
            Self::InTransit { account, .. } => {
                (format!("in-transit:{}", account.unwrap_or_default()), "payments in transit")
            }
        }
    }

    fn legs(self) -> Vec<Leg> {
        let mut legs = Legs::default();
        let mut transfer = |from, to, amount| legs.transfer((from, ""), (to, ""), amount);
        match self {
            Self::Sales { amount, commission } => {
                transfer(Account::Clearing, Account::Upcoming, amount);
                transfer(Account::Upcoming, Account::Accrued, commission);
            }
            Self::MinimumFees(fees) => transfer(Account::Upcoming, Account::Accrued, fees),
            Self::InTransit { amount, .. } => transfer(Account::Bank, Account::InTransit, amount),
        }
        legs.finish()
    }
}

impl Closing<'_> {
    /// What the keys of its postings start with, after `CLOSE_KEY` or `REOPEN_KEY`.
    pub fn name(&self) -> String {
        format!("{}-{}:", month_name(self.month), self.number)
    }

    /// The accrual, and its reversal on the next day. Nothing where it comes to nothing.
    pub fn accrue(&self, accrual: Accrual, currency: Currency) -> Vec<Posting> {
        let (name, what) = accrual.names();
        let month = month_name(self.month);
        let mut posting = self.posting(
            PostingKind::Accrual,
            &format!("{name}:{currency}"),
            format!("Accrual for {month}: {what}"),
            currency,
            accrual.legs(),
        );
        if let Accrual::InTransit { account, .. } = accrual {
            posting = posting.through_account(account);
        }
        if posting.legs.is_empty() {
            return Vec::new();
        }
        let reversed = |leg: &Leg| Leg { change: -leg.change, ..leg.clone() };
        let reversal = Posting {
            key: format!("{}:reversed", posting.key),
            kind: PostingKind::AccrualReversed,
            effective_date: next_month(self.month),
            message: format!("Reversed accrual for {month}: {what}"),
            legs: posting.legs.iter().map(reversed).collect(),
            ..posting.clone()
        };
        vec![posting, reversal]
    }

    /// What the month's payouts did not take of a merchant's minimum fees and of its VAT.
    pub fn charge(&self, debtor: Debtor, minimum_fees: i64, vat: i64) -> Vec<Posting> {
        let month = month_name(self.month);
        let parts = [
            (
                PostingKind::MinimumFee,
                "Minimum fees",
                (Account::Revenue, "minimum_fee"),
                minimum_fees,
            ),
            (PostingKind::Vat, "Rest of the VAT", (Account::Vat, ""), vat),
        ];
        let mut postings = Vec::new();
        for (kind, title, other_side, amount) in parts.into_iter().filter(|part| part.3 != 0) {
            let mut legs = Legs::default();
            legs.transfer((Account::Receivable, ""), other_side, amount);
            let name = format!("{kind}:{}", debtor.code);
            let message = format!("{title} charged to {} in {month}", debtor.reference);
            let posting = self.posting(kind, &name, message, debtor.currency, legs.finish());
            postings.push(Posting { merchant_id: Some(debtor.id), ..posting });
        }
        postings
    }

    fn posting(
        &self,
        kind: PostingKind,
        name: &str,
        message: String,
        currency: Currency,
        legs: Vec<Leg>,
    ) -> Posting {
        Posting {
            key: format!("{CLOSE_KEY}{}{name}", self.name()),
            kind,
            effective_date: self.month.last_of_month(),
            actor: self.actor.to_owned(),
            message,
            merchant_id: None,
            currency,
            legs,
        }
    }
}
