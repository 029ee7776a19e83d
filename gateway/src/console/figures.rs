//! What a payout's row has no column for. It is one figure, so that the row adds up as shown, and
//! a line beneath the row says what is in it.

use money::Currency;
use proto::disbursement::{Disbursement, RunLine, RunTotal};

use super::format::{self, Figure};

pub struct Other {
    currency: Option<Currency>,
    /// Each part's label, and the minor units that it adds to the payout.
    parts: Vec<(&'static str, i128)>,
}

pub fn of_disbursement(payout: &Disbursement) -> Other {
    Other::new(&payout.currency)
        .minus("minimum fees", &payout.minimum_fees)
        .minus("VAT", &payout.vat)
        .plus("adjustments", &payout.adjustments)
        .minus("reserve held", &payout.reserve_held)
        .plus("reserve released", &payout.reserve_released)
        .minus("debt brought forward", &payout.debt_in)
        .plus("debt carried forward", &payout.debt_out)
}

pub fn of_line(line: &RunLine) -> Other {
    Other::new(&line.currency)
        .minus("minimum fees", &line.minimum_fees)
        .minus("VAT", &line.vat)
        .plus("adjustments", &line.adjustments)
        .minus("reserve held", &line.reserve_held)
        .plus("reserve released", &line.reserve_released)
        .minus("debt brought forward", &line.debt_in)
        .plus("debt carried forward", &line.debt_out)
}

pub fn of_run(total: &RunTotal) -> Other {
    Other::new(&total.currency)
        .minus("VAT", &total.vat)
        .plus("adjustments", &total.adjustments)
        .minus("reserve held", &total.reserve_held)
        .plus("reserve released", &total.reserve_released)
        .plus("minimum fees and debt", &total.minimum_fees_and_debt)
}

impl Other {
    fn new(currency: &str) -> Self {
        Self { currency: Currency::from_stored(currency).ok(), parts: Vec::new() }
    }

    fn plus(self, label: &'static str, amount: &str) -> Self {
        self.with(label, format::minor_units(amount))
    }

    fn minus(self, label: &'static str, amount: &str) -> Self {
        self.with(label, format::minor_units(amount).map(|minor| -minor))
    }

    fn with(mut self, label: &'static str, minor: Option<i128>) -> Self {
        self.parts.extend(minor.filter(|&minor| minor != 0).map(|minor| (label, minor)));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn total(&self) -> Figure {
        self.figure(self.parts.iter().map(|(_, minor)| minor).sum())
    }

    /// Such as `VAT −€26.62, reserve released €1,397.07`.
    pub fn explanation(&self) -> String {
        let part = |&(label, minor)| format!("{label} {}", self.figure(minor).text());
        self.parts.iter().map(part).collect::<Vec<_>>().join(", ")
    }

    fn figure(&self, minor: i128) -> Figure {
        match self.currency {
            Some(currency) => format::money(&currency.format(minor), currency.code()),
            None => format::money(&minor.to_string(), "minor units"),
        }
    }
}
