//! An invoice or a credit note for one month's charges.

mod pdf;
mod ubl;

use jiff::civil::Date;
use money::{Currency, Rate};

use crate::{Error, Party, wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Invoice,
    CreditNote,
}

/// Its amounts are minor units, above zero where the merchant is charged. A credit note shows them
/// with the other sign.
#[derive(Debug, Clone)]
pub struct Invoice {
    pub kind: Kind,
    pub number: String,
    pub issued_on: Date,
    pub due_on: Option<Date>,
    /// Its first day.
    pub month: Date,
    pub currency: Currency,
    pub seller: Party,
    pub buyer: Party,
    pub merchant_reference: String,
    /// One for each treatment.
    pub charges: Vec<Charges>,
    /// What payouts took of the total.
    pub taken: i64,
    /// What was paid against the invoice that this one replaces.
    pub paid_before: i64,
    pub earlier: Option<Earlier>,
    pub iban: Option<String>,
    pub bic: Option<String>,
    /// The ground for an exemption from VAT.
    pub exemption_reason: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Standard(Rate),
    ReverseCharge,
    Exempt,
    OutOfScope,
}

#[derive(Debug, Clone, Copy)]
pub struct Charges {
    pub treatment: Treatment,
    pub commission: i64,
    pub minimum_fees: i64,
    pub other_fees: i64,
    pub vat: i64,
}

/// The document that this one cancels or replaces.
#[derive(Debug, Clone)]
pub struct Earlier {
    pub number: String,
    pub issued_on: Date,
    /// Why this one cancels it. None where this one replaces it.
    pub cancelled_because: Option<String>,
}

/// One line as it is shown.
struct Line {
    title: &'static str,
    treatment: Treatment,
    amount: i64,
}

/// The net amount and the VAT of one treatment, as they are shown.
struct Subtotal {
    treatment: Treatment,
    net: i64,
    vat: i64,
}

/// As they are shown.
struct Totals {
    net: i64,
    vat: i64,
    total: i64,
    taken: i64,
    paid_before: i64,
    due: i64,
}

impl Invoice {
    pub fn to_pdf(&self) -> Result<Vec<u8>, Error> {
        pdf::write(self)
    }

    /// UBL 2.1 that follows EN 16931.
    pub fn to_ubl(&self) -> Result<Vec<u8>, Error> {
        if self.currency.decimals() > 2 {
            return Err(Error::TooManyDecimals(self.currency));
        }
        Ok(ubl::write(self)?)
    }

    fn shown(&self, amount: i64) -> i64 {
        match self.kind {
            Kind::Invoice => amount,
            Kind::CreditNote => -amount,
        }
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for &Charges { treatment, commission, minimum_fees, other_fees, .. } in &self.charges {
            let all = [
                ("Commission", commission),
                ("Minimum monthly fees", minimum_fees),
                ("Other fees", other_fees),
            ];
            // Each treatment needs a line, also where its charges come to nothing.
            let is_empty = all.iter().all(|(_, amount)| *amount == 0);
            let shown = all.into_iter().filter(|(_, amount)| *amount != 0);
            for (title, amount) in shown.chain(is_empty.then_some(all[0])) {
                lines.push(Line { title, treatment, amount: self.shown(amount) });
            }
        }
        lines
    }

    fn subtotals(&self) -> Vec<Subtotal> {
        let subtotal = |charges: &Charges| Subtotal {
            treatment: charges.treatment,
            net: self.shown(charges.commission + charges.minimum_fees + charges.other_fees),
            vat: self.shown(charges.vat),
        };
        self.charges.iter().map(subtotal).collect()
    }

    fn totals(&self) -> Totals {
        let subtotals = self.subtotals();
        let net: i64 = subtotals.iter().map(|subtotal| subtotal.net).sum();
        let vat: i64 = subtotals.iter().map(|subtotal| subtotal.vat).sum();
        let (taken, paid_before) = (self.shown(self.taken), self.shown(self.paid_before));
        let total = net + vat;
        Totals { net, vat, total, taken, paid_before, due: total - taken - paid_before }
    }

    fn is_cancellation(&self) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.cancelled_because.is_some())
    }

    /// What the merchant is to transfer, below zero where it gets money back.
    fn owed_by_merchant(&self) -> i64 {
        if self.is_cancellation() { 0 } else { self.shown(self.totals().due) }
    }

    /// Why no VAT is charged.
    fn reason_for(&self, treatment: Treatment) -> Option<&str> {
        match treatment {
            Treatment::Standard(_) => None,
            Treatment::ReverseCharge => Some("Reverse charge: the recipient accounts for the VAT"),
            Treatment::Exempt => {
                Some(self.exemption_reason.as_deref().unwrap_or("Exempt from VAT"))
            }
            Treatment::OutOfScope => Some("Not subject to VAT"),
        }
    }

    /// How what is due gets settled, as a sentence.
    fn payment_terms(&self) -> String {
        let number = &self.number;
        let by = self.due_on.map(|day| format!(" by {}", wording::day(day))).unwrap_or_default();
        match self.owed_by_merchant() {
            1.. => format!("Please pay{by}, with {number} as the reference."),
            ..0 => format!("We will pay you{by}, with {number} as the reference."),
            0 if self.is_cancellation() => "Nothing is to be paid on this document.".to_owned(),
            0 if self.paid_before != 0 => "It has been paid already.".to_owned(),
            0 => "It was settled in your payouts.".to_owned(),
        }
    }
}

impl Earlier {
    fn sentence(&self) -> String {
        let (number, day) = (&self.number, wording::day(self.issued_on));
        match &self.cancelled_because {
            Some(reason) => format!("Cancels {number} of {day}: {reason}"),
            None => format!("Replaces {number} of {day}, which was cancelled."),
        }
    }
}
