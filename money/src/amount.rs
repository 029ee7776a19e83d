use std::fmt;

use crate::{Currency, Number, NumberError};

/// The most that one amount may be, either side of zero.
pub const MAX_MINOR_UNITS: i64 = 1_000_000_000_000_000;

/// A whole number of minor units in a currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Money {
    minor: i64,
    currency: Currency,
}

/// Reads as the end of a sentence that starts with the amount.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("is not a decimal number such as 12.50")]
    Malformed,
    #[error("has more decimals than {0}, which has {decimals}", decimals = .0.decimals())]
    TooPrecise(Currency),
    #[error("is beyond the limit of {limit} {0}", limit = .0.format(MAX_MINOR_UNITS))]
    TooLarge(Currency),
}

impl Money {
    pub fn new(minor: impl Into<i128>, currency: Currency) -> Result<Self, AmountError> {
        i64::try_from(minor.into())
            .ok()
            .filter(|minor| (-MAX_MINOR_UNITS..=MAX_MINOR_UNITS).contains(minor))
            .map(|minor| Self { minor, currency })
            .ok_or(AmountError::TooLarge(currency))
    }

    /// Refuses more precision than the currency has.
    pub fn exact(number: Number, currency: Currency) -> Result<Self, AmountError> {
        let spare = currency.decimals().checked_sub(number.scale());
        let spare = spare.ok_or(AmountError::TooPrecise(currency))?;
        Self::new(i128::from(number.digits()) * 10_i128.pow(spare), currency)
    }

    pub fn parse(text: &str, currency: Currency) -> Result<Self, AmountError> {
        let number = text.parse().map_err(|error| match error {
            NumberError::Malformed => AmountError::Malformed,
            NumberError::TooLarge => AmountError::TooLarge(currency),
            NumberError::TooPrecise => AmountError::TooPrecise(currency),
        })?;
        Self::exact(number, currency)
    }

    pub fn minor(self) -> i64 {
        self.minor
    }

    pub fn currency(self) -> Currency {
        self.currency
    }

    /// The amount as it goes on the wire: `12.50`.
    pub fn decimal(self) -> String {
        self.currency.format(self.minor)
    }
}

/// The amount as it goes in a message: `12.50 EUR`.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.decimal(), self.currency)
    }
}
