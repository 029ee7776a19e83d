//! The disbursements that a file leaves out.

use std::collections::BTreeMap;

use money::Currency;
use platform::input::{DateRange, quoted};
use proto::disbursement::{SkippedCount, SkippedDisbursement};
use rules::payments::Owed;

use super::{MAX_DISBURSEMENTS, MAX_PARTS, Payee};

/// So that the answer fits in one gRPC message.
pub const MAX_LISTED_OMISSIONS: usize = 2_000;

#[derive(Debug, thiserror::Error)]
pub enum Omission {
    #[error("it is in {0}, and a SEPA file pays only EUR")]
    NotEur(Currency),
    #[error("it is in {0}, and a file pays only its account's currency")]
    OtherCurrency(Currency),
    #[error(
        "it may have been sent already: the ledger has postings for the merchant that the \
         disbursements do not match, as after a restore; verify names them"
    )]
    LedgerAhead,
    #[error("the bank may have paid it; settle the unmatched debit or the alert that says so")]
    InDoubt,
    #[error("its payment was returned; lift the merchant's hold to send it again")]
    Returned,
    #[error("the merchant is on hold{}", .0.as_ref().map_or(String::new(), |r| format!(": {}", quoted(r))))]
    OnHold(Option<String>),
    #[error("the merchant has no IBAN")]
    NoIban,
    #[error("the merchant has neither an IBAN nor an account number")]
    NoAccount,
    #[error("the merchant's IBAN is of a country outside SEPA")]
    NotSepa,
    #[error("neither the merchant's name nor its reference has a letter that SEPA can hold")]
    NoName,
    #[error("the merchant is in debt, and this is kept to cover that")]
    OwesDebt,
    #[error("it is dated before the range and is still pending")]
    Older,
    #[error("the merchant's disbursements in the range come to less than its minimum of {0}")]
    BelowMinimum(String),
    #[error("it would take more than {MAX_PARTS} payments of the account's maximum")]
    TooManyParts,
    #[error("a file holds at most {MAX_DISBURSEMENTS} disbursements; make another for the rest")]
    FileFull,
}

impl Omission {
    fn code(&self) -> &'static str {
        match self {
            Self::NotEur(_) => "not_eur",
            Self::OtherCurrency(_) => "other_currency",
            Self::LedgerAhead => "ledger_ahead",
            Self::InDoubt => "in_doubt",
            Self::Returned => "returned",
            Self::OnHold(_) => "on_hold",
            Self::NoIban | Self::NoAccount => "no_iban",
            Self::NotSepa => "not_sepa",
            Self::NoName => "no_name",
            Self::OwesDebt => "owes_debt",
            Self::Older => "before_range",
            Self::BelowMinimum(_) => "below_minimum",
            Self::TooManyParts => "too_many_parts",
            Self::FileFull => "file_full",
        }
    }
}

#[derive(Default)]
pub struct Omissions {
    /// For each code: how many were left out, and the first of them.
    tally: BTreeMap<&'static str, (u64, String)>,
    pub listed: Vec<SkippedDisbursement>,
}

impl Omissions {
    pub(super) fn add(&mut self, owed: Owed, currency: Currency, payee: &Payee, why: &Omission) {
        let first = || (0, format!("{} of {}: {why}", owed.reference, payee.merchant_reference));
        self.tally.entry(why.code()).or_insert_with(first).0 += 1;
        if self.listed.len() < MAX_LISTED_OMISSIONS {
            self.listed.push(SkippedDisbursement {
                reference: owed.reference,
                merchant_reference: payee.merchant_reference.clone(),
                date: owed.date.to_string(),
                amount: currency.format(owed.unsent),
                currency: currency.to_string(),
                code: why.code().to_owned(),
                reason: why.to_string(),
            });
        }
    }

    pub fn count(&self) -> u64 {
        self.tally.values().map(|(count, _)| count).sum()
    }

    pub fn by_reason(&self) -> Vec<SkippedCount> {
        let counted = |(code, (count, _)): (&&str, &(u64, String))| SkippedCount {
            code: (*code).to_owned(),
            count: *count,
        };
        self.tally.iter().map(counted).collect()
    }

    /// What to say where nothing was selected.
    pub fn why_empty(&self, DateRange { from, to }: DateRange) -> String {
        let reasons = self.tally.iter().map(|(code, (count, first))| match count {
            1 => format!("1 left out as {code} ({first})"),
            _ => format!("{count} left out as {code} (first {first})"),
        });
        let reasons = match self.tally.is_empty() {
            true => "no disbursement in that range is pending".to_owned(),
            false => reasons.collect::<Vec<_>>().join("; "),
        };
        format!("there is nothing to pay from {from} to {to}: {reasons}")
    }
}
