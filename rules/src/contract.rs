//! The terms that decide a merchant's payouts, other than its prices.

use std::ops::RangeInclusive;

use jiff::civil::Date;
use money::Rate;

use crate::{minimum_fee::MinimumFee, reserve::Reserve, schedule::Schedule, vat::Vat};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Contract {
    pub schedule: Schedule,
    pub minimum_fee: MinimumFee,
    pub reserve: Reserve,
    pub vat: Vat,
    /// The merchant's last day of trading.
    pub ends_on: Option<Date>,
}

/// A term that cannot be agreed. `detail` is a sentence that names the field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct BadTerm {
    pub field: &'static str,
    pub detail: String,
}

impl BadTerm {
    /// `fault` follows the field's name in the sentence.
    pub fn new(field: &'static str, fault: impl std::fmt::Display) -> Self {
        Self { field, detail: format!("{field} {fault}") }
    }
}

impl Contract {
    /// Paid daily, with no delay, minimum fee, reserve or VAT.
    pub fn plain(live_on: Date) -> Self {
        Self {
            schedule: Schedule::daily(live_on),
            minimum_fee: MinimumFee::default(),
            reserve: Reserve::default(),
            vat: Vat::default(),
            ends_on: None,
        }
    }

    pub fn check(&self) -> Result<(), BadTerm> {
        self.schedule.check()?;
        self.reserve.check()?;
        self.vat.check()?;
        let live_on = self.schedule.live_on;
        match self.ends_on {
            Some(ends_on) if ends_on < live_on => {
                Err(BadTerm::new("ends_on", format!("{ends_on} is before live_on {live_on}")))
            }
            _ => Ok(()),
        }
    }

    /// Whether the merchant had left by that day.
    pub fn has_ended_by(&self, day: Date) -> bool {
        self.ends_on.is_some_and(|ends_on| day > ends_on)
    }

    /// The minimum fee for the month that starts on `first_day`.
    pub fn minimum_fee_for(&self, first_day: Date) -> MinimumFee {
        if self.has_ended_by(first_day) {
            return MinimumFee { minimum: 0, ..self.minimum_fee };
        }
        self.minimum_fee
    }
}

pub(crate) fn check_range(
    field: &'static str,
    value: i32,
    range: RangeInclusive<i32>,
) -> Result<(), BadTerm> {
    if range.contains(&value) {
        return Ok(());
    }
    let (lowest, highest) = range.into_inner();
    Err(BadTerm::new(field, format!("must be from {lowest} to {highest}, and is {value}")))
}

pub(crate) fn check_fraction(field: &'static str, rate: Rate) -> Result<(), BadTerm> {
    if rate.numerator() <= rate.denominator() {
        return Ok(());
    }
    Err(BadTerm::new(field, format!("{rate} is above 1; it is a fraction, so 0.95% is 0.0095")))
}

/// A checked fraction of an amount that is not below zero.
pub(crate) fn fraction_of(amount: i64, rate: Rate, rounding: money::Rounding) -> i64 {
    rate.of(amount, rounding).expect("a rate of at most 1 cannot overflow")
}
