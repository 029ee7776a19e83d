//! VAT on what a merchant is charged. A month's VAT is rounded once, as its invoice needs.

use jiff::civil::Date;
use money::{Rate, Rounding};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::contract::{BadTerm, check_fraction, fraction_of};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum VatCategory {
    #[default]
    Standard,
    ReverseCharge,
    Exempt,
    OutOfScope,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Vat {
    pub rate: Rate,
    pub category: VatCategory,
}

impl Vat {
    pub fn check(&self) -> Result<(), BadTerm> {
        check_fraction("vat_rate", self.rate)?;
        if self.category != VatCategory::Standard && self.rate != Rate::ZERO {
            let fault = format!("must be 0 where vat_category is {}", self.category);
            return Err(BadTerm::new("vat_rate", fault));
        }
        Ok(())
    }
}

/// The VAT on charges of either sign, rounded half away from zero.
pub fn on(charges: i64, rate: Rate) -> i64 {
    charges.signum() * fraction_of(charges.abs(), rate, Rounding::HalfUp)
}

/// A merchant's disbursements so far in one calendar month, at one rate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MonthSoFar {
    /// The month's first day.
    pub month: Date,
    pub charges: i64,
    pub vat: i64,
}

impl MonthSoFar {
    /// Counts a disbursement's charges, and gives the VAT that it takes. That is below zero where
    /// more is given back than charged.
    pub fn charge(&mut self, rate: Rate, date: Date, charges: i64) -> i64 {
        if self.month != date.first_of_month() {
            *self = Self { month: date.first_of_month(), charges: 0, vat: 0 };
        }
        let taken_before = self.vat;
        self.charges += charges;
        self.vat = on(self.charges, rate);
        self.vat - taken_before
    }
}
