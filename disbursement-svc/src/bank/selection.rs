//! Which disbursements go into a file, and why each of the others does not.

use std::collections::{BTreeMap, HashSet};

use bank_formats::{
    name::SepaName,
    pain::{Party, Transfer},
};
use jiff::civil::Date;
use money::Currency;
use platform::{
    db::Sql,
    input::{DateRange, quoted},
};
use proto::disbursement::SkippedDisbursement;

use super::payment::Payment;
use crate::journal::comparison::merchant_code;

/// SEPA's limit for one payment.
pub const MAX_PAYMENT_CENTS: i64 = 99_999_999_999;
/// About 35 MB of XML.
pub const MAX_PAYMENTS: usize = 50_000;
/// So that the answer fits in one gRPC message.
pub const MAX_LISTED_OMISSIONS: usize = 2_000;

/// A disbursement that is owed, with what a payment needs to know of its merchant.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Candidate {
    pub reference: String,
    #[sqlx(try_from = "Sql<Date>")]
    pub date: Date,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    pub amount: i64,
    pub returned: bool,
    pub earlier_attempts: i32,
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub name: Option<String>,
    pub iban: Option<String>,
    pub bic: Option<String>,
    pub on_hold: bool,
    pub hold_reason: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Omission {
    #[error("it is dated before the range and is still pending")]
    Older,
    #[error("it is in {0}, and a SEPA file pays only EUR")]
    NotEur(Currency),
    #[error("its payment was returned; lift the merchant's hold to send it again")]
    Returned,
    #[error("the merchant is on hold{}", .0.as_ref().map_or(String::new(), |r| format!(": {}", quoted(r))))]
    OnHold(Option<String>),
    #[error(
        "it may have been sent already: the ledger has postings for the merchant that the \
         disbursements do not match, as after a restore; verify names them"
    )]
    LedgerAhead,
    #[error("the merchant has no IBAN")]
    NoIban,
    #[error("neither the merchant's name nor its reference has a letter that SEPA can hold")]
    NoName,
    #[error("it is above {} EUR, the most that SEPA pays at once", Currency::EUR.format(MAX_PAYMENT_CENTS))]
    TooLarge,
    #[error("a file holds at most {MAX_PAYMENTS} payments; make another for the rest")]
    FileFull,
}

impl Omission {
    fn code(&self) -> &'static str {
        match self {
            Self::Older => "before_range",
            Self::NotEur(_) => "not_eur",
            Self::Returned => "returned",
            Self::OnHold(_) => "on_hold",
            Self::LedgerAhead => "ledger_ahead",
            Self::NoIban => "no_iban",
            Self::NoName => "no_name",
            Self::TooLarge => "above_sepa_maximum",
            Self::FileFull => "file_full",
        }
    }
}

pub struct Selection {
    range: DateRange,
    /// The codes of merchants of whom the ledger knows more than this database.
    in_doubt: HashSet<String>,
    /// For each code: how many were left out, and the first of them.
    tally: BTreeMap<&'static str, (i64, String)>,
    pub(super) payments: Vec<Payment>,
    pub transfers: Vec<Transfer>,
    pub skipped: Vec<SkippedDisbursement>,
}

impl Selection {
    pub fn new(range: DateRange, in_doubt: HashSet<String>) -> Self {
        let (payments, transfers, skipped) = Default::default();
        Self { range, in_doubt, tally: BTreeMap::new(), payments, transfers, skipped }
    }

    pub fn consider(&mut self, candidate: Candidate) {
        match self.creditor(&candidate) {
            Ok(creditor) => self.pay(candidate, creditor),
            Err(omission) => self.leave_out(candidate, &omission),
        }
    }

    fn creditor(&self, candidate: &Candidate) -> Result<Party, Omission> {
        if candidate.date < self.range.from && !candidate.returned {
            return Err(Omission::Older);
        }
        if candidate.currency != Currency::EUR {
            return Err(Omission::NotEur(candidate.currency));
        }
        if self.in_doubt.contains(merchant_code(&candidate.reference)) {
            return Err(Omission::LedgerAhead);
        }
        if candidate.returned {
            return Err(Omission::Returned);
        }
        if candidate.on_hold {
            return Err(Omission::OnHold(candidate.hold_reason.clone()));
        }
        let iban = candidate.iban.clone().ok_or(Omission::NoIban)?;
        let mut names = candidate.name.iter().chain([&candidate.merchant_reference]);
        let name = names.find_map(|name| SepaName::new(name)).ok_or(Omission::NoName)?;
        if candidate.amount > MAX_PAYMENT_CENTS {
            return Err(Omission::TooLarge);
        }
        if self.payments.len() >= MAX_PAYMENTS {
            return Err(Omission::FileFull);
        }
        Ok(Party { name, iban, bic: candidate.bic.clone() })
    }

    fn pay(&mut self, candidate: Candidate, creditor: Party) {
        let Candidate { reference, date, amount, merchant_id, earlier_attempts, .. } = candidate;
        let remittance = format!("{reference} payout of {date}");
        let attempt = earlier_attempts + 1;
        let payment = Payment { disbursement: reference, attempt, merchant_id, amount };
        let end_to_end_id = payment.end_to_end_id();
        self.transfers.push(Transfer { end_to_end_id, cents: amount, creditor, remittance });
        self.payments.push(payment);
    }

    fn leave_out(&mut self, candidate: Candidate, omission: &Omission) {
        let Candidate { reference, merchant_reference, date, currency, amount, .. } = candidate;
        let first = || (0, format!("{reference} of {merchant_reference}: {omission}"));
        self.tally.entry(omission.code()).or_insert_with(first).0 += 1;
        if self.skipped.len() < MAX_LISTED_OMISSIONS {
            self.skipped.push(SkippedDisbursement {
                reference,
                merchant_reference,
                date: date.to_string(),
                amount: currency.format(amount),
                currency: currency.to_string(),
                code: omission.code().to_owned(),
                reason: omission.to_string(),
            });
        }
    }

    pub fn total(&self) -> i64 {
        self.payments.iter().map(|payment| payment.amount).sum()
    }

    pub fn skipped_count(&self) -> i64 {
        self.tally.values().map(|(count, _)| count).sum()
    }

    /// What to say where nothing was selected.
    pub fn why_empty(&self) -> String {
        let DateRange { from, to } = self.range;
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
